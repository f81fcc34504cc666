#pragma once

#include <array>

#include "core/io/file.hpp"

namespace lockstep::io {

/// The state of a file when it was opened. Every reading is followed by a look at it, so all that a
/// job reads is of that one state, however many slabs it takes.
class FileStamp {
 public:
  explicit FileStamp(Path file);

  [[nodiscard]] const Path& file() const { return file_; }
  /// Throws InputChanged if the file has been written to, replaced or removed.
  void check() const;

 private:
  struct State {
    std::array<Index, 4> content{};  ///< Inode, size and time of writing.
    std::array<Index, 4> access{};   ///< Mode, owner, group and links.
    std::array<Index, 2> changed{};  ///< When either was last set, which no program can set back.
  };
  [[nodiscard]] State state() const;

  Path file_;
  State opened_;
};

/// Does the reading and then checks. A change is the better explanation of a failure, too.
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

/// Makes the stamps guard every reading of the array.
void watch(StoredArray& array, const std::vector<FileStamp>& stamps);

}  // namespace lockstep::io
