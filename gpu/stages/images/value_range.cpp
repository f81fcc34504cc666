#include "gpu/stages/images/value_range.hpp"

#include <cmath>
#include <utility>

#include "gpu/array/algorithms.hpp"

namespace lockstep::gpu {

std::pair<double, double> finite_range(Task& task, const std::string& name) {
  Extremes found{};
  with_precision(task, [&]<class T>(T) {
    found = finite_extremes(task.input<T>(name), task.spec(name).size());
  });
  if (!std::isfinite(found.greatest)) return {0, 0};
  return {0.0 + found.least, 0.0 + found.greatest};
}

std::pair<Bins, std::vector<Tally>> histogram_of_range(Task& task) {
  const auto [low, high] = finite_range(task);
  Bins bins{task.parameters().integer("bins"), low, high, 0};
  if (const double scale = static_cast<double>(bins.count) / (high - low); std::isfinite(scale))
    bins.scale = scale;
  if (is_integer(task.spec().dtype))
    bins = {bins.count, low - 0.5, high,
            1 / std::ceil((high - low + 1) / static_cast<double>(bins.count))};
  const DeviceBuffer<Tally> counts(bins.count);
  const DType type = storage_of(task.call().precision);
  count_values(task.input_as("input", type), type, task.spec().size(), bins, counts.data());
  return {bins, fetch(counts.data(), bins.count)};
}

}  // namespace lockstep::gpu
