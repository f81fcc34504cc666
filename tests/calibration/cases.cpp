#include "tests/calibration/cases.hpp"

#include <numeric>

#include "core/stages/catalog.hpp"
#include "core/stages/example.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::calibration {
namespace {

using namespace test;

using selftest::Draw;
using selftest::StageExample;

Case case_of(const std::string& kind, const Draw& draw, const StageExample& example) {
  return {kind, describe(example, draw),
          plan_of_one_stage(kind, example.inputs, example.parameters)};
}

constexpr const char* kernel_file = "kind = 'kernel'\nfile = 'tests/calibration/orders.cu'\n";

const char* type_name(const Draw& draw) {
  return draw.dtype == DType::float32 ? "float" : "double";
}

Case summing_kernel(Draw& draw) {
  const std::string order = draw.one_of({"backwards", "tree", "atomic", "compensated", "strided"});
  StageExample example{{{"input", draw.image({draw.size(60), draw.size(20000)})}}, {}};
  const bool alone = order == "atomic" && draw.integer(0, 1) == 0;
  const std::string table = fmt::format(
      "{}entry = '{}<{}>'\ngrid = 'height'\nblock = 256\n"
      "args = [{{ input = 'input' }}, {{ output = 'output', shape = 'height', zero = true }}, {{ "
      "int32 = 'width' }}]\n{}",
      kernel_file, order, type_name(draw), alone ? "" : "reference = 'reduce'");
  return {alone ? "atomic sums, with no reference" : "kernels that sum in other orders",
          order + ", " + describe(example, draw), plan_of_text(table, example.inputs), !alone};
}

Case multiplying_kernel(Draw& draw) {
  const StageExample example = find_stage("matmul").example(draw);
  const Index sums = Index{1} << draw.integer(0, 3);
  const std::string table = fmt::format(
      "{}entry = 'product<{}, {}>'\nthreads = ['right.width', 'height']\nblock = [16, "
      "16]\nreference = 'matmul'\n"
      "args = [{{ input = 'input' }}, {{ input = 'right' }}, {{ output = 'output' }}, {{ int32 = "
      "'height' }}, {{ int32 = 'width' }}, {{ int32 = 'right.width' }}]",
      kernel_file, type_name(draw), sums);
  return {"kernels that sum in other orders",
          fmt::format("a product in {} sums, {}", sums, describe(example, draw)),
          plan_of_text(table, example.inputs)};
}

Plan projector(const Arrays& inputs, bool rounded) {
  return plan_of_text(fmt::format("{}entry = 'back_project<{}>'\nthreads = ['column', "
                                  "'column']\nblock = [16, 16]\nreference = 'backproject'\n"
                                  "args = [{{ input = 'input' }}, {{ output = 'output' }}, {{ "
                                  "int32 = 'angle' }}, {{ int32 = 'column' }}]",
                                  kernel_file, rounded),
                      inputs);
}

/// A defect inside a solver's arithmetic cannot be planted from outside a backend. These cases are
/// therefore a plugin, which is judged against its own version in double.
DefectCase solver_case(const std::string& entry, const std::string& defect, const Draw& draw,
                       const Arrays& inputs) {
  const auto plan = [&](int defective) {
    return plan_of_text(
        fmt::format("kind = 'plugin'\nfile = {}\nentry = '{}'\nparameters = {{ defective = {} "
                    "}}\nreference = {{ entry = '{}_in_double' }}",
                    toml_string(installation().modules() / "tests/solvers.so"), entry, defective,
                    entry),
        inputs);
  };
  return {{"plugins with their own reference",
           entry + ", " + describe(StageExample{inputs, {}}, draw), plan(0)},
          defect,
          "",
          plan(1)};
}

}  // namespace

Case healthy_case(std::uint64_t seed, Index number, bool kernels) {
  const auto& catalog = stage_catalog();
  const Index turns = std::ssize(catalog) + (kernels ? 5 : 0);
  const Index turn = number % turns;
  // A stage's cases are seeded by its name, so that they stay the same when another stage is added.
  const std::string name =
      turn < std::ssize(catalog) ? catalog[turn].name : std::to_string(turns - turn);
  Draw draw(std::accumulate(name.begin(), name.end(), seed,
                            [](std::uint64_t sum, char letter) { return 131 * sum + letter; }),
            number / turns);
  if (turn < std::ssize(catalog))
    return case_of(catalog[turn].name, draw, draw_example(catalog[turn].name, draw));
  return turn == std::ssize(catalog) ? multiplying_kernel(draw) : summing_kernel(draw);
}

std::vector<DefectCase> defect_cases(std::uint64_t seed, Index round, bool kernels) {
  Draw draw(~seed, round);
  draw.dtype = DType::float32;
  std::vector<DefectCase> cases;
  const auto add = [&](const std::string& kind, const StageExample& example,
                       const std::string& defect, const std::string& fault) {
    const Case healthy = case_of(kind, draw, example);
    cases.push_back({healthy, defect, fault, healthy.plan});
  };
  const auto image = [&] { return draw.image({32 + draw.size(100), 32 + draw.size(100)}); };
  draw.values = round % 3 == 0 ? Draw::Values::hot_pixel : Draw::Values::positive;
  add("gaussian", {{{"input", image()}}, {{"sigma", 2.0}}}, "Gaussian blur: a wrong border",
      "border");
  add("gaussian", {{{"input", image()}}, {{"sigma", 2.0}}}, "Gaussian blur: half precision",
      "half");
  draw.values = round % 2 == 0 ? Draw::Values::signed_values : Draw::Values::positive;
  add("fft2", {{{"input", image()}}, {}}, "2-D FFT: half precision", "half");
  const Index depth = 64 + draw.size(500);
  add("matmul",
      {{{"input", draw.image({32 + draw.size(70), depth})},
        {"right", draw.image({depth, 32 + draw.size(70)})}},
       {}},
      "Matrix product: TF32", "tf32");
  add("reduce", {{{"input", draw.image({64, 4096})}}, {}},
      "Row sums of 4,096: the last element dropped", "drop");
  cases.push_back(solver_case("threshold", "Singular value thresholding: the threshold 1% off",
                              draw,
                              {{"input", draw.image({24 + draw.size(40), 12 + draw.size(12)})}}));
  const Index side = 12 + draw.size(20);
  cases.push_back(solver_case("cgls_step", "One step of CGLS: 8-bit weights", draw,
                              {{"input", draw.image({side, side})}}));
  Draw wide = draw;
  wide.dtype = DType::float64;
  const StageExample rows{{{"input", wide.image({64, 4096})}}, {}};
  const Case sums = case_of("reduce", wide, rows);
  cases.push_back({sums, "Row sums of float64: terms rounded to float32", "single", sums.plan});
  if (!kernels) return cases;
  const Arrays views{
      {"input", draw.array(scan_spec(even_angles(30 + draw.size(200)), 1, 40 + draw.size(300)))}};
  cases.push_back(
      {{"kernels that sum in other orders",
        "back projection, " + describe(StageExample{views, {}}, draw), projector(views, false)},
       "Back projection: 8-bit weights",
       "",
       projector(views, true)});
  return cases;
}

}  // namespace lockstep::calibration
