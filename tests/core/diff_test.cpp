#include <cmath>

#include "core/base/random.hpp"
#include "core/verify/compare/envelope.hpp"
#include "core/verify/diff/taps.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

diff::TapSeries series_of(const std::vector<Array>& arrays) {
  diff::TapSeries series;
  for (const Array& array : arrays)
    series.taps.push_back({std::to_string(series.taps.size()), source_of(array)});
  return series;
}

Judgement last_of(const diff::TapSeries& good, const diff::TapSeries& bad,
                  const std::vector<diff::TapSeries>& also = {}) {
  return compare_taps(good, bad, also, {}, {}).stages.back().judgement;
}

Verdict verdict_on(const std::vector<Array>& good, const std::vector<Array>& bad) {
  return last_of(series_of(good), series_of(bad)).verdict;
}

/// Each value moved by up to `relative` of itself, and `absolute`.
Array shaken(const Array& array, double relative, double absolute = 0, std::uint64_t seed = 9) {
  const Array parts = parts_of(array);
  return array_from(array.spec(), [&](Index i) {
    return parts.at(i) + (relative * parts.at(i) + absolute) * (2 * Random(seed).uniform(i) - 1);
  });
}

TEST(Blocks, TileAnyBoxOnce) {
  for (const Shape& shape :
       {Shape{}, {0, 3}, {3'000'001}, {3, 2'000'001}, {1001, 1103}, {5, 1, 700, 701}}) {
    const ArraySpec spec = image_spec(shape);
    Index covered = 0;
    for (const Box& block : blocks_of(whole_box(spec))) {
      EXPECT_LE(crop(spec, block).size(), 1 << 20);
      covered += crop(spec, block).size();
    }
    EXPECT_EQ(covered, spec.size()) << describe(spec);
  }
}

TEST(Diff, InBlocksGivesTheFiguresOfTheWhole) {
  const Array good = random_array(image_spec({1030, 1031}), 1, 1, 2);
  const Array bad = with_values(nudge(good, DType::float32, 1), {{1020 * 1031 + 3, 5}, {7, 3}});
  const Judgement blocks = last_of(series_of({good}), series_of({bad}));
  const Judgement whole = judge(bad, good, {Limit::Kind::uniform, "", 1e-4, {}});
  EXPECT_EQ(blocks.elements_off, 2);
  EXPECT_EQ(blocks.worst.value_or(WorstElement{}).index, (Shape{1020, 3}));
  EXPECT_EQ(blocks.max_abs_error, whole.max_abs_error);
  EXPECT_NEAR(blocks.relative_l2 / whole.relative_l2, 1, 1e-12);
}

TEST(Diff, TheLimitFollowsTheTypeAtAnyScale) {
  for (const double scale : {1e-12, 1.0, 1e12}) {
    for (const DType type : {DType::float32, DType::float64, DType::complex64}) {
      const Array good = random_array(image_spec({40, 41}, type), 2, -scale, scale);
      const double epsilon = epsilon_of(part_of(type));
      EXPECT_EQ(verdict_on({good}, {shaken(good, 8 * epsilon)}), Verdict::rounding);
      EXPECT_EQ(verdict_on({good}, {shaken(good, 4096 * epsilon)}), Verdict::diverged);
    }
  }
}

TEST(Diff, EarlierDriftWidensTheLimitUnlessTheRunWasReplayed) {
  const Array image = random_array(image_spec({40, 41}), 3, 1, 2);
  const diff::TapSeries good = series_of({image, image});
  diff::TapSeries bad = series_of({shaken(image, 3e-6), shaken(image, 6e-5)});
  EXPECT_EQ(last_of(good, bad).verdict, Verdict::rounding);
  EXPECT_EQ(last_of(good, bad).basis, "type, data and drift");
  bad.replayed = true;
  EXPECT_EQ(last_of(good, bad).verdict, Verdict::diverged);
}

TEST(Diff, DriftInOneTapDoesNotSpoilAnotherThatAgrees) {
  const Array image = random_array(image_spec({40, 41}), 3, 1, 2);
  EXPECT_EQ(verdict_on({image, image, image},
                       {shaken(image, 4e-6), shaken(image, 1e-4), shaken(image, 1e-6)}),
            Verdict::rounding);
}

TEST(Diff, ALittleBeyondTheLimitIsInconclusiveOnlyAfterDrift) {
  const Array image = random_array(image_spec({40, 41}), 3, 1, 2);
  EXPECT_EQ(verdict_on({image, image}, {shaken(image, 1e-7), shaken(image, 1e-4)}),
            Verdict::inconclusive);
  EXPECT_EQ(verdict_on({image, image}, {image, shaken(image, 1e-4)}), Verdict::diverged);
}

