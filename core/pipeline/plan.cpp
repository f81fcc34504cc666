#include "core/pipeline/plan.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/pipeline/implied.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/deconvolution/psf_source.hpp"
#include "core/stages/linalg/definitions.hpp"

namespace lockstep {
namespace {

/// Resolves the names in a pipeline to keys, one stage at a time.
class Wiring {
 public:
  explicit Wiring(const Pipeline& pipeline) : pipeline_(pipeline) {
    for (const InputDefinition& input : pipeline.inputs) {
      keys_[input.name] = input.name;
      roots_[input.name] = input.name;
    }
    if (!pipeline.inputs.empty()) above_ = pipeline.inputs.front().name;
    if (keys_.contains("scan")) above_ = "scan";
  }

  void add(const StageDefinition& stage) {
    Step step{.name = stage.name,
              .origin = stage.origin,
              .declaration = stage.declaration,
              .code = stage.code,
              .parameters = stage.declaration->with_defaults(stage.parameters),
              .tolerance = stage.tolerance};
    for (const auto& [port, wire] : stage.inputs) step.inputs[port] = key_of(wire);
    if (!step.inputs.contains("input")) {
      if (above_.empty()) throw InputError(stage.origin + ": the pipeline has no [inputs]");
      step.inputs["input"] = above_;
    }
    const std::string input = step.inputs["input"];
    if (!stage.enabled) {
      // A skipped stage passes on its input, and the further outputs that came with that input,
      // such as the count of labels.
      above_ = keys_[stage.name] = input;
      for (const Port& port : stage.declaration->outputs | std::views::drop(1)) {
        const auto same = keys_.find(split(input, '.').front() + "." + port.name);
        if (same != keys_.end()) keys_[stage.name + "." + port.name] = same->second;
      }
      return;
    }
    for (const auto& [parameter, wire] : stage.references) {
      if (step.parameters.has(parameter) && is_by_product_of_skipped(wire)) continue;
      step.references[parameter] = result_key(wire, stage.name + "." + parameter);
    }
    for (const Port& port : stage.declaration->inputs) {
      // A further input that is not wired is the pipeline's input of that name, or the scan's own.
      const bool given = find_named(pipeline_.inputs, port.name) != nullptr;
      step.inputs.emplace(port.name, given ? port.name : roots_[input] + "." + port.name);
    }
    for (const Port& port : stage.declaration->outputs) {
      const std::string& key = step.outputs.emplace_back(stage.name + "." + port.name);
      keys_[key] = key;
      roots_[key] = roots_[input];
    }
    if (deconvolution::takes_psf(*stage.declaration))
      keys_[psf_key(stage.name)] = psf_key(stage.name);
    above_ = keys_[stage.name] = step.outputs.front();
    steps.push_back(std::move(step));
  }

  [[nodiscard]] std::string key_of(const Wire& wire) const {
    if (const auto known = keys_.find(wire.source); known != keys_.end()) return known->second;
    const std::string id = split(wire.source, '.').front();
    const StageDefinition* stage = find_named(pipeline_.stages, id);
    if (stage && !keys_.contains(id)) {
      throw InputError(
          fmt::format("{}: stage '{}' must come before the stage that reads it", wire.origin, id));
    }
    if (stage && !stage->enabled) throw InputError(wire.origin + ": stage '" + id + "' is skipped");
    Names valid;
    for (const auto& [name, key] : keys_) {
      if (stage ? name.starts_with(id + ".") : name.find('.') == std::string::npos) {
        valid.push_back(name);
      }
    }
    throw InputError(wire.origin + ": " +
                     unknown_name(stage ? "output" : "input or stage", wire.source, valid));
  }

  /// The key of a stage's result. Unlike key_of, it refuses a skipped stage, whose input cannot
  /// replace its result.
  [[nodiscard]] std::string result_key(const Wire& wire, const std::string& parameter) const {
    const StageDefinition* stage = find_named(pipeline_.stages, wire.source);
    if (!stage || stage->enabled || !keys_.contains(stage->name)) return key_of(wire);
    throw InputError(fmt::format(
        "{}: stage '{}' is skipped, so it has no result{}", wire.origin, stage->name,
        parameter.empty()
            ? ""
            : fmt::format("; enable it, or give a number, as in --set {}=VALUE", parameter)));
  }

