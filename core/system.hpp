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

/// Facts about a machine and a build, as reports show them.
using Environment = std::map<std::string, std::string>;

Environment host_environment();
std::string version();

/// The folder of the running program.
std::filesystem::path program_folder();

/// What follows `key` on its line of a table such as /proc/meminfo.
std::optional<std::string> kernel_figure(const char* table, std::string_view key);

}  // namespace lockstep
