#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {

StageDeclaration watershed() {
  using namespace declare;
  return {
      .name = "watershed",
      .summary = "Numbers the objects of a mask, and splits those that touch.",
      .definition =
          "Within the mask, each element climbs to its highest neighbour until it is on a peak; of "
          "equals,\n"
          "the first counts as higher. Then, all at once and until none does, each basin joins the "
          "one across\n"
          "its highest pass to a higher peak, if that pass is within depth + share h of its own "
          "peak h. That\n"
          "is a watershed by dynamics (Grimaud, Proc. SPIE 1769, 1992). Objects are numbered as in "
          "`label`.",
      .inputs = {{"input", "Heights, such as a smoothed `distance`."},
                 port("mask", Port::Role::given, "Not 0 on the objects.")},
      .outputs = {port("output", Port::Role::given, "The labels, as int32; 0 is the background."),
                  port("count", Port::Role::given, "How many objects there are.")},
      .parameters = {real("depth", 0.35, {0, 1e30}, "More splits less.", "in the input's unit"),
                     real("share", 0.02, {0, 1}, "Likewise; 1 splits nothing."),
                     choice("connectivity", {"full", "faces"}, "What counts as touching."),
                     dimensions(true)},
      .comparison = {.rule = Comparison::Rule::exact},
      .float32_on_gpu = true,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        ArraySpec spec = inputs.at("input");
        require_countable(spec);
        volumes_of(spec, parameters);
        if (inputs.at("mask").shape() != spec.shape())
          throw InputError(fmt::format("its mask, {}, must have the shape of its input, {}",
                                       describe(inputs.at("mask")), describe(spec)));
        spec.attributes.erase(attribute::unit);
        return Derivation{.outputs = {spec.as(DType::int32), scalar(DType::int64)},
                          .scratch = {.shared = 12 * spec.size()}};
      }};
}

}  // namespace lockstep::images
