#include <cstdio>

#include <fmt/format.h>
#include <jpeglib.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

[[noreturn]] void jpeg_failed(j_common_ptr decoder) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  decoder->err->format_message(decoder, message.data());
  throw InputError(fmt::format("libjpeg says: {}", message.data()));
}

class JpegReader {
 public:
  explicit JpegReader(const Path& file) : stream_(std::fopen(file.c_str(), "rbe"), std::fclose) {
    if (!stream_) throw InputError(system_message());
    decoder_.err = jpeg_std_error(&errors_);
    errors_.error_exit = jpeg_failed;
    // A warning is an error here: after one such as an early end of file, libjpeg would invent the
    // rest.
    errors_.emit_message = [](j_common_ptr decoder, int level) {
      if (level < 0) jpeg_failed(decoder);
    };
    jpeg_create_decompress(&decoder_);
    jpeg_stdio_src(&decoder_, stream_.get());
    jpeg_read_header(&decoder_, TRUE);
    Shape shape{decoder_.image_height, decoder_.image_width};
    if (decoder_.num_components > 1) shape.push_back(decoder_.num_components);
    spec = claimed_spec(DType::uint8, shape);
    name_as_image(spec, shape.size() == 3);
    constexpr Index best_ratio = 2048;  // A block of 64 values takes at least a bit.
    require_room(spec, spec.bytes(), plain_bytes(file).size, best_ratio);
  }

  Array read(const Monitor& monitor) {
    Array array(spec);
    jpeg_start_decompress(&decoder_);
    for (Index row = 0; row < spec.extent(0); ++row) {
      monitor.report(static_cast<double>(row) / static_cast<double>(spec.extent(0)));
      JSAMPROW line = &array.writable<std::uint8_t>()[row * spec.stride(0)];
      jpeg_read_scanlines(&decoder_, &line, 1);
    }
    return array;
  }

  ArraySpec spec;

 private:
  struct Decompressor : jpeg_decompress_struct {
    ~Decompressor() { jpeg_destroy_decompress(this); }
  };

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  jpeg_error_mgr errors_{};
  Decompressor decoder_{};
};

FileContents open_jpeg(const Path& file, const std::string& /*dataset*/) {
  const auto read = [file](const Monitor& monitor) { return JpegReader(file).read(monitor); };
  return {.format = "JPEG", .arrays = {read_whole(JpegReader(file).spec, read)}};
}

}  // namespace

Format jpeg_format() {
  return {.name = "JPEG",
          .endings = {".jpg", ".jpeg"},
          .magic = {{0, "\xff\xd8\xff"}},
          .open = open_jpeg,
          .is_image = true};
}

}  // namespace lockstep::io
