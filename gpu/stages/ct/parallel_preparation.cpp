#include <algorithm>
#include <cmath>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/scan.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/filters/stages.hpp"

namespace lockstep::gpu {

void flat_field(Task& task) {
  if (ct::is_normalized(task.spec(), task.parameters())) {
    for (const char* counter : {"dead_pixels", "not_finite"}) task.count(counter, 0);
    return copy_input(task);
  }
  const Index pixels = task.spec().extent(-2) * task.spec().extent(-1);
  const auto correct = [&]<class T>(T) {
    const auto frames = [&](const std::string& name) {
      if (!task.has(name)) return Frames<T>{};
      return Frames<T>{task.input<T>(name), task.spec(name).size() / pixels,
                       task.parameters().choice("average") == "robust"};
    };
    if (const auto runs = ct::flat_runs(task.spec("flats")); runs.size() > 1) {
      const DeviceBuffer places(ct::places_among_flats(task.spec(), task.spec("flats")));
      return correct_between_flats(frames("input"), frames("flats"), frames("darks"),
                                   {runs, places.data(), pixels}, task.output<float>(),
                                   task.tally("dead_pixels"), task.tally("not_finite"));
    }
    correct_frames(frames("input"), frames("flats"), frames("darks"), pixels, task.output<float>(),
                   task.tally("dead_pixels"), task.tally("not_finite"));
  };
  // Most detectors give 16 bits, which are read as they are to save a pass.
  const auto sixteen_bits = [&](const std::string& name) {
    return !task.has(name) || task.spec(name).dtype == DType::uint16;
  };
  if (sixteen_bits("input") && sixteen_bits("flats") && sixteen_bits("darks")) {
    correct(std::uint16_t{});
  } else {
    correct(0.0F);
  }
}

void minus_log(Task& task) {
  if (ct::is_logged(task.spec(), task.parameters())) {
    for (const char* counter : {"floored", "not_finite"}) task.count(counter, 0);
    return copy_input(task);
  }
  negative_logarithm(task.input<float>(), task.output<float>(), task.spec().size(),
                     static_cast<float>(task.parameters().real("floor")), task.tally("floored"),
                     task.tally("not_finite"));
}

void remove_stripes(Task& task) {
  constexpr Index most_elements = Index{1} << 26;  // Bounds the scratch memory at about 1 GB.
  const Scan scan = scan_of(task);
  const Index step = std::max<Index>(1, most_elements / (scan.views * scan.columns));
  for (Index row = 0; row < scan.rows; row += step) {
    task.progress(row, scan.rows);
    remove_stripes_by_sorting(scan, row, std::min(step, scan.rows - row),
                              static_cast<int>(task.parameters().integer("size")),
                              task.output<float>());
  }
}

void find_center(Task& task) {
  const Scan scan = scan_of(task);
  const std::vector<double>& angles = task.spec().attributes[attribute::angles];
  const auto source_of = [&](const ct::Estimate& estimate, Index row) {
    const auto line_of = [&](Index view) {
      const double turn = angles[view] - estimate.direction;
      return ViewLine{view * scan.rows + row, std::atan2(std::sin(turn), std::cos(turn))};
    };
    return ProfileSource{line_of(estimate.views[0]), line_of(estimate.views[1]),
                         line_of(estimate.views[2])};
  };
  std::vector<ProfileSource> sources;
  for (const ct::OpposedViews& pair : ct::opposed_views(angles)) {
    for (const Index row : ct::sampled_rows(scan.rows)) {
      sources.push_back(source_of(pair.front, row));
      sources.push_back(source_of(pair.back, row));
    }
  }

  const double sigma = task.parameters().real("smoothing");
  const auto radius = static_cast<int>(std::ceil(4 * sigma));
  const DeviceBuffer device_sources(sources);
  const DeviceBuffer smoothing(gaussian_half(sigma, radius));
  const ArraySpec& cost = task.call().outputs.at(1);
  search_center(scan,
                {device_sources.data(), std::ssize(sources), smoothing.data(), radius,
                 std::llround(2 * grid_of(cost).first), cost.size()},
                task.output<float>(1), task.output<float>(0), task.tally("at_edge"),
                task.tally("weak"), task.tally("odd_views"));
}

}  // namespace lockstep::gpu
