#include "core/io/png.hpp"

#include <fmt/format.h>
#include <png.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

[[noreturn]] void png_failed(png_structp /*png*/, const char* message) {
  throw InputError(fmt::format("libpng says: {}", message));
}

void png_warned(png_structp /*png*/, const char* /*message*/) {}

/// Reads samples as they are stored, with no gamma correction. A palette is expanded to its
/// colours.
class PngReader {
 public:
  explicit PngReader(const Path& file) : bytes_(plain_bytes(file)) {
    png_set_read_fn(handles_.png, this, [](png_structp png, png_bytep out, std::size_t count) {
      auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
      self.bytes_.read(self.position_, std::as_writable_bytes(std::span(out, count)));
      self.position_ += static_cast<Index>(count);
    });
    const auto& [png, info] = handles_;
    png_read_info(png, info);
    const Index packed_bytes =
        static_cast<Index>(png_get_rowbytes(png, info)) * png_get_image_height(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png);
    png_set_packing(png);
    png_set_swap(png);
    passes_ = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    Shape shape{png_get_image_height(png, info), png_get_image_width(png, info)};
    if (png_get_channels(png, info) > 1) shape.push_back(png_get_channels(png, info));
    spec = claimed_spec(png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8, shape);
    name_as_image(spec, shape.size() == 3);
    require_room(spec, packed_bytes, bytes_.size, deflate_ratio);
  }

  [[nodiscard]] Array read(const Monitor& monitor) const {
    const Array array(spec);
    const Index height = spec.extent(0);
    for (Index row = 0; row < passes_ * height; ++row) {
      monitor.report(static_cast<double>(row) / static_cast<double>(passes_ * height));
      png_read_row(handles_.png,
                   reinterpret_cast<png_bytep>(
                       &array.memory().bytes()[row % height * (spec.bytes() / height)]),
                   nullptr);
    }
    png_read_end(handles_.png, nullptr);
    return array;
  }

  ArraySpec spec;

 private:
  struct PngHandles {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, png_failed, png_warned);
    png_infop info = png_create_info_struct(png);
    ~PngHandles() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  Bytes bytes_;
  Index position_ = 0;
  PngHandles handles_;
  Index passes_ = 1;
};

FileContents open_png(const Path& file, const std::string& /*dataset*/) {
  const auto read = [file](const Monitor& monitor) { return PngReader(file).read(monitor); };
  return {.format = "PNG", .arrays = {read_whole(PngReader(file).spec, read)}};
}

struct PngSize {
  Index height = 1;
  Index width = 1;
  Index samples = 1;
};

PngSize picture_in(const ArraySpec& spec) {
  const bool colour =
      spec.rank() > 2 &&
      (spec.axes.back().name == colour_axis || (spec.rank() == 3 && spec.extent(0) > 1)) &&
      spec.extent(-1) <= 4;
  const int last = colour ? -2 : -1;
  const PngSize picture{spec.rank() > 1 ? spec.extent(last - 1) : 1,
                        spec.rank() > 0 ? spec.extent(last) : 1, colour ? spec.extent(-1) : 1};
  if (is_complex(spec.dtype) || spec.size() == 0 ||
      picture.height * picture.width * picture.samples != spec.size())
    throw InputError(fmt::format(
        "a PNG file holds one real image, not {}; --select takes a slice, and .tif holds a stack",
        describe(spec)));
  return picture;
}

std::string png_bytes(std::span<const std::byte> pixels, const PngSize& picture, int depth) {
  struct PngHandles {
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, png_failed, png_warned);
    png_infop info = png_create_info_struct(png);
    ~PngHandles() { png_destroy_write_struct(&png, &info); }
  } const handles;
  const auto& [png, info] = handles;
  std::string bytes;
  const auto append = [](png_structp writer, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))
        ->append(reinterpret_cast<const char*>(data), count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  constexpr std::array kinds{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGBA};
  png_set_IHDR(png, info, picture.width, picture.height, depth, kinds.at(picture.samples - 1),
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  for (Index row = 0; row < picture.height; ++row)
    png_write_row(png, reinterpret_cast<png_const_bytep>(
                           &pixels[row * (std::ssize(pixels) / picture.height)]));
  png_write_end(png, nullptr);
  return bytes;
}

void write_png(const Path& file, const Array& array, const Extras& /*extras*/,
               const Monitor& /*monitor*/) {
  write_file(file, png_bytes(array.memory().bytes(), picture_in(array.spec()),
                             array.spec().dtype == DType::uint8 ? 8 : 16));
}

DType png_holds(const ArraySpec& spec) {
  picture_in(spec);
  return spec.dtype == DType::uint8 ? DType::uint8 : DType::uint16;
}

}  // namespace

std::string encode_png(const std::vector<std::uint8_t>& rgb, Index height, Index width) {
  return png_bytes(std::as_bytes(std::span(rgb)), {height, width, 3}, 8);
}

Format png_format() {
  return {.name = "PNG",
          .endings = {".png"},
          .magic = {{0, "\x89PNG"}},
          .open = open_png,
          .write = write_png,
          .holds = png_holds,
          .is_image = true};
}

}  // namespace lockstep::io
