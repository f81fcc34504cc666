#include "gpu/watch/journal.hpp"

#include <algorithm>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lockstep::watch {
namespace {

int open_file(const std::string& path, int flags) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (file < 0) throw std::system_error(errno, std::generic_category(), path);
  return out_of_the_way(file);
}

}  // namespace

int out_of_the_way(int file) {
  const int moved = fcntl(file, F_DUPFD_CLOEXEC, 900);
  if (moved < 0) return file;
  close(file);
  return moved;
}

bool Settings::keeps(StepNumber step) const {
  return std::ranges::any_of(
      keep, [step](const auto& range) { return step >= range.first && step <= range.second; });
}

Journal::Journal(const std::string& folder) {
  const Json asked = Json::parse(read_file(folder + "/capture.json"));
  settings_ = {asked.at("check"),   asked.at("jit"),      asked.at("all"),
               asked.at("timeout"), asked.at("max_size"), asked.at("keep")};
  const int shared = open_file(folder + "/counters", O_RDWR);
  void* mapped = mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
  // The lock lasts as long as the mapping, and tells Lockstep that this process is alive.
  flock(shared, LOCK_SH);
  close(shared);
  if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category(), folder);
  counters_ = static_cast<Counters*>(mapped);

  // A process that calls exec keeps its id.
  std::string stem;
  for (int life = 0; stem.empty() || access((stem + ".events").c_str(), F_OK) == 0; ++life)
    stem = folder + "/" + std::to_string(getpid()) + "-" + std::to_string(life);
  events_ = open_file(stem + ".events", O_WRONLY | O_CREAT | O_EXCL);
  data_ = open_file(stem + ".data", O_WRONLY | O_CREAT | O_EXCL);
  ZSTD_CCtx_setParameter(packer_.get(), ZSTD_c_checksumFlag, 1);
}

bool Journal::reserve(Bytes bytes) {
  for (Bytes kept = counters_->kept; kept + bytes <= settings_.max_size;) {
    if (counters_->kept.compare_exchange_weak(kept, kept + bytes)) return true;
  }
  return false;
}

Bytes Journal::append(int file, std::string_view bytes, int level) {
  if (counters_->write_error != 0) return 0;
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(room);
  ZSTD_CCtx_setParameter(packer_.get(), ZSTD_c_compressionLevel, level);
  const std::size_t size =
      ZSTD_compress2(packer_.get(), frame.get(), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size)) counters_->write_error = ENOMEM;
  for (std::size_t done = 0; counters_->write_error == 0 && done < size;) {
    const ssize_t written = ::write(file, frame.get() + done, size - done);
    if (written < 0 && errno != EINTR) counters_->write_error = errno;
    done += std::max<ssize_t>(written, 0);
  }
  return size;
}

void Journal::write(const std::string& event, Json fields) {
  fields["event"] = event;
  const std::lock_guard lock(mutex_);
  append(events_, fields.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n", 1);
}

Json Journal::store(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  const Bytes size = append(data_, bytes, -5);
  return {std::exchange(stored_, stored_ + size), size, bytes.size()};
}

std::string hexadecimal(std::string_view bytes) {
  std::string text;
  text.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) {
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

std::string read_file(const std::string& path) {
  std::string bytes;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::string part(1U << 16U, '\0');
  for (ssize_t size = 0; (size = read(file, part.data(), part.size())) > 0;)
    bytes.append(part, 0, size);
  close(file);
  return bytes;
}

}  // namespace lockstep::watch
