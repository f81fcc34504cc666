#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {
namespace {

using namespace declare;

Derivation pointwise(const ArraySpec& spec, DType type) {
  return {.outputs = {spec.as(type)}, .splits = leading_splits(spec, spec.rank())};
}

Derivation without_unit(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec spec = inputs.at("input");
  spec.attributes.erase(attribute::unit);
  spec.attributes.erase("value");
  return {.outputs = {spec}};
}

ParameterDeclaration bins() {
  return integer("bins", 256.0, {2, 65536},
                 "Of its `histogram`, from the least finite value to the greatest; for integers, "
                 "each holds as many whole numbers.");
}

bool is_scaled(const Parameters& parameters) {
  return parameters.real("step", 1) != 1 || parameters.real("offset", 0) != 0;
}

StageDeclaration cast() {
  Names types = dtype_names();
  std::erase_if(types, [](const std::string& name) { return name.starts_with("complex"); });
  ParameterDeclaration type = choice("type", types, "The output's.");
  type.default_value = "float32";
  return {
      .name = "cast",
      .summary = "Converts an array to another type.",
      .definition =
          "Each value goes through float64, and becomes (value - offset) / step. To an integer "
          "type it is\nrounded, halves to even, and held within the type's range; NaN becomes 0. "
          "The output records a\nstep or an offset, and files apply them on reading.",
      .inputs = {{"input", "Real numbers."}},
      .outputs = {{"output", "The same values, as nearly as the type allows."}},
      .parameters =
          {type,
           added(choice("scale", {"automatic", "none"},
                        "Automatic takes the step and the offset of floats from `find_scaling`, "
                        "which are 1 and 0 unless the type would flatten or clip them."),
                 "none"),
           real("step", "1", {1e-300}, "What one unit of the output stands for."),
           real("offset", "0", {}, "What its 0 stands for.")},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        require_real(inputs.at("input"));
        const DType from = inputs.at("input").dtype;
        const DType to = find_dtype(parameters.choice("type")).value_or(DType::float32);
        Derivation derived = pointwise(inputs.at("input"), to);
        if (is_scaled(parameters)) {
          if (is_integer(from) || !is_integer(to))
            throw InputError("a step and an offset are for floats that become integers");
          derived.outputs[0].attributes.set(attribute::value_step, parameters.real("step", 1));
          derived.outputs[0].attributes.set(attribute::value_offset, parameters.real("offset", 0));
        }
        if (is_integer(from) && is_integer(to) && size_of(from) + size_of(to) == 16)
          derived.corrections = {{1, "it keeps integers beyond 2^53, which it rounded"}};
        return derived;
      }};
}

StageDeclaration rescale() {
  return {.name = "rescale",
          .summary = "Maps a range of values onto another.",
          .definition =
              "out = to_low + t (to_high - to_low), where t = (input - low) * (1 / (high - low)) "
              "is held\n"
              "from 0 to 1, in float64. t is 0 if high is not above low, and NaN stays.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The mapped values."}},
          .parameters = {real("low", "the least finite value", {}, "What becomes to_low."),
                         real("high", "the greatest finite value", {}, "What becomes to_high."),
                         real("to_low", 0.0, {-1e30, 1e30}, "One end of the output's range."),
                         real("to_high", 1.0, {-1e30, 1e30}, "The other end."), scope()},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = without_unit(inputs, parameters);
            if (!parameters.has("low") || !parameters.has("high")) return derived;
            if (parameters.real("high") <= parameters.real("low"))
              throw InputError("high must be above low");
            derived.splits = leading_splits(derived.outputs[0], derived.outputs[0].rank());
            return derived;
          }};
}

StageDeclaration complex_part() {
  return {
      .name = "complex_part",
      .summary = "Takes the magnitude, the phase or a part of complex numbers.",
      .definition = "The phase is atan2(imaginary, real), in radians.",
      .inputs = {{"input", "Real or complex numbers."}},
      .outputs = {{"output", "Real numbers."}},
      .parameters = {choice("part", {"magnitude", "phase", "real", "imaginary"}, "What to take.")},
      .elements = Elements::complex,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        Derivation result = pointwise(inputs.at("input"), DType::float32);
        result.scratch.shared = 8 * inputs.at("input").size();
        if (parameters.choice("part") == "phase")
          result.outputs[0].attributes.set(attribute::unit, "radians");
        return result;
      }};
}

StageDeclaration equalize() {
  return {
      .name = "equalize",
      .summary = "Spreads the values so that their histogram is flat.",
      .definition =
          "With c[b] the count of the values in bins 0 to b, a value in bin b "
          "becomes\n"
          "(c[b] - c[0]) / (c[last] - c[0]), as in OpenCV's equalizeHist; 0 if all are the same.\n"
          "NaN and infinity stay.",
      .inputs = {{"input", "Real numbers."}},
      .outputs = {{"output", "From 0 to 1."}},
      .parameters = {bins(), scope()},
      .comparison = {.rule = Comparison::Rule::exact},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        Derivation derived = without_unit(inputs, parameters);
        derived.scratch.shared = 16 * parameters.integer("bins");
        return derived;
      }};
}

StageDeclaration otsu() {
  return {
      .name = "otsu",
      .summary = "Finds the level that best parts bright from dark.",
      .definition =
          "The upper edge of the first bin that maximises n0 n1 (m0 - m1)^2, where n and m are "
          "the\n"
          "count and the mean bin of the values up to that bin, and of the rest. If all finite\n"
          "values are the same, it is that value; with none, 0.\n"
          "With a `noise_floor`, that level stands only if it parts two distinct populations, or "
          "lies a third of\n"
          "that many deviations above the median. "
          "Otherwise it is\n"
          "halfway from the median to the mean of the values above it, and at least that many "
          "deviations above\n"
          "the median, so that noise alone has nothing above it. It is also lowered in that way "
          "past a population\n"
          "that lies beyond a valley and has over six times as many values as are above it.",
      .inputs = {{"input", "Real numbers."}},
      .outputs = {port("level", Port::Role::given, "For `threshold`, as float64.")},
      .parameters = {bins(), scope(),
                     added(real("noise_floor", 0.0, {0, 1000},
                                "6 suits images that may be empty, with some thousand bins.",
                                "standard deviations"),
                           0.0)},
      .comparison = {.rule = Comparison::Rule::exact},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        Derivation derived = derive_measure(inputs.at("input"), parameters, DType::float64);
        derived.scratch.shared = 24 * parameters.integer("bins");
        derived.tallies = true;
        return derived;
      }};
}

StageDeclaration threshold() {
  return {.name = "threshold",
          .summary = "Marks the values on one side of a level.",
          .definition =
              "out = 1 where input > level (above) or input <= level (below), and otherwise 0.",
          .inputs = {{"input", "Real numbers."}, by_frame("level")},
          .outputs = {port("output", Port::Role::given, "The mask, as uint8.")},
          .parameters = {real("level", 0.5, {}, "A number, or \"@otsu\".", "in the input's unit"),
                         choice("keep", {"above", "below"}, "Which side is the object.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            require_frames_fit(inputs, "level");
            Derivation derived =
                pointwise(without_unit(inputs, parameters).outputs[0], DType::uint8);
            derived.integers = Integers::compared;
            return derived;
          }};
}

}  // namespace

std::vector<StageDeclaration> intensity_stages() {
  return family("intensity",
                {cast(), find_scaling(), rescale(), to_grey(), repair_pixels(), remove_background(),
                 complex_part(), equalize(), otsu(), threshold()});
}

}  // namespace lockstep::images
