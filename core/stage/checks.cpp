#include "core/stage/checks.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace lockstep {
namespace {

bool matches(const std::byte* bytes, Index first, Index width, Poison word) {
  for (Index i = first; i < first + width; ++i) {
    if (bytes[i] != std::byte{poison_byte(word, i)}) return false;
  }
  return true;
}

}  // namespace

std::string describe(const Fault& fault) {
  const std::string bytes = counted(fault.bytes, "byte");
  if (fault.place == Fault::Place::input) {
    return fmt::format("it changed {} of its read-only input '{}', from byte {} on", bytes,
                       fault.buffer, fault.first);
  }
  if (fault.place == Fault::Place::before) {
    return fmt::format("it changed {} before the start of '{}', up to {} bytes before it", bytes,
                       fault.buffer, guard_bytes - fault.first);
  }
  return fmt::format(
      "it changed {} past the end of '{}', starting {}", bytes, fault.buffer,
      fault.first == 0 ? "right at the end" : fmt::format("{} bytes beyond it", fault.first));
}

bool holds_poison(const Array& array, Index offset, Poison word) {
  const Index width = size_of(array.spec().dtype);
  return matches(array.memory().bytes().data(), offset * width, width, word);
}

Index count_poison(const Array& array, Poison word) {
  const Index width = size_of(array.spec().dtype);
  const auto bytes = array.memory().bytes();
  Index count = 0;
#pragma omp parallel for reduction(+ : count)
  for (Index first = 0; first < std::ssize(bytes); first += width) {
    count += matches(bytes.data(), first, width, word) ? 1 : 0;
  }
  return count;
}

}  // namespace lockstep
