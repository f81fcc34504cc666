#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/base/parallel.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

StageExample undersample_example(Draw& draw) {
  return kspace_example(
      draw, {{"pattern", draw.one_of({"random", "regular"})}, {"center", draw.size(4)}});
}

}  // namespace

std::vector<std::uint8_t> kept_lines(const ArraySpec& spec, const Parameters& parameters) {
  const Index lines = images::volumes_of(spec, 2).height;
  const Index frames =
      spec.find_axis("coil") ? layout_of(spec).images.count : images::volumes_of(spec, 2).count;
  const Index step = parameters.integer("acceleration");
  const Index center = std::min(lines, parameters.integer("center"));
  const Index middle = lines / 2;
  const Index wanted = std::max(center, (lines + step - 1) / step);
  const Random random(parameters.integer("seed"));
  std::vector<std::uint8_t> kept(frames * lines);
  parallel_for(frames, {}, [&](Index frame) {
    // Each line waits an exponential time at its own rate. Keeping the shortest times is a weighted
    // draw without replacement.
    std::vector<std::pair<double, Index>> times;
    times.reserve(lines);
    for (Index y = 0; y < lines; ++y) {
      const bool central = y >= middle - center / 2 && y < middle - center / 2 + center;
      const double near =
          1 - static_cast<double>(std::abs(y - middle)) / static_cast<double>(middle + 1);
      times.emplace_back(
          central ? -1 : -std::log(1 - random.uniform(frame * lines + y)) / (near * near), y);
      kept[frame * lines + y] = central || (y - middle - frame) % step == 0 ? 1 : 0;
    }
    if (parameters.choice("pattern") == "regular") return;
    std::ranges::nth_element(times, times.begin() + wanted);
    for (Index i = 0; i < lines; ++i) kept[frame * lines + times[i].second] = i < wanted ? 1 : 0;
  });
  return kept;
}

StageDeclaration undersample() {
  return {.name = "undersample",
          .summary = "Sets lines of k-space to 0, as a faster scan would leave them.",
          .definition =
              "Of the N lines along y, the `center` central ones are always kept. With\n"
              "random, further lines are drawn afresh for each frame, with a probability in\n"
              "proportion to (1 - |k| / (N / 2 + 1))^2, until N / acceleration are kept. With\n"
              "regular, every line is kept whose k, less the frame's number, is a multiple of\n"
              "`acceleration`.",
          .inputs = {{"input",
                      "Centred k-space. Its frames are the axes before coil, or else before y."}},
          .outputs = {{"output", "The undersampled k-space."}},
          .parameters = {choice("pattern", {"random", "regular"},
                                "The sampling pattern. Compressed sensing needs a random one."),
                         integer("acceleration", 4.0, {1, 1000},
                                 "The factor by which the number of lines is reduced."),
                         integer("center", 8.0, {0}, "How many lines in the middle always stay."),
                         seed()},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::complex,
          .example = undersample_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& spec = inputs.at("input");
            space_of(spec, {});
            return Derivation{.outputs = {spec.as(complex_of(spec.dtype))}};
          }};
}

}  // namespace lockstep::mri
