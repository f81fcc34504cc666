// Arrays of more than 2^31 elements. Their last slices lie past that offset, and must come out as
// they do by themselves.

#include "core/array/piece.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

class PastTwoBillion : public testing::TestWithParam<std::string> {
 protected:
  static constexpr Index slices = 2100;
  static constexpr Index side = 1024;

  void SetUp() override {
    if (have_backend(GetParam())) backend_ = open_here(GetParam());
  }

  static Array images() {
    constexpr int kinds = 5;
    const Array few = random_array(image_spec({kinds, side, side - 23}, DType::uint8), 1, 1, 250);
    const Index bytes = few.size() / kinds;
    Stack stack({"z", slices});
    for (Index z = 0; z < slices; ++z) {
      stack.add({image_spec({side, side - 23}, DType::uint8),
                 few.memory().slice(z % kinds * bytes, bytes)});
    }
    return stack.array();
  }

  /// The input's `axis` becomes the result's first.
  void expect_a_sound_end(const std::string& kind, const Array& input, int axis) {
    const Array whole = apply_stage(*backend_, kind, input);
    EXPECT_GT(std::max(input.size(), whole.size()), Index{1} << 31) << kind;
    const Array alone = apply_stage(*backend_, kind, end_of(input, axis));
    EXPECT_LT(judge(end_of(whole, 0), alone, {}).relative_l2, 1e-6) << kind;
  }

 private:
  static Array end_of(const Array& array, int axis) {
    Box box = whole_box(array.spec());
    box[axis].from = slices - 4;
    return crop(array, box);
  }

  std::unique_ptr<Backend> backend_;
};

TEST_P(PastTwoBillion, BytesAreMoved) {
  const Array input = images();
  for (const char* kind : {"flip", "transpose"}) expect_a_sound_end(kind, input, 0);
}

// These take 20 GB of memory, so they run only on request (docs/building.md).
TEST_P(PastTwoBillion, DISABLED_ImagesAreFiltered) {
  const Array input = images();
  for (const char* kind :
       {"minus_log", "arithmetic", "threshold", "reduce", "bin", "gaussian", "remove_outliers"})
    expect_a_sound_end(kind, input, 0);
}

TEST_P(PastTwoBillion, DISABLED_VolumesAreReconstructed) {
  const Array scan = random_array(scan_spec(even_angles(4), slices, side), 2);
  for (const char* kind : {"backproject", "fourier_backproject"}) expect_a_sound_end(kind, scan, 1);
}

INSTANTIATE_TEST_SUITE_P(, PastTwoBillion, testing::Values("cpu", "cuda"),
                         [](const auto& backend) { return backend.param; });

}  // namespace
}  // namespace lockstep::test
