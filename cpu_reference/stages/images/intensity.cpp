#include <limits>

#include "core/array/chunks.hpp"
#include "core/stages/images/stages.hpp"
#include "cpu_reference/stages/images/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// out = map(input), through float64.
template <class Out, class Map>
void map_values(HostTask& task, Map map) {
  const auto out = task.outputs[0].writable<Out>();
  task.monitor.check();
  for_each_chunk(task.input().size(), [&](Range run) {
    const Chunk values(task.input(), run);
    for (Index i = 0; i < run.size(); ++i) out[run.from + i] = static_cast<Out>(map(values[i]));
  });
}

template <class Map>
void map_to_floats(HostTask& task, Map map) {
  with_real_type(task.outputs[0].spec().dtype, [&]<class T>(T) { map_values<T>(task, map); });
}

/// Visits the finite values in order.
template <class Visit>
void for_each_finite(const Array& array, const Monitor& monitor, Visit visit) {
  constexpr Index stretch = Index{1} << 24;
  with_real_type(array.spec().dtype, [&]<class T>(T) {
    for (Index from = 0; from < array.size(); from += stretch) {
      monitor.report(static_cast<double>(from) / static_cast<double>(array.size()));
      for (const double value :
           array.values<T>().subspan(from, std::min(stretch, array.size() - from))) {
        if (std::isfinite(value)) visit(value);
      }
    }
  });
}

/// Between the types of 64 bits, whose integers float64 does not hold.
template <class From, class To>
void cast_exactly(HostTask& task) {
  const auto in = task.input().values<From>();
  const auto out = task.outputs[0].writable<To>();
  each(std::ssize(in), [&](Index i) {
    const To limit = std::cmp_less(in[i], 0) ? 0 : std::numeric_limits<To>::max();
    out[i] = std::in_range<To>(in[i]) ? static_cast<To>(in[i]) : limit;
  });
}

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

void rescale(HostTask& task) {
  const auto [least, greatest] = finite_range(task.input());
  const double low = task.parameters().real("low", least);
  const double high = task.parameters().real("high", greatest);
  const double from = task.parameters().real("to_low");
  const double span = task.parameters().real("to_high") - from;
  map_to_floats(task, [=, scale = 1 / (high - low)](double value) {
    if (std::isnan(value)) return value;
    const double t = high > low ? (value - low) * scale : 0;
    return from + (t > 0 ? std::min(t, 1.0) : 0) * span;
  });
}

void complex_part(HostTask& task) {
  const std::string part = task.parameters().choice("part");
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    using Complex = std::complex<T>;
    T (*take)(Complex) = [](Complex z) { return std::abs(z); };
    if (part == "phase") take = [](Complex z) { return std::arg(z); };
    if (part == "real") take = [](Complex z) { return z.real(); };
    if (part == "imaginary") take = [](Complex z) { return z.imag(); };
    const Vector<Complex> values = load<Complex>(task, "input");
    store(task, "output", tabulate(std::ssize(values), [&](Index i) { return take(values[i]); }));
  });
}

/// Of the finite values, over their own range.
struct Histogram {
  double low = 0;
  double high = 0;
  double scale = 0;
  Shape counts;

  explicit Histogram(const HostTask& task) : counts(task.parameters().integer("bins")) {
    task.monitor.check();
    std::tie(low, high) = finite_range(task.input(), task.monitor.part(0, 2));
    scale = static_cast<double>(counts.size()) / (high - low);
    if (!std::isfinite(scale)) scale = 0;
    if (is_integer(task.call.region.whole.dtype)) {
      scale = 1 / std::ceil((high - low + 1) / static_cast<double>(counts.size()));
      low -= 0.5;
    }
    for_each_finite(task.input(), task.monitor.part(1, 2),
                    [&](double value) { ++counts[bin_of(value)]; });
  }

  [[nodiscard]] Index bin_of(double value) const {
    return scale == 0 ? 0
                      : std::min(static_cast<Index>((value - low) * scale), std::ssize(counts) - 1);
  }
};

void equalize(HostTask& task) {
  const Histogram census(task);
  Shape above(census.counts.size());
  std::partial_sum(census.counts.begin() + 1, census.counts.end(), above.begin() + 1);
  map_to_floats(task, [&](double value) {
    if (!std::isfinite(value)) return value;
    return ratio(static_cast<double>(above[census.bin_of(value)]),
                 static_cast<double>(above.back()));
  });
}

void otsu(HostTask& task) {
  const Histogram census(task);
  const Index bins = std::ssize(census.counts);
  Index count = 0;
  Index moment = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    count += census.counts[bin];
    moment += bin * census.counts[bin];
  }
  Index edge = 0;
  double best = 0;
  for (Index bin = 0, below = 0, moment_below = 0; bin < bins; ++bin) {
    below += census.counts[bin];
    moment_below += bin * census.counts[bin];
    if (below == 0 || below == count) continue;
    const auto n0 = static_cast<double>(below);
    const auto n1 = static_cast<double>(count - below);
    const double gap =
        static_cast<double>(moment_below) / n0 - static_cast<double>(moment - moment_below) / n1;
    if (n0 * n1 * (gap * gap) <= best) continue;
    best = n0 * n1 * (gap * gap);
    edge = bin + 1;
  }
  edge = images::edge_above_noise(census.counts, edge, task.parameters().real("noise_floor"));
  store_number(task, "level",
               edge == 0 || edge == bins ? census.high
                                         : census.low + static_cast<double>(edge) / census.scale);
}

void threshold(HostTask& task) {
  const double level = task.parameters().real("level");
  const bool above = task.parameters().choice("keep") == "above";
  map_values<std::uint8_t>(task,
                           [=](double value) { return above ? value > level : value <= level; });
}

}  // namespace

std::pair<double, double> finite_range(const Array& array, const Monitor& monitor) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for_each_finite(array, monitor, [&](double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  });
  return low <= high ? std::pair(low + 0.0, high + 0.0) : std::pair(0.0, 0.0);
}

std::vector<Implementation> intensity_stages() {
  return {{"cast", cast},
          {"find_scaling", find_scaling},
          {"to_grey", to_grey},
          {"repair_pixels", repair_pixels},
          {"remove_background", remove_background},
          {"rescale", rescale},
          {"complex_part", complex_part},
          {"equalize", equalize},
          {"otsu", otsu},
          {"threshold", threshold}};
}

}  // namespace lockstep::cpu
