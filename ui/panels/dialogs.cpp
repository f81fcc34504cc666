#include "ui/panels/dialogs.hpp"

#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QPushButton>
#include <QSettings>

#include "core/base/error.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

QFileDialog* fileDialog(QWidget* parent, const QString& title, const OnPath& then) {
  auto* dialog = new QFileDialog(parent, title, QSettings().value("folder").toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QDialog::accepted, parent, [dialog, then] {
    QSettings().setValue("folder", dialog->directory().absolutePath());
    then(dialog->selectedFiles().value(0).toStdString());
  });
  return dialog;
}

}  // namespace

void askToOpen(QWidget* parent, const QString& title, const OnPath& then, const QString& filter) {
  QFileDialog* dialog = fileDialog(parent, title, then);
  dialog->setFileMode(QFileDialog::ExistingFile);
  if (!filter.isEmpty()) dialog->setNameFilters({filter, "All files (*)"});
  dialog->open();
}

void askForFolder(QWidget* parent, const QString& title, const OnPath& then) {
  QFileDialog* dialog = fileDialog(parent, title, then);
  dialog->setFileMode(QFileDialog::Directory);
  dialog->open();
}

void askToSave(QWidget* parent, const QString& title, const std::string& suggestion,
               const QStringList& filters, const OnPath& then) {
  QFileDialog* dialog = fileDialog(parent, title, then);
  const auto useEnding = [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", 1, 1).remove(')').trimmed());
  };
  QObject::connect(dialog, &QFileDialog::filterSelected, useEnding);
  useEnding(filters.value(0));
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters(filters);
  dialog->selectFile(qt(suggestion));
  dialog->open();
}

QPlainTextEdit* textView(const QString& name) {
  auto* view = new QPlainTextEdit;
  view->setObjectName(name);
  view->setAccessibleName(name);
  view->setReadOnly(true);
  view->setTabChangesFocus(true);
  view->setTextInteractionFlags(Qt::TextBrowserInteraction | Qt::TextSelectableByKeyboard);
  view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  return view;
}

void showDocument(QWidget* parent, const QString& title, const std::string& text) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(title);
  QPlainTextEdit* view = textView(title);
  view->setPlainText(qt(text));
  auto* close = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(close, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* column = new QVBoxLayout(dialog);
  column->addWidget(view);
  column->addWidget(close);
  dialog->resize(820, 480);
  dialog->show();
}

void addCaptioned(QFormLayout& rows, const QString& label, QLayout* widgets) {
  auto* caption = new QLabel(label);
  caption->setBuddy(widgets->itemAt(0)->widget());
  rows.addRow(caption, widgets);
}

FormDialog::FormDialog(QWidget* parent, const QString& title, const std::string& introduction)
    : QDialog(parent) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(title);
  setMinimumWidth(560);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  auto* column = new QVBoxLayout(this);
  if (!introduction.empty()) column->addWidget(plainLabel("", qt(introduction)));
  column->addLayout(rows, 1);
  column->addWidget(problem_);
  column->addWidget(buttons);
}

QLineEdit* FormDialog::addPath(const QString& label, const std::string& path,
                               const QString& placeholder) {
  auto* field = new QLineEdit(qt(path));
  field->setObjectName(QString(label).remove('&'));
  field->setAccessibleName(field->objectName());
  field->setPlaceholderText(placeholder);
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  for (const bool folder : {false, true}) {
    auto* browse = new QPushButton(folder ? "Folder…" : "File…");
    browse->setAutoDefault(false);
    browse->setAccessibleName(field->objectName() + ": " + browse->text());
    connect(browse, &QPushButton::clicked, this, [=, this] {
      const OnPath fill = [field](const std::string& chosen) { field->setText(qt(chosen)); };
      folder ? askForFolder(this, field->objectName(), fill)
             : askToOpen(this, field->objectName(), fill);
    });
    row->addWidget(browse);
  }
  addCaptioned(*rows, label, row);
  return field;
}

void FormDialog::ask(std::function<void()> onAccept) {
  onAccept_ = std::move(onAccept);
  open();
  if (QWidget* first = findChild<QLineEdit*>()) first->setFocus();
}

void FormDialog::accept() try {
  onAccept_();
  QDialog::accept();
} catch (const std::exception& error) {
  showText(problem_, message_of(error));
}

}  // namespace lockstep::ui
