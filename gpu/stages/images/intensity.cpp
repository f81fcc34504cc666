#include <algorithm>
#include <cmath>

#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/kernels.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {
namespace {

void cast(Task& task) {
  const ArraySpec& spec = task.spec();
  cast_elements({task.input_as("input", spec.dtype), spec.dtype, spec.size()}, task.output_memory(),
                task.call().outputs[0].dtype, task.parameters().real("step", 1),
                task.parameters().real("offset", 0));
}

void rescale(Task& task) {
  const Parameters& given = task.parameters();
  const auto own = given.has("low") && given.has("high") ? std::pair(0.0, 0.0) : finite_range(task);
  const double low = given.real("low", own.first);
  const double high = given.real("high", own.second);
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::rescale(task.input<T>(), task.output<T>(), task.spec().size(),
                          {low, 1 / (high - low), high <= low, given.real("to_low"),
                           given.real("to_high") - given.real("to_low")});
  });
}

void complex_part(Task& task) {
  const std::map<std::string, Component> parts{{"magnitude", Component::magnitude},
                                               {"phase", Component::phase},
                                               {"real", Component::real},
                                               {"imaginary", Component::imaginary}};
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::take(as_complex(task.parts<T>("input", true)), task.output<T>(),
                       task.spec().size(), parts.at(task.parameters().choice("part")));
  });
}

/// Of the finite values, over their own range.
std::pair<Bins, std::vector<Tally>> census(Task& task) {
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

void equalize(Task& task) {
  const auto found = census(task);
  std::vector<double> levels(found.second.size());
  for (std::size_t bin = 1; bin < levels.size(); ++bin)
    levels[bin] = levels[bin - 1] + static_cast<double>(found.second[bin]);
  for (const double total = levels.back(); double& level : levels) level = quotient(level, total);
  const DeviceBuffer table(levels);
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::look_up(task.input<T>(), task.output<T>(), task.spec().size(), found.first,
                          table.data());
  });
}

void otsu(Task& task) {
  const auto [bins, counts] = census(task);
  // The counts and the sums of bin numbers below each edge, which doubles hold exactly.
  std::vector<double> sizes{0};
  std::vector<double> moments{0};
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    sizes.push_back(sizes.back() + static_cast<double>(counts[bin]));
    moments.push_back(moments.back() + static_cast<double>(bin * counts[bin]));
  }
  std::vector<double> spreads(sizes.size());
  for (std::size_t edge = 0; edge < spreads.size(); ++edge) {
    const double above = sizes.back() - sizes[edge];
    spreads[edge] = sizes[edge] * above *
                    power(quotient(moments[edge], sizes[edge]) -
                          quotient(moments.back() - moments[edge], above));
  }
  const Index edge = images::edge_above_noise({counts.begin(), counts.end()},
                                              std::ranges::max_element(spreads) - spreads.begin(),
                                              task.parameters().real("noise_floor"));
  task.set("level",
           {edge == 0 || edge == bins.count ? bins.high
                                            : bins.low + static_cast<double>(edge) / bins.scale});
}

void threshold(Task& task) {
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::mark(task.input<T>(), task.output<std::uint8_t>(), task.spec().size(),
                       task.parameters().real("level"),
                       task.parameters().choice("keep") == "above");
  });
}

}  // namespace

std::pair<double, double> finite_range(Task& task, const std::string& name) {
  Totals found;
  with_precision(task, [&]<class T>(T) {
    found = Vectors<T>::extremes(task.input<T>(name), task.spec(name).size());
  });
  if (!std::isfinite(found.second)) return {0, 0};
  return {0.0 - found.first, 0.0 + found.second};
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

}  // namespace lockstep::gpu
