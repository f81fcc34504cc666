// Each direction is four kernels: the views' transforms, the gridding, and the slices' transforms
// along y and along x. Padding, cropping and every factor are part of a transform's loads and
// stores.

#include <cmath>
#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "gpu/array/line_fft.cuh"
#include "gpu/base/each.cuh"
#include "gpu/operators/fourier_slices.hpp"
#include "gpu/operators/gridding_kernel.cuh"

namespace lockstep::gpu {
namespace {

using Tables = FourierSlices::Tables;

std::vector<Spoke> sorted_by_angle(std::vector<Spoke> spokes) {
  for (int view = 0; Spoke & spoke : spokes) {
    const double angle = std::atan2(spoke.y, spoke.x);
    spoke.angle =
        static_cast<float>(angle - std::numbers::pi * std::floor(angle / std::numbers::pi));
    spoke.view = view++;
  }
  std::stable_sort(spokes.begin(), spokes.end(),
                   [](const Spoke& a, const Spoke& b) { return a.angle < b.angle; });
  return spokes;
}

void fill_factors(Spokes spokes, double scale, Complex<float>* factors) {
  tabulate_voxels(
      "shifting", factors, {1, 1, spokes.count, spokes.half()},
      [=] __device__(Index, const Voxel& at) {
        const Spoke spoke = spokes.sorted[at.y];
        const double frequency = static_cast<double>(at.x) / spokes.length;
        const auto blur = static_cast<float>(frequency * spoke.width);
        const float response = at.x == 0 ? 1 : sinpif(blur) / (std::numbers::pi_v<float> * blur);
        const double turns = frequency * spoke.shift;
        Complex<float> phase;
        sincospif(static_cast<float>(2 * (turns - rint(turns))), &phase.im, &phase.re);
        return phase * (response * response * static_cast<float>(scale / spokes.length));
      });
}

/// Slices that are transformed along x alone are [slice][y / 4][x][y % 4], so that a line along
/// either axis fills whole sectors with its neighbours.
constexpr Index halfway_at(const Tables& tables, Index slice, int y, int x) {
  return ((slice * divide_up(tables.height, 4) + y / 4) * tables.spokes.half() + x) * 4 + y % 4;
}

__device__ int signed_frequency(int k, int length) { return 2 * k < length ? k : k - length; }

/// Groups are filled up with the last slice. `scan` begins at the first slice's row.
void transform_views(const Tables& tables, const LineFft& fft, const float* scan, int slices,
                     int pairs, Complex<float>* spectra) {
  const Spokes spokes = tables.spokes;
  const int together = 2 * pairs;
  each_line("transforming views", fft, divide_up(slices, together) * spokes.count * together,
            [=] __device__(const auto& line) {
              const Index group_and_spoke = line.index() / together;
              const auto spoke = static_cast<int>(group_and_spoke % spokes.count);
              const auto slice = static_cast<int>(
                  min(group_and_spoke / spokes.count * together + line.index() % together,
                      Index{slices - 1}));
              const float* in =
                  scan + (Index{spokes.sorted[spoke].view} * tables.rows + slice) * tables.columns;
              line.forward_real([&](int i) {
                return i < tables.columns ? zero_unless_finite(__ldg(in + i)) : 0.0F;
              });
              const Complex<float>* factors = tables.factors + Index{spoke} * spokes.half();
              Complex<float>* out = spectra + line.index() / 2 * spokes.length + line.index() % 2;
              line.read_half_spectrum([&](int k, Complex<float> value) {
                if (k < spokes.half()) out[2 * k] = value * read_only(factors + k);
              });
            });
}

void restore_views(const Tables& tables, const LineFft& fft, const Complex<float>* spectra,
                   int slices, float* scan) {
  const Spokes spokes = tables.spokes;
  each_line("transforming views back", fft, Index{spokes.count} * slices,
            [=] __device__(const auto& line) {
              const Index spoke = line.index() / slices;
              const Complex<float>* in = spectra + line.index() * spokes.half();
              const Complex<float>* factors = tables.factors + spoke * spokes.half();
              line.inverse_real([&](int k) {
                return k <= ct::last_frequency(spokes.length) ? in[k] * conj(factors[k])
                                                              : Complex<float>{};
              });
              float* out =
                  scan + (Index{spokes.sorted[spoke].view} * tables.rows + line.index() % slices) *
                             tables.columns;
              line.each(tables.columns, [&](int i) { out[i] = line.real_sample(i); });
            });
}

void transform_rows(const Tables& tables, const LineFft& fft, const float* volume, int slices,
                    Complex<float>* halfway) {
  each_line(
      "transforming rows", fft, Index{slices} * tables.height, [=] __device__(const auto& line) {
        const auto y = static_cast<int>(line.index() % tables.height);
        const float* in = volume + line.index() * tables.width;
        const float gain = tables.row_gains[y];
        line.forward_real([&](int i) {
          const int x = pixel_of(i, tables.width, tables.spokes.length);
          return x < tables.width
                     ? zero_unless_finite(__ldg(in + x)) * (gain * __ldg(tables.column_gains + x))
                     : 0.0F;
        });
        Complex<float>* out = halfway + halfway_at(tables, line.index() / tables.height, y, 0);
        line.read_half_spectrum([&](int x, Complex<float> value) {
          if (x < tables.spokes.half()) out[4 * x] = value;
        });
      });
}

void restore_rows(const Tables& tables, const LineFft& fft, const Complex<float>* halfway,
                  int slices, float* volume) {
  each_line("transforming rows back", fft, Index{slices} * tables.height,
            [=] __device__(const auto& line) {
              const auto y = static_cast<int>(line.index() % tables.height);
              const Complex<float>* in =
                  halfway + halfway_at(tables, line.index() / tables.height, y, 0);
              line.inverse_real(
                  [&](int x) { return x < tables.spokes.half() ? in[4 * x] : Complex<float>{}; });
              float* out = volume + line.index() * tables.width;
              const float gain = tables.row_gains[y];
              line.each(tables.width, [&](int x) {
                out[x] = line.real_sample(sample_of(x, tables.width, tables.spokes.length)) *
                         (gain * __ldg(tables.column_gains + x));
              });
            });
}

void transform_columns(const Tables& tables, const LineFft& fft, const Complex<float>* halfway,
                       int slices, Complex<float>* grids) {
  const Spokes spokes = tables.spokes;
  each_line(
      "transforming columns", fft, Index{slices} * spokes.half(), [=] __device__(const auto& line) {
        const auto x = static_cast<int>(line.index() % spokes.half());
        const Complex<float>* in = halfway + halfway_at(tables, line.index() / spokes.half(), 0, x);
        line.forward([&](int i) {
          const int y = pixel_of(i, tables.height, spokes.length);
          return y < tables.height ? in[halfway_at(tables, 0, y, 0)] : Complex<float>{};
        });
        Complex<float>* out = grids + line.index() * spokes.length;
        line.read_spectrum([&](int k, Complex<float> value) {
          if (spokes.reach(x, signed_frequency(k, spokes.length))) out[k] = value;
        });
      });
}

void restore_columns(const Tables& tables, const LineFft& fft, const Complex<float>* grids,
                     int slices, Complex<float>* halfway) {
  const Spokes spokes = tables.spokes;
  each_line(
      "transforming columns back", fft, Index{slices} * spokes.half(),
      [=] __device__(const auto& line) {
        const auto x = static_cast<int>(line.index() % spokes.half());
        const Complex<float>* in = grids + line.index() * spokes.length;
        line.inverse([&](int k) {
          return spokes.reach(x, signed_frequency(k, spokes.length)) ? in[k] : Complex<float>{};
        });
        Complex<float>* out = halfway + halfway_at(tables, line.index() / spokes.half(), 0, x);
        line.each(tables.height, [&](int y) {
          out[halfway_at(tables, 0, y, 0)] =
              line.sample(sample_of(y, tables.height, spokes.length));
        });
      });
}

/// Calls `some` with the first of each batch of slices, and their number.
template <class Some>
void in_batches(const Tables& tables, int batch, const LaunchProgress& progress, Some some) {
  constexpr int batches_between_reports = 16;
  for (int first = 0; first < tables.rows; first += batch) {
    if (first > 0 && first / batch % batches_between_reports == 0 && progress.report)
      progress.report(first, tables.rows);
    some(first, std::min(batch, tables.rows - first));
  }
}

}  // namespace

FourierSlices::FourierSlices(std::vector<Spoke> spokes, Index columns, const Volumes& slices,
                             double scale)
    : length_(static_cast<int>(ct::padded_length(std::max(columns, slices.longest())))),
      spokes_(sorted_by_angle(spokes)),
      factors_(std::ssize(spokes) * length_ / 2),
      row_gains_(kernel_gains(slices.height, length_)),
      column_gains_(kernel_gains(slices.width, length_)),
      real_(length_ / 2),
      complex_(length_),
      tables_{{spokes_.data(), static_cast<int>(spokes.size()), length_},
              factors_.data(),
              row_gains_.data(),
              column_gains_.data(),
              static_cast<int>(slices.count),
              static_cast<int>(columns),
              static_cast<int>(slices.height),
              static_cast<int>(slices.width)} {
  fill_factors(tables_.spokes, scale, factors_.data());
}

int FourierSlices::batch() const {
  constexpr int group = 2 * gridded_pairs;
  const Index values = Index{length_ / 2} * (length_ + tables_.spokes.count + tables_.height);
  if (tables_.rows <= 4 || group * values > Index{1} << 30) return std::min(2, tables_.rows);
  return static_cast<int>(std::min<Index>(
      tables_.rows, group * std::max<Index>(1, (Index{1} << 26) / (group * values))));
}

void FourierSlices::project(const float* volume, float* scan,
                            const LaunchProgress& progress) const {
  const Spokes& spokes = tables_.spokes;
  const DeviceBuffer<Complex<float>> halfway(halfway_at(tables_, batch(), 0, 0));
  const DeviceBuffer<Complex<float>> grids(spokes.cell(batch(), 0, 0));
  const DeviceBuffer<Complex<float>> spectra(Index{batch()} * spokes.count * spokes.half());
  in_batches(tables_, batch(), progress, [&](Index first, int slices) {
    transform_rows(tables_, real_, volume + first * tables_.height * tables_.width, slices,
                   halfway.data());
    transform_columns(tables_, complex_, halfway.data(), slices, grids.data());
    interpolate_spokes(spokes, grids.data(), slices, spectra.data());
    restore_views(tables_, real_, spectra.data(), slices, scan + first * tables_.columns);
  });
}

void FourierSlices::backproject(const float* scan, float* volume,
                                const LaunchProgress& progress) const {
  const Spokes& spokes = tables_.spokes;
  const auto pairs_for = [](int slices) { return slices > 2 ? gridded_pairs : 1; };
  const DeviceBuffer<Complex<float>> spectra(divide_up(batch(), 2 * pairs_for(batch())) *
                                             pairs_for(batch()) * spokes.count * length_);
  const DeviceBuffer<Complex<float>> grids(spokes.cell(batch(), 0, 0));
  const DeviceBuffer<Complex<float>> halfway(halfway_at(tables_, batch(), 0, 0));
  in_batches(tables_, batch(), progress, [&](Index first, int slices) {
    transform_views(tables_, real_, scan + first * tables_.columns, slices, pairs_for(slices),
                    spectra.data());
    spread_spokes(spokes, spectra.data(), slices, pairs_for(slices), grids.data());
    restore_columns(tables_, complex_, grids.data(), slices, halfway.data());
    restore_rows(tables_, real_, halfway.data(), slices,
                 volume + first * tables_.height * tables_.width);
  });
}

}  // namespace lockstep::gpu
