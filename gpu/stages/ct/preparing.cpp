#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/repairs.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/ct/stages.hpp"

namespace lockstep::gpu {
namespace {

void line_integrals(Task& task) {
  const ct::Holds holds = ct::what_it_holds(task.specs(), task.parameters());
  const Index count = task.spec().size();
  auto* out = task.output<float>();
  for (const char* counter : {"dead_pixels", "floored"}) task.tally(counter);
  if (holds == ct::Holds::counts) flat_field(task);
  if (holds == ct::Holds::counts || holds == ct::Holds::transmission) {
    return negative_logarithm(holds == ct::Holds::counts ? out : task.input<float>(), out, count,
                              static_cast<float>(ct::least_transmission), task.tally("floored"),
                              task.tally("not_finite"));
  }
  keep_finite(task.input<float>(), count, out, task.tally("not_finite"));
  const double largest =
      holds == ct::Holds::unsure ? Vectors<float>::extremes(out, count).second : 0;
  if (largest > ct::deepest_line_integral) ct::refuse_counts(largest);
}

void remove_large_stripes(Task& task) {
  const Scan scan = scan_of(task);
  const Index pixels = scan.rows * scan.columns;
  const DeviceBuffer<double> measures(2 * pixels);
  measure_columns(scan, measures.data(), measures.data() + pixels);
  const std::vector<double> measured = fetch(measures.data(), 2 * pixels);
  std::vector<ColumnRepair> all;
  for (Index first = 0; first < pixels; first += scan.columns) {
    task.progress(first, pixels);
    std::vector<ct::Repair> row;
    ct::plan_repairs(std::span(measured).subspan(first, scan.columns),
                     std::span(measured).subspan(pixels + first, scan.columns), scan.views,
                     task.parameters(), row);
    for (const auto& [left, right, weight, offset] : row)
      all.push_back({left, right, weight, row[left].offset, row[right].offset});
  }
  repair_columns(scan, DeviceBuffer(all).data(), task.output<float>());
}

void paganin(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Blur blur = ct::paganin_blur(task.spec(), task.parameters());
  Volumes shape{1, 1, ct::padded_length(scan.rows), ct::padded_length(scan.columns)};
  shape.count =
      std::clamp<Index>((Index{1} << 22) / shape.voxels(), 1, scan.views);  // They stay in L2.
  const DeviceBuffer<float> padded(shape.size());
  const DeviceBuffer<Complex<float>> spectra(shape.half_spectrum().size());
  for (Index first = 0; first < scan.views; first += shape.count) {
    if (first / shape.count % 128 == 127) task.progress(first, scan.views);
    pad_frames(scan, first, shape, padded.data());
    task.plans().to_half_spectrum(DType::float32, shape, padded.data(), spectra.data());
    soften_spectra(shape, blur.across, blur.down, spectra.data());
    task.plans().from_half_spectrum(DType::float32, shape, spectra.data(), padded.data());
    crop_frames(scan, first, shape, padded.data(), task.output<float>());
  }
}

void stitch_360(Task& task) {
  const std::vector<double>& angles = task.spec().attributes[attribute::angles];
  const ct::SortedAngles orbit(angles);
  std::vector<Facing> pairs;
  for (const Index view : ct::first_half_turn(angles)) {
    const auto [first, second, fraction] = orbit.at(angles[view] + std::numbers::pi);
    pairs.push_back({view, first, second, fraction});
  }
  stitch_views(scan_of(task), DeviceBuffer(pairs).data(), std::ssize(pairs),
               ct::beam_of(task.spec(), task.parameters()).center, task.output<float>());
}

void find_fan_center(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Conjugates conjugates = ct::conjugates_of(task.spec());
  std::vector<Facing> pairs;
  pairs.reserve(conjugates.opposite.size());
  for (const auto& [first, second, fraction] : conjugates.opposite)
    pairs.push_back(
        {conjugates.views[pairs.size() / (2 * scan.columns - 1)], first, second, fraction});
  const ArraySpec& cost = task.call().outputs.at(1);
  const CenterSearch search{.first_doubled = std::llround(2 * grid_of(cost).first),
                            .candidates = cost.size()};
  match_rays(scan, conjugates.row, DeviceBuffer(pairs).data(), std::ssize(conjugates.views), search,
             task.output<float>(1));
  choose_center(task.output<float>(1), search, task.output<float>(0), task.tally("at_edge"),
                task.tally("weak"));
}

void circular_mask(Task& task) {
  const Index height = task.spec().extent(-2);
  const Index width = task.spec().extent(-1);
  with_precision(task, [&]<class T>(T) {
    blank_outside(task.input<T>(), {task.spec().size() / (height * width), 1, height, width},
                  task.parameters().real("radius") * static_cast<double>(std::min(height, width)),
                  static_cast<T>(task.parameters().real("value")), task.output<T>());
  });
}

}  // namespace

std::vector<Implementation> scan_preparation_stages() {
  return {{"scan_geometry", [](Task& task) { task.pass_on("input", "output"); }},
          {"line_integrals", line_integrals},
          {"remove_rings", remove_rings},
          {"find_beam_decay", find_beam_decay},
          {"remove_beam_decay", remove_beam_decay},
          {"normalize_stripes", normalize_stripes},
          {"wavelet_stripes", wavelet_stripes},
          {"find_axis", find_axis},
          {"align_axis", align_axis},
          {"remove_large_stripes", remove_large_stripes},
          {"paganin", paganin},
          {"stitch_360", stitch_360},
          {"find_fan_center", find_fan_center},
          {"circular_mask", circular_mask}};
}

}  // namespace lockstep::gpu
