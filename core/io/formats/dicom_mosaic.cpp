// A Siemens mosaic holds a volume's slices as the tiles of one square picture, row by row.

#include <cmath>
#include <cstring>

#include "core/base/error.hpp"
#include "core/io/formats/dicom.hpp"
#include "core/io/formats/lines.hpp"

namespace lockstep::io::dicom {
namespace {

/// Reads the numbers of one element of a CSA header. An element has a name of 64 bytes and five
/// words, of which the fourth counts its items. An item has four words, of which the second is the
/// length of its text, and then that text, padded to whole words.
Numbers numbers_named(std::string_view header, const std::string& name) {
  std::size_t at = header.find(name + '\0');
  if (!header.starts_with("SV10") || at == std::string_view::npos) return {};
  const auto word = [&](std::size_t offset) -> std::size_t {
    std::uint32_t value = 0;
    if (offset + sizeof value <= header.size()) std::memcpy(&value, &header[offset], sizeof value);
    return value;
  };
  const std::size_t items = word(at + 76);
  Numbers numbers;
  for (at += 84; numbers.size() < items && at + 16 <= header.size();
       at += 16 + (word(at + 4) + 3) / 4 * 4) {
    const std::string_view text = header.substr(at + 16, word(at + 4));
    const auto number = parse_written(trimmed(text.substr(0, text.find('\0'))));
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::vector<DicomFrame> slices_of_mosaic(const DicomFrame& mosaic, std::string_view header,
                                         double distance) {
  constexpr double most_slices = 4096;
  const Numbers count = numbers_named(header, "NumberOfImagesInMosaic");
  const Numbers normal = numbers_named(header, "SliceNormalVector");
  const bool stated =
      count.size() == 1 && count[0] >= 1 && count[0] <= most_slices && normal.size() == 3;
  DicomFrame slice = mosaic;
  if (stated) slice.tiles = std::llround(std::ceil(std::sqrt(count[0])));
  if (!stated || !mosaic.plane || !(distance > 0) || mosaic.spec.rank() != 2 ||
      mosaic.spec.extent(0) % slice.tiles != 0 || mosaic.spec.extent(1) % slice.tiles != 0)
    throw InputError(
        "it is a Siemens mosaic, and does not say how its slices lie; was its private header "
        "removed? dcm2niix may still make a volume of it");

  // The stated corner is that of the whole mosaic, as if it were centred on the first slice.
  ImagePlane plane = *mosaic.plane;
  for (const auto& [axis, direction] : {std::pair(0, plane.down), {1, plane.across}}) {
    Axis& side = slice.spec.axes[axis];
    const Index margin = side.size - side.size / slice.tiles;
    plane.corner = plane.corner + direction * (side.spacing * static_cast<double>(margin) / 2);
    side.size -= margin;
  }
  const Vec step = plane.normal() *
                   std::copysign(distance, plane.normal().dot({normal[0], normal[1], normal[2]}));
  std::vector<DicomFrame> slices;
  for (slice.index = 0; slice.index < std::llround(count[0]); ++slice.index) {
    slice.plane = plane;
    slices.push_back(slice);
    plane.corner = plane.corner + step;
  }
  return slices;
}

}  // namespace lockstep::io::dicom
