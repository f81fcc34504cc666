#pragma once

#include <cstdint>

// The arguments and results of the watcher's own kernels.
namespace lockstep::watch {

using Count = unsigned long long;

/// New memory is filled with this word, which is NaN as a float32 and, twice, as a float64.
constexpr std::uint32_t poison = 0x7ff8dead;

constexpr int most_spans = 40;
constexpr int most_clusters = 8;
constexpr int most_pointers = 4096;
constexpr int sample_words = 128;

enum class Type { unknown, integer, float16, bfloat16, float32, float64 };

/// Unwritten memory held the word `from` in one run and `to` in another. Bytes that differ in just
/// that way were left alone or copied, and count as equal.
struct Refill {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

/// The bytes that `scan` reads. Its words are the aligned groups of four, without any bytes that
/// lie outside.
struct Span {
  /// Which words are counted as marked.
  enum class Mark : std::uint32_t { all, none, changed, changed_and_copied, poisoned };

  Count address = 0;
  Count bytes = 0;
  Count other = 0;   ///< The copy that shows what changed. It is aligned like `address`, modulo 16.
  Count anchor = 0;  ///< Fingerprints and samples count positions from this address.
  Count pitch = 0;   ///< Unless this is 0, only the first `width` bytes of each row belong.
  Count width = 0;
  Mark mark = Mark::all;
  Refill refill;
};

/// Ranges of addresses that hold all of the program's allocations.
struct Clusters {
  Count begin[most_clusters];
  Count end[most_clusters];
};

struct Spans {
  Span spans[most_spans];
  Clusters clusters;
};

/// What `scan` finds in a span. A fingerprint is the sum of a hash of each word and its position.
struct Totals {
  Count marked;  ///< The number of marked words.
  Count marked_print;
  Count
      plain_print;  ///< The same without the words that may be addresses, which vary between runs.
  Count whole_print;

  Count pointers;
  Count nonzero;
  Count
      not_first;  ///< The complement of the offset of the first marked byte, so that 0 means none.
  Count end;      ///< The offset that follows the last marked word.
};

/// A span's totals, with some of what lies between its first and last marked words. With a stride
/// of 0 that is all of the bytes. Otherwise value i is 8 bytes from the stretch of `stride` bytes
/// that begins (from + i) strides after the anchor.
struct Summary {
  Totals totals;
  Count stride;
  long long from;
  Count sample_bytes;
  Count sample[sample_words];
};

struct PointerList {
  Count count;  ///< It exceeds `most_pointers` if some are left out.
  Count values[most_pointers];
};

/// Overwrites some words of `target`, which are chosen by two other arrays of its size.
struct Patch {
  enum class Where : std::uint32_t { everywhere, poisoned, changed };

  Count target = 0;
  Count bytes = 0;
  Where where = Where::everywhere;
  std::uint32_t word = 0;
  Count before = 0;
  Count after = 0;
  Count values = 0;  ///< Unless this is 0, its words are written in place of `word`.
};

/// Holds the values of `actual` to those of `expected`.
struct Contrast {
  Count expected = 0;
  Count actual = 0;
  Count bytes = 0;
  Type type = Type::integer;
  Refill refill;
  double tolerance = 0;  ///< The limit, as a part of the larger of a value's size and `typical`.
  double typical = 0;
  bool sums = false;  ///< The values may be sums whose terms cancelled.
  Count twin = 0;     ///< Unless this is 0, it gets the values that are off.
};

struct Deviation {
  Count different;
  Count off;
  Count implausible;  ///< The differing values that are unlikely to be numbers of that type.
  Count unordered;    ///< It is 0 if both sides hold the same values in another order.
  Count not_first;    ///< Where the values that are off lie, as in `Totals`.
  Count end;
  double squares;  ///< The sum over the expected values that differ.
};

}  // namespace lockstep::watch
