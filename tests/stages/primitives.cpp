#include <cmath>
#include <numbers>

#include "core/stages/filters/border.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using enum DType;

Array noise(const Shape& shape, DType dtype = float32, std::uint64_t seed = 5) {
  return is_integer(dtype) ? random_array(image_spec(shape, dtype), seed, 0, 100)
                           : random_array(image_spec(shape, dtype), seed, -1, 1);
}

Arrays one(const Shape& shape, DType dtype = float32) { return {{"input", noise(shape, dtype)}}; }

Arrays two(const char* port, const Shape& first, const Shape& second, DType dtype = float32) {
  return {{"input", noise(first, dtype)}, {port, noise(second, dtype, 6)}};
}

Arrays odd_values() {
  return {{"input", with_values(noise({4, 40}), {{3, nan}, {45, inf}, {90, -inf}})}};
}

const Array two_by_three = array_of({2, 3}, {1, 2, 3, 4, 5, 6});

std::vector<Case> transpose_cases() {
  return {{"several tiles", one({2, 67, 43}), {}},
          {"bytes", one({33, 65}, uint8), {}},
          {"16 bits, the last axis kept", one({5, 7, 37}, int16), {{"axes", "y, z, x"}}},
          {"four axes of float64", one({3, 5, 2, 35}, float64), {{"axes", "3,1,0,-2"}}},
          {"complex128", one({9, 34}, complex128), {}},
          {"a single row", one({1, 50}), {}},
          {"one element", one({1, 1}), {}}};
}

