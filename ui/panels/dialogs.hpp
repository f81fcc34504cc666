#pragma once

#include <QDialog>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <functional>

#include "ui/theme.hpp"

// These dialogs return at once, and call back when they are accepted.
namespace lockstep::ui {

using OnPath = std::function<void(const std::string&)>;

void askToOpen(QWidget* parent, const QString& title, const OnPath& then,
               const QString& filter = {});
void askForFolder(QWidget* parent, const QString& title, const OnPath& then);

/// A name with no ending gets the first ending of the chosen filter.
void askToSave(QWidget* parent, const QString& title, const std::string& suggestion,
               const QStringList& filters, const OnPath& then);

/// Makes a read-only text view with a fixed-width font.
QPlainTextEdit* textView(const QString& name);

void showDocument(QWidget* parent, const QString& title, const std::string& text);

/// Adds a row of several widgets to a form. Its label's key goes to the first.
void addCaptioned(QFormLayout& rows, const QString& label, QLayout* widgets);

/// A dialog with rows of fields. If `onAccept` throws, the dialog stays open and shows the error.
class FormDialog : public QDialog {
 public:
  FormDialog(QWidget* parent, const QString& title, const std::string& introduction);

  template <class Widget>
  Widget* add(const QString& label, Widget* field) {
    field->setObjectName(QString(label).remove('&'));
    field->setAccessibleName(field->objectName());
    rows->addRow(label, field);
    return field;
  }

  /// Adds a field for a path, with buttons to browse for a file or a folder.
  QLineEdit* addPath(const QString& label, const std::string& path,
                     const QString& placeholder = {});

  void ask(std::function<void()> onAccept);
  void accept() override;

  QFormLayout* const rows = new QFormLayout;

 private:
  QLabel* problem_ = errorLabel("refusal");
  std::function<void()> onAccept_;
};

inline std::string typed(const QLineEdit* field) { return field->text().trimmed().toStdString(); }

}  // namespace lockstep::ui
