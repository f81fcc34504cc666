#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/ct/stages.hpp"

namespace lockstep::gpu {
namespace {

std::vector<Spoke> spokes_of(const std::vector<double>& angles) {
  std::vector<Spoke> spokes;
  for (const double angle : angles) {
    const double direction = -angle + std::numbers::pi * std::ceil(angle / std::numbers::pi);
    spokes.push_back({std::cos(angle), -std::sin(angle), static_cast<float>(direction),
                      static_cast<int>(spokes.size())});
  }
  std::ranges::stable_sort(spokes, {}, &Spoke::angle);
  return spokes;
}

/// Each transform is of one slice, so that a slice's bits do not depend on how many there are.
void fourier_backproject(Task& task) {
  const Scan scan = scan_of(task);
  const ArraySpec& volume = task.call().outputs[0];
  const Index size = volume.extent(2);
  const Index length = ct::padded_length(std::max(size, scan.columns));
  const DeviceBuffer sorted(spokes_of(task.spec().attributes[attribute::angles]));
  const Spokes spokes{sorted.data(), static_cast<int>(scan.views), static_cast<int>(length),
                      static_cast<int>(size), volume.attributes[attribute::center].value_or(0)};
  const Index frequencies = scan.views * length / 2;
  const DeviceBuffer<Complex<float>> factors(frequencies);
  const DeviceBuffer<float> gains(size);
  spoke_factors(spokes, factors.data());
  kernel_gains(spokes, gains.data());
  keep_finite(scan.values, task.spec().size(), nullptr, task.tally("not_finite"));

  constexpr Index most_cells = Index{1} << 29;
  const Volumes grid{1, 1, length, length};
  const Index cells = grid.half_spectrum().size();
  const int pairs = scan.rows > 4 && cells * 2 * gridded_pairs <= most_cells ? gridded_pairs : 1;
  const Index together = Index{2} * pairs;
  const Index pitch = scan.views * (length + 2);
  const DeviceBuffer<float> lines(2 * pitch);
  const DeviceBuffer<Complex<float>> packed(together * frequencies);
  const DeviceBuffer<Complex<float>> grids(std::min(together, scan.rows) * cells);
  const DeviceBuffer<float> wide(grid.size());
  for (Index first = 0; first < scan.rows; first += together) {
    if (first % 64 == 0) task.progress(first, scan.rows);
    for (int slice = 0; slice < together; ++slice) {
      float* own = lines.data() + slice % 2 * pitch;
      pad_row(scan, std::min(first + slice, scan.rows - 1), spokes.length, own);
      task.plans().real(length, scan.views).forward(own);
      if (slice % 2 == 1)
        pack_spectra(spokes, lines.data(), factors.data(), slice / 2, pairs, packed.data());
    }
    const Index slices = std::min(together, scan.rows - first);
    grid_spectra(spokes, packed.data(), static_cast<int>(slices), pairs, grids.data());
    for (Index slice = 0; slice < slices; ++slice) {
      task.plans().from_half_spectrum(DType::float32, grid, grids.data() + slice * cells,
                                      wide.data());
      crop_image(spokes, wide.data(), gains.data(),
                 task.output<float>() + (first + slice) * size * size);
    }
  }
}

template <void (Projector::*Direction)(const float*, float*) const>
void through_projector(Task& task) {
  const bool forward = task.call().kind == "project";
  const ArraySpec& made = task.call().outputs[0];
  const auto* in = task.input<float>();
  keep_finite(in, task.spec().size(), nullptr, task.tally("not_finite"));
  const Projector projector(forward ? projection_geometry(task, made, task.spec())
                                    : projection_geometry(task, task.spec(), made),
                            task.pace(1));
  (projector.*Direction)(in, task.output<float>());
}

}  // namespace

void fdk_filter(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Beam beam = ct::beam_of(task.spec(), task.parameters());
  const ct::SortedAngles orbit(task.spec().attributes[attribute::angles]);
  const double step = orbit.span() / static_cast<double>(std::max<Index>(1, scan.views - 1));
  const double beyond = orbit.is_closed() ? 2 * std::numbers::pi - orbit.span() : step;
  std::vector<double> edges{-beyond};
  edges.insert(edges.end(), orbit.turns().begin(), orbit.turns().end());
  edges.push_back(orbit.span() + beyond);
  std::vector<double> turns(scan.views);
  std::vector<float> scales(scan.views);
  for (Index i = 0; i < scan.views; ++i) {
    turns[orbit.order()[i]] = edges[i + 1] + step / 2;
    scales[orbit.order()[i]] =
        static_cast<float>((edges[i + 2] - edges[i]) * (beam.divergent ? beam.detector : 1) /
                           (2 * (beam.divergent ? beam.source : 1) * beam.pixel));
  }

  const DeviceBuffer device_turns(turns);
  const Index columns = task.call().outputs[0].extent(2);
  const Index before = ct::columns_before(task.spec(), task.parameters());
  const double edge = before > 0 ? -0.5 : static_cast<double>(scan.columns) - 0.5;
  auto* out = task.output<float>();
  weigh_rays(scan,
             {orbit.is_closed() || step == 0 ? nullptr : device_turns.data(), orbit.span() + step,
              std::min(ct::longest_taper, orbit.span() / 4),
              columns > scan.columns ? beam.center - edge : 0, beam.center, beam.center_row,
              quotient(beam.pixel, beam.detector),
              beam.cone ? beam.pixel_height / beam.detector : 0, before, columns},
             out, task.tally("not_finite"));
  ramp_filter(task, {out, scan.views, scan.rows, columns}, scales);
}

ct::ProjectionGeometry projection_geometry(Task& task, const ArraySpec& scan,
                                           const ArraySpec& volume) {
  return ct::projection_geometry(
      scan, volume, task.parameters(),
      task.has("vectors") ? fetch(task.input<double>("vectors"), task.spec("vectors").size())
                          : std::vector<double>());
}

std::vector<Implementation> projection_stages() {
  return {{"fdk_filter", fdk_filter},
          {"fdk_backproject", through_projector<&Projector::smear>},
          {"fourier_backproject", fourier_backproject},
          {"project", through_projector<&Projector::apply>},
          {"project_adjoint", through_projector<&Projector::adjoint>}};
}

}  // namespace lockstep::gpu
