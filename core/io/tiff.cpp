#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <memory>

#include <fmt/format.h>
#include <tiffio.h>

#include "core/io/file.hpp"
#include "core/json_documents.hpp"

namespace lockstep::io {
namespace {

/// An open file whose errors become exceptions rather than printed text.
class Tiff {
 public:
  Tiff(const Path& file, const char* mode) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    handle_.reset(TIFFOpenExt(file.c_str(), mode, options.get()));
    require(handle_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  [[nodiscard]] TIFF* get() const { return handle_.get(); }

  void require(bool succeeded) const {
    if (succeeded && error_.empty()) return;
    throw InputError(errno == ENOSPC || errno == EFBIG ? system_message()
                                                       : "libtiff says: " + error_);
  }

  template <class T>
  [[nodiscard]] T field(ttag_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  template <class T>
  void set(ttag_t tag, T value) const {
    require(TIFFSetField(get(), tag, value) == 1);
  }

  /// Moves to the next page, if there is one.
  [[nodiscard]] bool next_page() const {
    if (TIFFLastDirectory(get()) != 0) return false;
    require(TIFFReadDirectory(get()) == 1);
    return true;
  }

 private:
  static int keep_message(TIFF* /*tiff*/, void* message, const char* /*module*/, const char* format,
                          va_list arguments) {
    auto* first = static_cast<std::string*>(message);
    if (!first || !first->empty()) return 1;
    std::array<char, 512> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *first = text.data();
    return 1;
  }

  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

// By SAMPLEFORMAT_UINT, _INT, _IEEEFP and _COMPLEXIEEEFP, which are 1, 2, 3 and 6.
constexpr std::string_view sample_kinds = "?uif??c";

ArraySpec page_spec(const Tiff& tiff) {
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const auto bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto dtype =
      find_dtype(format < sample_kinds.size() ? sample_kinds[format] : '?', bits / 8);
  if (!dtype || bits % 8 != 0 || tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1 ||
      TIFFIsTiled(tiff.get()) != 0) {
    throw InputError("only grey images in strips, of integers, float32 or float64, can be read");
  }
  return {*dtype,
          unnamed_axes({tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                        tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)}),
          {}};
}

Array read_pages(const Path& file, const ArraySpec& spec, const Box& box, const Monitor& monitor) {
  const Tiff tiff(file, "rm");
  const Array array(crop(spec, box));
  const Range pages = spec.rank() == 3 ? box[0] : Range{0, 1};
  const Range rows = box[box.size() - 2];
  const Index width = size_of(spec.dtype);
  std::vector<std::byte> line(spec.extent(-1) * width);
  auto out = array.memory().bytes().begin();
  for (Index page = 0; page < pages.to; ++page) {
    monitor.report(static_cast<double>(page) / static_cast<double>(pages.to));
    tiff.require((page == 0 || tiff.next_page()) &&
                 TIFFScanlineSize(tiff.get()) == std::ssize(line));
    if (page < pages.from) continue;
    // A compressed strip can be read only from its start.
    const Index strip = std::max<Index>(1, tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP));
    for (Index row = rows.from - rows.from % strip; row < rows.to; ++row) {
      tiff.require(TIFFReadScanline(tiff.get(), line.data(), static_cast<std::uint32_t>(row)) == 1);
      if (row < rows.from) continue;
      out = std::copy_n(line.begin() + box.back().from * width, box.back().size() * width, out);
    }
  }
  return array;
}

/// How many images ImageJ says there are; past 4 GB it gives a page to the first only.
Index imagej_images(const Tiff& tiff) {
  const char* description = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &description) != 1) return 0;
  constexpr std::string_view key = "images=";
  for (const std::string& line : split(description, '\n')) {
    if (line.starts_with(key)) return parse_integer(line.substr(key.size())).value_or(0);
  }
  return 0;
}

FileContents open_tiff(const Path& file, const std::string& /*dataset*/) {
  const Tiff tiff(file, "rm");
  ArraySpec spec = page_spec(tiff);
  const Index promised = imagej_images(tiff);
  Index pages = 1;
  for (; tiff.next_page(); ++pages) {
    if (page_spec(tiff) == spec) continue;
    throw InputError(fmt::format("page {} is {}, but the first is {}", pages + 1,
                                 describe(page_spec(tiff)), describe(spec)));
  }
  if (promised > pages) {
    throw InputError(fmt::format(
        "it is an ImageJ stack of {} images with pages for only {}; save it as BigTIFF or HDF5",
        promised, pages));
  }
  if (pages > 1) spec.axes = unnamed_axes({pages, spec.extent(0), spec.extent(1)});
  const auto read = [=](const Box& box, const Monitor& monitor) {
    return read_pages(file, spec, box, monitor);
  };
  return {.format = "TIFF", .arrays = {{.spec = spec, .read = read}}};
}

/// A page for each image. The description is JSON, whose "shape" tifffile restores.
void write_tiff(const Path& file, const Array& array, const Monitor& monitor) {
  const ArraySpec& spec = array.spec();
  const Index width = spec.rank() > 0 ? spec.extent(-1) : 1;
  const Index height = spec.rank() > 1 ? spec.extent(-2) : 1;
  const Index pages = spec.size() / (width * height);
  const Index page_bytes = spec.bytes() / pages;
  const bool big = spec.bytes() + pages * 512 > 4'000'000'000;  // Classic offsets have 32 bits.
  const Tiff tiff(file, big ? "w8" : "w");
  tiff.set(TIFFTAG_IMAGEDESCRIPTION, spec_json(spec).c_str());
  for (Index page = 0; page < pages; ++page) {
    monitor.report(static_cast<double>(page) / static_cast<double>(pages));
    tiff.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(width));
    tiff.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(height));
    tiff.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(height));
    tiff.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(spec.dtype)));
    tiff.set(TIFFTAG_SAMPLEFORMAT, static_cast<int>(sample_kinds.find(kind_of(spec.dtype))));
    tiff.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    tiff.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (spec.rank() > 1 && spec.axes.back().spacing > 0 && spec.axes.end()[-2].spacing > 0) {
      tiff.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
      tiff.set(TIFFTAG_XRESOLUTION, 10 / spec.axes.back().spacing);
      tiff.set(TIFFTAG_YRESOLUTION, 10 / spec.axes.end()[-2].spacing);
    }
    std::byte* image = &array.memory().bytes()[page * page_bytes];
    tiff.require(TIFFWriteRawStrip(tiff.get(), 0, image, page_bytes) == page_bytes);
    tiff.require(TIFFWriteDirectory(tiff.get()) == 1);
  }
}

}  // namespace

Format tiff_format() { return {"TIFF", {".tif", ".tiff"}, open_tiff, write_tiff, true}; }

}  // namespace lockstep::io
