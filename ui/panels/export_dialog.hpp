#pragma once

#include "ui/panels/dialogs.hpp"
#include "ui/panels/storage_fields.hpp"

namespace lockstep::ui {

/// Asks where and how to write an array, and before it replaces a file.
class ExportDialog : public FormDialog {
 public:
  struct Subject {
    std::string title;
    ArraySpec spec;
    io::Path suggestion;            ///< It has no ending.
    std::vector<io::Path> inputs;   ///< These must not be replaced.
    std::vector<io::Path> pending;  ///< These will exist once earlier exports are done.
    StorageFields::LevelsInView inView;
  };

  ExportDialog(QWidget* parent, Subject subject,
               const std::function<void(const io::Path&, const api::Storage&)>& then);

  void accept() override;

 private:
  [[nodiscard]] io::Path file() const;
  /// Throws InputError if the file could not be written.
  void check() const;
  void changeEnding();
  void showSize();

  Subject subject_;
  StorageFields* fields_ = nullptr;
  QLineEdit* name_ = new QLineEdit;
  QLabel* size_ = plainLabel("size");
  std::string ending_;  ///< The ending that the name has now.
};

}  // namespace lockstep::ui
