// This file reads a page's pixels, through libtiff unless they are stored as they would be in
// memory.

#include "core/io/formats/tiff.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>

#include <fmt/format.h>
#include <tiffio.h>

#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace tiff {
namespace {

/// An open file whose errors become exceptions rather than printed text.
class Tiff {
 public:
  Tiff(const Path& file, const char* mode) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning);
    handle_.reset(TIFFOpenExt(file.c_str(), mode, options.get()));
    require(handle_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  [[nodiscard]] TIFF* get() const { return handle_.get(); }

  /// Throws InputError if a call failed. An error about a tag that libtiff then ignores is dropped.
  void require(bool succeeded) {
    if (!succeeded)
      throw InputError("it is damaged or cut short, or no TIFF file; libtiff says: " +
                       (error_.empty() ? warning : error_));
    error_.clear();
  }

  /// Like `require`, but also fails on a complaint: some codecs only warn about data that is cut
  /// short, and invent the rest.
  void require_clean(bool succeeded) {
    require(succeeded && error_.empty() &&
            lower_case(warning).find("premature") == std::string::npos);
  }

  template <class T>
  [[nodiscard]] T field(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  std::string warning;

 private:
  static int keep_message(TIFF* /*tiff*/, void* message, const char* /*module*/, const char* format,
                          va_list arguments) {
    std::array<char, 512> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(message) = text.data();
    return 1;
  }

  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

/// How a page is stored: in blocks, which are its strips or tiles.
struct PageStorage {
  explicit PageStorage(const Tiff& tiff)
      : directory(TIFFCurrentDirOffset(tiff.get())),
        height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        samples(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        compression(tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION)),
        photometric(tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC)),
        tiled(TIFFIsTiled(tiff.get()) != 0),
        planes(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples
                                                                                        : 1),
        block_height(
            tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                  : std::min<Index>(height, tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP))),
        block_width(tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width) {
    if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
      throw InputError(
          "its pages are volumes (the tag ImageDepth), which cannot be read; save it with a page "
          "for each slice");
    // The indices are SAMPLEFORMAT_UINT, _INT, _IEEEFP, _VOID and _COMPLEXIEEEFP: 1, 2, 3, 4 and 6.
    constexpr std::string_view kinds = "?uifu?c";
    const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const char kind = format < kinds.size() ? kinds[format] : '?';
    layout.half = kind == 'f' && bits == 16;
    Index bytes = layout.half ? 4 : bits / 8;
    if (kind == 'u' || kind == 'i')
      bytes = static_cast<Index>(std::bit_ceil<std::uint64_t>((bits + 7) / 8));
    std::optional<DType> dtype =
        bits % 8 == 0 || (bits < 32 && kind != 'f') ? find_dtype(kind, bytes) : std::nullopt;
    if (is_logarithmic()) dtype = DType::float32;
    if (!dtype || (bits > 32 && bits != 8 * bytes) ||
        std::min({bits, height, width, block_height, block_width}) < 1)
      throw InputError(
          fmt::format("its pixels, of {} bits in sample format {}, cannot be read", bits, format));
    if (is_logarithmic()) bits = 32;
    if (needs_rgba()) samples = 3;
    layout.spec = claimed_spec(needs_rgba() ? DType::uint8 : *dtype,
                               samples > 1 ? Shape{height, width, samples} : Shape{height, width});
    name_as_image(layout.spec, samples > 1);
  }

  [[nodiscard]] bool is_logarithmic() const {
    return compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24;
  }
  [[nodiscard]] bool needs_rgba() const {
    return photometric == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG;
  }
  [[nodiscard]] bool has_whole_bytes() const {
    return layout.half || bits == 8 * size_of(layout.spec.dtype);
  }
  [[nodiscard]] Index line_bytes() const {
    return (block_width * (samples / planes) * bits + 7) / 8;
  }

  toff_t directory;
  Index height, width, samples, bits;
  std::uint16_t compression, photometric;
  bool tiled;
  Index planes, block_height, block_width;
  StorageLayout layout;
};

/// Widens a line's samples to whole bytes. Integers of odd widths are packed from the top bit down,
/// except that libtiff gives 24-bit ones in the host's byte order.
void unpack_line(const PageStorage& page, const std::byte* in, Index count, std::byte* out) {
  const DType dtype = page.layout.spec.dtype;
  const Index size = size_of(dtype);
  if (page.has_whole_bytes()) {
    std::memcpy(out, in, count * page.bits / 8);
    return decode({.spec = {dtype}, .half = page.layout.half}, {out, out + count * size});
  }
  for (Index i = 0; i < count; ++i) {
    std::uint64_t value = 0;
    if (page.bits == 24) std::memcpy(&value, in + 3 * i, 3);
    for (Index bit = i * page.bits; page.bits != 24 && bit < (i + 1) * page.bits; ++bit)
      value = 2 * value + ((std::to_integer<unsigned>(in[bit / 8]) >> (7 - bit % 8)) & 1U);
    if (kind_of(dtype) == 'i' && page.bits > 0 && (value >> (page.bits - 1)) != 0)
      value -= std::uint64_t{1} << page.bits;
    std::memcpy(out + i * size, &value, size);
  }
}

void read_block(Tiff& tiff, const PageStorage& page, Index plane, Index top, Index left, Range rows,
                const Array& band) {
  const Index lines = std::min({top + page.block_height, page.height}) - top;
  const Memory block((page.tiled ? page.block_height : lines) * page.line_bytes());
  const Index wanted = std::ssize(block.bytes());
  TIFF* handle = tiff.get();
  const auto sample = static_cast<std::uint16_t>(plane);
  tiff.require_clean(
      (page.tiled ? TIFFReadEncodedTile(handle, TIFFComputeTile(handle, left, top, 0, sample),
                                        block.bytes().data(), wanted)
                  : TIFFReadEncodedStrip(handle, TIFFComputeStrip(handle, top, sample),
                                         block.bytes().data(), wanted)) == wanted);
  const Index size = size_of(page.layout.spec.dtype);
  const Index count = std::min(page.block_width, page.width - left) * (page.samples / page.planes);
  std::vector<std::byte> apart(page.planes > 1 ? count * size : 0);
  for (Index y = std::max(top, rows.from); y < std::min(top + lines, rows.to); ++y) {
    std::byte* out =
        &band.memory()
             .bytes()[(((y - rows.from) * page.width + left) * page.samples + plane) * size];
    unpack_line(page, &block.bytes()[(y - top) * page.line_bytes()], count,
                apart.empty() ? out : apart.data());
    for (Index i = 0; !apart.empty() && i < count; ++i)
      std::memcpy(out + i * page.samples * size, &apart[i * size], size);
  }
}

Array read_as_rgb(Tiff& tiff, const PageStorage& page) {
  Array rgba({DType::uint8, unnamed_axes({page.height, page.width, 4}), {}});
  tiff.require_clean(
      TIFFReadRGBAImageOriented(tiff.get(), page.width, page.height,
                                reinterpret_cast<std::uint32_t*>(rgba.memory().bytes().data()),
                                ORIENTATION_TOPLEFT, 1) == 1);
  return crop(rgba, {{0, page.height}, {0, page.width}, {0, 3}});
}

/// Only the blocks that hold the box's rows are read.
Array decode_page(const Path& file, const PageStorage& page, const Box& box,
                  const Monitor& monitor) {
  Tiff tiff(file, "rmh");
  tiff.require(TIFFSetSubDirectory(tiff.get(), page.directory) == 1);
  tiff.warning.clear();
  if (page.needs_rgba())
    return crop(Array(page.layout.spec, read_as_rgb(tiff, page).memory()), box);
  if (page.photometric == PHOTOMETRIC_YCBCR)
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  if (page.is_logarithmic()) TIFFSetField(tiff.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
  const Range rows = box[0];
  Box part = whole_box(page.layout.spec);
  part[0] = rows;
  const Array band(crop(page.layout.spec, part));
  for (Index top = rows.from - rows.from % page.block_height; top < rows.to;
       top += page.block_height) {
    monitor.report(static_cast<double>(top) / static_cast<double>(rows.to));
    for (Index left = 0; left < page.width; left += page.block_width) {
      for (Index plane = 0; plane < page.planes; ++plane)
        read_block(tiff, page, plane, top, left, rows, band);
    }
  }
  part = box;
  part[0] = {0, rows.size()};
  return crop(band, part);
}

/// Checks the strips or tiles against the file's size. Returns the offset of the pixels, if they
/// are uncompressed and contiguous.
std::optional<Index> check_blocks(Tiff& tiff, const PageStorage& page, Index file_size) {
  const std::uint32_t count =
      page.tiled ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  const auto size = static_cast<std::uint64_t>(file_size);
  const std::uint64_t first = TIFFGetStrileOffset(tiff.get(), 0);
  bool plain = page.compression == COMPRESSION_NONE && !page.tiled && page.planes == 1 &&
               page.has_whole_bytes() && !page.needs_rgba() &&
               tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
  std::uint64_t stored = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff.get(), i);
    const std::uint64_t bytes = TIFFGetStrileByteCount(tiff.get(), i);
    if (page.compression != COMPRESSION_OJPEG &&
        (bytes == 0 || offset == 0 || offset > size || bytes > size - offset))
      throw InputError("it is cut short: some of a page's pixels are not in the file");
    plain = plain &&
            offset == first + static_cast<std::uint64_t>(i * page.block_height * page.line_bytes());
    stored = std::min(size, stored + bytes);
  }
  // No codec compresses even a blank image much further. A block may claim to be larger than its
  // page.
  constexpr Index best_ratio = 40000;
  const double block = static_cast<double>(page.block_height) *
                       static_cast<double>(page.block_width) *
                       static_cast<double>(page.samples * page.bits) / 8;
  const double whole =
      static_cast<double>(page.layout.spec.size()) * static_cast<double>(page.bits) / 8;
  const auto claimed = static_cast<Index>(std::min(0x1p60, std::max(whole, block)));
  const bool packed = page.compression != COMPRESSION_NONE || page.needs_rgba();
  require_room(page.layout.spec, claimed, static_cast<Index>(stored) + (packed ? 1024 : 0),
               packed ? best_ratio : 1);
  if (TIFFIsCODECConfigured(page.compression) == 0)
    throw InputError(fmt::format(
        "libtiff cannot undo its compression, number {}; bfconvert or tifffile can rewrite it",
        page.compression));
  return plain ? std::optional(static_cast<Index>(first)) : std::nullopt;
}

