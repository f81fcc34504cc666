#pragma once

#include <array>

#include "core/io/file.hpp"

namespace lockstep::io {

/// The state of a file when it was opened. It is checked after every read, so that a run reads only
/// one version of the file, however many slabs it takes.
class FileStamp {
 public:
  explicit FileStamp(Path file);

  [[nodiscard]] const Path& file() const { return file_; }
  /// Throws InputChanged if the file has been written to, replaced or removed.
  void check() const;

 private:
  struct State {
    std::array<Index, 4> content{};  ///< The inode, size and modification time.
    std::array<Index, 4> access{};   ///< The mode, owner, group and number of links.
    std::array<Index, 2> changed{};  ///< The status change time, which no program can set back.
  };
  [[nodiscard]] State state() const;

  Path file_;
  State opened_;
};

[[noreturn]] void refuse_changed(const Path& file);

/// Runs a read and then checks the stamps. They are checked after a failure too, since a change to
/// the file explains it better.
template <class Reading>
auto guarded(const Reading& reading, std::span<const FileStamp> stamps) {
  const auto check = [&] {
    for (const FileStamp& stamp : stamps) stamp.check();
  };
  try {
    if constexpr (std::is_void_v<decltype(reading())>) {
      reading();
      check();
    } else {
      auto result = reading();
      check();
      return result;
    }
  } catch (const InputError&) {
    check();
    throw;
  }
}

/// Makes every read of the array check the stamps.
void watch(StoredArray& array, const std::vector<FileStamp>& stamps);

}  // namespace lockstep::io
