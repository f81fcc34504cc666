#include "core/api/local/function_stage.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/pipeline/edit.hpp"

namespace lockstep::api {
namespace {

constexpr const char* function_origin = "a function";

std::vector<Array> as_wanted(std::vector<Array> results, const std::vector<ArraySpec>& wanted) {
  if (results.size() != wanted.size())
    throw StageFailure(
        fmt::format("it gave {}, not {}", counted(std::ssize(results), "array"), wanted.size()));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const ArraySpec& spec = results[i].spec();
    if (spec.shape() != wanted[i].shape() || spec.dtype != wanted[i].dtype)
      throw StageFailure(
          fmt::format("it gave {} where {} is due", describe(spec), describe(wanted[i])));
    results[i] = {wanted[i], results[i].memory()};
  }
  return results;
}

StageDeclaration declare_code(const FunctionDefinition& definition, const FunctionCode& code) {
  StageDeclaration stage{.name = "function",
                         .family = "user",
                         .summary = "A function of the calling program.",
                         .comparison = {.transform = definition.uses_fft},
                         .elements = Elements::untouched,
                         .reference_spec = ReferenceSpec(),
                         .in_caller = true};
  for (const std::string& name : definition.inputs) stage.inputs.push_back({name, ""});
  for (const std::string& name : definition.outputs) stage.outputs.push_back({name, ""});
  stage.derive = [code, along = definition.along](const InputSpecs& inputs, const Parameters&) {
    Derivation derived;
    Program& program = derived.program.emplace();
    program.code.form = Code::Form::plugin;
    program.buffers = code.buffers(inputs);
    for (const Buffer& buffer : program.buffers) {
      if (buffer.is_result()) derived.outputs.push_back(buffer.spec);
    }
    if (!along.empty()) {
      const ArraySpec& input = inputs.at("input");
      if (!input.find_axis(along))
        throw InputError(unknown_name("axis", along, names_of(input.axes)));
      derived.splits = {{along, along}};
    }
    program.callable = [function = code.function, wanted = derived.outputs](
                           const Arrays& arrays, const Monitor& monitor) {
      monitor.check();
      return as_wanted(function(arrays, wanted), wanted);
    };

    return derived;
  };
  return stage;
}

}  // namespace

Declared declare_function(const FunctionDefinition& definition) {
  StageDeclaration stage = declare_code(definition, definition.code);
  if (definition.reference) {
    ReferenceSpec spec{
        std::make_shared<StageDeclaration>(declare_code(definition, *definition.reference))};
    for (const std::string& name : definition.inputs) spec.inputs[name] = name;
    stage.reference_spec = spec;
  }
  return std::make_shared<StageDeclaration>(std::move(stage));
}

BufferRule like_input(const std::optional<Shape>& shape, const std::optional<DType>& type) {
  return [=](const InputSpecs& inputs) {
    const ArraySpec& input = inputs.at("input");
    ArraySpec output =
        input.as(type.value_or(is_integer(input.dtype) ? DType::float32 : input.dtype));
    if (shape && *shape != input.shape()) output = {output.dtype, unnamed_axes(*shape), {}};
    return std::vector<Buffer>{{"input", Buffer::Role::input, input},
                               {"output", Buffer::Role::output, output}};
  };
}

void insert_after(Pipeline& pipeline, const std::string& source, const std::string& id,
                  const Declared& stage) {
  if (!is_identifier(id))
    throw InputError("the id '" + id + "' must be made of letters, digits and underscores");
  if (edit::free_name(pipeline, id) != id)
    throw InputError("the pipeline already has a stage or input '" + id + "'; choose another id");
  std::size_t place = 0;
  std::string first_output = source;
  if (!find_named(pipeline.inputs, source)) {
    const StageDefinition& above = pipeline.stage(source, function_origin);
    place = &above - pipeline.stages.data() + 1;
    first_output += "." + above.declaration->outputs[0].name;
  }
  if (place < pipeline.stages.size())
    pipeline.stages[place].inputs.emplace(
        "input", Wire{edit::source_of_stage(pipeline, place), function_origin});
  for (StageDefinition& reader : std::span(pipeline.stages).subspan(place)) {
    // A port that is not wired reads the pipeline's input of its name.
    if (find_named(pipeline.inputs, source) && find_named(reader.declaration->inputs, source))
      reader.inputs.emplace(source, Wire{source, function_origin});
    for (auto* wires : {&reader.inputs, &reader.references}) {
      for (auto& [name, wire] : *wires) {
        if (wire.source == source || wire.source == first_output) wire.source = id;
      }
    }
  }
  pipeline.stages.insert(pipeline.stages.begin() + static_cast<Index>(place),
                         {.name = id,
                          .origin = function_origin,
                          .declaration = stage,
                          .inputs = {{"input", {source, function_origin}}}});
}

void replace_stage(Pipeline& pipeline, const std::string& id, const Declared& stage) {
  const std::size_t place = &pipeline.stage(id, function_origin) - pipeline.stages.data();
  const Wire source{edit::source_of_stage(pipeline, place), function_origin};
  pipeline.stages[place] = {
      .name = id, .origin = function_origin, .declaration = stage, .inputs = {{"input", source}}};
}

}  // namespace lockstep::api
