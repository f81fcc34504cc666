#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/stages.hpp"
#include "core/stages/linalg/stages.hpp"

namespace lockstep::ct {
namespace {

using namespace declare;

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
  return {.outputs = {volume},
          .mixed_axes = last_axes(volume, planar ? 2 : 3),
          .warnings = unless_logged(scan, "line_integrals"),
          .scratch = {.shared = adjoint_scratch(scan).shared +
                                4 * (scan.size() + solved_volume(inputs, parameters).size())}};
}

/// A stands for project, b for the scan.
StageDeclaration reconstructing(StageDeclaration stage, const Solver& solver) {
  stage.definition +=
      "\nA is project and b the scan, whose values count as 0 unless finite. x is 0 outside the "
      "mask.";
  stage.inputs = {{"input", "Line integrals with their geometry."},
                  {"start", "The volume to start from, or one slice for all.", true},
                  {"mask", "Not 0 where the object may be; a volume, or one slice for all.", true,
                   Port::Role::given},
                  vectors_port()};
  stage.outputs = {{"output", "A volume, (z, y, x)."}};
  stage.parameters.push_back(real("lower", "none", {-1e30, 1e30}, "The least value, often 0."));
  stage.parameters.push_back(real("upper", "none", {-1e30, 1e30}, "The greatest."));
  std::ranges::move(placing_parameters(true), std::back_inserter(stage.parameters));
  stage.parameters.push_back(
      added(choice("margin", {"none", "automatic"},
                   "Automatic also solves for all else that the rays meet, so that it does not "
                   "pile up in a bright rim. With a start, a mask or vectors there is none."),
            "none"));
  stage.counters = {not_finite()};
  stage.comparison.transform = true;
  stage.float32_on_gpu = true;
  if (!stage.derive) stage.derive = derive_iterative;
  return iterative(stage, solver);
}

Solver row_action(Index iterations) {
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
  return real("relaxation", 1.0, {0.001, 1.999}, "Less is steadier on noisy data.");
}

ParameterDeclaration subsets() {
  return integer("subsets", 10.0, {1, 1e6},
                 "Of n, subset k has views k, k + n, and so on. Each step uses them all.");
}

/// Rows do not affect each other, unless they decide together when to stop.
Derivation derive_by_rows(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = derive_iterative(inputs, parameters);
  if (derived.mixed_axes.size() == 2 && parameters.real("stop_at") == 0 &&
      !inputs.contains("start") && !inputs.contains("mask"))
    derived.splits = {{"row", "z"}};
  return derived;
}

StageDeclaration sirt() {
  return reconstructing(
      {.name = "sirt",
       .summary = "Reconstructs by the simultaneous iterative technique: slow, smooth and steady.",
       .definition =
           fmt::format("A step adds relaxation A'((b - A x) / A 1) / A'1 to x, and clamps it to "
                       "the bounds. Each\n"
                       "divisor counts as at least {:g} of a voxel's side. x starts at 0.",
                       least_weight),
       .parameters = {relaxation()},
       .derive = derive_by_rows},
      row_action(100));
}

StageDeclaration sart() {
  return reconstructing(
      {.name = "sart",
       .summary = "Reconstructs by ordered subsets of the views, in fewer steps than sirt.",
       .definition =
           "A step is one of sirt's on each subset in turn, in an order that puts them far apart.",
       .parameters = {subsets(), relaxation()},
       .derive = derive_by_rows},
      row_action(10));
}

StageDeclaration osem() {
  return reconstructing({.name = "osem",
                         .summary = "Reconstructs by expectation maximisation, with no negative "
                                    "values. With one subset it is MLEM.",
                         .definition = fmt::format("For each subset, as in sart, x grows by x A'(b "
                                                   "/ A x - 1) / A'1 and is clamped. Negative\n"
                                                   "values of b and x count as 0, and a ratio as "
                                                   "at most {:g}. x starts at sum b / sum A 1.",
                                                   greatest_ratio),
                         .parameters = {subsets()}},
                        row_action(10));
}

StageDeclaration ct_cgls() {
  Solver solver =
      linalg::conjugate_gradients([](const InputSpecs& inputs, const Parameters& parameters) {
        return std::pair(solved_volume(inputs, parameters), inputs.at("input").as(DType::float32));
      });
  solver.iterations = 20;
  return reconstructing(
      {.name = "ct_cgls",
       .summary = "Reconstructs by conjugate gradients, the fastest way to a least-squares fit.",
       .definition = "The steps of cgls on ||A x - b||^2 + damping^2 ||x - start||^2. They know no "
                     "bounds, so only\n"
                     "the start and the result are clamped. Noise grows with the iterations.",
       .parameters = {real("damping", 0.0, {0, 1e15}, "Tikhonov's.")}},
      solver);
}

StageDeclaration ct_tv() {
  constexpr auto auxiliary = Port::Role::auxiliary;
  return reconstructing(
      {.name = "ct_tv",
       .summary = "Reconstructs with little total variation, for few views, a missing wedge or "
                  "much noise.",
       .definition = fmt::format(
           "FISTA on ||A x - b||^2 / 2 + weight max|A'b| TV(x), with steps of 1 / max(A'A 1). Each "
           "takes {}\n"
           "of tv_denoise's steps, without momentum and from the last dual field, and then clamps. "
           "TV is\n"
           "of each slice where each row sees its own, and otherwise of the volume. x starts at 0.",
           variation_steps),
       .parameters = {real("weight", 2e-4, {0, 1e3}, "More gives flatter regions.")}},
      {.moving = {{"solution"}, port("ahead", auxiliary), port("dual", auxiliary)},
       .fixed = {port("pace", Port::Role::given), port("amount", Port::Role::given)},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const Derivation derived = derive_iterative(inputs, parameters);
             const ArraySpec volume = solved_volume(inputs, parameters);
             ArraySpec field{.axes = volume.axes};
             field.axes.insert(field.axes.begin(), {"part", std::ssize(derived.mixed_axes)});
             return std::vector{volume, volume, field, scalar(DType::float64),
                                scalar(DType::float64)};
           },
       .residual = "||A x - b|| / ||b|| where the step begins",
       .iterations = 200});
}

}  // namespace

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

std::vector<StageDeclaration> iterative_stages() {
  return family("iterative tomography", {sirt(), sart(), osem(), ct_cgls(), ct_tv()});
}

}  // namespace lockstep::ct
