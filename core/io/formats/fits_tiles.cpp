// A compressed image is a binary table with a row for each tile. The row points to the tile's bytes
// in the heap after the table. Floats are usually quantised to integers, with a scale for each
// tile.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <zlib.h>

#include "core/base/parallel.hpp"
#include "core/io/formats/fits.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::fits {
namespace {

constexpr const char* damaged_tile = "its compressed data is damaged";

std::string gunzipped(std::string packed, Index most) {
  std::string bytes(std::min(most, deflate_ratio * std::ssize(packed)) + 1, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_out = static_cast<uInt>(bytes.size())};
  constexpr int any_header = 32;
  const bool whole = inflateInit2(&stream, MAX_WBITS + any_header) == Z_OK &&
                     inflate(&stream, Z_FINISH) == Z_STREAM_END;
  bytes.resize(stream.total_out);
  inflateEnd(&stream);
  if (!whole) throw InputError(damaged_tile);
  return bytes;
}

/// GZIP_2 stores the first bytes of all values, then their second bytes, and so on.
std::string unshuffled(const std::string& planes, Index count) {
  std::string bytes = planes;
  const Index width = std::ssize(planes) / count;
  for (Index i = 0; i < count * width; ++i) bytes[i] = planes[i % width * count + i / width];
  return bytes;
}

/// The pseudo-random numbers that dither the quantised values (appendix I).
const std::vector<float>& dither_table() {
  static const std::vector<float> table = [] {
    constexpr Index modulus = 2147483647;
    std::vector<float> numbers(10000);
    Index seed = 1;
    for (float& number : numbers) {
      seed = 16807 * seed % modulus;
      number = static_cast<float>(static_cast<double>(seed) / modulus);
    }
    return numbers;
  }();
  return table;
}

Index integer_at(std::string_view bytes, Index i, Index width) {
  if (width == 1) return number_at<std::uint8_t>(bytes, i);
  if (width == 2) return number_at<std::int16_t>(bytes, 2 * i, true);
  return width == 4 ? number_at<std::int32_t>(bytes, 4 * i, true)
                    : number_at<Index>(bytes, 8 * i, true);
}

class TileTable {
 public:
  explicit TileTable(Unit unit)
      : spec(unit.spec("Z")),
        grid(spec),
        tile(spec),
        unit_(std::move(unit)),
        method_(unit_.text("ZCMPTYPE")),
        row_bytes_(unit_.count("NAXIS1")) {
    if (std::ranges::count(Names{"RICE_1", "RICE_ONE", "GZIP_1", "GZIP_2", "NOCOMPRESS"},
                           method_) == 0)
      throw InputError(
          fmt::format("its tiles are compressed by {}; funpack decompresses it", excerpt(method_)));
    for (int axis = 0; axis < spec.rank(); ++axis) {
      const Index side = unit_.count(fmt::format("ZTILE{}", spec.rank() - axis),
                                     axis + 1 == spec.rank() ? spec.extent(axis) : 1);
      tile.axes[axis].size = std::clamp<Index>(side, 1, spec.extent(axis));
      grid.axes[axis].size = (spec.extent(axis) - 1) / tile.extent(axis) + 1;
    }
    if (grid.size() != unit_.count("NAXIS2") || unit_.count("NAXIS") != 2)
      throw InputError(fmt::format("{} takes {}, but its table has {}", describe(spec),
                                   counted(grid.size(), "tile"), unit_.count("NAXIS2")));
    require_room(spec, spec.bytes(), unit_.data.size(), 4 * deflate_ratio);
    find_columns();
    for (int i = 1; unit_.keys.contains(fmt::format("ZNAME{}", i)); ++i) {
      const std::string name = unit_.text(fmt::format("ZNAME{}", i));
      if (name == "BLOCKSIZE") rice_block_ = unit_.count(fmt::format("ZVAL{}", i));
      if (name == "BYTEPIX") rice_width_ = unit_.count(fmt::format("ZVAL{}", i));
    }
    if (rice_block_ < 1 || (rice_width_ != 1 && rice_width_ != 2 && rice_width_ != 4))
      throw InputError(fmt::format("its Rice code has blocks of {} values of {}", rice_block_,
                                   counted(rice_width_, "byte")));
  }