TEST(Diff, Float32ResultsThatWereWidenedAreJudgedAsSuch) {
  const Array image = random_array(image_spec({40, 41}), 3, 1, 2);
  const auto wide = [](const Array& array) { return convert(array, DType::float64); };
  EXPECT_EQ(verdict_on({wide(image)}, {wide(shaken(image, 1e-6))}), Verdict::rounding);
  const Array counts = array_from(image_spec({40, 41}, DType::float64),
                                  [](Index i) { return 1e6 + static_cast<double>(i); });
  EXPECT_EQ(verdict_on({counts}, {with_values(counts, {{0, 1e6 + 1}})}), Verdict::diverged);
}

TEST(Diff, AnErrorThatCreepsUpNeverPasses) {
  const Array image = random_array(image_spec({40, 41}), 3, 1, 2);
  std::vector<Array> bad(6);
  for (int turn = 0; turn < 6; ++turn) bad[turn] = shaken(image, 1e-6 * std::pow(8, turn));
  EXPECT_EQ(verdict_on(std::vector(bad.size(), image), bad), Verdict::inconclusive);
}

TEST(Diff, FurtherGoodRunsShowHowFarResultsVary) {
  const Array image = random_array(image_spec({40, 41}), 4, 1, 2);
  const diff::TapSeries good = series_of({image});
  const std::vector others{series_of({shaken(image, 1e-4, 0, 1)})};
  EXPECT_EQ(last_of(good, series_of({shaken(image, 1e-4)})).verdict, Verdict::diverged);
  EXPECT_EQ(last_of(good, series_of({shaken(image, 1e-4)}), others).verdict, Verdict::rounding);
  EXPECT_EQ(last_of(good, series_of({shaken(image, 0.1)}), others).verdict, Verdict::diverged);
}

TEST(Diff, NoiseOnAnEmptyBackgroundPassesButAHotPixelHidesNothing) {
  const Array object = array_from(image_spec({64, 64}), [](Index i) { return i < 600 ? 1 : 0; });
  EXPECT_EQ(verdict_on({object}, {shaken(object, 0, 2e-7)}), Verdict::rounding);
  const Array hot = with_values(random_array(image_spec({64, 64}), 5), {{0, 1e9}});
  EXPECT_EQ(verdict_on({hot}, {with_values(hot, {{2000, 3}})}), Verdict::inconclusive);
}

TEST(Diff, AFillValueOrAComplexPeakHidesNothing) {
  const Array data = random_array(image_spec({64, 64}), 5, 0, 0.01);
  const Array filled =
      array_from(data.spec(), [&](Index i) { return i < 400 ? -9999 : data.at(i); });
  EXPECT_GE(verdict_on({filled}, {with_values(filled, {{2000, 0}})}), Verdict::inconclusive);
  const Array peak =
      with_values(random_array(image_spec({64, 64}, DType::complex64), 5), {{0, 1e9}});
  EXPECT_EQ(verdict_on({peak}, {with_values(peak, {{2000, 3}})}), Verdict::inconclusive);
}

TEST(Diff, IntegersAreExactButForAFlipAfterDrift) {
  const Array image = random_array(image_spec({40, 41}), 6, 1, 2);
  const Array mask = array_from(image_spec({40, 41}, DType::uint8), [](Index i) { return i % 2; });
  const Array flipped = with_values(mask, {{0, 1}});
  EXPECT_EQ(verdict_on({image, convert(mask, DType::float32)},
                       {shaken(image, 1e-6), convert(flipped, DType::float32)}),
            Verdict::inconclusive);
  EXPECT_EQ(verdict_on({image, mask}, {image, flipped}), Verdict::diverged);
  EXPECT_EQ(verdict_on({image, mask}, {shaken(image, 1e-6), flipped}), Verdict::inconclusive);
  EXPECT_EQ(verdict_on({image, mask}, {shaken(image, 1e-6), with_values(mask, {{0, 9}})}),
            Verdict::diverged);
}

/// A wide image of noise, read at positions that `place` rounds.
Array resampled_at(double (*place)(double)) {
  const Array noise = random_array(image_spec({16, 4096}), 8, 1, 2);
  return array_from(noise.spec(), [&](Index i) {
    const double x = place(0.9 * static_cast<double>(i % 4096) + 0.123);
    const Index left = i / 4096 * 4096 + static_cast<Index>(x);
    return std::lerp(noise.at(left), noise.at(left + 1), x - std::floor(x));
  });
}

