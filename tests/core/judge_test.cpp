#include <cmath>

#include "core/verify/compare/envelope.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

Limit within(double limit) { return {.kind = Limit::Kind::uniform, .uniform = limit}; }

Limit each_within(const Array& limits) {
  return {.kind = Limit::Kind::per_element, .per_element = limits};
}

TEST(Judge, MeasuresTheError) {
  const Judgement result =
      judge(array_of({2, 2}, {3, 0.5, 0, 4.25}), array_of({2, 2}, {3, 0, 0, 4}), within(0.3));
  EXPECT_EQ(result.verdict, Verdict::diverged);
  EXPECT_EQ(result.elements_off, 1);
  EXPECT_EQ(result.max_abs_error, 0.5);
  EXPECT_DOUBLE_EQ(result.relative_l2, std::sqrt(0.3125) / 5);
  EXPECT_THAT(result.worst.value_or(WorstElement{}).index, ElementsAre(0, 1));
}

TEST(Judge, IdenticalMeansTheSameBits) {
  const Array values = array_of({4}, {1, nan, inf, 0.0});
  EXPECT_EQ(judge(values, values, {}).verdict, Verdict::identical);
  const Array other_zero = with_values(values, {{3, -0.0}});
  EXPECT_EQ(judge(other_zero, values, {}).verdict, Verdict::diverged);
  EXPECT_EQ(judge(other_zero, values, within(0)).verdict, Verdict::rounding);
}

TEST(Judge, NoLimitExcusesAMisplacedNanOrInfinity) {
  const Array values = array_of({3}, {1, nan, inf});
  for (const auto& change :
       std::vector<std::map<Index, double>>{{{0, nan}}, {{1, 1}}, {{2, -inf}}, {{1, inf}}}) {
    EXPECT_EQ(judge(with_values(values, change), values, within(inf)).verdict, Verdict::diverged);
  }
}

TEST(Judge, FindsOneElementAmongMany) {
  const Array reference = random_array(image_spec({3, 211, 509}), 1);
  const Judgement result = judge(with_values(reference, {{300000, 2}}), reference, within(1e-6));
  EXPECT_EQ(result.elements_off, 1);
  EXPECT_THAT(result.worst.value_or(WorstElement{}).index, ElementsAre(2, 167, 199));
}

TEST(Judge, IsInconclusiveWhenOverOnePercentOfLimitsAreWideAndTheSidesDiffer) {
  const ArraySpec spec = image_spec({200}, DType::float64);
  const Array ones = array_from(spec, [](Index) { return 1; });
  const Array tested = with_values(ones, {{0, 1.015}});
  const auto with_wide = [&](Index count) {
    return each_within(array_from(spec, [=](Index i) { return i < count ? 0.02 : 0.001; }));
  };
  EXPECT_EQ(judge(tested, ones, with_wide(2)).verdict, Verdict::rounding);
  EXPECT_EQ(judge(tested, ones, with_wide(3)).verdict, Verdict::inconclusive);
  EXPECT_EQ(judge(with_values(ones, {{0, 1.0001}}), ones, with_wide(200)).verdict,
            Verdict::rounding);
  EXPECT_EQ(judge(with_values(ones, {{100, 2}}), ones, with_wide(3)).verdict, Verdict::diverged);
}

TEST(Judge, FindsADiffuseErrorByItsRmsButNotAFewLargeOnes) {
  const ArraySpec spec = image_spec({1000}, DType::float64);
  const auto off_by = [&](double error) {
    return array_from(spec, [=](Index) { return 1000 + error; });
  };
  const Array right = off_by(0);
  Limit limit = each_within(array_from(spec, [](Index) { return 1; }));
  limit.rms = 0.05;
  EXPECT_EQ(judge(off_by(0.04), right, limit).verdict, Verdict::rounding);
  const Judgement diffuse = judge(off_by(0.1), right, limit);
  EXPECT_EQ(diffuse.verdict, Verdict::diverged);
  EXPECT_NEAR(diffuse.error_over_limit, 2, 1e-9);
  EXPECT_EQ(std::ranges::count(values_of(mark_off(off_by(0.1), right, limit)), 1), 1000);
  EXPECT_EQ(judge(with_values(right, {{1, 1000.99}, {2, 1000.99}, {3, 1000.99}, {4, 1000.99}}),
                  right, limit)
                .verdict,
            Verdict::rounding);
}

