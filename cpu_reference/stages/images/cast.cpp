#include <limits>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/pointwise.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Casts between the integer types of 64 bits, whose values float64 does not hold.
template <class From, class To>
void cast_exactly(HostTask& task) {
  const auto in = task.input().values<From>();
  const auto out = task.outputs[0].writable<To>();
  each(std::ssize(in), [&](Index i) {
    const To limit = std::cmp_less(in[i], 0) ? 0 : std::numeric_limits<To>::max();
    out[i] = std::in_range<To>(in[i]) ? static_cast<To>(in[i]) : limit;
  });
}

}  // namespace

void cast(HostTask& task) {
  task.monitor.check();
  const DType from = task.input().spec().dtype;
  const DType to = task.outputs[0].spec().dtype;
  if (from == to && is_integer(to)) return pass_on(task, "input", "output");
  if (from == DType::int64 && to == DType::uint64)
    return cast_exactly<std::int64_t, std::uint64_t>(task);
  if (from == DType::uint64 && to == DType::int64)
    return cast_exactly<std::uint64_t, std::int64_t>(task);
  with_type(task.outputs[0].spec().dtype, [&]<class T>(T) {
    map_values<T>(task, [step = task.parameters().real("step", 1),
                         offset = task.parameters().real("offset", 0)](double value) {
      using Limits = std::numeric_limits<T>;
      if constexpr (Limits::is_integer) {
        value = (value - offset) / step;
        if (std::isnan(value)) return T{0};
        if (value >= static_cast<double>(Limits::max())) return Limits::max();
        return static_cast<T>(std::max<double>(std::nearbyint(value), Limits::lowest()));
      }
      return static_cast<T>(value);
    });
  });
}

}  // namespace lockstep::cpu