void transpose_by_hand(Backend& backend) {
  const Array result = apply_stage(backend, "transpose", two_by_three);
  EXPECT_THAT(values_of(result), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_EQ(describe(result.spec()), "float32 (x 3, y 2)");
}

std::vector<Case> line_cases() {
  std::vector<Case> cases{
      {"rows", one({37, 301}), {}},
      {"short rows", one({41, 5}), {}},
      {"columns", one({131, 43}), {{"axis", "y"}}},
      {"the middle axis of float64", one({2, 70, 259}, float64), {{"axis", "1"}}},
      {"several segments", one({3, 1399}), {{"axis", "all"}}},
      {"integers", one({5, 97}, uint16), {}},
      {"NaN and infinity", odd_values(), {}},
      {"one element", one({1}), {}}};
  for (const char* op : {"min", "max"}) {
    cases.push_back({op, one({67, 71}), {{"op", op}}});
    cases.push_back({op, one({67, 3}, float64), {{"op", op}, {"axis", "0"}}});
    cases.push_back({op, odd_values(), {{"op", op}}});
    cases.push_back(
        {"signed zeros", {{"input", array_of({2, 2}, {0.0, -0.0, -0.0, 0.0})}}, {{"op", op}}});
  }
  return cases;
}

std::vector<Case> reduce_cases() {
  std::vector<Case> cases = line_cases();
  cases.push_back({"a mean", one({3, 4099}), {{"op", "mean"}}});
  cases.push_back({"three levels", one({4201, 2}), {{"op", "mean"}, {"axis", "0"}}});
  return cases;
}

void reduce_by_hand(Backend& backend) {
  const auto reduced = [&](const char* op, const char* axis) {
    return values_of(apply_stage(backend, "reduce", two_by_three, {{"op", op}, {"axis", axis}}));
  };
  EXPECT_THAT(reduced("sum", "x"), ElementsAre(6, 15));
  EXPECT_THAT(reduced("mean", "y"), ElementsAre(2.5, 3.5, 4.5));
  EXPECT_THAT(reduced("min", "-1"), ElementsAre(1, 4));
  EXPECT_THAT(reduced("max", "all"), ElementsAre(6));
}

std::vector<Case> scan_cases() {
  std::vector<Case> cases = line_cases();
  cases.push_back({"exclusive rows", one({2, 2053}), {{"mode", "exclusive"}}});
  cases.push_back({"exclusive maxima of columns",
                   one({67, 5}),
                   {{"mode", "exclusive"}, {"op", "max"}, {"axis", "0"}}});
  return cases;
}

void scan_by_hand(Backend& backend) {
  EXPECT_THAT(values_of(apply_stage(backend, "scan", two_by_three)),
              ElementsAre(1, 3, 6, 4, 9, 15));
  EXPECT_THAT(values_of(apply_stage(backend, "scan", two_by_three,
                                    {{"mode", "exclusive"}, {"axis", "all"}})),
              ElementsAre(0, 1, 3, 6, 10, 15));
  EXPECT_THAT(
      values_of(apply_stage(backend, "scan", two_by_three, {{"mode", "exclusive"}, {"op", "min"}})),
      ElementsAre(inf, 1, 1, inf, 4, 4));
}

std::vector<Case> histogram_cases() {
  return {{"large counts", one({301, 499}), {{"bins", Index{13}}, {"low", -0.9}, {"high", 0.8}}},
          {"more bins than fit in a block", one({20011}, float64), {{"bins", Index{9001}}}},
          {"integers", one({997}, uint8), {{"high", 256.0}}},
          {"NaN and infinity", odd_values(), {}},
          {"one bin", one({1}), {{"bins", Index{1}}, {"low", -1.0}}}};
}

void histogram_by_hand(Backend& backend) {
  const Array counts =
      apply_stage(backend, "histogram", array_of({8}, {-0.1, 0, 0.9, 1, 2.5, 3, 3.1, nan}),
                  {{"bins", Index{3}}, {"high", 3.0}});
  EXPECT_THAT(counts.values<std::int64_t>(), ElementsAre(2, 1, 2));
}

std::vector<Case> matmul_cases() {
  return {{"several tiles", two("right", {67, 53}, {53, 131}), {}},
          {"float64", two("right", {17, 35}, {35, 259}, float64), {}},
          {"a stack by one matrix", two("right", {3, 5, 7}, {7, 2}), {}},
          {"two stacks", two("right", {3, 5, 7}, {3, 7, 11}), {}},
          {"a matrix by a vector", two("right", {101, 19}, {19}), {}},
          {"a dot product", two("right", {1009}, {1009}), {}},
          {"one element", two("right", {1, 1}, {1, 1}), {}}};
}

void matmul_by_hand(Backend& backend) {
  const Arrays inputs{{"input", two_by_three}, {"right", array_of({3, 2}, {7, 8, 9, 10, 11, 12})}};
  EXPECT_THAT(values_of(run_stage(backend, "matmul", inputs).outputs[0]),
              ElementsAre(58, 64, 139, 154));
}

std::vector<Case> arithmetic_cases() {
  std::vector<Case> cases;
  for (const char* op : {"multiply", "add", "subtract", "divide"}) {
    cases.push_back({op, two("other", {7, 43}, {7, 43}), {{"op", op}}});
    cases.push_back({op, two("other", {3, 29}, {29}, complex64), {{"op", op}}});
    cases.push_back({op, one({31}, complex128), {{"op", op}, {"value", 0.3}}});
    cases.push_back({op, one({31}, int16), {{"op", op}, {"value", -1e7}}});
  }
  cases.push_back({"real by complex",
                   {{"input", noise({5, 9})}, {"other", noise({9}, complex64)}},
                   {{"op", "multiply"}}});
  cases.push_back({"min", odd_values(), {{"op", "min"}, {"value", 0.0}}});
  cases.push_back({"max", two("other", {2, 9}, {9}, float64), {{"op", "max"}}});
  return cases;
}

void arithmetic_by_hand(Backend& backend) {
  const Arrays rows{{"input", two_by_three}, {"other", array_of({3}, {2, 4, 8})}};
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", rows, {{"op", "subtract"}}).outputs[0]),
              ElementsAre(-1, -2, -5, 2, 1, -2));
  EXPECT_THAT(
      values_of(apply_stage(backend, "arithmetic", two_by_three, {{"op", "min"}, {"value", 2.5}})),
      ElementsAre(1, 2, 2.5, 2.5, 2.5, 2.5));
  const Arrays pair{{"input", array_of({1}, {1, 2}, complex64)},
                    {"other", array_of({1}, {3, -4}, complex64)}};
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", pair, {{"op", "multiply"}}).outputs[0]),
              ElementsAre(11, 2));
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", pair, {{"op", "divide"}}).outputs[0]),
              near({-0.2, 0.4}, 1e-7));
}

