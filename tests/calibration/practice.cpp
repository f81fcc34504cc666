// Ordinary float32 kernels at realistic sizes, and the defects that they are known to have.

#include "tests/calibration/practice.cuh"

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/pipeline/setting.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/calibration/cases.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::calibration {
namespace {

struct Family {
  std::string name;
  std::string entry;
  Arrays inputs;
  double number;
  std::string built_in;  ///< The reference as TOML; empty if no built-in stage defines it.
  Array expected;        ///< The result in float64, which also serves as a stored reference.
  std::vector<std::pair<practice::Defect, std::string>> defects;
  bool stored = true;
};

/// Noise, or discs with a little noise, or those on a camera's offset.
Array scene(const Shape& shape, std::uint64_t seed, Index look) {
  const Random random(seed);
  return array_from(image_spec(shape), [&](Index i) {
    if (look % 3 == 0) return random.uniform(i);
    const Index row = i / shape[1];
    const double x = static_cast<double>(i % shape[1]) / static_cast<double>(shape[1]);
    const double y = static_cast<double>(row) / static_cast<double>(shape[0]);
    const double discs = (std::hypot(x - 0.5, y - 0.5) < 0.4 ? 1 : 0) +
                         (std::hypot(x - 0.6, y - 0.4) < 0.1 ? 0.5 : 0);
    return discs + 0.03 * random.normal(i) + (look % 3 == 2 ? 0.5 : 0);
  });
}

std::vector<Family> families(std::uint64_t seed, Index round, bool kernels) {
  using enum practice::Defect;
  const auto cpu = cpu::make_backend(Precision::float64);
  const auto result = [&](const std::string& kind, const Arrays& inputs,
                          const ParameterValues& parameters) {
    return test::run_stage(*cpu, kind, inputs, parameters).outputs.front();
  };
  const Random random(131 * seed + round);
  const Index width = std::array<Index, 5>{4096, 512, 2560, 1001, 2048}[round % 5];
  const Index look = round + static_cast<Index>(seed);
  const Arrays image{{"input", scene({kernels ? std::min<Index>(width, 1024) : 192, width},
                                     random.bits(0), look)}};
  const Arrays strip{{"input", scene({kernels ? 256 : 8, width}, random.bits(1), look)}};
  const double degrees = std::round(3 + 40 * random.uniform(2));
  const double sigma = kernels ? 1 + std::round(12 * random.uniform(3)) / 4 : 1;
  const auto blurred = [&](const Arrays& inputs, double by) {
    return result("gaussian", inputs, {{"sigma", by}, {"border", "constant"}});
  };

  const Index columns = kernels ? width : std::min<Index>(width, 512);
  const Index views = kernels ? 90 : 16;
  const Array lines = scene({views, columns}, random.bits(4), look);
  Arrays scan{{"input", {test::scan_spec(test::even_angles(views), 1, columns), lines.memory()}}};
  scan["input"] = convert(result("fbp_filter", scan, {}), DType::float32);
  const Arrays row{{"input", scene({1, kernels ? width : 1024}, random.bits(5), look)}};
  const Array& band = strip.at("input");
  const Arrays counts{{"input", array_from(band.spec(), [&](Index i) {
                         return std::round(200 + 10000 * band.at(i));
                       })}};
  const Array narrow = blurred(strip, sigma);
  const Array wide = blurred(strip, 1.25 * sigma);
  const Array smooth = blurred(counts, sigma);
  const double low = round % 2 == 0 ? 0 : -1;
  const Index side = kernels ? 512 : 24;
  const Arrays factors{{"input", random_array(image_spec({side, 4096}), random.bits(6), low, 1)},
                       {"right", random_array(image_spec({4096, side}), random.bits(7), low, 1)}};
  const std::string turn = fmt::format("kind = 'affine', degrees = {:.1f}", degrees);

  return {
      {"Back projection",
       "back_project",
       scan,
       0,
       "kind = 'backproject'",
       result("backproject", scan, {}),
       {{eight_bit_weights, "8-bit weights"},
        {eleven_bit_values, "half precision"},
        {wrong_constant, "pi as 3.1415"}}},
      {"Bilinear rotation",
       "rotate",
       image,
       degrees,
       turn,
       result("affine", image, {{"degrees", degrees}}),
       {{eight_bit_weights, "8-bit weights"}, {eleven_bit_values, "half precision"}}},
      {"Nearest rotation",
       "rotate_nearest",
       image,
       degrees,
       turn + ", interpolation = 'nearest'",
       image.at("input"),
       {{wrong_constant, "0.49 for a half"}},
       false},
      {"DFT with computed twiddles",
       "transform",
       row,
       0,
       "kind = 'fft2'",
       result("fft2", row, {}),
       {{wrong_constant, "a scale 0.1% off"}}},
      {"Gaussian with computed weights",
       "blur",
       strip,
       sigma,
       fmt::format("kind = 'gaussian', sigma = {:.2f}, border = 'constant'", sigma),
       narrow,
       {{eleven_bit_values, "half precision"}, {wrong_constant, "sigma 1% off"}}},
      {"Difference of Gaussians",
       "difference_of_blurs",
       strip,
       sigma,
       "",
       array_from(narrow.spec(), [&](Index i) { return narrow.at(i) - wide.at(i); }),
       {{eleven_bit_values, "half precision"}, {wrong_constant, "sigma 1% off"}}},
      {"Blur rounded to counts",
       "rounded_blur",
       counts,
       sigma,
       "",
       array_from(smooth.spec(), [&](Index i) { return std::nearbyint(smooth.at(i)); }),
       {{cut_off, "truncation"}}},
      {"Histogram",
       "histogram",
       counts,
       30000,
       "kind = 'histogram', bins = 100, high = 30000",
       result("histogram", counts, {{"bins", Index{100}}, {"high", 30000.0}}),
       {},
       false},
      {"Product 4,096 deep",
       "product",
       factors,
       0,
       "kind = 'matmul'",
       result("matmul", factors, {}),
       {{eleven_bit_values, "TF32"}, {lost_tail, "the last term dropped"}}},
  };
}

Plan plan_for(const Family& family, bool stored, practice::Defect defect, bool kernels) {
  const bool complex = is_complex(family.expected.spec().dtype);
  const std::string buffers = fmt::format(
      "{{ input = 'input' }}, {{ input = '{}' }}, {{ output = 'output', type = '{}' }}",
      family.inputs.contains("right") ? "right" : "other", complex ? "complex64" : "float32");
  const Index size = parts_of(family.expected).size();
  const std::string code =
      kernels
          ? fmt::format(
                "kind = 'kernel'\nfile = 'tests/calibration/practice.cuh'\nentry = "
                "'each<practice::{}>'\nthreads = {}\nblock = 256\n"
                "args = [{}, {{ int32 = 'width' }}, {{ int32 = 'size / width' }}, {{ int32 = "
                "'columns' }}, {{ int32 = {} }}, {{ float32 = 'number' }}, {{ int32 = 'defect' }}]",
                family.entry, size, buffers, size)
          : fmt::format("kind = 'plugin'\nfile = {}\nentry = '{}'\nargs = [{}]",
                        toml_string(test::installation().modules() / "tests/practice.so"),
                        family.entry, buffers);
  Arrays inputs = family.inputs;
  if (!inputs.contains("right")) inputs["other"] = Array(image_spec({1}));
  if (stored) inputs["expected"] = family.expected;
  return test::plan_of_text(
      fmt::format(
          "{}\nparameters = {{ columns = {}, number = {:.2f}, defect = {} }}\nreference = {{ {} }}",
          code, family.expected.spec().extent(-1) * (complex ? 2 : 1), family.number,
          static_cast<int>(defect), stored ? "stored = 'expected'" : family.built_in),
      inputs);
}

}  // namespace

std::vector<PracticeCase> practice_cases(std::uint64_t seed, Index round, bool kernels) {
  std::vector<PracticeCase> cases;
  for (const Family& family : families(seed, round, kernels)) {
    for (const bool stored : {false, true}) {
      if (stored ? !family.stored : family.built_in.empty()) continue;
      const std::string label = fmt::format("{} of {} in round {}, against {}", family.entry,
                                            describe(family.inputs.at("input").spec()), round,
                                            stored ? "a stored array" : "the built-in stage");
      PracticeCase& made = cases.emplace_back(PracticeCase{
          {family.name, label, plan_for(family, stored, practice::none, kernels)}, {}});
      for (const auto& [defect, name] : family.defects)
        made.defects.emplace_back(family.name + ": " + name,
                                  plan_for(family, stored, defect, kernels));
    }
  }
  return cases;
}

}  // namespace lockstep::calibration
