#include "core/io/bytes.hpp"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/system.hpp"
#include "core/io/descriptor.hpp"

namespace lockstep::io {
namespace {

constexpr Index most_at_once = Index{1} << 25;

int close_gzip(void* stream) { return gzclose(static_cast<gzFile>(stream)); }

}  // namespace

void Bytes::read(Index offset, std::span<std::byte> out) const {
  if (read_some(offset, out) != std::ssize(out)) throw InputError("it is cut short");
}

std::string Bytes::text(Index offset, Index count) const {
  std::string bytes(std::clamp<Index>(size - offset, 0, count), '\0');
  bytes.resize(read_some(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

Bytes plain_bytes(const Path& file) {
  const auto opened = std::make_shared<Descriptor>(open_or_throw(file, O_RDONLY | O_NONBLOCK));
  struct stat status{};
  if (fstat(opened->get(), &status) != 0) throw InputError(system_message());
  const auto read = [opened](Index offset, std::span<std::byte> out) {
    Index done = 0;
    while (done < std::ssize(out)) {
      const ssize_t count = pread(opened->get(), &out[done], out.size() - done, offset + done);
      if (count < 0) throw InputError(system_message());
      if (count == 0) break;
      done += count;
    }
    return done;
  };
  return {read, status.st_size};
}

Bytes open_bytes(const Path& file) {
  Bytes plain = plain_bytes(file);
  if (plain.text(0, 3) != "\x1f\x8b\x08") return plain;
  const std::shared_ptr<gzFile_s> stream(gzopen(file.c_str(), "rbe"), gzclose);
  if (!stream) throw InputError(system_message());
  gzbuffer(stream.get(), 1U << 17U);
  const auto read = [stream](Index offset, std::span<std::byte> out) {
    const bool there = gzseek(stream.get(), offset, SEEK_SET) == offset;
    const auto count =
        static_cast<Index>(there ? gzfread(out.data(), 1, out.size(), stream.get()) : 0);
    int status = Z_OK;
    gzerror(stream.get(), &status);
    if (status == Z_BUF_ERROR && count == std::ssize(out))
      return count;  // The file is cut short, but only beyond these bytes.
    if (status != Z_OK)
      throw InputError(status == Z_BUF_ERROR ? "it is cut short"
                                             : "its compressed data is damaged");
    return count;
  };
  return {read, plain.size * deflate_ratio, true};
}

FileWriter::FileWriter(const Path& file, bool packed)
    : stream_(gzopen(file.c_str(), packed ? "wb1e" : "wbTe"), close_gzip) {
  if (!stream_) throw InputError(system_message());
}

void FileWriter::write(std::span<const std::byte> bytes, const Monitor& monitor) {
  for (Index done = 0; done < std::ssize(bytes); done += most_at_once) {
    monitor.report(static_cast<double>(done) / static_cast<double>(bytes.size()));
    const std::size_t count = std::min(most_at_once, std::ssize(bytes) - done);
    if (gzfwrite(&bytes[done], 1, count, static_cast<gzFile>(stream_.get())) != count)
      throw InputError(system_message());
  }
}

void FileWriter::close() {
  if (close_gzip(stream_.release()) != Z_OK) throw InputError(system_message());
}

}  // namespace lockstep::io
