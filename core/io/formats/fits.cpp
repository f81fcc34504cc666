// A FITS file is a sequence of header and data units (FITS Standard 4.0). CFITSIO reads the headers
// and decompresses tiles. Plain images are read directly, on all cores. Rows keep their stored
// order.

#include <algorithm>
#include <array>
#include <cmath>

#include <fitsio.h>
#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

class FitsFile {
 public:
  /// fits_open_diskfile takes a name as it is: as no URL, filter or template. The library unpacks
  /// any archive into memory, so it gets only a file that begins as FITS does.
  explicit FitsFile(const Path& file) {
    if (!plain_bytes(file).text(0, 9).starts_with("SIMPLE  ="))
      throw InputError("it does not begin with a FITS header");
    fitsfile* opened = nullptr;
    call(fits_open_diskfile_of, &opened, std::filesystem::absolute(file).c_str());
    handle_.reset(opened);
  }

  /// Calls one of the library's functions on the current unit.
  template <class Function, class... Arguments>
  void ask(Function function, Arguments... arguments) const {
    call(function, handle_.get(), arguments...);
  }

  /// Moves to a unit, of which the first is 0. Returns false if the file ends before it.
  [[nodiscard]] bool move_to(int unit) const {
    int status = 0;
    if (fits_movabs_hdu(handle_.get(), unit + 1, nullptr, &status) == END_OF_FILE) return false;
    require(status);
    return true;
  }

  [[nodiscard]] bool is_compressed() const {
    int status = 0;
    return fits_is_compressed_image(handle_.get(), &status) != 0;
  }

  /// The result is empty if the key is absent.
  [[nodiscard]] std::string text(const std::string& key) const {
    std::array<char, FLEN_VALUE> value{};
    int status = 0;
    fits_read_key(handle_.get(), TSTRING, key.c_str(), value.data(), nullptr, &status);
    return value.data();
  }

  [[nodiscard]] std::optional<double> number(const std::string& key) const {
    if (text(key).empty()) return std::nullopt;
    double value = 0;
    ask(ffgkyd, key.c_str(), &value, nullptr);
    return value;
  }

 private:
  static int fits_open_diskfile_of(fitsfile** file, const char* name, int* status) {
    return fits_open_diskfile(file, name, READONLY, status);
  }

  static void require(int status) {
    if (status <= 0) return;
    if (status == END_OF_FILE || status == READ_ERROR) throw InputError("it is cut short");
    std::array<char, FLEN_STATUS> cause{};
    fits_get_errstatus(status, cause.data());
    throw InputError(fmt::format("it is damaged: {}", cause.data()));
  }

  template <class Function, class... Arguments>
  static void call(Function function, Arguments... arguments) {
    int status = 0;
    function(arguments..., &status);
    require(status);
  }

  static void close(fitsfile* file) {
    int status = 0;
    fits_close_file(file, &status);
  }

  std::unique_ptr<fitsfile, void (*)(fitsfile*)> handle_{nullptr, close};
};

struct FitsType {
  int bitpix;
  int code;  ///< CFITSIO's name for the type in memory.
  DType stored;
  DType shifted;  ///< The type of the other signedness, which `zero` as BZERO stands for.
  double zero;
};

constexpr std::array<FitsType, 6> fits_types{{{8, TBYTE, DType::uint8, DType::int8, -0x1p7},
                                              {16, TSHORT, DType::int16, DType::uint16, 0x1p15},
                                              {32, TINT, DType::int32, DType::uint32, 0x1p31},
                                              {64, TLONGLONG, DType::int64, DType::uint64, 0x1p63},
                                              {-32, TFLOAT, DType::float32, DType::float32, 0},
                                              {-64, TDOUBLE, DType::float64, DType::float64, 0}}};

StoredArray tiled_image(const Path& file, int unit, const FitsFile& fits, const ArraySpec& spec,
                        int code) {
  // The library's other decoders trust the sizes that they find in a tile.
  const std::string method = fits.text("ZCMPTYPE");
  if (std::ranges::count(Names{"RICE_1", "RICE_ONE", "GZIP_1", "GZIP_2"}, method) == 0)
    throw InputError(
        fmt::format("its tiles are compressed by {}; funpack decompresses it", printable(method)));
  constexpr Index best_ratio = 40000;
  require_room(spec, spec.bytes(), plain_bytes(file).size, best_ratio);
  StoredArray array = filled_by(spec, [=](const Box& box, const Array& into, const Monitor&) {
    const FitsFile own(file);
    if (!own.move_to(unit)) throw InputError("it is cut short");
    std::vector<long> first;
    std::vector<long> last;
    for (auto range = box.rbegin(); range != box.rend(); ++range) {
      first.push_back(range->from + 1);
      last.push_back(range->to);
    }
    std::vector<long> steps(box.size(), 1);
    // Quantised floats mark NaN by an integer, which is translated only if a value is given for it.
    float no_float = NAN;
    double no_double = NAN;
    void* missing = nullptr;
    if (code == TFLOAT) missing = &no_float;
    if (code == TDOUBLE) missing = &no_double;
    int any_missing = 0;
    own.ask(ffpscl, 1.0, 0.0);
    own.ask(ffgsv, code, first.data(), last.data(), steps.data(), missing,
            into.memory().bytes().data(), &any_missing);
  });
  Index tile = 1;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const auto length = static_cast<double>(spec.extent(axis));
    const double side = fits.number(fmt::format("ZTILE{}", spec.rank() - axis))
                            .value_or(axis + 1 == spec.rank() ? length : 1);
    tile *= static_cast<Index>(std::clamp(side, 1.0, length));
    if (tile == 1) ++array.separable_axes;
  }
  array.buffer = 4 * tile * size_of(spec.dtype);
  return array;
}