  /// Decodes the tile of that number, which has the spec `own`.
  [[nodiscard]] Array read(const Bytes& bytes, Index number, const ArraySpec& own) const {
    const std::string row = bytes.text(unit_.data.from + number * row_bytes_, row_bytes_);
    const Index count = own.size();
    std::string stored = from_heap(bytes, row, "COMPRESSED_DATA");
    const auto scale = stored.empty() || is_integer(own.dtype) || unit_.text("ZQUANTIZ") == "NONE"
                           ? std::nullopt
                           : number_in(row, "ZSCALE");
    if (stored.empty()) {
      // This is a tile that could not be quantised.
      stored = from_heap(bytes, row, "GZIP_COMPRESSED_DATA");
      stored = stored.empty() ? from_heap(bytes, row, "UNCOMPRESSED_DATA")
                              : gunzipped(stored, own.bytes());
    } else if (method_.starts_with("RICE")) {
      stored = rice_decoded(stored, count, rice_width_, rice_block_);
    } else if (method_.starts_with("GZIP")) {
      stored = gunzipped(stored, 8 * count);
      if (method_ == "GZIP_2") stored = unshuffled(stored, count);
    }
    const Index width = std::ssize(stored) / count;
    if (width * count != std::ssize(stored) || width > 8 ||
        !std::has_single_bit(static_cast<std::size_t>(width)) ||
        (!scale && !is_integer(own.dtype) && width != size_of(own.dtype)))
      throw InputError(damaged_tile);
    Array values(own);
    if (scale) {
      restore_floats(stored, row, number, *scale, values);
    } else if (width == size_of(own.dtype)) {
      std::memcpy(values.memory().bytes().data(), stored.data(), stored.size());
      decode({own, 0, true}, values.memory().bytes());
    } else {
      with_type(own.dtype, [&]<class T>(T) {
        const std::span<T> out = values.writable<T>();
        for (Index i = 0; i < count; ++i) out[i] = static_cast<T>(integer_at(stored, i, width));
      });
    }
    return values;
  }

  ArraySpec spec;
  ArraySpec grid;  ///< It has an element for each tile.
  ArraySpec tile;

 private:
  struct Column {
    Index offset = 0;
    char kind = 0;
    Index item_bytes = 0;  ///< For a pointer into the heap, the size of what it points to.
  };

  /// A column's TFORM is a count and a letter, and for a pointer (P or Q) a second letter.
  void find_columns() {
    const std::map<char, Index> sizes{{'L', 1}, {'A', 1}, {'B', 1}, {'I', 2}, {'J', 4},
                                      {'E', 4}, {'K', 8}, {'D', 8}, {'P', 8}, {'Q', 16}};
    Index offset = 0;
    for (Index i = 1; i <= unit_.count("TFIELDS"); ++i) {
      const std::string form = unit_.text(fmt::format("TFORM{}", i)) + "  ";
      const std::size_t letter = form.find_first_not_of("0123456789");
      const Index repeats = parse_integer(form.substr(0, letter)).value_or(1);
      if (!sizes.contains(form[letter]) || repeats > row_bytes_ || offset > row_bytes_)
        throw InputError(
            fmt::format("its TFORM{}, {}, is no column of tiles", i, excerpt(trimmed(form))));
      columns_[unit_.text(fmt::format("TTYPE{}", i))] = {
          offset, form[letter], sizes.contains(form[letter + 1]) ? sizes.at(form[letter + 1]) : 1};
      offset += repeats * sizes.at(form[letter]);
    }
    if (offset != row_bytes_ || !columns_.contains("COMPRESSED_DATA"))
      throw InputError("its table of tiles is damaged");
  }

  [[nodiscard]] std::string from_heap(const Bytes& bytes, const std::string& row,
                                      const std::string& name) const {
    if (!columns_.contains(name)) return "";
    const auto [at, kind, item_bytes] = columns_.at(name);
    const std::string_view pointer =
        std::string_view(row).substr(std::min<Index>(at, std::ssize(row)));
    const Index count = integer_at(pointer, 0, kind == 'Q' ? 8 : 4);
    const Index offset = integer_at(pointer, 1, kind == 'Q' ? 8 : 4);
    const Index heap = unit_.data.from + unit_.count("THEAP", row_bytes_ * grid.size());
    if (count < 0 || offset < 0 || offset > unit_.data.to - heap ||
        count > (unit_.data.to - heap - offset) / item_bytes)
      throw InputError("its table of tiles is damaged");
    return bytes.text(heap + offset, count * item_bytes);
  }

