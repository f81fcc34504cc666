#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace lockstep {

/// An open file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// A hidden folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  /// An empty parent is the temporary folder. Throws Unavailable.
  explicit TemporaryFolder(const std::filesystem::path& parent = {});
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Facts about a machine and a build, as reports show them.
using Environment = std::map<std::string, std::string>;

Environment host_environment();
std::string version();

/// Where Lockstep's programs, modules and data are. A build folder has the same layout.
struct Installation {
  std::filesystem::path root;

  /// The running program's installation. Only programs and workers ask; the library is given one.
  static Installation of_this_program();

  [[nodiscard]] std::filesystem::path programs() const { return root / "bin"; }
  [[nodiscard]] std::filesystem::path worker() const { return programs() / "lockstep-worker"; }
  [[nodiscard]] std::filesystem::path modules() const { return root / "lib/lockstep"; }
  [[nodiscard]] std::filesystem::path data() const { return root / "share/lockstep"; }
};

/// Finds one of the toolkit's programs: on the PATH, or in /usr/local/cuda/bin.
std::optional<std::filesystem::path> find_cuda_program(const std::string& name);

/// Throws InputError, naming the file.
std::string read_file(const std::filesystem::path& file);

/// Throws InputError with the cause alone.
void write_file(const std::filesystem::path& file, const std::string& bytes);

/// The least memory that any control group of this process allows, in either version. `root` is
/// where /proc and /sys are.
std::int64_t control_group_limit(const std::filesystem::path& root);

/// The bytes that could be had now without swapping, within the limits of its control groups.
std::int64_t free_memory();

/// What follows `key` on its line of a table such as /proc/meminfo.
std::optional<std::string> kernel_figure(const char* table, std::string_view key);

}  // namespace lockstep
