#include "core/stages/run_call.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep {
namespace {

/// Calls `f` with a zero of the 64-bit integer type that `dtype` names.
template <class F>
auto with_long_type(DType dtype, F f) {
  return dtype == DType::int64 ? f(std::int64_t{}) : f(std::uint64_t{});
}

bool exceeds_float64(const Array& array) {
  return with_long_type(array.spec().dtype, [&]<class T>(T) {
    constexpr std::int64_t limit = std::int64_t{1} << 53;
    return std::ranges::any_of(array.values<T>(), [](T value) {
      return std::cmp_greater(value, limit) || std::cmp_less(value, -limit);
    });
  });
}

/// Maps integers to their ranks among the distinct values, numbered so that 0 stays 0, as a
/// constant border needs.
template <class T>
class Ranks {
 public:
  explicit Ranks(const Arrays& operands) {
    for (const auto& [port, array] : operands) {
      const std::span<const T> own = array.template values<T>();
      values_.insert(values_.end(), own.begin(), own.end());
    }
    std::ranges::sort(values_);
    values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
    zero_ = place_of(0);
  }

  [[nodiscard]] Array of(const Array& array, const Monitor& monitor) const {
    Array ranks(array.spec().as(DType::float64));
    const std::span<const T> in = array.values<T>();
    const std::span<double> out = ranks.writable<double>();
    parallel_ranges(array.size(), 1 << 16, {monitor.stop}, [&](Range run) {
      for (Index i = run.from; i < run.to; ++i)
        out[i] = static_cast<double>(place_of(in[i]) - zero_);
    });
    return ranks;
  }

  /// An exclusive scan begins with an infinity, which becomes the type's limit.
  [[nodiscard]] Array values_at(const Array& ranks, const ArraySpec& spec) const {
    Array array(spec);
    std::ranges::transform(ranks.values<double>(), array.writable<T>().begin(), [&](double rank) {
      const double place = rank + static_cast<double>(zero_);
      if (!(place >= 0)) return std::numeric_limits<T>::lowest();
      return place < static_cast<double>(values_.size()) ? values_[static_cast<std::size_t>(place)]
                                                         : std::numeric_limits<T>::max();
    });
    return array;
  }

 private:
  [[nodiscard]] Index place_of(T value) const {
    return std::ranges::lower_bound(values_, value) - values_.begin();
  }

  std::vector<T> values_{0};
  Index zero_ = 0;
};

CallResult run_on_ranks(Backend& backend, const Call& call, const ArraySpec& wanted, Handles inputs,
                        const Arrays& operands, const Monitor& monitor) {
  return with_long_type(wanted.dtype, [&]<class T>(T) {
    const Ranks<T> ranks(operands);
    for (const auto& [port, array] : operands) inputs[port] = backend.put(ranks.of(array, monitor));
    CallResult result = backend.run(call, inputs, monitor);
    result.outputs[0] = backend.put(ranks.values_at(backend.get(result.outputs[0]), wanted));
    return result;
  });
}

CallResult run_in_caller(Backend& backend, const Callable& callable, const Handles& inputs,
                         const Monitor& monitor) {
  Arrays arrays;
  for (const auto& [port, handle] : inputs) arrays.emplace(port, backend.get(handle));
  const Stopwatch stopwatch;
  const std::vector<Array> outputs = callable(arrays, monitor);
  CallResult result{{.seconds = stopwatch.seconds()}, {}};
  for (const Array& output : outputs) result.outputs.push_back(backend.put(output));
  return result;
}

}  // namespace

CallResult run_call(Backend& backend, const Call& call, const Handles& inputs,
                    const Monitor& monitor) {
  if (call.program && call.program->callable)
    return run_in_caller(backend, call.program->callable, inputs, monitor);
  const StageDeclaration* stage = call.stage;
  const DType type = stage ? inputs.at("input")->spec.dtype : DType::float32;
  if (!stage || !is_wide_integer(type)) return backend.run(call, inputs, monitor);
  InputSpecs specs;
  for (const auto& [port, handle] : inputs) specs[port] = handle->spec;
  const Integers treatment = stage->derive(specs, call.parameters).integers;
  if (treatment == Integers::rounded) return backend.run(call, inputs, monitor);

  Call wide = call;
  wide.precision = std::max(call.precision, Precision::float64);
  const bool gives_values = stage->outputs[0].role == Port::Role::value;
  if (gives_values) wide.outputs[0].dtype = DType::float64;
  Arrays operands;
  for (const char* port : {"input", "other"}) {
    if (gives_values && size_of(type) == 8 && specs.contains(port) && specs[port].dtype == type)
      operands[port] = backend.get(inputs.at(port));
  }
  if (std::ranges::any_of(operands, [](const auto& one) { return exceeds_float64(one.second); })) {
    if (treatment == Integers::ranked)
      return run_on_ranks(backend, wide, call.outputs[0], inputs, operands, monitor);
    throw InputError(
        "its input has integers beyond 2^53, which it could not keep exactly; if they may be "
        "rounded, cast them to float64 first");
  }
  CallResult result = backend.run(wide, inputs, monitor);
  if (treatment == Integers::compared) return result;
  Call back = make_call(find_stage("cast"), {{"input", wide.outputs[0]}},
                        {{{"type", name_of(type)}}}, Precision::float64);
  back.outputs[0] = call.outputs[0];
  result.outputs[0] = backend.run(back, {{"input", result.outputs[0]}}, {monitor.stop}).outputs[0];
  return result;
}

HostResult run_and_fetch(Backend& backend, const Call& call, const Handles& inputs,
                         const Monitor& monitor) {
  const CallResult result = run_call(backend, call, inputs, monitor);
  HostResult fetched{result, {}};
  for (const Handle& output : result.outputs) fetched.outputs.push_back(backend.get(output));
  return fetched;
}

HostResult run_on(Backend& backend, const Call& call, const Arrays& inputs,
                  const Monitor& monitor) {
  Handles handles;
  for (const auto& [name, array] : inputs) handles.emplace(name, backend.put(array));
  return run_and_fetch(backend, call, handles, monitor);
}

}  // namespace lockstep
