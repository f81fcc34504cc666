#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/filters/median.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample remove_outliers_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"threshold", 0.2 * draw.scale()}, {"size", draw.window}}};
}

}  // namespace

bool spares_outliers(const ArraySpec& spec, const Parameters& parameters) {
  return parameters.choice("applies") != "always" && ct::is_logged(spec, {});
}

StageDeclaration remove_outliers() {
  return {.name = "remove_outliers",
          .summary = "Replaces zingers by the median around them.",
          .definition =
              "With m the result of `median`, out = m where input - m >= threshold (bright),\n"
              "where m - input >= threshold (dark), or where either holds (both); elsewhere\n"
              "out = input. The threshold and the difference are rounded to the input's type.",
          .inputs = {images::images_port()},
          .outputs = {{"output", "The images without outliers."}},
          .parameters = {real("threshold", 0.1, {0}, "How far from the median an outlier lies.",
                              "in the input's unit"),
                         choice("which", {"bright", "dark", "both"},
                                "The outliers to replace. In transmission, zingers are bright and "
                                "dead pixels are dark."),
                         added(choice("applies", {"always", "unless-logged"},
                                      "With unless-logged, line integrals pass unchanged, since a "
                                      "threshold for transmission does not suit them."),
                               "always"),
                         window_size(), border(), images::dimensions()},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = remove_outliers_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            return derive_median(inputs, parameters, Integers::picked);
          }};
}

}  // namespace lockstep::filters
