#include "core/stages/declarations.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {

StageDeclaration otsu() {
  return {.name = "otsu",
          .summary = "Finds the level that best separates bright from dark.",
          .definition =
              "The level is the upper edge of the first bin that maximises n0 n1 (m0 - m1)^2,\n"
              "where n0 and m0 are the count and the mean bin of the values up to that bin,\n"
              "and n1 and m1 those of the rest. If all finite values are the same, the level\n"
              "is that value; if there are none, it is 0.\n"
              "With a `noise_floor` of k, that level is kept only if it separates two\n"
              "distinct populations, or lies k / 3 standard deviations above the median.\n"
              "Otherwise the level is halfway from the median to the mean of the values above\n"
              "the level, and at least k deviations above the median, so that pure noise has\n"
              "nothing above it. A level is also lowered in that way past a population that\n"
              "lies beyond a valley of the histogram and has over six times as many values as\n"
              "lie above the level.",
          .citations = {"Otsu (1979), IEEE Trans. Syst. Man Cybern. 9, 62"},
          .inputs = {{"input", "Real numbers."}},
          .outputs = {port("level", Port::Role::given, "The level for `threshold`, as float64.")},
          .parameters = {histogram_bins(), scope(),
                         added(real("noise_floor", 0.0, {0, 1000},
                                    "How far the level must lie above the noise. For images that "
                                    "may be empty, use 6 with a few thousand bins.",
                                    "standard deviations"),
                               0.0)},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = bins_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = derive_measure(inputs.at("input"), parameters, DType::float64);
            derived.scratch.shared = 24 * parameters.integer("bins");
            derived.tallies = true;
            return derived;
          }};
}

}  // namespace lockstep::images