/// Adding half of an integer type's range inverts the top bit.
StoredArray with_other_sign(const StoredArray& stored, DType type) {
  StoredArray array = filled_by(
      stored.spec.as(type), [=](const Box& box, const Array& into, const Monitor& monitor) {
        read_into(stored, box, into.memory(), monitor);
        const std::span<std::byte> bytes = into.memory().bytes();
        for (Index width = size_of(type), i = width - 1; i < std::ssize(bytes); i += width)
          bytes[i] ^= std::byte{0x80};
      });
  array.buffer = stored.buffer;
  array.separable_axes = stored.separable_axes;
  return array;
}

/// The physical value is BZERO + BSCALE x the stored one, and the integer BLANK stands for none.
StoredArray physical_values(const StoredArray& stored, const FitsType& type, const FitsFile& fits) {
  const double scale = fits.number("BSCALE").value_or(1);
  const double zero = fits.number("BZERO").value_or(0);
  if (scale == 1 && zero == type.zero && zero != 0) return with_other_sign(stored, type.shifted);
  const auto blank = type.bitpix > 0 ? fits.number("BLANK") : std::nullopt;
  if (!blank) return scale == 1 && zero == 0 ? stored : scaled(stored, scale, zero);
  StoredArray floats = scaled(stored, 1, 0);
  floats.read = [read = floats.read, blank](const Box& box, const Monitor& monitor) {
    Array values = read(box, monitor);
    with_real_type(values.spec().dtype, [&]<class T>(T) {
      std::ranges::replace(values.writable<T>(), *blank, static_cast<T>(NAN));
    });
    return values;
  };
  return scaled(floats, scale, zero);
}

/// The image in the current unit, if it has one.
std::optional<StoredArray> fits_image(const Path& file, int unit, const FitsFile& fits) {
  int kind = 0;
  fits.ask(ffghdt, &kind);
  if (kind != IMAGE_HDU) return std::nullopt;
  int rank = 0;
  int bitpix = 0;
  fits.ask(ffgidm, &rank);
  std::vector<LONGLONG> sides(std::max(0, rank));
  fits.ask(ffgiprll, rank, &bitpix, &rank, sides.data());
  if (sides.empty() || std::ranges::count(sides, 0) > 0) return std::nullopt;
  const auto* const type = std::ranges::find(fits_types, bitpix, &FitsType::bitpix);
  if (type == fits_types.end()) throw InputError(fmt::format("its BITPIX, {}, is unknown", bitpix));
  const ArraySpec spec = claimed_spec(type->stored, Shape(sides.rbegin(), sides.rend()));
  LONGLONG start = 0;
  fits.ask(ffghadll, nullptr, &start, nullptr);
  StoredArray array = physical_values(
      fits.is_compressed() ? tiled_image(file, unit, fits, spec, type->code)
                           : laid_out([file] { return plain_bytes(file); }, {spec, start, true}),
      *type, fits);
  array.spec.attributes.set(attribute::unit, valid_utf8(fits.text("BUNIT")));
  return array;
}

FileContents open_fits(const Path& file, const std::string& dataset) {
  const FitsFile fits(file);
  const Index size = plain_bytes(file).size;
  FileContents contents{.format = "FITS"};
  for (int unit = 0;; ++unit) {
    if (std::optional<StoredArray> image = fits_image(file, unit, fits)) {
      const std::string numbered = fmt::format("hdu{}", unit);
      image->name = valid_utf8(fits.text("EXTNAME"));
      if (image->name.empty() || dataset == numbered || find_named(contents.arrays, image->name))
        image->name = numbered;
      if (unit == 0 && dataset.empty()) contents.main = image->name;
      contents.arrays.push_back(*image);
    }
    LONGLONG start = 0;
    LONGLONG end = 0;
    fits.ask(ffghadll, nullptr, &start, &end);
    // Cameras may leave out the padding at the end, or add bytes that are no unit.
    constexpr Index block = 2880;
    if (end < start || end - block >= size) throw InputError("it is cut short");
    if (const std::string next = plain_bytes(file).text(std::min<Index>(end, size), 8);
        next.empty() || !std::string_view("XTENSION").starts_with(next))
      break;
    if (!fits.move_to(unit + 1)) throw InputError("it is cut short");
  }
  if (contents.arrays.size() == 1 && dataset.empty()) contents.main = contents.arrays[0].name = "";
  return contents;
}

}  // namespace

Format fits_format() {
  return {.name = "FITS",
          .endings = {".fits", ".fit", ".fts", ".fz"},
          .magic = {{0, "SIMPLE  ="}},
          .open = open_fits,
          .is_image = true};
}

}  // namespace lockstep::io
