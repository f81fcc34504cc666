#include "core/pipeline/implied.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/deconvolution/optics.hpp"
#include "core/stages/deconvolution/psf_source.hpp"
#include "core/stages/mri/definitions.hpp"

namespace lockstep {
namespace {

bool is_set_to(const Step& step, const std::string& parameter, const char* choice) {
  return !step.declaration->reference_spec && step.parameters.has(parameter) &&
         step.parameters.values.at(parameter) == ParameterValue(choice);
}

Step helper_of(const Step& step, const std::string& job, const std::string& kind,
               const std::string& input, const Parameters& parameters) {
  Step helper{.name = step.name + "_" + job,
              .origin = step.origin,
              .declaration = share_stage(kind),
              .inputs = {{"input", input}}};
  helper.parameters = helper.declaration->with_defaults(parameters);
  for (const Port& port : helper.declaration->outputs)
    helper.outputs.push_back(helper.name + "." + port.name);
  return helper;
}

/// The steps that a key comes through by their first inputs, from the top down.
std::vector<const Step*> steps_above(std::string key, const Plan& plan) {
  std::vector<const Step*> above;
  while (!plan.sources.contains(key)) {
    above.insert(above.begin(), find_named(plan.steps, split(key, '.').front()));
    key = above.front()->inputs.at("input");
  }
  return above;
}

/// The steps that take the flats and darks of `step` through all that moved its scan's pixels.
std::vector<Step> steps_for_flats(Step& step, const Plan& plan) {
  const std::string& root = step.inputs.at("input");
  if (ct::stated_holding(plan.specs.at(root), step.parameters) != ct::ScanQuantity::unsure &&
      ct::stated_holding(plan.specs.at(root), step.parameters) != ct::ScanQuantity::counts)
    return {};
  const std::vector<const Step*> above = steps_above(root, plan);
  const ArraySpec& scan = plan.specs.at(above.empty() ? root : above[0]->inputs.at("input"));
  std::vector<Step> helpers;
  for (const char* port : {"flats", "darks"}) {
    std::string& key = step.inputs.at(port);
    if (!plan.sources.contains(key)) continue;
    const ArraySpec& frames = plan.specs.at(key);
    if (std::min(frames.rank(), scan.rank()) < 2 || frames.extent(-2) != scan.extent(-2) ||
        frames.extent(-1) != scan.extent(-1))
      continue;
    for (const Step* earlier : above) {
      const auto change = earlier->declaration->detector_change;
      if (change == nullptr) continue;
      const auto parameters =
          change(plan.specs.at(earlier->inputs.at("input")), earlier->parameters);
      if (!parameters) continue;
      helpers.push_back(helper_of(step, fmt::format("{}_{}", port, earlier->name),
                                  earlier->declaration->name, key, *parameters));
      key = helpers.back().outputs.front();
    }
  }
  return helpers;
}

/// The find_scaling that gives a cast from floats to integers its step and offset, unless it has
/// them.
std::vector<Step> scaling_of_cast(Step& step, const Plan& plan) {
  const std::string& input = step.inputs.at("input");
  const DType from = plan.specs.at(input).dtype;
  const auto is_given = [&](const char* name) {
    return step.parameters.has(name) || step.references.contains(name);
  };
  if (is_integer(from) || is_complex(from) || step.parameters.choice("type").starts_with("float") ||
      is_given("step") || is_given("offset"))
    return {};
  const Step helper = helper_of(step, "scaling", "find_scaling", input,
                                {{{"type", step.parameters.choice("type")}}});
  step.references.insert({{"step", helper.outputs[0]}, {"offset", helper.outputs[1]}});
  return {helper};
}

/// The reduction that finds how many rows a table of regions needs, unless it is told.
std::vector<Step> count_of_regions(Step& step, const Plan& plan) {
  const std::string& labels = step.inputs.at("labels");
  if (step.parameters.has("count") || step.references.contains("count") ||
      !plan.specs.contains(labels))
    return {};
  const Step helper =
      helper_of(step, "count", "reduce", labels, {{{"op", "max"}, {"axis", "all"}}});
  step.references.emplace("count", helper.outputs[0]);
  return {helper};
}

/// Takes `key` through each step of `above` that combines coils, unless it is among `done`.
void mix_coils_alike(const Step& step, const std::vector<const Step*>& above,
                     const std::vector<const Step*>& done, std::string& key,
                     std::vector<Step>& helpers) {
  for (const Step* earlier : above) {
    const bool compresses = earlier->declaration == share_stage("compress_coils");
    const bool whitens =
        earlier->declaration == share_stage("whiten_coils") && earlier->inputs.contains("noise");
    const auto repeats = [&](const Step* own) {
      return own == earlier ||
             (own->declaration == earlier->declaration && own->name.ends_with("_" + earlier->name));
    };
    if (!(compresses || whitens) || std::ranges::any_of(done, repeats)) continue;
    Step& helper = helpers.emplace_back(
        helper_of(step, earlier->name, earlier->declaration->name, key, earlier->parameters));
    if (compresses) helper.inputs["basis"] = earlier->inputs.at("input");
    for (const auto& [port, own] : earlier->inputs) {
      if (port != "input") helper.inputs[port] = own;
    }
    key = helper.outputs[0];
  }
}

/// The steps that arrange a separate calibration scan, if the k-space of `step` came with one, and
/// that combine its coils as those of the k-space were.
std::vector<Step> calibration_of_maps(Step& step, const Plan& plan) {
  std::string& input = step.inputs.at("input");
  const std::vector<const Step*> above = steps_above(input, plan);
  const auto keeps_samples = [](const Step* own) {
    return own->declaration == share_stage("compress_coils") ||
           own->declaration == share_stage("whiten_coils");
  };
  if (above.empty() || !above[0]->declaration->takes_raw_kspace ||
      !std::all_of(above.begin() + 1, above.end(), keeps_samples))
    return {};
  const std::string lines = above[0]->inputs.at("input") + ".calibration";
  if (!plan.sources.contains(lines)) return {};
  std::vector helpers{helper_of(step, "calibration", above[0]->declaration->name, lines, {})};
  input = helpers[0].outputs[0];
  mix_coils_alike(step, above, {}, input, helpers);
  return helpers;
}

/// The steps that combine the coils of a reconstruction's maps as those of its k-space were.
std::vector<Step> mixing_of_maps(Step& step, const Plan& plan) {
  std::string& maps = step.inputs.at("maps");
  std::vector<Step> helpers;
  if (plan.specs.contains(maps))
    mix_coils_alike(step, steps_above(mri::kspace_of(step.inputs), plan), steps_above(maps, plan),
                    maps, helpers);
  return helpers;
}

bool takes_by_frame(const Step& step, const std::string& parameter) {
  return !step.declaration->reference_spec &&
         find_named(step.declaration->inputs, parameter + "_by_frame") != nullptr;
}

}  // namespace

std::vector<Step> implied_steps(Step& step, const Plan& plan) {
  if (is_set_to(step, "frames", "follow")) return steps_for_flats(step, plan);
  if (is_set_to(step, "scale", "automatic")) return scaling_of_cast(step, plan);
  if (is_set_to(step, "rows", "automatic")) return count_of_regions(step, plan);
  if (step.declaration == share_stage("coil_maps")) return calibration_of_maps(step, plan);
  if (!step.declaration->reference_spec && step.inputs.contains("maps") &&
      plan.specs.contains(mri::kspace_of(step.inputs)))
    return mixing_of_maps(step, plan);
  return {};
}

void supply_psf(Step& step, Plan& plan) {
  if (!deconvolution::takes_psf(*step.declaration)) return;
  if (step.references.contains("sigma")) step.parameters.values["microscope"] = "none";
  for (const ParameterDeclaration& parameter : deconvolution::optics_parameters()) {
    if (step.references.contains(parameter.name))
      throw InputError(parameter.name + " must be a number, and not another stage's result");
  }
  const std::string key = psf_key(step.name);
  std::string& wire = step.inputs.at("psf");
  const auto given = plan.sources.find(wire);
  const bool from_stage = given == plan.sources.end() && plan.specs.contains(wire);
  if (!from_stage && !plan.sources.contains(key)) {
    if (const auto made = deconvolution::psf_for(
            plan.specs.at(step.inputs.at("input")),
            given == plan.sources.end() ? nullptr : &given->second, step.parameters))
      plan.specs[key] = (plan.sources[key] = *made).spec;
  }
  if (plan.sources.contains(key)) {
    wire = key;
    step.parameters.values["psf_cleaning"] = "none";
  }
  if (std::ranges::count(plan.targets, key) > 0 && !plan.specs.contains(wire))
    throw InputError("its PSF is a Gaussian, which it makes itself, so there is none to save");
  std::ranges::replace(plan.targets, key, wire);
}

void settle_scopes(std::vector<Step>& steps) {
  for (const Step& reader : steps) {
    for (const auto& [parameter, key] : reader.references) {
      Step* measure = find_named(steps, split(key, '.').front());
      if (measure && is_set_to(*measure, "scope", "frame") && !takes_by_frame(reader, parameter))
        measure->parameters.values["scope"] = "array";
    }
  }
}

void wire_by_frame(Step& step, const std::map<std::string, ArraySpec>& specs) {
  for (const auto& [parameter, key] : std::map(step.references)) {
    if (specs.at(key).size() == 1 || !takes_by_frame(step, parameter)) continue;
    step.inputs[parameter + "_by_frame"] = key;
    step.references.erase(parameter);
  }
}

}  // namespace lockstep
