#include <limits>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {
namespace {

using namespace declare;

void require_same_shape(const InputSpecs& inputs, const char* other) {
  if (inputs.at(other).shape() == inputs.at("input").shape()) return;
  throw InputError(fmt::format("its {}, {}, must have the shape of its input, {}", other,
                               describe(inputs.at(other)), describe(inputs.at("input"))));
}

StageDeclaration label() {
  return {
      .name = "label",
      .summary = "Numbers the connected parts of a mask.",
      .definition =
          "Elements that are not 0 belong together if they share a side (faces) or at least a\n"
          "corner (full). Parts are numbered from 1 in the order of their first elements, as in\n"
          "scipy.ndimage.label, and on through a stack.",
      .inputs = {{"input", "A mask."}},
      .outputs = {{"output", "The labels, as int32; 0 is the background."},
                  {"count", "How many parts there are."}},
      .parameters = {choice("connectivity", {"faces", "full"}, "What counts as touching."),
                     dimensions(true)},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        ArraySpec spec = inputs.at("input");
        require_real(spec);
        require_countable(spec);
        volumes_of(spec, parameters);
        spec.attributes.erase(attribute::unit);
        spec.attributes.erase("value");
        return Derivation{.outputs = {spec.as(DType::int32), scalar(DType::int64)}};
      }};
}

StageDeclaration metrics() {
  return {
      .name = "metrics",
      .summary = "Scores a result against the truth.",
      .definition =
          "nrmse = ||input - truth|| / ||truth||, and psnr = 10 log10(range^2 / the mean squared\n"
          "difference). ssim is the mean, over every window of 7 pixels a side that fits, of\n"
          "(2 ma mb + c1) (2 cab + c2) / ((ma^2 + mb^2 + c1) (caa + cbb + c2)), with means m, "
          "sample\n"
          "covariances c, c1 = (0.01 range)^2 and c2 = (0.03 range)^2, as in scikit-image.",
      .inputs = {{"input", "The result."}, {"truth", "What it should be."}},
      .outputs = {port("nrmse", Port::Role::auxiliary, "0 is best."),
                  port("psnr", Port::Role::ratio, "In decibels."),
                  port("ssim", Port::Role::ratio, "1 is best.")},
      .parameters = {real("range", "the truth's greatest less its least", {0},
                          "Of possible values."),
                     dimensions()},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        require_same_shape(inputs, "truth");
        const Volumes shape = volumes_of(inputs.at("input"), parameters);
        if (shape.height < 7 || shape.width < 7 || shape.depth < shape.along_z(7))
          throw InputError("ssim needs 7 pixels along each axis, but its input is " +
                           describe(inputs.at("input")));
        return Derivation{.outputs = {scalar(), scalar(), scalar()},
                          .scratch = {.shared = 20 * shape.size()}};
      }};
}

}  // namespace

std::vector<StageDeclaration> measure_stages() {
  return family("measures", {label(), fill_holes(), distance(), watershed(), select_objects(),
                             regions(), metrics()});
}

}  // namespace lockstep::images