  /// A number that is the same for all tiles may be a key in place of a column.
  [[nodiscard]] std::optional<double> number_in(const std::string& row,
                                                const std::string& name) const {
    if (!columns_.contains(name)) return unit_.number(name);
    const Column& column = columns_.at(name);
    if (column.kind == 'D') return number_at<double>(row, column.offset, true);
    if (column.kind == 'E') return number_at<float>(row, column.offset, true);
    return number_at<std::int32_t>(row, column.offset, true);
  }

  /// A value is (integer - dither + 0.5) x ZSCALE + ZZERO (section 10.2).
  void restore_floats(const std::string& stored, const std::string& row, Index number, double scale,
                      Array& values) const {
    constexpr double exact_zero = -2147483646;
    const double zero = number_in(row, "ZZERO").value_or(0);
    const auto blank = number_in(row, "ZBLANK");
    const bool dithered = unit_.text("ZQUANTIZ").starts_with("SUBTRACTIVE_DITHER");
    const bool keeps_zeros = unit_.text("ZQUANTIZ") == "SUBTRACTIVE_DITHER_2";
    const std::vector<float>& dithers = dither_table();
    const Index period = std::ssize(dithers);
    Index seed = number + unit_.count("ZDITHER0", 1) + period - 1;
    Index next = period;
    const Index width = std::ssize(stored) / values.size();
    with_real_type(values.spec().dtype, [&]<class T>(T) {
      Index i = 0;
      for (T& value : values.writable<T>()) {
        if (next == period) next = static_cast<Index>(dithers[seed++ % period] * 500);
        const auto level = static_cast<double>(integer_at(stored, i++, width));
        value = static_cast<T>((dithered ? level - dithers[next] + 0.5 : level) * scale + zero);
        ++next;
        if (level == blank) value = NAN;
        if (keeps_zeros && level == exact_zero) value = 0;
      }
    });
  }

  Unit unit_;
  std::string method_;
  Index row_bytes_;
  Index rice_block_ = 32;
  Index rice_width_ = 4;
  std::map<std::string, Column> columns_;
};

/// Decodes the tile at a position in the grid, and copies its share of the box.
void read_tile(const TileTable& table, const Bytes& bytes, const Shape& position, const Box& box,
               const Array& into) {
  ArraySpec own = table.tile;
  Box in_tile = box;
  Box in_box = box;
  Index number = 0;
  for (int axis = 0; axis < own.rank(); ++axis) {
    const Index start = position[axis] * table.tile.extent(axis);
    own.axes[axis].size = std::min(own.extent(axis), table.spec.extent(axis) - start);
    const Range shared{std::max(start, box[axis].from),
                       std::min(start + own.extent(axis), box[axis].to)};
    in_tile[axis] = {shared.from - start, shared.to - start};
    in_box[axis] = {shared.from - box[axis].from, shared.to - box[axis].from};
    number += position[axis] * table.grid.stride(axis);
  }
  const Array part = crop(table.read(bytes, number, own), in_tile);
  const Index width = size_of(own.dtype);
  for_each_run(into.spec(), in_box, {0, part.size()}, [&](Index offset, Range run) {
    std::memcpy(&into.memory().bytes()[offset * width], &part.memory().bytes()[run.from * width],
                run.size() * width);
  });
}

}  // namespace

StoredArray tiled_image(const Path& file, const Unit& unit) {
  if (open_bytes(file).packed) throw InputError("it is compressed twice; gunzip undoes the second");
  const auto table = std::make_shared<const TileTable>(unit);
  StoredArray array =
      filled_by(table->spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
        const Bytes bytes = plain_bytes(file);
        Box touched = box;
        for (int axis = 0; axis < table->tile.rank(); ++axis)
          touched[axis] = {box[axis].from / table->tile.extent(axis),
                           (box[axis].to - 1) / table->tile.extent(axis) + 1};
        const ArraySpec tiles = crop(table->grid, touched);
        parallel_for(tiles.size(), monitor, [&](Index i) {
          Shape position = tiles.position(i);
          for (int axis = 0; axis < tiles.rank(); ++axis) position[axis] += touched[axis].from;
          read_tile(*table, bytes, position, box, into);
        });
      });
  while (array.separable_axes < array.spec.rank() && table->tile.extent(array.separable_axes) == 1)
    ++array.separable_axes;
  constexpr Index bytes_per_element = 32;
  array.buffer =
      bytes_per_element * table->tile.size() * std::min(thread_count(), table->grid.size());
  return array;
}

}  // namespace lockstep::io::fits
