#include "tests/calibration/cases.hpp"

#include "core/filters/border.hpp"
#include "tests/calibration/draw.hpp"

namespace lockstep::calibration {
namespace {

using namespace test;

struct Stage {
  Arrays inputs;
  ParameterValues parameters;
};

std::string border(Draw& draw) {
  return draw.one_of({filters::border_names.begin(), filters::border_names.end()});
}
Array images(Draw& draw) {
  return draw.image({draw.integer(1, 2), draw.size(150), draw.size(300)});
}
Array scan(Draw& draw) {
  return draw.array(scan_spec(even_angles(draw.size(90)), draw.integer(1, 3), draw.size(200)));
}

Stage raw_scan(Draw& draw) {
  const Array frames = scan(draw);
  const ArraySpec spec{
      .axes = {{"frame", draw.size(20)}, frames.spec().axes[1], frames.spec().axes[2]}};
  const double unit = draw.scale();
  return {{{"input", frames},
           {"flats", draw.plain(spec, 0.6 * unit, unit)},
           {"darks", draw.plain(spec, 0, 0.05 * unit)}},
          {}};
}

/// A search needs something to find: discs, with the case's values as noise on them.
Stage discs(Draw& draw) {
  const Index columns = 60 + draw.size(200);
  const auto width = static_cast<double>(columns);
  const ArraySpec spec = scan_spec(even_angles(40 + draw.size(100)), draw.integer(1, 3), columns);
  const Array clean = project_discs(spec, width * draw.real(0.45, 0.55),
                                    {{0, 2, 0.3 * width, 1}, {0.1 * width, 0, 0.08 * width, 2}});
  const Array noise = draw.array(spec);
  const double unit = draw.values == Draw::Values::all_decades ? 1e12 : draw.scale();
  return {{{"input",
            array_from(noise.spec(),
                       [&](Index i) { return clean.at(i) / width * unit + 0.02 * noise.at(i); })}},
          {}};
}

Stage lines(Draw& draw, const Names& operations, Index longest) {
  const bool down = draw.integer(0, 2) == 0;
  const Index length = draw.size(longest);
  const Index count = draw.size(60);
  return {{{"input", draw.image(down ? Shape{length, count} : Shape{count, length})}},
          {{"op", draw.one_of(operations)}, {"axis", down ? "y" : "x"}}};
}

Stage product(Draw& draw) {
  const Index depth = draw.size(600);
  return {{{"input", draw.image({draw.size(100), depth})},
           {"right", draw.image({depth, draw.size(100)})}},
          {}};
}

Stage arithmetic(Draw& draw) {
  const std::string op = draw.one_of({"add", "subtract", "multiply", "divide", "min", "max"});
  const bool complex = op != "min" && op != "max" && op != "divide" && draw.integer(0, 2) == 0;
  const ArraySpec spec =
      image_spec({draw.size(100), draw.size(300)}, complex ? DType::complex64 : DType::float32);
  return {{{"input", draw.array(spec)}, {"other", draw.array(spec)}}, {{"op", op}}};
}

Stage built_in(const std::string& kind, Draw& draw) {
  const Index window = 2 * draw.integer(1, 3) + 1;
  if (kind == "flat_field") return raw_scan(draw);
  if (kind == "minus_log") return {{{"input", images(draw)}}, {{"floor", 1e-20}}};
  if (kind == "remove_stripes") return {{{"input", scan(draw)}}, {{"size", window}}};
  if (kind == "find_center") return discs(draw);
  if (kind == "fbp_filter")
    return {{{"input", scan(draw)}},
            {{"window", draw.one_of(find_stage(kind).parameters[0].choices)}}};
  if (kind == "backproject") return {{{"input", scan(draw)}}, {}};
  if (kind == "remove_outliers")
    return {{{"input", images(draw)}}, {{"threshold", 0.2 * draw.scale()}, {"size", window}}};
  if (kind == "median")
    return {{{"input", images(draw)}}, {{"size", window}, {"border", border(draw)}}};
  if (kind == "gaussian")
    return {{{"input", images(draw)}}, {{"sigma", draw.real(0.5, 4)}, {"border", border(draw)}}};
  if (kind == "transpose") return {{{"input", images(draw)}}, {}};
  if (kind == "reduce") return lines(draw, {"sum", "sum", "mean", "max"}, 20000);
  if (kind == "scan") return lines(draw, {"sum", "sum", "sum", "min"}, 3000);
  if (kind == "histogram")
    return {{{"input", images(draw)}}, {{"bins", draw.size(500)}, {"high", draw.scale()}}};
  if (kind == "matmul") return product(draw);
  if (kind == "arithmetic") return arithmetic(draw);
  if (kind == "convolve") {
    return {{{"input", images(draw)},
             {"weights", draw.plain(image_spec({draw.size(9), draw.size(9)}), -0.5, 1)}},
            {{"border", border(draw)}}};
  }
  if (kind == "fft2") {
    const DType type = draw.integer(0, 1) == 0 ? DType::complex64 : DType::float32;
    return {{{"input", draw.array(image_spec({draw.size(150), draw.size(300)}, type))}},
            {{"direction", draw.one_of({"forward", "inverse"})}}};
  }
  throw std::logic_error("the calibration has no cases for " + kind);
}

std::string label_of(const Draw& draw, const Stage& stage) {
  std::string label = describe(stage.inputs.at("input").spec()) + ", " + draw.describe();
  for (const auto& [name, value] : stage.parameters) label += ", " + name + " " + to_text(value);
  return label;
}

Case case_of(const std::string& kind, const Draw& draw, const Stage& stage) {
  return {kind, label_of(draw, stage), plan_of_one_stage(kind, stage.inputs, stage.parameters)};
}

constexpr const char* kernel_file = "kind = 'kernel'\nfile = 'tests/calibration/orders.cu'\n";

const char* type_name(const Draw& draw) {
  return draw.dtype == DType::float32 ? "float" : "double";
}

Case summing_kernel(Draw& draw) {
  const std::string order = draw.one_of({"backwards", "tree", "atomic", "compensated", "strided"});
  Stage stage{{{"input", draw.image({draw.size(60), draw.size(20000)})}}, {}};
  const bool alone = order == "atomic" && draw.integer(0, 1) == 0;
  const std::string table = fmt::format(
      "{}entry = '{}<{}>'\ngrid = 'height'\nblock = 256\n"
      "args = [{{ input = 'input' }}, {{ output = 'output', shape = 'height', zero = true }}, {{ "
      "int32 = 'width' }}]\n{}",
      kernel_file, order, type_name(draw), alone ? "" : "reference = 'reduce'");
  return {alone ? "atomic sums, with no reference" : "kernels that sum in other orders",
          order + ", " + label_of(draw, stage), plan_of_text(table, stage.inputs), !alone};
}

Case multiplying_kernel(Draw& draw) {
  const Stage stage = product(draw);
  const Index sums = Index{1} << draw.integer(0, 3);
  const std::string table = fmt::format(
      "{}entry = 'product<{}, {}>'\nthreads = ['right.width', 'height']\nblock = [16, "
      "16]\nreference = 'matmul'\n"
      "args = [{{ input = 'input' }}, {{ input = 'right' }}, {{ output = 'output' }}, {{ int32 = "
      "'height' }}, {{ int32 = 'width' }}, {{ int32 = 'right.width' }}]",
      kernel_file, type_name(draw), sums);
  return {"kernels that sum in other orders",
          fmt::format("a product in {} sums, {}", sums, label_of(draw, stage)),
          plan_of_text(table, stage.inputs)};
}

Plan projector(const Arrays& inputs, bool rounded) {
  return plan_of_text(fmt::format("{}entry = 'back_project<{}>'\nthreads = ['column', "
                                  "'column']\nblock = [16, 16]\nreference = 'backproject'\n"
                                  "args = [{{ input = 'input' }}, {{ output = 'output' }}, {{ "
                                  "int32 = 'angle' }}, {{ int32 = 'column' }}]",
                                  kernel_file, rounded),
                      inputs);
}

/// The table's last two rows are no built-in stages, so they are a plugin and its version in
/// double.
TableCase solver_case(const std::string& entry, const std::string& defect, const Draw& draw,
                      const Arrays& inputs) {
  const auto plan = [&](int defective) {
    return plan_of_text(
        fmt::format("kind = 'plugin'\nfile = {}\nentry = '{}'\nparameters = {{ defective = {} "
                    "}}\nreference = {{ entry = '{}_in_double' }}",
                    toml_string(module_folder() / "tests/solvers.so"), entry, defective, entry),
        inputs);
  };
  return {
      {"plugins with their own reference", entry + ", " + label_of(draw, {inputs, {}}), plan(0)},
      defect,
      "",
      plan(1)};
}

}  // namespace

Case healthy_case(std::uint64_t seed, Index number, bool kernels) {
  Draw draw(seed, number);
  const auto& catalog = stage_catalog();
  const Index turn = number % (std::ssize(catalog) + (kernels ? 5 : 0));
  if (turn < std::ssize(catalog))
    return case_of(catalog[turn].name, draw, built_in(catalog[turn].name, draw));
  return turn == std::ssize(catalog) ? multiplying_kernel(draw) : summing_kernel(draw);
}

std::vector<TableCase> table_cases(std::uint64_t seed, Index round, bool kernels) {
  Draw draw(~seed, round);
  draw.dtype = DType::float32;
  std::vector<TableCase> cases;
  const auto add = [&](const std::string& kind, const Stage& stage, const std::string& defect,
                       const std::string& fault) {
    const Case healthy = case_of(kind, draw, stage);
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
  const Stage rows{{{"input", wide.image({64, 4096})}}, {}};
  const Case sums = case_of("reduce", wide, rows);
  cases.push_back({sums, "Row sums of float64: terms rounded to float32", "single", sums.plan});
  if (!kernels) return cases;
  const Arrays views{
      {"input", draw.array(scan_spec(even_angles(30 + draw.size(200)), 1, 40 + draw.size(300)))}};
  cases.push_back({{"kernels that sum in other orders",
                    "back projection, " + label_of(draw, {views, {}}), projector(views, false)},
                   "Back projection: 8-bit weights",
                   "",
                   projector(views, true)});
  return cases;
}

}  // namespace lockstep::calibration
