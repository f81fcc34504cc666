#include "python/src/arrays.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "python/src/casters.hpp"

namespace lockstep::python {
namespace {

using namespace nb::literals;
using nb::dlpack::dtype_code;

constexpr std::array<std::pair<char, dtype_code>, 4> number_kinds{{{'i', dtype_code::Int},
                                                                   {'u', dtype_code::UInt},
                                                                   {'f', dtype_code::Float},
                                                                   {'c', dtype_code::Complex}}};

nb::dlpack::dtype dlpack_type(DType type) {
  const auto* kind =
      std::ranges::find(number_kinds, kind_of(type), &std::pair<char, dtype_code>::first);
  return {static_cast<std::uint8_t>(kind->second), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

/// Takes an array as it is, and throws InputError unless it is dense and of a known type.
template <class Buffer>
api::LentArray lent_from(const Buffer& buffer) {
  std::optional<DType> type;
  for (const auto& [letter, code] : number_kinds) {
    if (buffer.dtype().code == static_cast<std::uint8_t>(code) && buffer.dtype().lanes == 1)
      type = find_dtype(letter, buffer.dtype().bits / 8);
  }
  if (!type) throw InputError("an array's type must be one of " + join(dtype_names()));
  api::LentArray array{
      {*type, unnamed_axes(Shape(buffer.shape_ptr(), buffer.shape_ptr() + buffer.ndim())), {}},
      buffer.data()};
  for (int axis = 0; axis < array.spec.rank() && array.spec.size() > 0; ++axis) {
    if (array.spec.extent(axis) > 1 && buffer.stride(axis) != array.spec.stride(axis))
      throw InputError("the array must be C-contiguous");
  }
  const int device = buffer.device_type();
  if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value) {
    array.gpu = buffer.device_id();
  } else if (device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    throw InputError("the array is neither in the host's memory nor on a CUDA GPU");
  }
  return array;
}

Operand make_operand(const nb::ndarray<nb::ro>& buffer, StreamId stream, bool hold) {
  Operand operand{{buffer}, {lent_from(buffer), {}}};
  operand.input.values.stream = stream;
  if (hold) operand.input.values.owner = std::make_shared<nb::ndarray<nb::ro>>(buffer);
  return operand;
}

void describe_operand(Operand& operand, const Names& axes, const Numbers& spacing,
                      const std::map<std::string, Attributes::Value>& attributes) {
  ArraySpec& spec = operand.input.values.spec;
  if (std::ssize(axes) != spec.rank() || std::set(axes.begin(), axes.end()).size() != axes.size())
    throw InputError(fmt::format("axes ({}) must give a different name to each axis of {}",
                                 join(axes), describe(spec)));
  if (spacing.size() != axes.size() ||
      !std::ranges::all_of(spacing, [](double step) { return step >= 0 && std::isfinite(step); }))
    throw InputError(
        fmt::format("spacing must give each axis of {} a length, or 0", describe(spec)));
  for (std::size_t i = 0; i < axes.size(); ++i)
    spec.axes[i] = {axes[i], spec.axes[i].size, spacing[i]};
  for (const auto& [name, value] : attributes) spec.attributes.set(name, value);
  const Numbers& angles = spec.attributes[attribute::angles];
  if (const auto views = spec.find_axis("angle");
      !angles.empty() && (!views || spec.extent(*views) != std::ssize(angles)))
    throw InputError(fmt::format("{} needs an axis 'angle' of length {} for its angles",
                                 describe(spec), angles.size()));
  if (!std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }))
    throw InputError("the angles must be finite");
}

template <class Owner>
nb::capsule keep_alive(const Owner& owner) {
  return {new Owner(owner), [](void* held) noexcept { delete static_cast<Owner*>(held); }};
}

template <class Framework>
nb::ndarray<Framework> view_of(void* elements, const ArraySpec& spec, nb::handle owner,
                               std::optional<int> gpu) {
  const Shape shape = spec.shape();
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return {elements,
          extents.size(),
          extents.data(),
          owner,
          nullptr,
          dlpack_type(spec.dtype),
          gpu ? nb::device::cuda::value : nb::device::cpu::value,
          gpu.value_or(0)};
}

template <class Part>
auto of_axes(const ArraySpec& spec, Part part) {
  std::vector<std::decay_t<decltype(spec.axes[0].*part)>> parts;
  parts.reserve(spec.axes.size());
  for (const Axis& axis : spec.axes) parts.push_back(axis.*part);
  return parts;
}

}  // namespace

