#include "ui/viewer/readings.hpp"

#include <fmt/format.h>

#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

double partAt(const Piece& piece, const Shape& index, view::Part part) {
  return plane_of(piece, {.at = index}, part).at(0, 0);
}

std::string digitsOf(double value, DType dtype) {
  return part_of(dtype) == DType::float32 ? fmt::to_string(static_cast<float>(value))
                                          : fmt::to_string(value);
}

}  // namespace

std::string elementText(const Piece& piece, const Shape& index) {
  const DType dtype = piece.array.spec().dtype;
  std::string text = digitsOf(partAt(piece, index, view::Part::real), dtype);
  if (!is_complex(dtype)) return text;
  const double imaginary = partAt(piece, index, view::Part::imaginary);
  return fmt::format("{} {} {}i", text, imaginary < 0 ? "-" : "+",
                     digitsOf(std::abs(imaginary), dtype));
}

std::string readingAt(const ViewItem& item, const Frame& frame, const Shape& index) {
  const ArraySpec& spec = frame.result.whole;
  const std::string place = index.empty() ? "" : describe_position(spec, index) + "   ";
  if (!frame.reference)
    return fmt::format("{}{} {}", place, elementText(frame.result, index),
                       spec.attributes[attribute::unit]);
  const DType theirs = frame.reference->whole.dtype;
  // Nine digits tell any two float32 numbers apart.
  const std::string expected =
      theirs == DType::float64 && spec.dtype == DType::float32
          ? fmt::format("{:.9g}", partAt(*frame.reference, index, view::Part::real))
          : elementText(*frame.reference, index);
  std::string text = fmt::format("{}{}: {}   {}: {}", place, item.referenceTitle, expected,
                                 item.title, elementText(frame.result, index));
  const DType coarser =
      !is_integer(theirs) && size_of(theirs) < size_of(spec.dtype) ? theirs : spec.dtype;
  double apart = 0;
  for (const view::Part part : {view::Part::real, view::Part::imaginary}) {
    const auto units = view::units_in_last_place(partAt(frame.result, index, part),
                                                 partAt(*frame.reference, index, part), coarser);
    if (!units) return text;
    apart = std::max(apart, *units);
  }
  return fmt::format("{}   {:.0f} {}apart", text, apart, is_integer(coarser) ? "" : "ulp ");
}

std::string statisticsText(const view::Statistics& found) {
  return fmt::format(
      "{}, mean {:.6g}, deviation {:.4g}, from {:.6g} to {:.6g}{}", counted(found.count, "element"),
      found.mean, found.deviation, found.least, found.most,
      found.not_finite > 0 ? fmt::format(", and {} not finite", found.not_finite) : "");
}

void ArrayTable::show(const Frame& frame) {
  beginResetModel();
  frame_ = frame;
  endResetModel();
}

int ArrayTable::rowCount(const QModelIndex& parent) const {
  const int columns = columnCount(parent);
  return columns == 0 ? 0 : static_cast<int>(frame_.result.whole.size() / columns);
}

int ArrayTable::columnCount(const QModelIndex& parent) const {
  return parent.isValid()
             ? 0
             : static_cast<int>(frame_.result.whole.attributes[attribute::columns].size());
}

QVariant ArrayTable::data(const QModelIndex& index, int role) const {
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::UserRole)) return {};
  const Shape at =
      frame_.result.whole.position(Index{index.row()} * columnCount() + index.column());
  if (role == Qt::UserRole) return partAt(frame_.result, at, view::Part::real);
  return qt(withFewDigits(elementText(frame_.result, at)));
}

QVariant ArrayTable::headerData(int section, Qt::Orientation way, int role) const {
  if (role != Qt::DisplayRole || section < 0) return {};
  if (way == Qt::Vertical) return section;
  return section < columnCount() ? qt(frame_.result.whole.attributes[attribute::columns][section])
                                       .replace("_um", " µm")
                                       .replace('_', ' ')
                                       .replace("m2", "m²")
                                       .replace("m3", "m³")
                                 : QVariant();
}

}  // namespace lockstep::ui