std::vector<Case> convolve_cases() {
  std::vector<Case> cases{
      {"odd sizes", two("weights", {2, 23, 47}, {3, 5}), {}},
      {"even weights in float64", two("weights", {13, 17}, {2, 4}, float64), {}},
      {"a correlation of lines", two("weights", {5, 67}, {6}), {{"mode", "correlation"}}},
      {"one pixel", two("weights", {1, 1}, {3, 3}), {}}};
  for (const std::string_view border : filters::border_names) {
    cases.push_back(
        {std::string(border), two("weights", {3, 11}, {9, 5}), {{"border", std::string(border)}}});
  }
  return cases;
}

/// The answers are those of scipy.ndimage's convolve1d and correlate1d.
void convolve_as_scipy(Backend& backend) {
  const Arrays inputs{{"input", array_of({8}, {2, 8, 0, 4, 1, 9, 9, 0})},
                      {"weights", array_of({2}, {1, 3})}};
  EXPECT_THAT(values_of(run_stage(backend, "convolve", inputs).outputs[0]),
              ElementsAre(14, 24, 4, 13, 12, 36, 27, 0));
  EXPECT_THAT(
      values_of(run_stage(backend, "convolve", inputs, {{"mode", "correlation"}}).outputs[0]),
      ElementsAre(8, 26, 8, 12, 7, 28, 36, 9));
}

void convolve_a_point(Backend& backend) {
  const Array weights = array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Arrays inputs{{"input", with_values(Array(image_spec({3, 3})), {{4, 1}})},
                      {"weights", weights}};
  EXPECT_EQ(values_of(run_stage(backend, "convolve", inputs, {{"border", "constant"}}).outputs[0]),
            values_of(weights));
}

std::vector<Case> fft_cases() {
  return {{"primes", one({2, 13, 67}), {}},
          {"powers of two", one({16, 64}, complex64), {{"direction", "inverse"}}},
          {"complex128", one({12, 35}, complex128), {{"norm", "ortho"}}},
          {"a large mean",
           {{"input", random_array(image_spec({24, 40}, float64), 1, 99, 100)}},
           {{"norm", "none"}, {"direction", "inverse"}}},
          {"a vector of integers", one({131}, uint8), {}},
          {"a column", one({7, 1}), {}},
          {"one element", one({1, 1}), {}}};
}

void fft_of_a_wave(Backend& backend) {
  const ArraySpec spec = image_spec({5, 12}, complex64);
  const Array wave = array_from(spec, [&](Index i) {
    const Shape at = spec.position(i / 2);
    const double phase = 2 * std::numbers::pi *
                         (2 * static_cast<double>(at[0]) / 5 + 3 * static_cast<double>(at[1]) / 12);
    return i % 2 == 0 ? std::cos(phase) : std::sin(phase);
  });
  const Array peak = with_values(Array(spec), {{2 * (2 * 12 + 3), 60}});
  EXPECT_THAT(values_of(apply_stage(backend, "fft2", wave)), near(values_of(peak), 2e-5));
  EXPECT_THAT(values_of(apply_stage(backend, "fft2", peak, {{"direction", "inverse"}})),
              near(values_of(wave), 1e-6));
  EXPECT_NEAR(apply_stage(backend, "fft2", wave, {{"norm", "ortho"}}).at(2 * 12 + 3), std::sqrt(60),
              1e-5);
}

}  // namespace

std::vector<Suite> primitive_suites() {
  return {
      {"transpose", transpose_cases, {{"by hand", transpose_by_hand}}},
      {"reduce", reduce_cases, {{"by hand", reduce_by_hand}}},
      {"scan", scan_cases, {{"by hand", scan_by_hand}}},
      {"histogram", histogram_cases, {{"by hand", histogram_by_hand}}},
      {"matmul", matmul_cases, {{"by hand", matmul_by_hand}}},
      {"arithmetic", arithmetic_cases, {{"by hand", arithmetic_by_hand}}},
      {"convolve", convolve_cases, {{"SciPy", convolve_as_scipy}, {"a point", convolve_a_point}}},
      {"fft2", fft_cases, {{"a plane wave", fft_of_a_wave}}}};
}

}  // namespace lockstep::test
