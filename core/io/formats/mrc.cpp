// An MRC2014 file has a header of 256 words, an extended header, and then columns, rows and
// sections.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

FileContents open_mrc(const Path& file, const std::string& /*dataset*/) {
  constexpr Index header_bytes = 1024;
  const std::string header = open_bytes(file).text(0, header_bytes);
  if (std::ssize(header) < header_bytes) throw InputError("its MRC header is cut short");
  // Old files have no machine stamp, but a huge mode or axis number shows that the bytes are
  // swapped.
  const bool swapped = header[212] == 0x11 || number_at<std::uint32_t>(header, 12) > 0xffff ||
                       number_at<std::uint32_t>(header, 64) > 0xffff;
  const auto word = [&](std::size_t number) -> Index {
    return number_at<std::int32_t>(header, 4 * (number - 1), swapped);
  };

  constexpr Index imod_stamp = 1146047817;
  const bool unsigned_bytes = word(39) == imod_stamp && (word(40) & 1) == 0;
  const std::map<Index, DType> modes{{0, unsigned_bytes ? DType::uint8 : DType::int8},
                                     {1, DType::int16},
                                     {2, DType::float32},
                                     {4, DType::complex64},
                                     {6, DType::uint16},
                                     {12, DType::float32}};
  if (!modes.contains(word(4)) || std::min({word(1), word(2), word(3)}) < 1) {
    throw InputError(
        fmt::format("it is not an MRC file of mode 0, 1, 2, 4, 6 or 12: its header says mode {}, "
                    "and {} x {} x {}",
                    word(4), word(1), word(2), word(3)));
  }
  constexpr Index first_stack_group = 401;
  const bool volumes = word(23) >= first_stack_group && word(10) > 0 && word(3) % word(10) == 0;
  Shape shape{volumes ? word(10) : word(3), word(2), word(1)};
  if (volumes) shape.insert(shape.begin(), word(3) / word(10));
  if (word(24) < 0) throw InputError("its extended header has a negative length");
  StoredArray array = laid_out(
      [file] { return open_bytes(file); },
      {claimed_spec(modes.at(word(4)), shape), header_bytes + word(24), swapped, word(4) == 12});

  // Words 17 to 19 say which of x, y and z the columns, the rows and the sections run along.
  const int rank = array.spec.rank();
  const Shape along{word(17), word(18), word(19)};
  if (std::ranges::is_permutation(along, Shape{1, 2, 3})) {
    std::vector<int> order(rank);
    for (int i = 0; i < 3; ++i) order[rank - along[i]] = rank - 1 - i;
    array = transposed(array, order);
    name_as_image(array.spec, false);
  }
  constexpr double millimetres_per_angstrom = 1e-7;
  for (int i = 0; i < 3; ++i) {
    const double cell = number_at<float>(header, 40 + 4 * static_cast<std::size_t>(i), swapped);
    if (std::isfinite(cell) && cell > 0 && word(8 + i) > 0)
      array.spec.axes[rank - 1 - i].spacing =
          millimetres_per_angstrom * cell / static_cast<double>(word(8 + i));
  }
  return {.format = "MRC", .arrays = {array}};
}

}  // namespace

Format mrc_format() {
  return {"MRC",
          {".mrc", ".map", ".mrcs", ".rec", ".st", ".ali", ".ccp4", ".mrc.gz", ".map.gz"},
          {{208, "MAP "}},
          open_mrc};
}

}  // namespace lockstep::io