TEST(Judge, CountsMayMoveToTheNextBinButNotGetLost) {
  const Array counts =
      array_from(image_spec({100}, DType::int64), [](Index bin) { return bin == 50 ? 10 : 40000; });
  EXPECT_TRUE(are_moved_counts(with_values(counts, {{10, 40002}, {11, 39998}}), counts));
  EXPECT_FALSE(are_moved_counts(with_values(counts, {{10, 39999}}), counts));
  EXPECT_FALSE(are_moved_counts(with_values(counts, {{0, 40002}, {99, 39998}}), counts));
  const Array sorted = array_from(counts.spec(), [](Index i) { return 100000 + i; });
  EXPECT_FALSE(are_moved_counts(with_values(sorted, {{3, 100004}, {4, 100003}}), sorted));
}

TEST(Half, RoundsToTheNearestWithTiesToEven) {
  EXPECT_EQ(bits_in(Half::float16, 1 + 0x1p-11F), 0x3c00);
  EXPECT_EQ(bits_in(Half::float16, 1 + 0x3p-11F), 0x3c02);
  EXPECT_EQ(bits_in(Half::float16, -0x1p-24F), 0x8001);
  EXPECT_EQ(bits_in(Half::float16, 65519), 0x7bff);
  EXPECT_EQ(bits_in(Half::float16, 65520), 0x7c00);
  EXPECT_EQ(bits_in(Half::bfloat16, 3.14159F), 0x4049);
  const Limit stored{.kind = Limit::Kind::uniform, .half = Half::float16};
  EXPECT_EQ(judge(array_of({1}, {1}), array_of({1}, {1.0004}), stored).verdict, Verdict::rounding);
  EXPECT_EQ(judge(array_of({1}, {1}), array_of({1}, {1.0006}), stored).verdict, Verdict::diverged);
}

TEST(JudgeChoice, PassesAnyChoiceWhoseCostIsLeastWithinTheLimit) {
  ArraySpec spec = image_spec({7}, DType::float64);
  spec.attributes = Grid{100, 0.5}.attributes();
  const Array cost(spec, array_of({7}, {2, 1.0001, 2, 5, 2, 1, 2}, DType::float64).memory());
  const auto verdict = [&](double choice, double limit) {
    return judge_choice(array_of({}, {choice}), array_of({}, {102.5}), cost, within(limit)).verdict;
  };
  EXPECT_EQ(verdict(102.5, 1e-6), Verdict::identical);
  EXPECT_EQ(verdict(102.5005, 1e-6), Verdict::rounding);
  EXPECT_EQ(verdict(102.51, 1e-6), Verdict::diverged);
  EXPECT_EQ(verdict(100.5, 1e-3), Verdict::rounding);  // A rival minimum.
  EXPECT_EQ(verdict(100.5, 1e-6), Verdict::diverged);
  for (const double wild : {-5.0, 1e30, nan}) EXPECT_EQ(verdict(wild, 1e-3), Verdict::diverged);
}

TEST(Nudge, MovesEachValueOneStepEitherWay) {
  const Array nudged = nudge(array_from(image_spec({1000}, DType::uint8), [](Index) { return 3; }),
                             DType::float32, 1);
  const std::vector<double> values = values_of(nudged);
  const auto up = std::ranges::count(values, std::nextafter(3.0F, 4.0F));
  EXPECT_EQ(up + std::ranges::count(values, std::nextafter(3.0F, 0.0F)), 1000);
  EXPECT_THAT(up, testing::AllOf(testing::Gt(400), testing::Lt(600)));
  const Array fixed = array_of({3}, {0, inf, nan});
  EXPECT_TRUE(same_bits(nudge(fixed, DType::float32, 1), fixed));
}

