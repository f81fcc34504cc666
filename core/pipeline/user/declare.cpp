#include "core/pipeline/user/declare.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/base/error.hpp"
#include "core/pipeline/user/binding.hpp"
#include "core/pipeline/user/buffers.hpp"
#include "core/stage/call.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep::user {
namespace {

Code plugin_code(const Setting& file) {
  const std::string name = file.as_text("file");
  if (name.starts_with(example_prefix)) return {.form = Code::Form::plugin, .file = name};
  return {.form = Code::Form::plugin,
          .file = std::filesystem::absolute(file.folder / name).lexically_normal()};
}

Code kernel_code(const Setting& table) {
  const Setting& file = table.require("file");
  const std::filesystem::path path = file.folder / file.as_text("file");
  const Setting* given = table.find("flags");
  Names flags;
  const bool one_text = given && given->text;  // A single string holds flags separated by spaces.
  for (const Setting& item : given ? given->as_list() : std::vector<Setting>()) {
    const Names words = one_text ? split(item.as_text("flags"), ' ') : Names{item.as_text("flags")};
    std::ranges::copy_if(words, std::back_inserter(flags),
                         [](const std::string& word) { return !word.empty(); });
  }
  try {
    return read_kernel(path, flags, given ? given->folder : "", file.recorded);
  } catch (const InputError& error) {
    file.refuse(error.what());
  }
}

/// The default arguments of a plugin: one input and one output.
Setting usual_arguments(const std::string& origin) {
  Setting list{.origin = origin, .name = "args", .is_list = true};
  for (const char* name : {"input", "output"}) {
    list.items.push_back({.origin = origin,
                          .is_table = true,
                          .members = {{.origin = origin, .text = name, .name = name}}});
  }
  return list;
}

void add_input(StageDeclaration& stage, const std::string& name, bool optional = false) {
  if (!find_named(stage.inputs, name)) stage.inputs.push_back({name, "", optional});
}

void add_ports(StageDeclaration& stage, const Setting& table) {
  add_input(stage, "input");
  for (const BufferDefinition& definition : buffer_definitions(table)) {
    const Buffer buffer{.role = definition.role};
    if (buffer.is_read()) add_input(stage, definition.name);
    if (buffer.is_result()) stage.outputs.push_back({definition.name, ""});
  }
  if (stage.outputs.empty()) table.refuse("its args must include an output, or an in_place buffer");
}

void add_parameters(StageDeclaration& stage, const Setting& table) {
  const Setting* parameters = table.find("parameters");
  for (const Setting& value : parameters ? parameters->as_table() : std::vector<Setting>()) {
    check_own_name(value.name, value, true);
    if (find_named(stage.inputs, value.name))
      value.refuse("'" + value.name + "' is already an input");
    stage.parameters.push_back(
        {.name = value.name,
         .type = value.integer ? ParameterType::integer : ParameterType::real,
         .default_value =
             value.integer ? ParameterValue(*value.integer) : value.as_number(value.name)});
  }
}

ReferenceSpec built_in_reference(StageDeclaration& own, const Setting& kind,
                                 const Setting& reference) {
  ReferenceSpec reference_spec;
  if (!find_named(stage_catalog(), kind.as_text("kind"))) {
    kind.refuse(unknown_name("built-in stage", kind.as_text("kind"), names_of(stage_catalog())) +
                R"( (a function of your own is { file = "LIBRARY", entry = "FUNCTION" }))");
  }
  reference_spec.stage = share_stage(kind.as_text("kind"));
  Names keys = names_of(reference_spec.stage->parameters);
  keys.emplace_back("kind");
  for (const Port& port : reference_spec.stage->inputs) {
    const Setting* given = reference.find(keys.emplace_back(port.name));
    add_input(own, reference_spec.inputs[port.name] = given ? given->as_text(port.name) : port.name,
              port.optional && !given);
  }
  if (reference.is_table) reference.allow_only(keys, reference_spec.stage->name + " parameter");
  for (const ParameterDeclaration& parameter : reference_spec.stage->parameters) {
    const Setting* given = reference.find(parameter.name);
    std::string source = given ? given->text.value_or("") : parameter.name;
    if (source.starts_with('@')) source.erase(0, 1);
    const bool numeric =
        parameter.type != ParameterType::choice && parameter.type != ParameterType::text;
    if (numeric && find_named(own.parameters, source)) {
      reference_spec.follows[parameter.name] = source;
    } else if (given) {
      reference_spec.parameters.values.emplace(parameter.name, given->as_parameter(parameter));
    }
  }
  return reference_spec;
}

/// A reference that is a user's CPU function, with the same buffers and parameters as the stage.
ReferenceSpec function_reference(const StageDeclaration& own, const Setting& table,
                                 const Setting& reference) {
  reference.allow_only({"file", "entry"}, "reference key");
  const Setting& file =
      (own.name == "plugin" && !reference.find("file") ? table : reference).require("file");
  StageDeclaration function = own;
  function.name = "plugin";
  function.derive = [derive = own.derive, code = plugin_code(file),
                     entry = reference.require("entry").as_text("entry")](
                        const InputSpecs& inputs, const Parameters& parameters) {
    Derivation derived = derive(inputs, parameters);
    derived.program = {.code = code,
                       .buffers = derived.program.value_or(Program{}).buffers,
                       .function = entry,
                       .host_only = true};
    return derived;
  };
  ReferenceSpec reference_spec{.stage = std::make_shared<StageDeclaration>(function)};
  for (const Port& port : own.inputs) reference_spec.inputs[port.name] = port.name;
  for (const ParameterDeclaration& parameter : own.parameters)
    reference_spec.follows[parameter.name] = parameter.name;
  return reference_spec;
}

/// A reference that decides the outputs' shapes: a built-in stage or stored arrays. The result is
/// empty for a CPU function, which does not decide them.
ReferenceSpec shaping_reference(StageDeclaration& own, const Setting* reference) {
  if (!reference || reference->text == "none" || reference->find("entry")) return {};
  if (reference->text) return built_in_reference(own, *reference, *reference);
  if (const Setting* kind = reference->find("kind"))
    return built_in_reference(own, *kind, *reference);
  const Setting* stored = reference->find("stored");
  if (!stored) {
    reference->refuse(
        R"(a reference is { kind = "STAGE", ... }, { file = "LIBRARY", entry = "FUNCTION" } or { stored = "INPUT" })");
  }
  reference->allow_only({"stored"}, "reference key");
  ReferenceSpec reference_spec;
  for (const Setting& name : stored->as_list()) {
    if (!is_identifier(name.as_text("stored")))
      name.refuse(
          fmt::format("stored names an input: write expected = {} under [inputs], and stored = "
                      "\"expected\" here",
                      name.shown));
    add_input(own, reference_spec.stored.emplace_back(name.as_text("stored")));
  }
  if (reference_spec.stored.size() > own.outputs.size())
    stored->refuse("it names more arrays than the stage has outputs");
  return reference_spec;
}

std::vector<ArraySpec> expected_specs(const ReferenceSpec& reference_spec, const InputSpecs& inputs,
                                      const Parameters& parameters) {
  const DType real =
      part_of(inputs.at("input").dtype) == DType::float64 ? DType::float64 : DType::float32;
  std::vector<ArraySpec> specs;
  for (const std::string& port : reference_spec.stored) {
    const ArraySpec& spec = inputs.at(port);
    specs.push_back(is_integer(spec.dtype) ? spec : spec.as(in_precision(spec.dtype, real)));
  }
  if (!reference_spec.stage) return specs;
  // A user's outputs are floats by default, even where the reference stage would keep integers.
  InputSpecs taken = reference_spec.pick(inputs);
  for (auto& [port, spec] : taken) {
    if (is_wide_integer(spec.dtype) && reference_spec.stage->converts(port)) spec.dtype = real;
  }
  try {
    return make_call(*reference_spec.stage, taken, reference_parameters(reference_spec, parameters),
                     real == DType::float64 ? Precision::float64 : Precision::float32)
        .outputs;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("its reference, {}: {}", reference_spec.stage->name, error.what()));
  }
}

}  // namespace

