#include <numbers>
#include <span>
#include <utility>

#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

template <class R>
R fade_in(R t) {
  t = std::clamp<R>(t, 0, 1);
  return t * t * (3 - 2 * t);
}

/// The coordinates in a larger box of a point in a smaller one, when both are centred on k = 0.
VoxelIndex within(const Volumes& outer, const Volumes& box, const VoxelIndex& at) {
  return {at.volume, at.z + outer.depth / 2 - box.depth / 2,
          at.y + outer.height / 2 - box.height / 2, at.x + outer.width / 2 - box.width / 2};
}

/// ESPIRiT (Uecker and others, Magn. Reson. Med. 71, 990, 2014), for one slice.
template <class R>
class Espirit {
 public:
  using C = std::complex<R>;

  Espirit(HostTask& task, Index slice)
      : task_(task),
        slice_(slice),
        sets_(mri::sets_of(task.input().spec(), task.parameters())),
        layout_(mri::layout_of(task.input().spec())),
        limit_(mri::calibration_limit(layout_, task.parameters())),
        coils_(layout_.coils) {}

  Vector<C> maps() {
    const Volumes space = layout_.images.times(1);
    if (coils_ == 1) return Vector<C>(space.voxels(), 1);
    correlate(mri::find_calibration(limit_, average_frames(), task_.parameters()));
    Vector<C> result(sets_ * coils_ * space.voxels());
    const Index pairs = coils_ * coils_;
    const Vector<C> along_z = waves(space.depth, lags_.depth);
    const Vector<C> along_y = waves(space.height, lags_.height);
    const Vector<C> along_x = waves(space.width, lags_.width);
    parallel_for(space.rows(), task_.monitor.part(1, 2), [&](Index row) {
      const VoxelIndex at = start_of_row(space, row);
      Vector<C> line(lags_.width * pairs);
      for (Index lag = 0; lag < lags_.rows(); ++lag) {
        const C wave = along_z[at.z * lags_.depth + lag / lags_.height] *
                       along_y[at.y * lags_.height + lag % lags_.height];
        for (Index i = 0; i < std::ssize(line); ++i)
          line[i] += wave * correlation_[lag * std::ssize(line) + i];
      }
      for (Index x = 0; x < space.width; ++x) {
        Vector<C> matrix(pairs);
        for (Index lag = 0; lag < lags_.width; ++lag) {
          for (Index i = 0; i < pairs; ++i)
            matrix[i] += along_x[x * lags_.width + lag] * line[lag * pairs + i];
        }
        Vector<C> map;
        for (Index set = 0; set < sets_; ++set) {
          const R strength = next_vector(matrix, map);
          for (Index coil = 0; coil < coils_; ++coil)
            result[(set * coils_ + coil) * space.voxels() + row * space.width + x] =
                map[coil] * strength;
        }
      }
    });
    return result;
  }

 private:
  /// Averages the frames' measured samples near k = 0. Returns which points were measured.
  std::vector<std::uint8_t> average_frames() {
    const ArraySpec one{
        task_.input().spec().dtype, {{"sample", layout_.samples().size() / layout_.slices}}, {}};
    const Vector<C> samples =
        load<C>(Array(one, task_.input().memory().slice(slice_ * one.bytes(), one.bytes())));
    std::vector<std::uint8_t> sampled(limit_.voxels());
    calibration_.resize(coils_ * limit_.voxels());
    each_voxel(limit_, {}, [&](Index i, const VoxelIndex& at) {
      const C* first = &samples[offset_of(layout_.images, within(layout_.images, limit_, at))];
      R frames = 0;
      for (Index frame = 0; frame < layout_.frames(); ++frame) {
        bool measured = false;
        for (Index coil = 0; coil < coils_; ++coil) {
          const C sample = first[(frame * coils_ + coil) * layout_.images.voxels()];
          calibration_[coil * limit_.voxels() + i] += sample;
          measured = measured || sample != C{};
        }
        frames += measured ? 1 : 0;
      }
      for (Index coil = 0; coil < coils_; ++coil)
        calibration_[coil * limit_.voxels() + i] *= ratio<R>(1, frames);
      sampled[i] = frames > 0 ? 1 : 0;
    });
    return sampled;
  }

