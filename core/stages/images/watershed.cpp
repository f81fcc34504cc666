#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/random_masks.hpp"

namespace lockstep::images {
namespace {

StageExample watershed_example(Draw& draw) {
  StageExample example = connectivity_example(draw);
  example.inputs["mask"] = example.inputs["input"];
  example.inputs["input"] = draw.plain(example.inputs["mask"].spec(), 0, 1);
  return example;
}

}  // namespace

StageDeclaration watershed() {
  using namespace declare;
  return {
      .name = "watershed",
      .summary = "Numbers the objects of a mask, and splits those that touch.",
      .definition =
          "This is a watershed by dynamics. Within the mask, each element climbs to its\n"
          "highest neighbour until it reaches a peak; of equal values, the first counts\n"
          "as higher. The elements that reach one peak are its basin.\n"
          "Each basin then joins the one across its highest pass towards a higher peak,\n"
          "if that pass lies within depth + share h of its own peak's height h. All\n"
          "basins do so at once, until none changes. Objects are numbered as in `label`.",
      .citations = {"Grimaud (1992), A new measure of contrast: the dynamics, Proc. SPIE 1769"},
      .inputs = {{"input", "Heights, such as a smoothed `distance`."},
                 port("mask", Port::Role::given, "A mask that is not 0 on the objects.")},
      .outputs = {port("output", Port::Role::given, "The labels, as int32; 0 is the background."),
                  port("count", Port::Role::given, "How many objects there are.")},
      .parameters =
          {real("depth", 0.35, {0, 1e30},
                "How far below a peak a pass must lie to split an object. A larger depth splits "
                "less.",
                "in the input's unit"),
           real("share", 0.02, {0, 1},
                "The part of the peak's height that is added to `depth`. At 1 nothing is split."),
           choice("connectivity", {"full", "faces"}, "Which neighbours count as touching."),
           dimensions(true)},
      .comparison = {.rule = Comparison::Rule::exact},
      .float32_on_gpu = true,
      .example = watershed_example,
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
