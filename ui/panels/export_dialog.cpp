#include "ui/panels/export_dialog.hpp"

#include <QDialogButtonBox>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>

#include "core/api/export.hpp"
#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {

ExportDialog::ExportDialog(QWidget* parent, Subject subject,
                           const std::function<void(const io::Path&, const api::Storage&)>& then)
    : FormDialog(parent, "Export the data", subject.title + ": " + describe(subject.spec)),
      subject_(std::move(subject)) {
  name_->setObjectName("Save as");
  name_->setAccessibleName("Save as");
  auto* browse = new QPushButton("F&older…");
  browse->setAutoDefault(false);
  auto* row = new QHBoxLayout;
  row->addWidget(name_, 1);
  row->addWidget(browse);
  addCaptioned(*rows, "&Save as", row);
  fields_ = new StorageFields(*rows, subject_.inView);
  fields_->setArray(subject_.spec);
  rows->addRow("Size", size_);
  findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok)->setText("Export");
  setMinimumWidth(660);

  connect(name_, &QLineEdit::textChanged, this, [this] {
    ending_ = fields_->follow(typed(name_));
    showSize();
  });
  connect(fields_, &StorageFields::formatChosen, this, &ExportDialog::changeEnding);
  connect(fields_, &StorageFields::changed, this, &ExportDialog::showSize);
  connect(browse, &QPushButton::clicked, this, [this] {
    askForFolder(this, "Export into", [this](const io::Path& folder) {
      const io::Path now = file();
      name_->setText(
          qt((folder / (now.has_filename() ? now.filename() : now.parent_path().filename() / ""))
                 .native()));
    });
  });
  const std::string folder = subject_.suggestion.parent_path() / "";
  name_->setText(qt(subject_.suggestion.native() + fields_->ending()));
  ask([=, this] {
    check();
    then(file(), fields_->storage());
    fields_->remember();
    const io::Path written = file();
    QSettings().setValue(
        "export/folder",
        qt((written.has_filename() ? written : written.parent_path()).parent_path().native()));
  });
  name_->setSelection(static_cast<int>(qt(folder).size()),
                      static_cast<int>(qt(subject_.suggestion.filename().native()).size()));
}

io::Path ExportDialog::file() const {
  const std::string name = typed(name_) + (ending_.empty() ? fields_->ending() : "");
  if (name.starts_with("~/")) return QDir::homePath().toStdString() + name.substr(1);
  return subject_.suggestion.parent_path() / name;
}

void ExportDialog::changeEnding() {
  const std::string name = typed(name_);
  name_->setText(qt(name.substr(0, name.size() - ending_.size()) + fields_->ending()));
}

void ExportDialog::showSize() try {
  const io::Path target = file();
  const Index bytes = api::stored_bytes(target, fields_->storage().spec_for(subject_.spec));
  std::string text = format_bytes(static_cast<double>(bytes));
  if (io::names_store(target)) text += " before compression, and its smaller levels";
  if (target.extension() == ".gz" || target.extension() == ".png") text += " before compression";
  if (const io::Format& format = io::format_to_write(target);
      format.name == "text" || format.name == "Matrix Market")
    text = "About " + format_bytes(12.0 * static_cast<double>(subject_.spec.size()));
  if (fields_->ending() == "/") {
    const bool stack = subject_.spec.rank() > (subject_.spec.find_axis(io::colour_axis) ? 3 : 2);
    text += " in " + counted(stack ? subject_.spec.extent(0) : 1, "file");
  }
  std::error_code unknown;
  const auto room = std::filesystem::space(io::target_of(target).parent_path(), unknown).available;
  if (!unknown) text += "; " + format_bytes(static_cast<double>(room)) + " is free";
  size_->setText(qt(text));
} catch (const InputError& error) {
  size_->setText(qt(as_sentence(withoutOptions(error.what()))));
}

void ExportDialog::check() const {
  if (typed(name_).empty()) throw InputError("Give the file's name.");
  io::Outputs(subject_.inputs).reserve_array(file(), fields_->storage().spec_for(subject_.spec));
}

void ExportDialog::accept() {
  const io::Path target = file();
  std::error_code absent;
  const bool taken =
      std::ranges::count(subject_.pending, target) > 0 ||
      (std::filesystem::exists(target, absent) && !(std::filesystem::is_directory(target, absent) &&
                                                    std::filesystem::is_empty(target, absent)));
  try {
    if (taken) check();
  } catch (const InputError&) {
    return FormDialog::accept();  // That shows the cause.
  }
  if (!taken) return FormDialog::accept();
  auto* question = new QMessageBox(
      QMessageBox::Warning, "Replace it?",
      qt(target.native() + (fields_->ending() == "/" ? " is not empty. Replace any slices in it?"
                                                     : " is there already. Replace it?")),
      QMessageBox::Yes | QMessageBox::No, this);
  question->setTextFormat(Qt::PlainText);
  question->setDefaultButton(QMessageBox::No);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QDialog::finished, this, [this](int answer) {
    if (answer == QMessageBox::Yes) FormDialog::accept();
  });
  question->open();
}

}  // namespace lockstep::ui
