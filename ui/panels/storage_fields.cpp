#include "ui/panels/storage_fields.hpp"

#include <QSettings>

#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

enum RangeChoice { allValues, contrastInView, percentiles };

struct FormatChoice {
  std::string ending;
  QString label;
  QString scaling;  ///< Who shows the true values of integers; empty if those are not offered.
};

std::vector<FormatChoice> formatChoices() {
  const QString imageJ = "ImageJ and Lockstep show the true values.";
  const QString own = "Lockstep shows the true values, and other programs show the integers.";
  std::vector<FormatChoice> all{
      {".tif", "TIFF stack", imageJ},
      {"/", "Folder of TIFF slices", imageJ},
      {".ome.zarr", "OME-Zarr", own},
      {".v0.5.ome.zarr", "OME-Zarr 0.5", own},
      {".h5", "HDF5", own},
      {".nii", "NIfTI", "The file records the true values."},
      {".nii.gz", "NIfTI, compressed", "The file records the true values."},
      {".npy", "NumPy", own},
      {".png", "PNG", "The file keeps only the integers."}};
  for (const io::Format& format : io::formats()) {
    const auto isListed = [&](const FormatChoice& choice) {
      return std::ranges::count(format.endings, choice.ending) > 0;
    };
    if (!format.write || std::ranges::any_of(all, isListed)) continue;
    QString label = qt(format.name + " (" + format.endings.front() + ")");
    label[0] = label[0].toUpper();
    all.push_back({format.endings.front(), label, ""});
  }
  return all;
}

/// Enough digits to place a level within a thousandth of the range.
QString levelText(double level, const view::Levels& levels) {
  const double ratio = std::max(1.0, std::abs(level) / (levels.high - levels.low));
  const int digits = 4 + static_cast<int>(std::min(12.0, std::log10(ratio)));
  return QString::number(level, 'g', std::abs(level) >= 1e4 ? std::max(7, digits) : digits);
}

}  // namespace

StorageFields::StorageFields(QFormLayout& rows, LevelsInView inView)
    : QObject(&rows), inView_(std::move(inView)) {
  for (const auto& [field, name] : {std::pair<QWidget*, QString>(format_, "Format"),
                                    {depth_, "Bit depth"},
                                    {range_, "Range"},
                                    {low_, "Start of the range"},
                                    {high_, "End of the range"}}) {
    field->setObjectName(name);
    field->setAccessibleName(name);
  }
  for (const FormatChoice& choice : formatChoices())
    format_->addItem(choice.label, QStringList{qt(choice.ending), choice.scaling});
  depth_->addItem("As computed", 0);
  depth_->addItem("16 bits", 16);
  depth_->addItem("8 bits", 8);
  range_->addItems({"All values", "Contrast in view", "Percentiles"});
  auto* limits = new QHBoxLayout;
  for (QWidget* part : std::initializer_list<QWidget*>{range_, low_, to_, high_})
    limits->addWidget(part, part == to_ ? 0 : 1);
  rows.addRow("&Format", format_);
  rows.addRow("Bit &depth", depth_);
  addCaptioned(rows, "&Range", limits);
  rows.addRow("", hint_);

  const QSettings stored;
  for (QComboBox* choice : {format_, depth_, range_}) {
    choice->setCurrentText(stored.value("export/" + choice->objectName()).toString());
    connect(choice, &QComboBox::currentIndexChanged, this, &StorageFields::refresh);
  }
  connect(format_, &QComboBox::activated, this, &StorageFields::formatChosen);
  connect(range_, &QComboBox::activated, this, &StorageFields::fillLimits);
  for (QLineEdit* limit : {low_, high_})
    connect(limit, &QLineEdit::textChanged, this, &StorageFields::changed);
  if (range_->currentIndex() == contrastInView && !inView_()) range_->setCurrentIndex(allValues);
  fillLimits();
  refresh();
}

void StorageFields::setArray(const ArraySpec& spec) {
  isImage_ = spec.rank() >= 2 && !is_complex(spec.dtype) && !is_table_of_measures(spec);
  // Labels and counts must not be rescaled by a range that was last chosen for other values.
  if (is_integer(spec.dtype) && !std::exchange(isInteger_, true))
    range_->setCurrentIndex(allValues);
  refresh();
}

void StorageFields::fillLimits() {
  const bool inView = range_->currentIndex() == contrastInView;
  levels_ = inView ? inView_() : std::nullopt;
  const QSettings stored;
  low_->setText(levels_  ? levelText(levels_->low, *levels_)
                : inView ? ""
                         : stored.value("export/low percentile", "0.1").toString());
  high_->setText(levels_  ? levelText(levels_->high, *levels_)
                 : inView ? ""
                          : stored.value("export/high percentile", "99.9").toString());
}

void StorageFields::refresh() {
  const QString scaling = format_->currentData().toStringList().at(1);
  depth_->setEnabled(isImage_ && !scaling.isEmpty());
  if (!depth_->isEnabled()) depth_->setCurrentIndex(0);
  const bool integers = depth_->currentIndex() > 0;
  const bool clipped = integers && range_->currentIndex() != allValues;
  range_->setEnabled(integers);
  for (QWidget* part : std::initializer_list<QWidget*>{low_, to_, high_}) part->setVisible(clipped);
  hint_->setText(!integers ? "" : clipped ? "Values outside it are clipped. " + scaling : scaling);
  Q_EMIT changed();
}

std::string StorageFields::ending() const {
  return format_->currentData().toStringList().at(0).toStdString();
}

std::string StorageFields::follow(const std::string& name) {
  const io::Path file = name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
  const io::Format* format = io::format_for(file);
  Names endings = format && format->write ? format->endings : Names();
  if (name.ends_with('/') && !io::names_store(file)) endings = {"/"};
  for (int i = 0; i < format_->count(); ++i) {
    if (std::ranges::count(endings, format_->itemData(i).toStringList().at(0).toStdString()) > 0)
      format_->setCurrentIndex(i);
  }
  std::string longest;
  for (const std::string& ending : endings) {
    for (const std::string& written : {ending, ending + "/"}) {
      if (lower_case(name).ends_with(written) && written.size() > longest.size()) longest = written;
    }
  }
  return longest;
}

api::Storage StorageFields::storage() const {
  api::Storage chosen{.bits = depth_->currentData().toInt()};
  if (chosen.bits == 0 || range_->currentIndex() == allValues) return chosen;
  const auto limit = [this](const QLineEdit* field, double view::Levels::* level) {
    if (levels_ && field->text() == levelText((*levels_).*level, *levels_))
      return (*levels_).*level;
    const std::optional<double> number = parse_number(typed(field));
    if (!number) throw InputError("Give a number, such as 0.5, for each end of the range.");
    return *number;
  };
  chosen.percentiles = range_->currentIndex() == percentiles;
  chosen.low = limit(low_, &view::Levels::low);
  chosen.high = limit(high_, &view::Levels::high);
  return chosen;
}

void StorageFields::remember() const {
  QSettings stored;
  for (const QComboBox* choice : {format_, depth_, range_}) {
    if (choice->isEnabled())
      stored.setValue("export/" + choice->objectName(), choice->currentText());
  }
  if (!range_->isEnabled() || range_->currentIndex() != percentiles) return;
  stored.setValue("export/low percentile", low_->text());
  stored.setValue("export/high percentile", high_->text());
}

}  // namespace lockstep::ui