Directory current_page(Tiff& tiff, const Path& file, Index size, bool first) {
  Directory found{
      .reduced = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                  (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0,
      .per_unit_x = tiff.field<float>(TIFFTAG_XRESOLUTION),
      .per_unit_y = tiff.field<float>(TIFFTAG_YRESOLUTION),
      .in_centimetres = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER,
      .swapped = TIFFIsByteSwapped(tiff.get()) != 0,
      .inverted = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE};
  // Some programs give every page a long description, but only tifffile's JSON begins a new series.
  const char* text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  if (text && (first || text[0] == '{')) found.description = text;
  try {
    const PageStorage page(tiff);
    const std::optional<Index> offset = check_blocks(tiff, page, size);
    if (!page.layout.half) found.offset = offset;
    found.image = offset ? laid_out([file] { return plain_bytes(file); },
                                    {page.layout.spec, *offset, found.swapped, page.layout.half})
                         : StoredArray{.spec = page.layout.spec,
                                       .read =
                                           [file, page](const Box& box, const Monitor& monitor) {
                                             return decode_page(file, page, box, monitor);
                                           },
                                       .buffer = page.needs_rgba()
                                                     ? 3 * page.layout.spec.bytes()
                                                     : 2 * page.block_height * page.line_bytes()};
  } catch (const InputError& error) {
    if (!found.reduced) throw;
    found.problem = error.what();
  }
  return found;
}

std::optional<Directory> image_below(const Tiff& thumbnail, const Path& file, Index size) {
  std::uint16_t count = 0;
  const toff_t* offsets = nullptr;
  if (TIFFGetField(thumbnail.get(), TIFFTAG_SUBIFD, &count, &offsets) != 1) return std::nullopt;
  Tiff tiff(file, "rmch");
  for (const toff_t offset : std::span(offsets, count)) {
    tiff.require(TIFFSetSubDirectory(tiff.get(), offset) == 1);
    if (Directory page = current_page(tiff, file, size, true); !page.reduced) return page;
  }
  return std::nullopt;
}

}  // namespace