Array limits_after(const std::map<Index, double>& errors, const std::vector<int>& mixed,
                   bool transform) {
  const Array truth(image_spec({12, 16}, DType::float64));
  Envelope envelope(truth);
  envelope.include(with_values(truth, errors));
  envelope.include(truth);
  return std::move(envelope).limit(mixed, {.transform = transform}, DType::float32).per_element;
}

TEST(Envelope, SpreadsOverNineNeighboursAlongMixedAxesOnly) {
  const auto widened = [](const std::vector<int>& mixed) {
    return std::ranges::count(values_of(limits_after({{5 * 16 + 7, -1}}, mixed, false)), 64);
  };
  EXPECT_EQ(widened({}), 1);
  EXPECT_EQ(widened({1}), 9);
  EXPECT_EQ(widened({0, 1}), 81);
}

TEST(Envelope, OfATransformIsAtLeastItsLinesRmsError) {
  const Array limits = limits_after({{0, 1}}, {1}, true);
  EXPECT_EQ(limits.at(15), 64 * 0.25);
  EXPECT_EQ(limits.at(16), 64 * 1e-38);
}

TEST(Envelope, OfASpectrumIsAtLeastASixteenthOfItsPeaksEpsilon) {
  const Array truth = array_of({2, 2}, {0, 16, 0, 0, 0, 0, 0, 0}, DType::complex128);
  const Array limits = Envelope(truth).limit({1}, {.spectrum = true}, DType::float32).per_element;
  const double peak = 64 * 16 * 0x1p-23;
  EXPECT_THAT(values_of(limits),
              ElementsAre(peak, peak, peak / 16, peak / 16, 64e-38, 64e-38, 64e-38, 64e-38));
}

TEST(Envelope, FromTheDataIsNotWidenedByAFarHotPixel) {
  const Array truth = with_values(array_of({30}, std::vector<double>(30, 2)), {{0, 1e9}, {29, 0}});
  EXPECT_EQ(Envelope(truth).limit_from_data(1, false, DType::float32).per_element.at(29),
            256 * 2 * 0x1p-23);
}

TEST(Judge, ZerosOfAnotherSignAreNoReasonForDoubt) {
  const Array zero = array_of({1}, {0.0});
  EXPECT_EQ(
      judge(array_of({1}, {-0.0}), zero, Envelope(zero).limit({}, {}, DType::float32)).verdict,
      Verdict::rounding);
}

TEST(Judge, CountsAComplexElementOnceAndNamesThePart) {
  const Judgement result = judge(array_of({2}, {1, 2, 4, 6}, DType::complex64),
                                 array_of({2}, {1, 2, 3, 4}, DType::complex128), within(0.5));
  EXPECT_EQ(result.elements_off, 1);
  EXPECT_THAT(result.worst.value_or(WorstElement{}).index, ElementsAre(1));
  EXPECT_EQ(result.worst.value_or(WorstElement{}).part, "imaginary");
}

TEST(Judge, AnIntegerMayBeTheReferenceRoundedButNoMore) {
  const Array three = array_of({1}, {3}, DType::uint8);
  EXPECT_EQ(judge(three, array_of({1}, {2.5}), within(0)).verdict, Verdict::rounding);
  EXPECT_EQ(judge(three, array_of({1}, {3.6}), within(0)).verdict, Verdict::diverged);
  const Array large = array_of({1}, {0x1p60}, DType::int64);
  Array next = array_of({1}, {0x1p60}, DType::int64);
  ++next.writable<std::int64_t>()[0];
  EXPECT_EQ(judge(next, large, {}).verdict, Verdict::diverged);
}

TEST(Envelope, IsAtLeastTheTypesEpsilon) {
  const Array truth = array_of({1}, {-8});
  EXPECT_EQ(Envelope(truth).limit({}, {}, DType::float32).per_element.at(0), 64 * 8 * 0x1p-23);
  EXPECT_EQ(Envelope(truth).limit({}, {}, DType::float64).per_element.at(0), 64 * 8 * 0x1p-52);
}

}  // namespace
}  // namespace lockstep::test
