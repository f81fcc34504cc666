#pragma once

#include <memory>

#include "core/array/source.hpp"
#include "core/base/system.hpp"

namespace lockstep::execute {

/// An array that is written box by box into a nameless file, which goes with its last user.
class ScratchArray {
 public:
  /// The file is in `folder` (the temporary one if that is empty), or with none in memory. This and
  /// `write` throw OutOfMemory if it finds no room.
  ScratchArray(ArraySpec spec, const std::optional<std::filesystem::path>& folder);

  /// Converts the values to the array's type.
  void write(const Box& box, const Array& values);
  /// Whether as many elements have been written as it has.
  [[nodiscard]] bool is_complete() const { return written_ >= spec_.size(); }
  [[nodiscard]] Source source() const;
  /// The pages of this array take memory only once they are touched.
  [[nodiscard]] Array mapped() const;

 private:
  ArraySpec spec_;
  std::string place_;
  std::shared_ptr<Descriptor> file_;
  Index written_ = 0;
};

}  // namespace lockstep::execute
