#include "core/stages/ct/iterative.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/streamed_solvers.hpp"

namespace lockstep::ct {

Derivation derive_iterative(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = inputs.at("input");
  const ArraySpec volume = volume_of(inputs, parameters);
  const bool planar = check_geometry(scan, volume, inputs, parameters);
  for (const char* port : {"start", "mask"}) {
    if (!inputs.contains(port)) continue;
    const ArraySpec& given = inputs.at(port);
    require_real(given, port);
    if (given.rank() < 2 || given.extent(-1) != volume.extent(2) ||
        given.extent(-2) != volume.extent(1) ||
        (given.size() != volume.size() && given.size() != volume.stride(0)))
      throw InputError(fmt::format("its {} must be {}, or one slice of that, not {}", port,
                                   describe(volume), describe(given)));
  }
  if (parameters.real("lower", -HUGE_VAL) > parameters.real("upper", HUGE_VAL))
    throw InputError("lower is above upper");
  const ArraySpec solved = solved_volume(inputs, parameters);
  Derivation derived{
      .outputs = {volume},
      .mixed_axes = last_axes(volume, planar ? 2 : 3),
      .warnings = unless_logged(scan, "line_integrals"),
      .scratch = {.shared = adjoint_scratch(scan).shared + 4 * (scan.size() + solved.size())}};
  if (parameters.has("projector"))
    allow_for_fourier_pair(derived, scan, solved, inputs, parameters);
  return derived;
}

Derivation derive_by_rows(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = derive_iterative(inputs, parameters);
  derived.streaming = streamed_sart(inputs, parameters, derived);
  if (const auto split = split_by_rows(inputs, parameters); split && is_planar(derived))
    derived.splits = {*split};
  return derived;
}

std::optional<Split> split_by_rows(const InputSpecs& inputs, const Parameters& parameters) {
  if (parameters.real("stop_at") != 0) return std::nullopt;
  Split split{.input_axis = "row", .output_axis = "z", .first_input_only = true};
  for (const char* port : {"start", "mask"}) {
    if (!inputs.contains(port)) continue;
    const ArraySpec& given = inputs.at(port);
    const Index slices = given.size() / (given.extent(-2) * given.extent(-1));
    if (slices == 1) continue;
    const auto along = std::ranges::find(given.axes, slices, &Axis::size) - given.axes.begin();
    if (along >= given.rank() - 2) return std::nullopt;
    split.others[port] = static_cast<int>(along);
  }
  return split;
}

StageDeclaration iterative_reconstruction(StageDeclaration stage, const Solver& solver) {
  stage.definition +=
      "\nA is `project`, and b is the scan, whose values count as 0 unless they are\n"
      "finite. x is 0 outside the mask.";
  stage.inputs = {{"input", "Line integrals with their geometry."},
                  {"start", "The volume to start from, or one slice for all.", true},
                  {"mask", "A volume, or one slice for all, that is not 0 where the object may be.",
                   true, Port::Role::given},
                  vectors_port()};
  stage.outputs = {{"output", "A volume, (z, y, x)."}};
  stage.parameters.push_back(
      real("lower", "none", {-1e30, 1e30}, "The least value that a voxel may have, often 0."));
  stage.parameters.push_back(
      real("upper", "none", {-1e30, 1e30}, "The greatest value that a voxel may have."));
  std::ranges::move(placing_parameters(true), std::back_inserter(stage.parameters));
  stage.parameters.push_back(added(
      choice("margin", {"none", "automatic"},
             "With automatic, it also solves for all else that the rays meet, so that this does "
             "not pile up in a bright rim. There is no margin with a start, a mask or vectors."),
      "none"));
  stage.counters = {not_finite()};
  stage.comparison.transform = true;
  stage.float32_on_gpu = true;
  return iterative(stage, solver);
}

Solver row_action_solver(Index iterations) {
  return {.moving = {{"solution"}},
          .fixed = {{"lengths"}, {"coverage"}},
          .state =
              [](const InputSpecs& inputs, const Parameters& parameters) {
                const ArraySpec volume = solved_volume(inputs, parameters);
                return std::vector{volume, inputs.at("input").as(DType::float32), volume};
              },
          .residual = "||A x - b|| / ||b||, with each view taken before it is used",
          .iterations = iterations};
}

ParameterDeclaration relaxation() {
  return real("relaxation", 1.0, {0.001, 1.999},
              "The factor of each update. A smaller one is steadier on noisy data.");
}

ParameterDeclaration subsets() {
  return integer("subsets", 10.0, {1, 1e6},
                 "The number n of subsets. Subset k has the views k, k + n, and so on, and each "
                 "step uses every subset.");
}

Index subsets_of(const ArraySpec& scan, const Parameters& parameters) {
  return parameters.has("subsets") ? std::min(parameters.integer("subsets"), scan.extent(0)) : 1;
}

std::vector<Index> subset_order(Index subsets) {
  auto stride = static_cast<Index>(
      std::llround(0.382 * static_cast<double>(subsets)));  // The golden section.
  while (std::gcd(stride, subsets) != 1) ++stride;
  std::vector<Index> order(subsets);
  for (Index i = 0; i < subsets; ++i) order[i] = i * stride % subsets;
  return order;
}

StageExample iterative_example(Draw& draw) {
  const Index views = 5 + draw.size(12);
  const ArraySpec scan = beam_scan(draw, {"parallel", "fan", "cone"}, views, 8 + draw.size(20));
  StageExample example{{{"input", with_object(draw, scan)}}, any_placing(draw, scan)};
  example.parameters["iterations"] = Index{2};
  if (draw.integer(0, 1) == 0) example.parameters["lower"] = 0.0;
  if (draw.integer(0, 2) == 0) {
    const Array levels = draw.plain(image_spec({scan.extent(2), scan.extent(2)}), 0, 8);
    example.inputs["mask"] = array_from(levels.spec().as(DType::uint8),
                                        [&](Index i) { return std::floor(levels.at(i)); });
  }
  return example;
}

StageExample any_projector_example(Draw& draw) {
  return with_any_projector(draw, iterative_example(draw));
}

StageExample subsets_example(Draw& draw) {
  StageExample example = iterative_example(draw);
  example.parameters["subsets"] = draw.integer(1, 4);
  return example;
}

}  // namespace lockstep::ct
