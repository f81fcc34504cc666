#include "core/array/checksum.hpp"

#define XXH_INLINE_ALL  // Inlining spares the workers a library.
#include <fmt/format.h>
#include <xxhash.h>

namespace lockstep {

std::string checksum(const Array& array) {
  const auto bytes = array.memory().bytes();
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::string checksum(const Source& array, Index bytes, const Monitor& monitor) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  const std::vector<Box> boxes = consecutive_boxes(array.spec, bytes);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Array part = array.read_box(
        boxes[i], monitor.part(static_cast<double>(i), static_cast<double>(boxes.size())));
    XXH3_64bits_update(&state, part.memory().bytes().data(), part.memory().bytes().size());
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

}  // namespace lockstep
