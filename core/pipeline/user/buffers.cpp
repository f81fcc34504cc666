#include "core/pipeline/user/buffers.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/pipeline/user/declare.hpp"

namespace lockstep::user {
namespace {

using Role = Buffer::Role;

constexpr std::array<std::pair<const char*, Role>, 5> roles{{{"input", Role::input},
                                                             {"texture", Role::input},
                                                             {"output", Role::output},
                                                             {"in_place", Role::in_place},
                                                             {"scratch", Role::scratch}}};

Names keys_for(const std::string& role, bool first) {
  Names keys{role};
  if (role == "texture") keys.insert(keys.end(), {"filter", "address", "normalized", "flat"});
  if (role != "texture") keys.emplace_back("offset");
  if (first) keys.emplace_back("type");
  if (first && (role == "output" || role == "scratch")) keys.insert(keys.end(), {"shape", "zero"});
  return keys;
}

void collect(const Setting& entry, std::vector<BufferDefinition>& definitions) {
  if (const Setting* members = entry.find("struct")) {
    for (const Setting& member : members->as_list()) collect(member, definitions);
    return;
  }
  const Setting* key = buffer_key(entry);
  if (!key) return;
  const std::string name = key->as_text(key->name);
  const Role role = std::ranges::find(roles, key->name, [](const auto& pair) {
                      return std::string(pair.first);
                    })->second;
  const BufferDefinition* earlier = find_named(definitions, name);
  for (const char* described : {"type", "shape", "zero"}) {
    if (earlier && entry.find(described)) {
      entry.refuse(fmt::format("give the {} of '{}' where it is first named", described, name));
    }
  }
  entry.allow_only(keys_for(key->name, !earlier), key->name + " key");
  if (!earlier) {
    check_own_name(name, *key, role == Role::input || role == Role::in_place);
    if (name == "input" && (role == Role::output || role == Role::scratch)) {
      key->refuse("to overwrite the stage's input, write { in_place = \"input\" }");
    }
    definitions.push_back({name, role, entry});
  } else if (role != Role::input && role != earlier->role) {
    key->refuse(fmt::format("'{}' is already a buffer of another kind", name));
  }
}

std::optional<Half> half_of(const Setting& entry) {
  const Setting* given = entry.find("type");
  return given ? find_half(given->as_text("type")) : std::nullopt;
}

std::optional<DType> type_of(const Setting& entry) {
  const Setting* given = entry.find("type");
  if (!given) return std::nullopt;
  if (half_of(entry)) return DType::float32;
  const auto type = find_dtype(given->as_text("type"));
  if (!type) given->refuse(unknown_name("type", given->as_text("type"), number_types()));
  return type;
}

void match_reference(const Buffer& buffer, const BufferDefinition& definition,
                     const ArraySpec& expected) {
  const auto squeezed = [](const ArraySpec& spec) {
    Shape shape = spec.shape();
    std::erase(shape, 1);
    return shape;
  };
  // A 1-D buffer, or one that is changed in place, need only match the reference in size.
  const bool any_shape = buffer.role == Role::in_place || squeezed(buffer.spec).size() == 1;
  const bool fits = any_shape ? buffer.spec.size() == expected.size()
                              : squeezed(buffer.spec) == squeezed(expected);
  if (fits && is_complex(buffer.spec.dtype) == is_complex(expected.dtype)) return;
  definition.entry.refuse(fmt::format("'{}' is {}, but the reference gives {}", buffer.name,
                                      describe(buffer.spec), describe(expected)));
}

}  // namespace

Names number_types() {
  Names names = dtype_names();
  names.insert(names.end(), {name_of(Half::float16), name_of(Half::bfloat16)});
  return names;
}

const Setting* buffer_key(const Setting& entry) {
  for (const auto& [key, role] : roles) {
    if (const Setting* found = entry.find(key)) return found;
  }
  return nullptr;
}

std::vector<Setting> launch_tables(const Setting& stage) {
  const Setting* launches = stage.find("launch");
  if (!launches) return {stage};
  for (const std::string& key : launch_keys()) {
    if (const Setting* stray = stage.find(key))
      stray->refuse(key + " belongs in each [[stage.launch]]");
  }
  std::vector<Setting> tables = launches->as_list();
  if (tables.empty()) launches->refuse("launch must hold at least one table");
  for (const Setting& table : tables) table.allow_only(launch_keys(), "launch key");
  return tables;
}

std::vector<BufferDefinition> buffer_definitions(const Setting& stage) {
  std::vector<BufferDefinition> definitions;
  for (const Setting& launch : launch_tables(stage)) {
    if (const Setting* arguments = launch.find("args")) {
      for (const Setting& entry : arguments->as_list()) collect(entry, definitions);
    }
    if (const Setting* constants = launch.find("constants")) {
      for (const Setting& entry : constants->as_table()) collect(entry, definitions);
    }
  }
  return definitions;
}

InputSpecs as_taken(const std::vector<BufferDefinition>& buffers, InputSpecs inputs) {
  for (const BufferDefinition& definition : buffers) {
    if (definition.role != Role::input && definition.role != Role::in_place) continue;
    ArraySpec& spec = inputs.at(definition.name);
    const DType type = type_of(definition.entry).value_or(spec.dtype);
    if (type != spec.dtype && (is_integer(type) || (is_complex(spec.dtype) && !is_complex(type)))) {
      definition.entry.refuse(
          fmt::format("'{}' is {}, which is not converted to {}, as values could be lost",
                      definition.name, describe(spec), name_of(type)));
    }
    spec.dtype = type;
  }
  return inputs;
}

Scope::Scope(const std::vector<BufferDefinition>& definitions, const InputSpecs& inputs,
             const Parameters& parameters, const std::vector<ArraySpec>& expected) {
  for (const auto& [port, spec] : inputs) name_sizes(port + ".", spec);
  const ArraySpec& input = inputs.at("input");
  name_sizes("", input);
  for (const auto& [name, value] : parameters.values) {
    variables_[name] =
        value.index() == 0 ? Number(std::get<Index>(value)) : std::get<double>(value);
  }
  std::size_t results = 0;
  for (const BufferDefinition& definition : definitions) {
    Buffer& buffer =
        buffers_.emplace_back(Buffer{.name = definition.name, .role = definition.role});
    buffer.half = half_of(definition.entry);
    const ArraySpec* reference =
        buffer.is_result() && results < expected.size() ? &expected[results++] : nullptr;
    buffer.spec = buffer.is_read() ? inputs.at(definition.name)
                                   : spec_of(definition, reference ? *reference : input);
    if (reference) match_reference(buffer, definition, *reference);
    if (buffer.role == Role::output && is_integer(input.dtype) && !is_integer(buffer.spec.dtype) &&
        !definition.entry.find("type")) {
      definition.entry.refuse(fmt::format(
          "the input is {} and the reference gives {}, so say which type '{}' has, as in type = "
          "\"{}\"",
          name_of(input.dtype), name_of(buffer.spec.dtype), buffer.name, name_of(input.dtype)));
    }
    if (const Setting* zero = definition.entry.find("zero")) buffer.zero = zero->as_flag("zero");
    if (!buffer.is_read()) name_sizes(buffer.name + ".", buffer.spec);
  }
}

void Scope::name_sizes(const std::string& prefix, const ArraySpec& spec) {
  for (int axis = 0; axis < spec.rank(); ++axis) {
    variables_[prefix + spec.axes[axis].name] = spec.extent(axis);
    variables_[fmt::format("{}shape[{}]", prefix, axis)] = spec.extent(axis);
  }
  variables_[prefix + "size"] = spec.size();
  int back = 0;
  for (const char* name : {"width", "height", "depth"}) {
    ++back;
    variables_[prefix + name] = back <= spec.rank() ? spec.extent(-back) : 1;
  }
}

ArraySpec Scope::spec_of(const BufferDefinition& definition, const ArraySpec& usual) const {
  const DType type = type_of(definition.entry).value_or(usual.dtype);
  const Setting* given = definition.entry.find("shape");
  if (!given) return usual.as(type);
  Shape shape;
  for (const Setting& extent : given->as_list()) {
    shape.push_back(integer(extent, "a shape", 1, std::numeric_limits<Index>::max()));
  }
  return shape == usual.shape() ? usual.as(type) : ArraySpec{type, unnamed_axes(shape), {}};
}

Number Scope::number(const Setting& value) const {
  if (value.integer) return *value.integer;
  if (value.number) return *value.number;
  if (!value.text)
    value.refuse("expected a number, or an expression in quotes, not " + value.shown);
  if (*value.text == "FILL_IN")
    value.refuse("replace FILL_IN by a number, or by an expression such as \"width\"");
  try {
    return evaluate(*value.text, variables_);
  } catch (const InputError& error) {
    value.refuse(fmt::format("in {}: {}", value.shown, error.what()));
  }
}

Index Scope::integer(const Setting& value, const std::string& what, Index least, Index most) const {
  const Number result = number(value);
  const Index* whole = std::get_if<Index>(&result);
  if (!whole)
    value.refuse(fmt::format("{} must be an integer, but {} is not one", what, value.shown));
  if (*whole < least || *whole > most) {
    value.refuse(fmt::format("{} must be at {} {}, but {} is {}", what,
                             *whole < least ? "least" : "most", *whole < least ? least : most,
                             value.text ? value.shown : "this", *whole));
  }
  return *whole;
}

}  // namespace lockstep::user