TEST(Diff, PositionsInFloat32AreRoundingAndWeightsOfEightBitsAreNot) {
  const Array good = resampled_at([](double x) { return x; });
  const Judgement plain =
      last_of(series_of({good}),
              series_of({resampled_at([](double x) -> double { return static_cast<float>(x); })}));
  EXPECT_EQ(plain.verdict, Verdict::rounding);
  EXPECT_THAT(plain.coarse, testing::HasSubstr("positions"));
  EXPECT_EQ(verdict_on({good}, {resampled_at([](double x) { return std::rint(256 * x) / 256; })}),
            Verdict::diverged);
  EXPECT_EQ(verdict_on({good},
                       {array_from(good.spec(), [&](Index i) { return good.at(i) * (1 + 4e-5); })}),
            Verdict::diverged);
}

TEST(Diff, PositionsInFloat32AreRoundingInAnImageOfCountsToo) {
  const auto counts = [](const Array& image, double (*whole)(double)) {
    return array_from(image.spec().as(DType::uint16),
                      [&](Index i) { return whole(2000 * image.at(i) - 2000); });
  };
  const auto nearest = [](double value) { return std::rint(value); };
  const Array good = counts(resampled_at([](double x) { return x; }), nearest);
  const Array plain = resampled_at([](double x) -> double { return static_cast<float>(x); });
  EXPECT_EQ(verdict_on({good}, {counts(plain, nearest)}), Verdict::rounding);
  EXPECT_EQ(verdict_on({good}, {counts(plain, [](double value) { return std::floor(value); })}),
            Verdict::diverged);
  EXPECT_EQ(verdict_on(
                {good},
                {counts(resampled_at([](double x) { return std::rint(256 * x) / 256; }), nearest)}),
            Verdict::diverged);
}

TEST(Diff, ADifferenceHasTheRoundingOfItsTerms) {
  const ArraySpec spec = image_spec({60, 61}, DType::float64);
  const Array a = random_array(spec, 1, 1000, 1004);
  const Array b = random_array(spec, 2, 1000, 1004);
  const Array good = array_from(spec, [&](Index i) { return a.at(i) - b.at(i); });
  const Array single = array_from(spec.as(DType::float32), [&](Index i) {
    return static_cast<float>(a.at(i)) - static_cast<float>(b.at(i));
  });
  EXPECT_EQ(verdict_on({good}, {single}), Verdict::rounding);
  EXPECT_EQ(verdict_on({good}, {with_values(single, {{99, single.at(99) + 0.03125}})}),
            Verdict::diverged);
  EXPECT_EQ(verdict_on({good}, {array_from(single.spec(),
                                           [&](Index i) {
                                             return rounded_to(Half::float16,
                                                               static_cast<float>(good.at(i)));
                                           })}),
            Verdict::diverged);
}

TEST(Diff, AFewCountsMayBeRoundedTheOtherWay) {
  const Array counts = random_array(image_spec({100, 100}, DType::uint16), 3, 10000, 30000);
  const auto lowered = [&](Index every, double by) {
    return array_from(counts.spec(),
                      [&](Index i) { return counts.at(i) - (i % every == 0 ? by : 0); });
  };
  EXPECT_EQ(verdict_on({counts}, {lowered(1000, 1)}), Verdict::rounding);
  EXPECT_EQ(verdict_on({counts}, {lowered(1000, 2)}), Verdict::diverged);
  EXPECT_EQ(verdict_on({counts}, {lowered(2, 1)}), Verdict::diverged);
}

TEST(Diff, NanMustFallInTheSamePlaces) {
  const Array image = with_values(random_array(image_spec({9}), 7), {{1, std::nan("")}});
  EXPECT_EQ(verdict_on({image}, {with_values(image, {})}), Verdict::identical);
  EXPECT_EQ(verdict_on({image}, {with_values(image, {{1, 0}})}), Verdict::diverged);
  EXPECT_EQ(verdict_on({Array(image_spec({0, 3}))}, {Array(image_spec({0, 3}))}),
            Verdict::identical);
}

TEST(Snapshot, KeepsOneWrongElementOfALargePlane) {
  const Array good(image_spec({1000, 2, 777}));
  const Array bad = with_values(good, {{(501 * 2 + 1) * 777 + 302, -4}});
  const Snapshot snapshot =
      take_snapshot(source_of(bad), source_of(good), judge(bad, good, {}), {}).value_or(Snapshot{});
  EXPECT_EQ(snapshot.caption, "at y 1, z down (1000), x across (777)");
  EXPECT_EQ(snapshot.worst, 167 * 259 + 100);
  EXPECT_EQ(snapshot.pixels.at(167 * 259 + 100).difference, -4);
}

}  // namespace
}  // namespace lockstep::test
