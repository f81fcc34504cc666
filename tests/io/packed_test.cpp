#include "core/io/layout.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// An array in a stream that goes only forwards, and counts the bytes that it passes.
class PackedStream : public testing::Test {
 protected:
  io::Bytes open() {
    const auto read = [this, position = Index{0}](Index offset, std::span<std::byte> out) mutable {
      const auto all = values_.memory().bytes();
      const Index count = std::min(std::ssize(out), std::ssize(all) - offset);
      EXPECT_GE(offset, position);
      std::ranges::copy(all.subspan(offset, count), out.begin());
      unpacked_ += offset + count - std::exchange(position, offset + count);
      return count;
    };
    const auto shared = std::make_shared<decltype(io::Bytes::read_some)>(read);
    return {[shared](Index offset, std::span<std::byte> out) { return (*shared)(offset, out); },
            values_.spec().bytes() + 1, true};
  }

  void read(Range frames) {
    const Box box{frames, {0, 2048}, {0, 1024}};
    EXPECT_TRUE(same_bits(stored_.read(box, {}), crop(values_, box))) << frames.from;
  }

  Array values_ = random_array({DType::float32, unnamed_axes({8, 2048, 1024})}, 1);
  Index unpacked_ = 0;
  io::StoredArray stored_ = io::laid_out([this] { return open(); }, {values_.spec()});
};

TEST_F(PackedStream, IsUnpackedOnceForItsChecksumAndOnceForItsSlabs) {
  for (Index frame = 0; frame < 8; frame += 2) read({frame, frame + 2});
  EXPECT_EQ(unpacked_, 2 * values_.spec().bytes());
}

TEST_F(PackedStream, GivesSlabsInAnyOrder) {
  for (const Range frames : {Range{5, 6}, {2, 4}, {3, 5}, {0, 1}, {4, 7}, {6, 8}, {2, 3}, {0, 8}})
    read(frames);
}

}  // namespace
}  // namespace lockstep::test
