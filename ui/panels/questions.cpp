#include "ui/panels/questions.hpp"

#include <QComboBox>
#include <QHeaderView>
#include <QShortcut>
#include <QTreeWidget>

#include "core/stages/catalog.hpp"
#include "core/stages/manual.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

QTreeWidget* addList(FormDialog* dialog, const QStringList& headings) {
  auto* list = new QTreeWidget;
  list->setAccessibleName(dialog->windowTitle());
  list->setHeaderLabels(headings);
  list->setRootIsDecorated(false);
  list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  QObject::connect(list, &QTreeWidget::itemDoubleClicked, dialog, &QDialog::accept);
  dialog->rows->addRow(list);
  return list;
}

std::string chosenIn(const QTreeWidget* list) {
  if (!list->currentItem()) throw InputError("Nothing is chosen.");
  return list->currentItem()->text(0).toStdString();
}

/// Lists the stages whose name, family or summary has every search word. Matches in the name come
/// first.
void listStages(QTreeWidget& list, const QString& search) {
  std::multimap<int, QStringList> ranked;
  for (const StageDeclaration& stage : stage_catalog()) {
    const QStringList row{qt(stage.name), qt(stage.family), qt(stage.summary)};
    const auto allIn = [&](const QString& text) {
      return std::ranges::all_of(search.split(' '), [&](const QString& word) {
        return text.contains(word, Qt::CaseInsensitive);
      });
    };
    const int rank = row[0] == search ? 0 : allIn(row[0]) ? 1 : 2;
    if (allIn(row.join(' '))) ranked.emplace(rank, row);
  }
  list.clear();
  for (const auto& [rank, row] : ranked) list.addTopLevelItem(new QTreeWidgetItem(row));
  list.setCurrentItem(list.topLevelItem(0));
}

}  // namespace

void askForStage(QWidget* parent, const std::function<void(const std::string&)>& then) {
  auto* dialog = new FormDialog(parent, "Add a stage", "");
  auto* search = dialog->add("&Search", new QLineEdit);
  QTreeWidget* list = addList(dialog, {"Stage", "Family", "What it does"});
  QPlainTextEdit* help = textView("Help on the stage");
  dialog->rows->addRow(help);
  QObject::connect(list, &QTreeWidget::currentItemChanged, help,
                   [help](const QTreeWidgetItem* item) {
                     help->setPlainText(item ? qt(stage_help(item->text(0).toStdString()))
                                             : "No stage matches.");
                   });
  QObject::connect(search, &QLineEdit::textChanged, list,
                   [list](const QString& text) { listStages(*list, text.trimmed()); });
  for (const int step : {-1, 1}) {
    const auto move = [=] {
      QTreeWidgetItem* next = list->topLevelItem(list->currentIndex().row() + step);
      if (next) list->setCurrentItem(next);
    };
    new QShortcut(step < 0 ? Qt::Key_Up : Qt::Key_Down, search, move, Qt::WidgetShortcut);
  }
  listStages(*list, "");
  dialog->resize(860, 580);
  dialog->ask([=] { then(chosenIn(list)); });
}

void askForArray(QWidget* parent, const std::string& file,
                 const std::vector<std::pair<std::string, ArraySpec>>& arrays,
                 const std::function<void(const std::string&)>& then) {
  auto* dialog = new FormDialog(parent, "Choose an array", file + " holds several arrays.");
  QTreeWidget* list = addList(dialog, {"Name", "Type and shape"});
  Index largest = -1;
  for (const auto& [name, spec] : arrays) {
    auto* item = new QTreeWidgetItem(list, {qt(name), qt(describe(spec))});
    if (spec.size() > largest) list->setCurrentItem(item);
    largest = std::max(largest, spec.size());
  }
  dialog->resize(720, 420);
  dialog->ask([=] { then(chosenIn(list)); });
  list->setFocus();
}

void askForSweep(QWidget* parent, const std::string& stage, const ParameterDeclaration& parameter,
                 std::optional<double> now, const Names& outputs,
                 const std::function<void(const execute::Sweep&, const std::string&)>& then) {
  const std::string target = stage + "." + parameter.name;
  auto* dialog = new FormDialog(
      parent, qt("Sweep " + target),
      "FROM:TO:STEP, or a list such as 1,2,4. Each value must be " + parameter.allowed() + ".");
  auto* values = dialog->add("&Values", new QLineEdit(qt(execute::usual_sweep(parameter, now))));
  auto* output = dialog->add("&Look at", new QComboBox);
  for (const std::string& name : outputs) output->addItem(qt(name));
  values->selectAll();
  dialog->ask([=] {
    if (typed(values).empty()) throw InputError("Give the values to try.");
    then(execute::Sweep::parse(target + "=" + typed(values), typed(values)),
         output->currentText().toStdString());
  });
}

void askForText(QWidget* parent, const std::string& text,
                const std::function<void(const std::string&)>& then) {
  auto* dialog = new FormDialog(parent, "The pipeline as text", "");
  QPlainTextEdit* editor = textView("Text of the pipeline");
  editor->setReadOnly(false);
  editor->setPlainText(qt(text));
  // Escape must not discard what was typed; only Cancel does.
  new QShortcut(Qt::Key_Escape, dialog, [=] {
    if (!editor->document()->isModified()) dialog->reject();
  });
  QLabel* line = hintLabel("Line 1");
  QObject::connect(editor, &QPlainTextEdit::cursorPositionChanged, line, [=] {
    line->setText(QString("Line %1").arg(editor->textCursor().blockNumber() + 1));
  });
  dialog->rows->addRow(editor);
  dialog->rows->addRow(line);
  dialog->resize(860, 580);
  dialog->ask([=] { then(editor->toPlainText().toStdString()); });
  editor->setFocus();
}

}  // namespace lockstep::ui