Pages open_pages(const Path& file) {
  const Index size = plain_bytes(file).size;
  Tiff tiff(file, "rmc");
  Pages pages;
  for (bool first = true;; first = first && pages.back().reduced) {
    Directory& page = pages.emplace_back(current_page(tiff, file, size, first));
    if (page.reduced) page = image_below(tiff, file, size).value_or(page);
    if (TIFFLastDirectory(tiff.get()) != 0) return pages;
    tiff.require(TIFFReadDirectory(tiff.get()) == 1);
  }
}

}  // namespace tiff

Format tiff_format() {
  return {.name = "TIFF",
          .endings = {".tif", ".tiff", ".btf", ".tf8"},
          .magic = {{0, {"II*\0", 4}}, {0, {"MM\0*", 4}}, {0, {"II+\0", 4}}, {0, {"MM\0+", 4}}},
          .open =
              [](const Path& file, const std::string& dataset) {
                return tiff::assemble(file, tiff::open_pages(file), dataset);
              },
          .write = tiff::write_hyperstack,
          .holds =
              [](const ArraySpec& spec) {
                if (spec.size() == 0) throw InputError("a TIFF file cannot be empty");
                return tiff::imagej_type(spec.dtype);
              },
          .write_header = tiff::write_hyperstack_header,
          .is_image = true,
          .holds_any_type = true};
}

}  // namespace lockstep::io
