#include "core/io/png.hpp"

#include <png.h>

#include "core/error.hpp"

namespace lockstep::io {

std::string encode_png(const std::vector<std::uint8_t>& rgb, Index height, Index width) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, rgb.data(), 0, nullptr) == 0)
    throw InputError(image.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace lockstep::io
