#include "ui/panels/program_questions.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QSpinBox>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

/// Adds a field with one button, which fills it in.
QLineEdit* addBrowsed(FormDialog& dialog, const QString& label, const QString& text, bool folder) {
  auto* field = new QLineEdit(text);
  field->setObjectName(QString(label).remove('&'));
  field->setAccessibleName(field->objectName());
  auto* browse = new QPushButton(folder ? "Folder…" : "Program…");
  browse->setAutoDefault(false);
  browse->setAccessibleName(field->objectName() + ": " + browse->text());
  QObject::connect(browse, &QPushButton::clicked, field, [=, parent = &dialog] {
    const OnPath fill = [=](const std::string& path) {
      field->setText(qt(folder ? path : shell_word(path) + " "));
      field->setFocus();
    };
    folder ? askForFolder(parent, field->objectName(), fill)
           : askToOpen(parent, "Choose a program", fill);
  });
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  row->addWidget(browse);
  addCaptioned(*dialog.rows, label, row);
  return field;
}

QSpinBox* addAmount(FormDialog& dialog, const QString& label, const QString& unit, int least,
                    double value) {
  auto* field = dialog.add(label, new QSpinBox);
  field->setRange(least, 10'000'000);
  field->setSuffix(" " + unit);
  field->setValue(static_cast<int>(value));
  field->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  return field;
}

void addHint(FormDialog& dialog, const QString& text) {
  QLabel* hint = hintLabel(text);
  hint->setMinimumWidth(400);  // A form is as tall as its text would be at the least width.
  dialog.rows->addRow("", hint);
}

QString unusedCaptureName(const QDir& folder) {
  QString name = "capture";
  for (int count = 2; folder.exists(name); ++count) name = QString("capture-%1").arg(count);
  return name;
}

Shape parseShape(const QString& text) {
  Shape shape;
  // A comma would be ambiguous, as in 1,000.
  for (const QString& size : text.split(QRegularExpression(R"([\s xX×*]+)"), Qt::SkipEmptyParts))
    shape.push_back(parse_integer(size.toStdString()).value_or(0));
  if (shape.size() > 8 || std::ranges::any_of(shape, [](Index size) { return size < 1; }))
    throw InputError(
        "A shape is up to eight sizes, with the length of a row last, as in 200 × 301.");
  return shape;
}

}  // namespace

void askForProgram(QWidget* parent, bool check,
                   const std::function<void(const api::FollowRequest&)>& then) {
  auto* dialog = new FormDialog(
      parent, check ? "Check a program" : "Capture a program",
      check ? "The program runs as it is, and its launches are run again to find races and reads "
              "of unwritten memory."
            : "The program runs as it is, and what each launch and copy wrote is kept, to be "
              "looked at or compared with another run.");
  dialog->setMinimumWidth(680);
  const QSettings stored;
  const capture::Settings usual;
  QLineEdit* command =
      addBrowsed(*dialog, "Co&mmand", stored.value("program/command").toString(), false);
  command->setPlaceholderText("./program --size 512 \"my scan.h5\"");
  addHint(*dialog,
          "No shell runs it. Quotes hold a word together, and "
          "NAME=VALUE before it sets a variable.");
  const QLineEdit* directory =
      addBrowsed(*dialog, "&Working folder",
                 stored.value("program/folder", QDir::currentPath()).toString(), true);
  const QLineEdit* output = nullptr;
  const QSpinBox* room = nullptr;
  const QCheckBox* all = nullptr;
  const QCheckBox* jit = nullptr;
  if (check) {
    all = dialog->add("Check &every launch", new QCheckBox("Otherwise later launches are sampled"));
    jit = dialog->add("&Driver's compiler", new QCheckBox("Also run each kernel from its PTX"));
  } else {
    output = addBrowsed(*dialog, "Folder to w&rite", unusedCaptureName(directory->text()), true);
    addHint(*dialog, "A new or empty folder. A name alone puts it in the working folder.");
    room =
        addAmount(*dialog, "Room for &buffers", "MB", 0, static_cast<double>(usual.max_size) / 1e6);
  }
  const QSpinBox* timeout = addAmount(*dialog, "&Longest launch", "s", 1, usual.timeout);
  dialog->findChild<QDialogButtonBox*>()
      ->button(QDialogButtonBox::Ok)
      ->setText(check ? "Check" : "Capture");
  dialog->ask([=] {
    api::FollowRequest request = api::parse_command(typed(command));
    request.directory = QDir(qt(typed(directory))).absolutePath().toStdString();
    request.settings = {.check = check,
                        .jit = check && jit->isChecked(),
                        .all = check && all->isChecked(),
                        .timeout = static_cast<double>(timeout->value())};
    if (!check) {
      if (typed(output).empty()) throw InputError("Name the folder to write.");
      request.output = request.directory / typed(output);
      request.settings.max_size = Index{room->value()} * 1'000'000;
    }
    api::require_runnable(request);
    QSettings answers;
    answers.setValue("program/command", command->text());
    answers.setValue("program/folder", qt(request.directory.native()));
    then(request);
  });
}

void askForBuffer(QWidget* parent, const std::string& introduction, const api::ListedBuffer& buffer,
                  const ArraySpec& shown,
                  const std::function<void(const capture::BufferHint&)>& then) {
  auto* dialog = new FormDialog(parent, "Type and shape", introduction);
  auto* type = dialog->add("&Type", new QComboBox);
  type->addItem("Automatic");
  for (const std::string& name : api::buffer_types()) type->addItem(qt(name));
  type->setCurrentText(qt(buffer.hint.type.empty() ? name_of(shown.dtype) : buffer.hint.type));
  auto* shape = dialog->add(
      "&Shape", new QLineEdit(qt(fmt::format("{}", fmt::join(buffer.hint.shape, " × ")))));
  shape->setPlaceholderText(qt(fmt::format("Automatic: {}", fmt::join(shown.shape(), " × "))));
  addHint(*dialog, "The length of a row comes last, as in 200 x 301.");
  QObject::connect(type, &QComboBox::currentIndexChanged, shape,
                   [shape](int index) { shape->setEnabled(index > 0); });
  dialog->ask([=] {
    capture::BufferHint hint{buffer.hint.step, buffer.hint.label};
    if (type->currentIndex() > 0) {
      hint.type = type->currentText().toStdString();
      hint.shape = parseShape(shape->text());
      if (const std::string misfit = buffer.misfit(hint.type, hint.shape); !misfit.empty())
        throw InputError(misfit);
    }
    then(hint);
  });
}

}  // namespace lockstep::ui
