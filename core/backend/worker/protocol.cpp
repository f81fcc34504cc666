#include "core/backend/worker/protocol.hpp"

#include <array>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/array/attributes_json.hpp"

using nlohmann::json;

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& j, const std::optional<T>& value) { j = value ? json(*value) : json(); }
  static void from_json(const json& j, std::optional<T>& value) {
    if (!j.is_null()) value = j.get<T>();
  }
};

namespace lockstep {

// These are found by argument-dependent lookup, so they cannot be in an unnamed namespace.
// NOLINTBEGIN(misc-use-internal-linkage)

void to_json(json& j, DType dtype) { j = name_of(dtype); }
void from_json(const json& j, DType& dtype) {
  const auto known = find_dtype(j.get<std::string>());
  if (!known) throw Unavailable("this build has no arrays of type " + j.dump());
  dtype = *known;
}

void to_json(json& j, const Parameters& parameters) {
  j = json::object();
  for (const auto& entry : parameters.values) {
    std::visit([&](const auto& value) { j[entry.first] = value; }, entry.second);
  }
}
void from_json(const json& j, Parameters& parameters) {
  for (const auto& entry : j.items()) {
    ParameterValue& value = parameters.values[entry.key()];
    if (entry.value().is_number_integer()) {
      value = entry.value().get<Index>();
    } else if (entry.value().is_number()) {
      value = entry.value().get<double>();
    } else {
      value = entry.value().get<std::string>();
    }
  }
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
NLOHMANN_JSON_SERIALIZE_ENUM(Precision, {{Precision::float32, "float32"},
                                         {Precision::float64, "float64"},
                                         {Precision::extended, "extended"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Axis, name, size, spacing)
void to_json(json& j, const Attributes& attributes) { j = attributes_json<json>(attributes); }
void from_json(const json& j, Attributes& attributes) { attributes = attributes_from(j); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArraySpec, dtype, axes, attributes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Region, offset, whole)

// NOLINTBEGIN(modernize-avoid-c-arrays)
NLOHMANN_JSON_SERIALIZE_ENUM(Code::Form, {{Code::Form::source, "source"},
                                          {Code::Form::ptx, "ptx"},
                                          {Code::Form::cubin, "cubin"},
                                          {Code::Form::fatbin, "fatbin"},
                                          {Code::Form::plugin, "plugin"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Buffer::Role, {{Buffer::Role::input, "input"},
                                            {Buffer::Role::output, "output"},
                                            {Buffer::Role::in_place, "in_place"},
                                            {Buffer::Role::scratch, "scratch"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Field::Kind, {{Field::Kind::number, "number"},
                                           {Field::Kind::pointer, "pointer"},
                                           {Field::Kind::texture, "texture"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Fault::Place, {{Fault::Place::before, "before"},
                                            {Fault::Place::after, "after"},
                                            {Fault::Place::input, "input"}})
// NOLINTEND(modernize-avoid-c-arrays)

// JSON's strings hold only UTF-8, so the content goes in hexadecimal.
void to_json(json& j, const Code& code) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(code.content.data()),
                        code.content.size());
  j = {{"form", code.form},
       {"file", code.file},
       {"flags", code.flags},
       {"content", fmt::format("{:02x}", fmt::join(bytes, ""))}};
}
void from_json(const json& j, Code& code) {
  code = {j.at("form"), j.at("file"), {}, j.at("flags")};
  const auto& digits = j.at("content").get_ref<const std::string&>();
  for (std::size_t i = 0; i + 1 < digits.size(); i += 2) {
    std::uint8_t byte = 0;
    std::from_chars(&digits[i], &digits[i] + 2, byte, 16);
    code.content.push_back(static_cast<char>(byte));
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, optimisation, flags, precise_math)
// A 16-bit buffer goes under its own type, so that a build without those refuses it.
void to_json(json& j, const Buffer& buffer) {
  j = {{"name", buffer.name}, {"role", buffer.role}, {"spec", buffer.spec}, {"zero", buffer.zero}};
  if (buffer.half) j["spec"]["dtype"] = name_of(*buffer.half);
}

void from_json(const json& j, Buffer& buffer) {
  json spec = j.at("spec");
  buffer.half = find_half(spec.at("dtype").get<std::string>());
  if (buffer.half) spec["dtype"] = DType::float32;
  spec.get_to(buffer.spec);
  j.at("name").get_to(buffer.name);
  j.at("role").get_to(buffer.role);
  j.at("zero").get_to(buffer.zero);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, interpolated, address, normalized, flat)
// A pointer into a buffer goes under a type of its own, so that a build without those refuses it.
void to_json(json& j, const Field& field) {
  j = {{"kind", field.kind}, {"offset", field.offset}, {"type", field.type},
       {"bits", field.bits}, {"buffer", field.buffer}, {"sampling", field.sampling}};
  if (field.inside) j.update({{"type", "inside"}, {"bits", *field.inside}});
}

void from_json(const json& j, Field& field) {
  const bool inside = j.at("type") == "inside";
  field = {j.at("kind"),
           j.at("offset"),
           inside ? DType::uint64 : j.at("type").get<DType>(),
           j.at("bits"),
           j.at("buffer"),
           j.at("sampling"),
           {}};
  if (inside) field.inside = std::exchange(field.bits, 0);
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, fields, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Constant, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelLaunch, entry, grid, block, shared, arguments, constants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, code, tuning, buffers, launches, function, host_only)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelParameter, name, type, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, name, symbol, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checks, outputs, scratch, shared, guards, rehearse)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, place, buffer, bytes, first)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Call, kind, parameters, precision, region, outputs,
                                                program, checks, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BackendInfo, name, precision, stages, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, inwards, in_array, in_buffer, bytes)

namespace protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, protocol, shared_memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ready, protocol, info)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Get, id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Release, id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, call, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, fraction, status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Done, counts, seconds, faults, compiler, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspect, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernels, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, cause, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Make, id, spec)
// The wire calls a Transfer "trip", and the request OpenStaging "ferry".
void to_json(json& j, const Copy& copy) { j = {{"id", copy.id}, {"trip", copy.transfer}}; }
void from_json(const json& j, Copy& copy) { copy = {j.at("id"), j.at("trip")}; }

// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr std::array<std::string_view, std::variant_size_v<Message>> type_names{
    "hello",    "ready", "put",     "get",     "data",    "release", "run",  "cancel",
    "progress", "done",  "failure", "inspect", "kernels", "ferry",   "make", "copy"};

template <class T>
constexpr bool carries_array = std::is_same_v<T, Put> || std::is_same_v<T, Data>;

template <std::size_t I = 0>
Message read_as(std::string_view type, const json& header, const WireFrame& frame) {
  if constexpr (I == type_names.size()) {
    throw StageFailure("unknown worker message '" + std::string(type) + "'");
  } else {
    if (type != type_names[I]) return read_as<I + 1>(type, header, frame);
    using T = std::variant_alternative_t<I, Message>;
    T message;
    if constexpr (carries_array<T>) {
      message.array = Array(header.at("spec").get<ArraySpec>(), frame.payload);
      if constexpr (std::is_same_v<T, Put>) header.at("id").get_to(message.id);
    } else if constexpr (std::is_same_v<T, OpenStaging>) {
      message.socket = frame.socket;
    } else if constexpr (!std::is_empty_v<T>) {
      header.get_to(message);
    }
    return message;
  }
}

}  // namespace

WireFrame encode(const Message& message) {
  json header;
  WireFrame frame;
  std::visit(
      [&]<class T>(const T& body) {
        if constexpr (carries_array<T>) {
          header["spec"] = body.array.spec();
          frame.payload = body.array.memory();
          if constexpr (std::is_same_v<T, Put>) header["id"] = body.id;
        } else if constexpr (std::is_same_v<T, OpenStaging>) {
          frame.socket = body.socket;
        } else if constexpr (!std::is_empty_v<T>) {
          header = body;
        }
      },
      message);
  header["type"] = type_names[message.index()];
  frame.header = header.dump(-1, ' ', false, json::error_handler_t::replace);
  return frame;
}

Message decode(const WireFrame& frame) {
  try {
    const json header = json::parse(frame.header);
    return read_as(header.at("type").get<std::string>(), header, frame);
  } catch (const json::exception& error) {
    throw StageFailure(std::string("a worker message is malformed: ") + error.what());
  }
}

std::string spec_text(const ArraySpec& spec) {
  return json(spec).dump(-1, ' ', false, json::error_handler_t::replace);
}

ArraySpec parse_spec(const std::string& text) try {
  return json::parse(text).get<ArraySpec>();
} catch (const json::exception& error) {
  throw InputError(fmt::format("an array's description is malformed: {}", error.what()));
}

Failure failure_from(const std::exception& error) {
  std::string cause = "error";
  if (dynamic_cast<const Cancelled*>(&error)) cause = "cancelled";
  if (dynamic_cast<const Unavailable*>(&error)) cause = "unavailable";
  if (dynamic_cast<const InputError*>(&error)) cause = "input";
  if (dynamic_cast<const CodeError*>(&error)) cause = "code";
  if (dynamic_cast<const OutOfMemory*>(&error) || dynamic_cast<const std::bad_alloc*>(&error)) {
    cause = "memory";
  }
  return {cause, message_of(error)};
}

void rethrow(const Failure& failure) {
  if (failure.cause == "cancelled") throw Cancelled();
  if (failure.cause == "unavailable") throw Unavailable(failure.message);
  if (failure.cause == "input") throw InputError(failure.message);
  if (failure.cause == "code") throw CodeError(failure.message);
  if (failure.cause == "memory") throw OutOfMemory(failure.message);
  throw StageFailure(failure.message);
}

}  // namespace protocol
}  // namespace lockstep