Array Operand::on_host() const {
  const api::LentArray& array = input.values;
  if (array.gpu) throw InputError("the array must be in the host's memory");
  return {array.spec, Memory::borrowed(array.elements, array.spec.bytes())};
}

api::LentInputs lent_inputs(const Operands& operands) {
  api::LentInputs inputs;
  for (const auto& [name, operand] : operands) inputs.emplace(name, operand.input);
  return inputs;
}

void* destination_in(nb::handle array, const ArraySpec& spec, const api::Venue& venue) {
  nb::ndarray<> buffer;
  if (!nb::try_cast(array, buffer, false)) throw InputError("out must be a writable array");
  const api::LentArray lent = lent_from(buffer);
  if (lent.gpu != venue.gpu) throw InputError("out must be on the same device as the input");
  if (lent.spec.dtype != spec.dtype || lent.spec.shape() != spec.shape())
    throw InputError(fmt::format("out must be {}, not {}", describe(spec), describe(lent.spec)));
  return buffer.data();
}

nb::tuple to_python(const Array& array) {
  const Memory memory = array.memory().detached();
  return nb::make_tuple(
      view_of<nb::numpy>(memory.bytes().data(), array.spec(), keep_alive(memory), {}),
      array.spec());
}

nb::str to_python(const std::string& text) {
  const std::string valid = valid_utf8(text);
  return nb::str(valid.data(), valid.size());
}

nb::object device_array(const std::shared_ptr<void>& memory, const ArraySpec& spec, int gpu) {
  return nb::cast(view_of<nb::array_api>(memory.get(), spec, keep_alive(memory), gpu));
}

void bind_arrays(nb::module_& module) {
  nb::class_<ArraySpec>(module, "Spec")
      .def_prop_ro("shape", &ArraySpec::shape)
      .def_prop_ro("dtype", [](const ArraySpec& spec) { return name_of(spec.dtype); })
      .def_prop_ro("axes", [](const ArraySpec& spec) { return of_axes(spec, &Axis::name); })
      .def_prop_ro("spacing", [](const ArraySpec& spec) { return of_axes(spec, &Axis::spacing); })
      .def_prop_ro("attributes", [](const ArraySpec& spec) {
        std::map<std::string, Attributes::Value> entries;
        for (auto [name, value] : spec.attributes.entries()) {
          if (auto* text = std::get_if<std::string>(&value)) *text = valid_utf8(*text);
          if (auto* texts = std::get_if<Attributes::Texts>(&value))
            std::ranges::transform(*texts, texts->begin(), valid_utf8);
          entries.emplace(valid_utf8(name), std::move(value));
        }
        return entries;
      });
  nb::class_<Operand>(module, "Operand")
      .def(
          "__init__",
          [](Operand* self, const nb::ndarray<nb::ro>& buffer, StreamId stream, bool hold) {
            new (self) Operand(make_operand(buffer, stream, hold));
          },
          "buffer"_a.noconvert(), "stream"_a = legacy_stream, "hold"_a = false,
          nb::sig(
              "def __init__(self, buffer: object, stream: int = 1, hold: bool = False) -> None"))
      .def("describe", describe_operand, "axes"_a, "spacing"_a, "attributes"_a)
      .def(
          "add_part",
          [](Operand& self, const std::string& role, const Operand& part) {
            self.input.parts[role] = part.input.values;
            self.buffers.push_back(part.buffers.front());
          },
          "role"_a, "part"_a)
      .def_prop_ro("spec", [](const Operand& self) { return self.input.values.spec; });
  module.def(
      "unnamed_axes", [](const Shape& shape) { return names_of(unnamed_axes(shape)); }, "shape"_a);
}

}  // namespace lockstep::python
