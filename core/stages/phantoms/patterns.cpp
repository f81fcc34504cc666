#include "core/stages/phantoms/patterns.hpp"

#include <cmath>

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::primitives {
namespace {

/// `value` gives each element, or each part of a complex one, from 0 up to 1. Integers get 0 to
/// 255.
template <class Value>
Array filled(const ArraySpec& spec, Value value) {
  Array array(spec);
  with_type(spec.dtype, [&]<class T>(T) {
    const double scale = std::is_floating_point_v<T> ? 1 : (spec.dtype == DType::int8 ? 128 : 256);
    const auto out = array.writable<T>();
#pragma omp parallel for
    for (Index i = 0; i < std::ssize(out); ++i) out[i] = static_cast<T>(scale * value(i));
  });
  return array;
}

Array noise(const ArraySpec& spec) {
  return filled(spec, [random = Random(spec.size())](Index i) { return random.uniform(i); });
}

/// A smooth pattern with no symmetry, so that a shift or a flip can be recognised in it.
Array waves(const ArraySpec& spec) {
  const Planes planes = planes_of(spec);
  const Index parts = is_complex(spec.dtype) ? 2 : 1;
  return filled(spec, [=](Index i) {
    const Index line = i / parts / planes.width;
    const Index image = line / planes.height;
    const auto x = static_cast<double>(i / parts % planes.width);
    const auto y = static_cast<double>(line % planes.height);
    const auto phase = static_cast<double>(image + i % parts);
    return 0.5 + 0.2 * std::sin(0.071 * x + 0.023 * y + phase) +
           0.15 * std::cos(0.037 * x - 0.113 * y) + 0.1 * std::sin(0.19 * x + 0.147 * y + 1);
  });
}

}  // namespace

std::optional<Pattern> find_pattern(const std::string& name) {
  const Names parts = split(name, '-');
  if (parts[0] != "noise" && parts[0] != "waves") return std::nullopt;
  const auto malformed = [&] {
    return InputError("sample:" + name + " should be like sample:" + parts[0] +
                      "-480x640 or sample:" + parts[0] + "-1000-float64");
  };
  if (parts.size() < 2 || parts.size() > 3) throw malformed();
  Shape shape;
  for (const std::string& digits : split(parts[1], 'x')) {
    if (shape.emplace_back(parse_integer(digits).value_or(0)) < 1) throw malformed();
  }
  const auto type = parts.size() == 3 ? find_dtype(parts[2]) : DType::float32;
  if (!type) throw InputError(unknown_name("type", parts[2], dtype_names()));
  const ArraySpec spec{*type, unnamed_axes(shape), {}};
  return Pattern{spec, [spec, make = parts[0] == "noise" ? noise : waves] { return make(spec); }};
}

}  // namespace lockstep::primitives