  std::vector<Step> steps;

 private:
  /// Whether a wire reads a further output of a skipped stage, such as the tilt of an axis that is
  /// not searched for. The parameter that reads it then keeps its default.
  [[nodiscard]] bool is_by_product_of_skipped(const Wire& wire) const {
    const Names parts = split(wire.source, '.');
    const StageDefinition* stage = find_named(pipeline_.stages, parts.front());
    if (!stage || stage->enabled || parts.size() != 2) return false;
    const std::vector<Port>& outputs = stage->declaration->outputs;
    return find_named(outputs, parts[1]) != nullptr && outputs.front().name != parts[1];
  }

  const Pipeline& pipeline_;
  std::map<std::string, std::string> keys_;
  std::map<std::string, std::string> roots_;  ///< The input that each key descends from.
  std::string above_;
};

void keep_needed(std::vector<Step>& steps, const Names& targets) {
  std::set<std::string> needed(targets.begin(), targets.end());
  for (auto step = steps.end(); step != steps.begin();) {
    --step;
    if (!needed.contains(psf_key(step->name)) &&
        std::ranges::none_of(step->outputs,
                             [&](const auto& key) { return needed.contains(key); })) {
      step = steps.erase(step);
    } else {
      for (const std::string& key : step->needs()) needed.insert(key);
    }
  }
}

/// A stage that takes a sparse matrix reads its parts in place of the dense one.
void wire_sparse(Step& step, const std::map<std::string, ArraySpec>& specs) {
  if (!linalg::takes_sparse(*step.declaration)) return;
  const std::string matrix = step.inputs.at("input");
  if (!specs.contains(matrix + ".entries")) return;
  step.inputs["input"] = matrix + ".entries";
  for (const char* part : linalg::sparse_ports) step.inputs[part] = matrix + "." + part;
}

void derive_specs(Step& step, std::map<std::string, ArraySpec>& specs) {
  wire_sparse(step, specs);
  wire_by_frame(step, specs);
  InputSpecs inputs;
  for (const Port& port : step.declaration->inputs) {
    if (const auto spec = specs.find(step.inputs[port.name]); spec != specs.end()) {
      inputs.emplace(port.name, spec->second);
    } else if (port.optional) {
      step.inputs.erase(port.name);
    } else if (std::ranges::count(scan_parts(), port.name) == 0) {
      throw InputError(
          fmt::format("nothing gives its input '{0}'; give --input {0}=FILE, or name one of the "
                      "pipeline's inputs or stages with {0} = \"ID\"",
                      port.name));
    } else {
      throw InputError(
          fmt::format("its input has no {0}; give them with --input {0}=FILE", port.name));
    }
  }
  for (const auto& [parameter, key] : step.references) {
    if (specs.at(key).size() != 1 || is_complex(specs.at(key).dtype)) {
      throw InputError(fmt::format("{} must be one real number, but {} is {}", parameter, key,
                                   describe(specs.at(key))));
    }
  }
  const Derivation derived =
      derive_in(working_precision(*step.declaration, inputs.at("input"), Precision::float32),
                *step.declaration, inputs, step.parameters);
  for (std::size_t i = 0; i < step.outputs.size(); ++i) specs[step.outputs[i]] = derived.outputs[i];
  for (const std::string& port : derived.unread) step.inputs.erase(port);
}

}  // namespace

Names Step::needs() const {
  Names keys;
  for (const auto& [port, key] : inputs) keys.push_back(key);
  for (const auto& [parameter, key] : references) keys.push_back(key);
  return keys;
}

Parameters Step::resolve(const std::function<double(const std::string&)>& scalar) const {
  Parameters resolved = parameters;
  for (const ParameterDeclaration& parameter : declaration->parameters) {
    const auto reference = references.find(parameter.name);
    if (reference == references.end()) continue;
    try {
      parameter.check(resolved.values[parameter.name] = scalar(reference->second));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, which came from {}", error.what(), reference->second));
    }
  }
  return resolved;
}

void Step::check_backend(const BackendInfo& backend) const {
  if (declaration->in_caller || std::ranges::count(backend.stages, declaration->name) > 0) return;
  Unavailable error(
      declaration->name == "kernel"
          ? fmt::format("stage '{}' is a CUDA kernel, which {} cannot run", name, backend.name)
          : fmt::format("{} has no {} stage; is it an older build?", backend.name,
                        declaration->name));
  error.locate(name);
  throw Unavailable(error);
}

Names Step::warnings(const InputSpecs& specs, const Parameters& resolved,
                     const Counts& counts) const {
  Names all = declaration->derive(specs, resolved).warnings;
  for (std::string& warning : warnings_from(*declaration, counts))
    all.push_back(std::move(warning));
  for (const char* port : {"other", "labels", "truth"}) {
    if (!specs.contains(port) || specs.at(port).shape() != specs.at("input").shape()) continue;
    if (const std::string how = misplacement(specs.at(port), specs.at("input")); !how.empty())
      all.push_back(fmt::format("'{}' is paired with the input by index, though {}", port, how));
  }
  return all;
}

bool Plan::needed_after(std::size_t index, const std::string& key) const {
  return std::ranges::any_of(std::span(steps).subspan(index + 1), [&](const Step& step) {
    return std::ranges::count(step.needs(), key) > 0;
  });
}

Names Plan::used_sources() const {
  Names keys;
  for (const Step& step : steps) {
    for (const std::string& key : step.needs()) {
      if (sources.contains(key) && std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  return keys;
}

InputSpecs Plan::inputs_of(const Step& step) const {
  InputSpecs inputs;
  for (const auto& [port, key] : step.inputs) inputs[port] = specs.at(key);
  return inputs;
}

void Plan::check_backend(const BackendInfo& backend, bool tested) const {
  for (const Step& step : steps) {
    if (tested || !step.declaration->reference_spec) step.check_backend(backend);
  }
}

Plan make_plan(const Pipeline& pipeline, const std::function<Sources(const Pipeline&)>& open_inputs,
               const std::vector<Wire>& targets) {
  Wiring wiring(pipeline);
  for (const StageDefinition& stage : pipeline.stages) wiring.add(stage);
  if (wiring.steps.empty()) throw InputError(pipeline.file.string() + ": every stage is skipped");

  Plan plan{.steps = wiring.steps};
  for (const Wire& target : targets) {
    plan.targets.push_back(target.source.empty() ? plan.steps.back().outputs.front()
                                                 : wiring.result_key(target, ""));
  }
  if (!targets.empty()) keep_needed(plan.steps, plan.targets);

  plan.sources = open_inputs(pipeline);
  for (const auto& [key, source] : plan.sources) plan.specs.emplace(key, source.spec);
  settle_scopes(plan.steps);
  for (Step& step : std::exchange(plan.steps, {})) {
    try {
      for (Step& helper : implied_steps(step, plan)) {
        derive_specs(helper, plan.specs);
        plan.steps.push_back(helper);
      }
      supply_psf(step, plan);
      derive_specs(step, plan.specs);
      plan.steps.push_back(step);
    } catch (const PlacedError&) {
      throw;
    } catch (InputError& error) {
      error.locate(step.name, fmt::format("{}: stage '{}'", step.origin, step.name));
      throw;
    }
  }
  return plan;
}

Plan plan_on_arrays(Pipeline pipeline, const Arrays& inputs) {
  Sources sources;
  for (const auto& [port, array] : inputs) {
    pipeline.inputs.push_back({.name = port});
    pipeline.stages.at(0).inputs[port] = {port, ""};
    sources[port] = source_of(array);
  }
  return make_plan(pipeline, [&](const Pipeline&) { return sources; });
}

Plan plan_of_one_stage(const std::string& kind, const Arrays& inputs,
                       const ParameterValues& parameters) {
  return plan_on_arrays(
      {.stages = {{.name = kind, .declaration = share_stage(kind), .parameters = {parameters}}}},
      inputs);
}

std::vector<std::filesystem::path> files_read(const Pipeline& pipeline, const Sources& inputs) {
  std::vector<std::filesystem::path> files{pipeline.file};
  for (const auto& [name, source] : inputs) {
    files.push_back(source.file);
    files.insert(files.end(), source.other_files.begin(), source.other_files.end());
  }
  for (const std::string& file : pipeline.code_files()) files.emplace_back(file);
  for (const InputDefinition& input : pipeline.inputs) files.push_back(input.folder / input.path);
  return files;
}

}  // namespace lockstep
