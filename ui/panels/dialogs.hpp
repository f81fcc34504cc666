#pragma once

#include <QDialog>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <functional>

#include "ui/theme.hpp"

// Dialogs that return at once, and call back when they are accepted.
namespace lockstep::ui {

using OnPath = std::function<void(const std::string&)>;

void askToOpen(QWidget* parent, const QString& title, const OnPath& then,
               const QString& filter = {});
void askForFolder(QWidget* parent, const QString& title, const OnPath& then);

/// A name with no ending gets the first of the chosen filter's.
void askToSave(QWidget* parent, const QString& title, const std::string& suggestion,
               const QStringList& filters, const OnPath& then);

/// Of fixed width, and read-only.
QPlainTextEdit* textView(const QString& name);

void showDocument(QWidget* parent, const QString& title, const std::string& text);

/// Rows of fields. If `onAccept` throws, the dialog stays and shows why.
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

  /// With buttons to browse for a file or a folder.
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
