#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"

namespace lockstep::user {
namespace {

std::optional<DType> type_spelled(const std::string& name) {
  using enum DType;
  const std::map<std::string, DType> known{{"float", float32},
                                           {"double", float64},
                                           {"char", int8},
                                           {"signed char", int8},
                                           {"unsigned char", uint8},
                                           {"bool", uint8},
                                           {"short", int16},
                                           {"unsigned short", uint16},
                                           {"int", int32},
                                           {"unsigned", uint32},
                                           {"unsigned int", uint32},
                                           {"long", int64},
                                           {"long long", int64},
                                           {"unsigned long", uint64},
                                           {"unsigned long long", uint64},
                                           {"size_t", uint64},
                                           {"ptrdiff_t", int64},
                                           {"float2", complex64},
                                           {"cuComplex", complex64},
                                           {"cuFloatComplex", complex64},
                                           {"cufftComplex", complex64},
                                           {"double2", complex128},
                                           {"cuDoubleComplex", complex128},
                                           {"cufftDoubleComplex", complex128}};
  if (const auto type = known.find(name); type != known.end()) return type->second;
  return name.ends_with("_t") ? find_dtype(name.substr(0, name.size() - 2)) : std::nullopt;
}

std::string describe_given(const Argument& argument, const std::vector<Buffer>& buffers) {
  if (argument.fields.size() != 1) return fmt::format("a struct of {} bytes", argument.size);
  const Field& field = argument.fields.front();
  if (field.kind == Field::Kind::number) return "a number of type " + name_of(field.type);
  if (field.kind == Field::Kind::texture) return "a texture";
  const Buffer& buffer = *find_named(buffers, field.buffer);
  return fmt::format("the {} array '{}'",
                     buffer.half ? name_of(*buffer.half) : name_of(buffer.spec.dtype),
                     field.buffer);
}

bool fits(const KernelParameter& parameter, const Argument& argument,
          const std::vector<Buffer>& buffers) {
  if (parameter.size != argument.size) return false;
  const ParameterKind kind = classify(parameter);
  if (argument.fields.size() != 1)
    return !kind.pointer && (!kind.element || is_complex(*kind.element));
  const Field& field = argument.fields.front();
  if (field.kind == Field::Kind::number) {
    if (kind.pointer) return is_integer(field.type) && field.bits == 0;
    return !kind.element || is_integer(*kind.element) == is_integer(field.type);
  }
  if (!kind.pointer) return !kind.element || is_integer(*kind.element);
  if (field.kind == Field::Kind::texture || field.inside) return field.inside.has_value();
  const Buffer& buffer = *find_named(buffers, field.buffer);
  if (kind.half) return buffer.half ? buffer.half == kind.half : size_of(buffer.spec.dtype) == 2;
  // A pointer to bytes or to an unknown type accepts any array, and signedness is ignored.
  if (!kind.element || size_of(*kind.element) == 1) return true;
  const DType given = buffer.half ? DType::uint16 : part_of(buffer.spec.dtype);
  const DType taken = part_of(*kind.element);
  return size_of(given) == size_of(taken) && is_integer(given) == is_integer(taken);
}

std::string spelled_out(const Signature& kernel) {
  Names parameters;
  for (const KernelParameter& parameter : kernel.parameters)
    parameters.push_back(spelling_of(parameter));
  return fmt::format("{}({})", kernel.name, join(parameters));
}

}  // namespace

ParameterKind classify(const KernelParameter& parameter) {
  ParameterKind kind;
  std::string type = parameter.type;
  const auto stars = std::ranges::count(type, '*');
  kind.pointer = stars > 0 && type.find('<') == std::string::npos;
  kind.constant = type.find("const") < type.find('*');
  std::ranges::replace(type, '*', ' ');
  if (const std::size_t at = type.find("std::"); at != std::string::npos) type.erase(at, 5);
  Names words = split(type, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word == "const" || word == "volatile" ||
           word.starts_with("__restrict") || word == "restrict";
  });
  if (stars > 1) return kind;
  std::string name = join(words, " ");
  kind.element = type_spelled(name);
  name.erase(0, name.find_first_not_of('_'));
  if (name == "half" || name == "half2") kind.half = Half::float16;
  if (name == "nv_bfloat16" || name == "nv_bfloat162") kind.half = Half::bfloat16;
  return kind;
}

std::string spelling_of(const KernelParameter& parameter) {
  const std::string type =
      parameter.type.empty() ? fmt::format("{} bytes", parameter.size) : parameter.type;
  return parameter.name.empty() ? type : type + " " + parameter.name;
}

Signature pick_kernel(const std::vector<Signature>& kernels, const std::string& entry,
                      const std::string& file) {
  std::vector<Signature> matches;
  Names symbols;
  for (const Signature& kernel : kernels) {
    if (kernel.symbol == entry) return kernel;
    if (kernel.name != entry && !kernel.name.ends_with("::" + entry)) continue;
    matches.push_back(kernel);
    symbols.push_back(kernel.symbol);
  }
  if (std::ranges::count(matches, entry, &Signature::name) == 1) return *find_named(matches, entry);
  if (matches.size() == 1) return matches.front();
  if (kernels.empty()) throw CodeError(file + " has no kernel");
  if (matches.empty())
    throw CodeError(file + ": " + unknown_name("kernel", entry, names_of(kernels)));
  throw CodeError(
      fmt::format("{} has several kernels named {}; give one of {}", file, entry, join(symbols)));
}

void check_arguments(const Signature& kernel, const KernelLaunch& launch,
                     const std::vector<Buffer>& buffers) {
  if (kernel.parameters.size() != launch.arguments.size()) {
    throw CodeError(fmt::format("{} takes {} arguments, but args has {}", spelled_out(kernel),
                                kernel.parameters.size(), launch.arguments.size()));
  }
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const KernelParameter& parameter = kernel.parameters[i];
    const Argument& argument = launch.arguments[i];
    if (fits(parameter, argument, buffers)) continue;
    const ParameterKind kind = classify(parameter);
    std::string hint;
    if (parameter.size != argument.size) {
      hint = fmt::format("; it takes {} bytes, not {}", parameter.size, argument.size);
    } else if (kind.pointer && kind.element &&
               argument.fields.front().kind == Field::Kind::pointer) {
      hint = fmt::format("; add type = \"{}\"", name_of(*kind.element));
    } else if (kind.pointer && kind.half) {
      hint = fmt::format("; add type = \"{}\"", name_of(*kind.half));
    }
    throw CodeError(fmt::format("argument {} of {} is {}, but args gives {}{}", i + 1,
                                spelled_out(kernel), spelling_of(parameter),
                                describe_given(argument, buffers), hint));
  }
}

}  // namespace lockstep::user
