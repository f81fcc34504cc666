#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/array/array.hpp"

namespace lockstep {

/// A poison is a pattern of four bytes, repeated from a buffer's start, that marks unwritten
/// memory.
using Poison = std::uint32_t;

namespace poison {

// Each pattern is the same kind of number as a float32 and, written twice, as a float64.
constexpr Poison nan = 0x7ff8dead;
constexpr Poison huge = 0x7e5cba98;
constexpr Poison huge_negative = 0xfe3a7654;
constexpr Poison moderate = 0x40d5c3b7;
constexpr Poison tiny = 0x0095c3b7;
constexpr Poison zero = 0;

/// The poisons that a stage's repeated runs get in turn. A maximum or a comparison can hide a NaN,
/// but not both huge values.
inline constexpr std::array<Poison, 4> cycle{nan, huge, huge_negative, moderate};

/// The poisons that guards get in turn. A stray addition can leave the bits of a NaN or a huge
/// value unchanged, but not those of a tiny one.
inline constexpr std::array<Poison, 4> guard_cycle{nan, tiny, huge, huge_negative};

}  // namespace poison

/// The bytes of guard on either side of a buffer.
constexpr Index guard_bytes = Index{1} << 16;

/// Asks a backend to poison a call's memory, put guards around it, and check that the inputs stay
/// unchanged.
struct Checks {
  Poison outputs = 0;
  Poison scratch = 0;
  Poison shared = 0;
  Poison guards = 0;
  /// Runs a user's code twice, so that the second run sees the scratch memory that the first left.
  bool rehearse = false;
  Index host_guard_bytes = guard_bytes;  ///< Only a worker itself lowers this.

  /// Each kind of memory gets its own variant of `word`, so that poison in an output shows its
  /// origin.
  static constexpr Checks all(Poison word) {
    return word == 0 ? Checks{} : Checks{word, word ^ 0x1000U, word ^ 0x2000U, word};
  }

  static constexpr Checks for_run(Index run) {
    Checks checks = all(poison::cycle[run % poison::cycle.size()]);
    checks.guards = poison::guard_cycle[run % poison::guard_cycle.size()];
    return checks;
  }

  /// Each buffer has its own guard pattern, so that a copy from one guard to another is detected.
  [[nodiscard]] constexpr Poison guard_of(std::size_t buffer) const {
    return guards == 0
               ? 0
               : guards ^ static_cast<Poison>((buffer % 15 + 1) * 0x01010101U & 0x00ffffffU);
  }
};

/// The byte of a poison at an offset from a buffer's start.
constexpr std::uint8_t poison_byte(Poison word, Index offset) {
  return static_cast<std::uint8_t>(word >> (8 * (offset & 3)));
}

/// A write by a stage to a guard or to a read-only input.
struct Fault {
  enum class Place { before, after, input };
  Place place = Place::after;
  std::string buffer;
  Index bytes = 0;  ///< The number of bytes that changed.
  Index first = 0;  ///< The offset of the first changed byte in the guard or the input.
};

/// Returns text such as "it changed 4 bytes past the end of 'output', starting right at the end".
std::string describe(const Fault& fault);

/// Whether an element has exactly the poison's bytes.
bool holds_poison(const Array& array, Index offset, Poison word);

Index count_poison(const Array& array, Poison word);

}  // namespace lockstep
