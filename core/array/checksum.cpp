#include "core/array/checksum.hpp"

#define XXH_INLINE_ALL  // Inlining spares the workers a library.
#include <fmt/format.h>
#include <xxhash.h>

namespace lockstep {

std::string checksum(const Array& array) {
  const auto bytes = array.memory().bytes();
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace lockstep
