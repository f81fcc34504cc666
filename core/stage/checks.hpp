#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/array/array.hpp"

namespace lockstep {

/// Four bytes, repeated from a buffer's start, that stand in memory which nobody has written.
using Poison = std::uint32_t;

namespace poison {

// Each means the same as a float32 and, doubled, as a float64.
constexpr Poison nan = 0x7ff8dead;
constexpr Poison huge = 0x7e5cba98;
constexpr Poison huge_negative = 0xfe3a7654;
constexpr Poison moderate = 0x40d5c3b7;
constexpr Poison tiny = 0x0095c3b7;
constexpr Poison zero = 0;

/// What a stage's repeats get in turn. A maximum or a comparison drops NaN, but not the next two.
inline constexpr std::array<Poison, 4> cycle{nan, huge, huge_negative, moderate};

/// Likewise for guards. Adding to a NaN or a huge value can leave its bits, but not to a tiny one.
inline constexpr std::array<Poison, 4> guard_cycle{nan, tiny, huge, huge_negative};

}  // namespace poison

/// Asks a backend to poison and guard a call's memory, and to see that its inputs stay unchanged.
struct Checks {
  Poison outputs = 0;
  Poison scratch = 0;
  Poison shared = 0;
  Poison guards = 0;
  bool rehearse = false;  ///< A user's code runs twice, and finds its own scratch the second time.

  /// Each kind of memory gets its own variant, so that poison in an output tells where it is from.
  static constexpr Checks all(Poison word) {
    return word == 0 ? Checks{} : Checks{word, word ^ 0x1000U, word ^ 0x2000U, word};
  }

  static constexpr Checks for_run(Index run) {
    Checks checks = all(poison::cycle[run % poison::cycle.size()]);
    checks.guards = poison::guard_cycle[run % poison::guard_cycle.size()];
    return checks;
  }

  /// Guards differ between buffers, or copying one buffer's guard to another's would not show.
  [[nodiscard]] constexpr Poison guard_of(std::size_t buffer) const {
    return guards == 0
               ? 0
               : guards ^ static_cast<Poison>((buffer % 15 + 1) * 0x01010101U & 0x00ffffffU);
  }
};

/// The bytes of guard on either side of a buffer.
constexpr Index guard_bytes = Index{1} << 16;

/// The byte of a poison at an offset from a buffer's start.
constexpr std::uint8_t poison_byte(Poison word, Index offset) {
  return static_cast<std::uint8_t>(word >> (8 * (offset & 3)));
}

/// Memory that a stage changed and should not have.
struct Fault {
  enum class Place { before, after, input };
  Place place = Place::after;
  std::string buffer;
  Index bytes = 0;  ///< How many changed.
  Index first = 0;  ///< The first of them: bytes into the guard or the input.
};

/// "it changed 4 bytes past the end of output"
std::string describe(const Fault& fault);

/// Whether an element has exactly the poison's bytes.
bool holds_poison(const Array& array, Index offset, Poison word);

Index count_poison(const Array& array, Poison word);

}  // namespace lockstep