Names launch_keys() { return {"entry", "grid", "threads", "block", "shared", "args", "constants"}; }

Names code_keys(const std::string& kind) {
  Names keys = kind == "kernel" ? launch_keys() : Names{"entry", "args"};
  if (kind == "kernel") keys.insert(keys.end(), {"flags", "launch"});
  keys.insert(keys.end(), {"file", "parameters", "reference", "uses_fft"});
  return keys;
}

bool is_reserved(const std::string& name) {
  Names keys = code_keys("kernel");
  keys.insert(keys.end(), {"id", "kind", "enabled", "tolerance"});
  return std::ranges::count(keys, name) > 0;
}

void check_own_name(const std::string& name, const Setting& where, bool is_key) {
  if (!is_identifier(name))
    where.refuse("'" + name + "' must be made of letters, digits and underscores");
  if (is_key && is_reserved(name))
    where.refuse("'" + name + "' is a key of the stage; choose another name");
}

Declared declare(const std::string& kind, Setting table) {
  const bool kernel = kind == "kernel";
  if (!kernel && !table.find("args")) table.members.push_back(usual_arguments(table.origin));
  const Setting* fft = table.find("uses_fft");
  StageDeclaration stage{
      .name = kind,
      .family = "user",
      .summary = fmt::format("Your {} in {}.", kind, table.require("file").as_text("file")),
      .comparison = {.transform = fft && fft->as_flag("uses_fft")},
      .elements = Elements::untouched};
  for (const Setting& entry : kernel ? std::vector<Setting>() : table.require("args").as_list()) {
    if (!buffer_key(entry) || entry.find("texture") || entry.find("offset")) {
      entry.refuse(
          "a plugin's args are inputs, outputs, in_place buffers and scratch; numbers go in "
          "parameters");
    }
  }
  add_ports(stage, table);
  add_parameters(stage, table);
  const Setting* reference = table.find("reference");
  const ReferenceSpec shaping = shaping_reference(stage, reference);
  stage.reference_spec = shaping;

  const auto code = std::async(std::launch::deferred, [=] {
                      return kernel ? kernel_code(table) : plugin_code(table.require("file"));
                    }).share();
  stage.derive = [=, declared = stage.parameters](const InputSpecs& given,
                                                  const Parameters& parameters) {
    const InputSpecs inputs = as_taken(buffer_definitions(table), given);
    const std::vector<ArraySpec> expected = expected_specs(shaping, inputs, parameters);
    // A parameter that another stage has yet to compute is real, so no size can depend on it.
    Parameters known = parameters;
    for (const ParameterDeclaration& parameter : declared)
      known.values.emplace(parameter.name, 0.0);
    Program program = bind_program(table, kernel, inputs, known, expected);
    program.code = code.get();
    if (!kernel) program.function = table.require("entry").as_text("entry");
    Derivation derived;
    for (const Buffer& buffer : program.buffers) {
      const std::size_t i = derived.outputs.size();
      if (buffer.is_result())
        derived.outputs.push_back(i < expected.size() ? expected[i].as(buffer.spec.dtype)
                                                      : buffer.spec);
    }
    derived.program = std::move(program);
    return derived;
  };
  if (reference && reference->find("entry"))
    stage.reference_spec = function_reference(stage, table, *reference);
  return std::make_shared<StageDeclaration>(std::move(stage));
}

Parameters reference_parameters(const ReferenceSpec& reference_spec, const Parameters& own) {
  Parameters parameters = reference_spec.parameters;
  for (const ParameterDeclaration& parameter : reference_spec.stage->parameters) {
    const auto source = reference_spec.follows.find(parameter.name);
    if (source == reference_spec.follows.end() || !own.has(source->second)) continue;
    ParameterValue value = own.values.at(source->second);
    if (const Index* whole = std::get_if<Index>(&value);
        whole && parameter.type == ParameterType::real) {
      value = static_cast<double>(*whole);
    }
    parameter.check(parameters.values[parameter.name] = value);
  }
  // A user's code is checked against the reference stage as first released, unless it sets
  // parameters that were added since.
  return reference_spec.stage->with_defaults(reference_spec.stage->as_recorded(parameters));
}

}  // namespace lockstep::user