  /// Sums the projector onto the patches' space along its diagonals, for each pair of coils.
  void correlate(const mri::CalibrationRegion& found) {
    const Volumes& kernel = found.kernel;
    const Volumes corners{1, found.block.depth - kernel.depth + 1,
                          found.block.height - kernel.height + 1,
                          found.block.width - kernel.width + 1};
    const Index length = coils_ * kernel.voxels();
    Matrix<C> patches{corners.voxels(), length};
    each(std::ssize(patches.values), [&](Index i) {
      const VoxelIndex corner = voxel_at(corners, i / length);
      const VoxelIndex tap = voxel_at(kernel, i % length);
      patches.values[i] = calibration_[offset_of(
          limit_, within(limit_, found.block,
                         {tap.volume, corner.z + tap.z, corner.y + tap.y, corner.x + tap.x}))];
    });
    const Monitor monitor = task_.monitor.part(0, 2);
    const Svd<C> svd(std::move(patches), monitor);
    const R level = task_.parameters().real("threshold") * svd.values()[0];
    const Matrix<C> right = svd.right_factor(
        std::ranges::count_if(svd.values(), [&](R value) { return value > level / 2; }));
    Matrix<C> weighted = right;
    for (Index k = 0; k < right.rows; ++k) {
      const R weight = fade_in(svd.values()[k] / level - R{0.5}) / kernel.voxels();
      for (C& value : std::span(weighted.row(k), length)) value *= weight;
    }
    const Matrix<C> projector = right.adjoint().times(weighted, monitor);
    lags_ = {1, 2 * kernel.depth - 1, 2 * kernel.height - 1, 2 * kernel.width - 1};
    correlation_.resize(lags_.voxels() * coils_ * coils_);
    const auto taps = tabulate(length, [&](Index i) { return voxel_at(kernel, i); });
    const C* entry = projector.values.data();
    for (const VoxelIndex& a : taps) {
      for (const VoxelIndex& b : taps) {
        const Index lag =
            offset_of(lags_, {0, a.z - b.z + kernel.depth - 1, a.y - b.y + kernel.height - 1,
                              a.x - b.x + kernel.width - 1});
        correlation_[(lag * coils_ + a.volume) * coils_ + b.volume] += std::conj(*entry++);
      }
    }
  }

  /// exp(2 pi i position lag / length), with both counted from their middles.
  static Vector<C> waves(Index length, Index lags) {
    return tabulate(length * lags, [=](Index i) {
      const Index turns = (i / lags - length / 2) * (i % lags - lags / 2);
      return std::polar<R>(1, 2 * std::numbers::pi_v<R> * turns / length);
    });
  }

  /// Replaces an eigenvector, or an empty one, by the next, with the definition's fixed number of
  /// power iterations. Returns the map's weight, which fades with its eigenvalue.
  R next_vector(const Vector<C>& matrix, Vector<C>& vector) const {
    const Vector<C> before = std::exchange(vector, Vector<C>(coils_));
    Vector<C> next(coils_);
    for (Index coil = 0; coil < coils_; ++coil)
      vector[coil] =
          calibration_[offset_of(limit_,
                                 {coil, limit_.depth / 2, limit_.height / 2, limit_.width / 2})] *
          std::polar<R>(1, before.empty() ? 0 : mri::second_start_turn * static_cast<double>(coil));
    R value = 0;
    for (int round = 0; round < mri::power_iterations; ++round) {
      for (Index coil = 0; coil < coils_; ++coil)
        next[coil] = std::inner_product(vector.begin(), vector.end(), &matrix[coil * coils_], C{});
      C overlap;
      for (std::size_t coil = 0; coil < before.size(); ++coil)
        overlap += std::conj(before[coil]) * next[coil];
      for (std::size_t coil = 0; coil < before.size(); ++coil) next[coil] -= overlap * before[coil];
      R squares = 0;
      for (const C& entry : next) squares += squared(entry);
      value = std::sqrt(squares);
      for (Index coil = 0; coil < coils_; ++coil) vector[coil] = next[coil] * ratio<R>(1, value);
    }
    return fade_in<R>((value - crop_) / mri::crop_width + 1);
  }

  HostTask& task_;
  Index slice_;
  Index sets_;
  mri::KspaceLayout layout_;
  Volumes limit_;
  Index coils_;
  R crop_ = task_.parameters().real("crop");
  Vector<C> calibration_;  ///< Each coil's samples within the limit.
  Volumes lags_;
  Vector<C> correlation_;
};

}  // namespace

void coil_maps(HostTask& task) {
  task.monitor.check();
  with_wide_precision(task, [&]<class R>(R) {
    Vector<std::complex<R>> maps = Espirit<R>(task, 0).maps();
    maps.reserve(task.outputs[0].size());
    for (Index slice = 1; std::ssize(maps) < task.outputs[0].size(); ++slice)
      std::ranges::copy(Espirit<R>(task, slice).maps(), std::back_inserter(maps));
    store(task, "output", maps);
  });
}

}  // namespace lockstep::cpu
