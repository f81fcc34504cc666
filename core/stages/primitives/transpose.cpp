#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::primitives {
namespace {

StageExample transpose_example(Draw& draw) { return {{{"input", draw.images()}}, {}}; }

}  // namespace

std::vector<int> axis_order(const ArraySpec& spec, const Parameters& parameters) {
  std::vector<int> order;
  if (!parameters.has("axes")) {
    if (spec.rank() < 2) throw InputError("it takes images, but its input is " + describe(spec));
    order.resize(spec.axes.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-2], order.back());
    return order;
  }
  for (const std::string& name : split(parameters.choice("axes"), ',')) {
    order.push_back(axis_named(spec, name));
  }
  if (order.size() != spec.axes.size() ||
      std::set(order.begin(), order.end()).size() != order.size()) {
    throw InputError(fmt::format("axes ({}) must name each axis of {} once",
                                 parameters.choice("axes"), describe(spec)));
  }
  return order;
}

StageDeclaration transpose() {
  return {.name = "transpose",
          .summary = "Reorders the axes of an array of any type.",
          .definition = "Axis i of the output is the input's axis named at place i of `axes`.",
          .inputs = {{"input", "Any array."}},
          .outputs = {{"output", "The same elements, in the new order."}},
          .parameters = {text("axes", "swap the last two",
                              "Every axis's name or number, as in \"y,z,x\".")},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .example = transpose_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            return Derivation{.outputs = {transpose(spec, axis_order(spec, parameters))},
                              .splits = leading_splits(spec, spec.rank())};
          }};
}

}  // namespace lockstep::primitives
