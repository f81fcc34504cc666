// Rice's code holds the first value, and then blocks of differences from one value to the next.
// Each block begins with the number of low bits that are stored as they are; the high bits are a
// run of zeros of that length.

#include <utility>

#include "core/io/formats/fits.hpp"

namespace lockstep::io::fits {
namespace {

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  /// Takes up to 32 bits.
  std::uint64_t take(unsigned count) {
    while (count_ < count) load();
    count_ -= count;
    const std::uint64_t bits = held_ >> count_;
    held_ -= bits << count_;
    return bits;
  }

  /// Takes the bits up to and including a one, and returns the number of zeros.
  std::uint64_t take_zeros() {
    std::uint64_t zeros = 0;
    for (; held_ == 0; load()) zeros += std::exchange(count_, 0);
    const auto width = static_cast<unsigned>(std::bit_width(held_));
    zeros += count_ - width;
    count_ = width;
    take(1);
    return zeros;
  }

 private:
  void load() {
    if (bytes_.empty()) throw InputError("its compressed data is damaged");
    held_ = held_ << 8U | static_cast<unsigned char>(bytes_.front());
    count_ += 8;
    bytes_.remove_prefix(1);
  }

  std::string_view bytes_;
  std::uint64_t held_ = 0;
  unsigned count_ = 0;
};

}  // namespace

std::string rice_decoded(std::string_view code, Index count, Index width, Index block) {
  const auto value_bits = static_cast<unsigned>(8 * width);
  const auto head_bits = static_cast<unsigned>(std::bit_width(value_bits)) - 1;
  // A block's head is 0 if all differences are, this if they are stored whole, and otherwise one
  // more than the number of low bits.
  const unsigned whole = width == 4 ? 26 : value_bits - 1;
  BitReader bits(code);
  std::string values(count * width, '\0');
  std::uint64_t value = bits.take(value_bits);
  for (Index first = 0; first < count; first += block) {
    const auto head = static_cast<unsigned>(bits.take(head_bits));
    if (head > whole) throw InputError("its compressed data is damaged");
    for (Index i = first; i < std::min(count, first + block); ++i) {
      std::uint64_t folded = 0;
      if (head == whole) {
        folded = bits.take(value_bits);
      } else if (head > 0) {
        folded = bits.take_zeros() << (head - 1);
        folded |= bits.take(head - 1);
      }
      value += folded % 2 == 0 ? folded / 2 : ~(folded / 2);
      for (Index byte = 0; byte < width; ++byte)
        values[(i + 1) * width - 1 - byte] = static_cast<char>(value >> (8 * byte));
    }
  }
  return values;
}

}  // namespace lockstep::io::fits
