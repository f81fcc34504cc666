#include <array>
#include <utility>

#include "core/stages/deconvolution/definitions.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/convolution.hpp"
#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/deconvolution/psf.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
class RichardsonLucy {
 public:
  explicit RichardsonLucy(HostTask& task)
      : task_(task),
        layout_(deconvolution::layout_of(specs_of(task.inputs), task.parameters())),
        grid_(layout_.grid),
        input_(task.input().values<Stored<T>>()),
        background_(static_cast<T>(task.parameters().real("background"))) {}

  /// The port "weight" holds how much of each voxel's blur falls within the image, and "level" each
  /// volume's mean, which is the first estimate.
  void start() {
    const Spectrum response = transfer_function<T>(task_, layout_);
    store(task_, "transfer", response);
    Vector<T> seen(grid_.voxels());
    each_voxel(grid_.times(1), {}, [&](Index i, const VoxelIndex& at) {
      seen[i] = is_within(layout_.image, at) ? 1 : 0;
    });
    Vector<T> weights;
    const Index bins = grid_.half_spectrum().voxels();
    for (auto own = response.begin(); own != response.end(); own += bins) {
      const auto blur =
          operators::convolution<T>({own, own + bins}, grid_.times(1), 1, task_.monitor);
      std::ranges::copy(blur.adjoint(seen), std::back_inserter(weights));
    }
    store(task_, "weight", weights);
    const Index voxels = layout_.image.voxels();
    Vector<T> levels(grid_.count);
    for (Index v = 0; v < grid_.count; ++v)
      levels[v] = static_cast<T>(
          sum_of(voxels, [&](Index i) { return Wide<T>{counts(v * voxels + i)}; }) / voxels);
    store(task_, "level", levels);
    const Vector<T> flat =
        tabulate(grid_.size(), [&](Index i) { return levels[i / grid_.voxels()]; });
    store(task_, "estimate", flat);
    store(task_, "ahead", accelerated() ? flat : Vector<T>(1));
    store(task_, "change", Vector<T>(accelerated() ? flat.size() : 1));
  }

  void step() {
    const Vector<T> from = load<T>(task_, accelerated() ? "ahead" : "estimate");
    const auto blur = operators::convolution(load<std::complex<T>>(task_, "transfer"), grid_,
                                             layout_.volumes_per_psf, task_.monitor);
    const Vector<T> levels = load<T>(task_, "level");
    const Vector<T> weight = load<T>(task_, "weight");
    Vector<T> work = blur.forward(from);
    Vector<T> misfit(input_.size());
    each_voxel(grid_, {}, [&](Index i, const VoxelIndex& at) {
      const T blurred = std::exchange(work[i], 0) + background_;
      if (!is_within(layout_.image, at)) return;
      const Index pixel = offset_of(layout_.image, at);
      misfit[pixel] = blurred - counts(pixel);
      work[i] = ratio(
          counts(pixel),
          std::max(blurred, static_cast<T>(deconvolution::least_blurred) * levels[at.volume]));
    });
    const Wide<T> data = sum_of(std::ssize(input_), [&](Index i) { return squared(counts(i)); });
    store_number(task_, "residual", std::sqrt(ratio(squared_norm(misfit), data)));

    work = blur.adjoint(work);
    const auto tv = static_cast<T>(task_.parameters().real("tv"));
    const Vector<T> curvature = tv > 0
                                    ? operators::gradient<T>(grid_).adjoint(normals(from, levels))
                                    : Vector<T>(from.size());
    each_voxel(grid_, {}, [&](Index i, const VoxelIndex& at) {
      const T seen = weight[i - (at.volume - layout_.psf_of(at.volume)) * grid_.voxels()];
      const T divisor = std::max(seen, static_cast<T>(deconvolution::least_weight));
      work[i] = std::max(from[i] * (work[i] + (divisor - seen)) / divisor / (1 + tv * curvature[i]),
                         T{0});
    });
    store(task_, "estimate", work);
    if (accelerated()) return accelerate(work, add(work, -1, from));
    for (const char* unused : {"ahead", "change"}) store_number(task_, unused, 0);
  }

  void finish() { write_without_padding(task_, layout_, load<T>(task_, "estimate")); }

 private:
  using Spectrum = Fourier<T>::Spectrum;

  [[nodiscard]] bool accelerated() const {
    return task_.parameters().choice("acceleration") != "none";
  }
  [[nodiscard]] T counts(Index i) const { return std::max<T>(input_[i], 0); }

  /// The gradient over its length, whose divergence is the curvature that TV penalises.
  [[nodiscard]] Vector<T> normals(const Vector<T>& image, const Vector<T>& levels) const {
    Vector<T> field(grid_.dimensions * image.size());
    each_voxel(grid_, {}, [&](Index i, const VoxelIndex& at) {
      const std::array<T, 3> slope = operators::forward_differences(image, grid_, i, at);
      const auto length = static_cast<T>(
          std::sqrt(squared(slope[0]) + squared(slope[1]) + squared(slope[2]) +
                    squared(deconvolution::least_gradient * Wide<T>{levels[at.volume]})));
      for (int axis = 0; axis < grid_.dimensions; ++axis)
        field[axis * grid_.size() + i] = ratio(slope[axis], length);
    });
    return field;
  }

  /// Biggs and Andrews's acceleration (Applied Optics 36, 1766, 1997) extrapolates each volume by
  /// how well its last two changes agree.
  void accelerate(const Vector<T>& estimate, const Vector<T>& change) {
    const Vector<T> earlier = load<T>(task_, "change");
    Vector<T> extrapolated = load<T>(task_, "estimate");
    for (Index first = 0; first < grid_.size(); first += grid_.voxels()) {
      const auto product = [&](const Vector<T>& with) {
        return sum_of(grid_.voxels(),
                      [&](Index i) { return Wide<T>{earlier[first + i]} * with[first + i]; });
      };
      const auto factor =
          static_cast<T>(std::clamp<Wide<T>>(ratio(product(change), product(earlier)), 0, 1));
      each(grid_.voxels(), [&](Index i) {
        const T now = estimate[first + i];
        extrapolated[first + i] = std::max(now + factor * (now - extrapolated[first + i]),
                                           static_cast<T>(deconvolution::least_extrapolated) * now);
      });
    }
    store(task_, "ahead", extrapolated);
    store(task_, "change", change);
  }

  HostTask& task_;
  deconvolution::BlurLayout layout_;
  Volumes grid_;
  std::span<const Stored<T>> input_;
  T background_;
};

}  // namespace

SolverPhases richardson_lucy() {
  return {[](HostTask& task) {
            with_precision(task, [&]<class T>(T) { RichardsonLucy<T>(task).start(); });
          },
          [](HostTask& task) {
            with_precision(task, [&]<class T>(T) { RichardsonLucy<T>(task).step(); });
          },
          [](HostTask& task) {
            with_precision(task, [&]<class T>(T) { RichardsonLucy<T>(task).finish(); });
          }};
}

}  // namespace lockstep::cpu
