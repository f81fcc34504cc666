#include <cmath>

#include "core/array/chunks.hpp"
#include "core/array/make.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_histogram(const InputSpecs& inputs, const Parameters& parameters) {
  require_real(inputs.at("input"));
  const Index bins = parameters.integer("bins");
  ArraySpec spec{DType::int64, {{"bin", bins}}, {}};
  if (parameters.has("low") && parameters.has("high")) {
    const double span = parameters.real("high") - parameters.real("low");
    if (span <= 0 || !std::isfinite(span) || !std::isfinite(static_cast<double>(bins) / span)) {
      throw InputError("high must be above low");
    }
    const double step = span / static_cast<double>(bins);
    spec.attributes = Grid{parameters.real("low") + step / 2, step}.attributes();
  }
  return {.outputs = {spec}, .scratch = {.per_thread = 8 * bins}, .tallies = true};
}

/// For each bin, the number of values that lie within rounding of one of its edges.
Array values_at_edges(const Array& input, const Parameters& parameters) {
  const Index bins = parameters.integer("bins");
  const double low = parameters.real("low");
  const double scale = static_cast<double>(bins) / (parameters.real("high") - low);
  Array near(image_spec({bins}, DType::float64));
  if (low == 0 && scale == std::exp2(std::logb(scale))) return near;  // Nothing is rounded.
  const auto counts = near.writable<double>();
  const double epsilon = input.spec().dtype == DType::float64 ? 0x1p-52 : 0x1p-23;
  for (Index first = 0; first < input.size(); first += Chunk::capacity) {
    const Range run{first, std::min(input.size(), first + Chunk::capacity)};
    const Chunk values(input, run);
    for (Index i = 0; i < run.size(); ++i) {
      const double place = (values[i] - low) * scale;
      const double edge = std::nearbyint(place);
      const double rounding = 2 * epsilon * (std::abs(values[i]) + std::abs(low)) * scale;
      if (!(std::abs(place - edge) < rounding && edge >= 0 && edge <= static_cast<double>(bins)))
        continue;
      const auto above = static_cast<Index>(edge);
      if (above > 0) ++counts[above - 1];
      if (above < bins) ++counts[above];
    }
  }
  return near;
}

StageExample histogram_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"bins", draw.size(500)}, {"high", draw.scale()}}};
}

}  // namespace

StageDeclaration histogram() {
  return {.name = "histogram",
          .summary = "Counts the values in bins of equal width.",
          .definition =
              "A value x from low to high, both included, counts in the bin\n"
              "min(floor((x - low) * (bins / (high - low))), bins - 1), worked out in\n"
              "float64. Other values, and NaN, are not counted.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The counts, as int64."}},
          .parameters = {integer("bins", 256.0, {1, 1e8}, "How many bins there are."),
                         real("low", 0.0, {}, "The first bin's lower edge."),
                         real("high", 1.0, {}, "The last bin's upper edge.")},
          .comparison = {.rule = Comparison::Rule::exact, .ties = values_at_edges},
          .elements = Elements::untouched,
          .example = histogram_example,
          .derive = derive_histogram};
}

}  // namespace lockstep::primitives
