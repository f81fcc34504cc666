#include <numbers>

#include "cpu_reference/linalg/dense.hpp"
#include "cpu_reference/mri/stages.hpp"
#include "cpu_reference/places.hpp"

namespace lockstep::cpu {
namespace {

template <class R>
R fade_in(R t) {
  t = std::clamp<R>(t, 0, 1);
  return t * t * (3 - 2 * t);
}

Place place_of(const Volumes& shape, Index i) {
  Place at = place_of_row(shape, i / shape.width);
  at.x = i % shape.width;
  return at;
}

/// Where a place in a box around k = 0 lies in a larger one.
Place within(const Volumes& outer, const Volumes& box, const Place& at) {
  return {at.volume, at.z + outer.depth / 2 - box.depth / 2,
          at.y + outer.height / 2 - box.height / 2, at.x + outer.width / 2 - box.width / 2};
}

template <class R>
class Espirit {
 public:
  using C = std::complex<R>;

  explicit Espirit(HostTask& task)
      : task_(task),
        layout_(mri::layout_of(task.input().spec())),
        limit_(mri::calibration_limit(layout_, task.parameters())),
        coils_(layout_.coils) {}

  Vector<C> maps() {
    const Volumes space = layout_.images.times(1);
    if (coils_ == 1) return Vector<C>(space.voxels(), 1);
    correlate(mri::find_calibration(limit_, average_frames(), task_.parameters()));
    Vector<C> result(coils_ * space.voxels());
    const Index pairs = coils_ * coils_;
    const Vector<C> along_z = waves(space.depth, lags_.depth);
    const Vector<C> along_y = waves(space.height, lags_.height);
    const Vector<C> along_x = waves(space.width, lags_.width);
    parallel_for(space.rows(), task_.monitor.part(1, 2), [&](Index row) {
      const Place at = place_of_row(space, row);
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
        const Vector<C> map = leading_vector(matrix);
        for (Index coil = 0; coil < coils_; ++coil)
          result[coil * space.voxels() + row * space.width + x] = map[coil];
      }
    });
    return result;
  }

 private:
  /// Returns which places were measured.
  std::vector<std::uint8_t> average_frames() {
    const Vector<C> samples = load<C>(task_, "input");
    std::vector<std::uint8_t> sampled(limit_.voxels());
    middle_.resize(coils_ * limit_.voxels());
    each_place(limit_, {}, [&](Index i, const Place& at) {
      const C* first = &samples[offset_of(layout_.images, within(layout_.images, limit_, at))];
      R frames = 0;
      for (Index frame = 0; frame < layout_.images.count; ++frame) {
        bool measured = false;
        for (Index coil = 0; coil < coils_; ++coil) {
          const C sample = first[(frame * coils_ + coil) * layout_.images.voxels()];
          middle_[coil * limit_.voxels() + i] += sample;
          measured = measured || sample != C{};
        }
        frames += measured ? 1 : 0;
      }
      for (Index coil = 0; coil < coils_; ++coil)
        middle_[coil * limit_.voxels() + i] *= ratio<R>(1, frames);
      sampled[i] = frames > 0 ? 1 : 0;
    });
    return sampled;
  }

  /// Sums the projector onto the patches' space along its diagonals, for each pair of coils.
  void correlate(const mri::Calibration& found) {
    const Volumes& kernel = found.kernel;
    const Volumes corners{1, found.block.depth - kernel.depth + 1,
                          found.block.height - kernel.height + 1,
                          found.block.width - kernel.width + 1};
    const Index length = coils_ * kernel.voxels();
    Matrix<C> patches{corners.voxels(), length};
    each(std::ssize(patches.values), [&](Index i) {
      const Place corner = place_of(corners, i / length);
      const Place tap = place_of(kernel, i % length);
      patches.values[i] = middle_[offset_of(
          limit_, within(limit_, found.block,
                         {tap.volume, corner.z + tap.z, corner.y + tap.y, corner.x + tap.x}))];
    });
    const Monitor monitor = task_.monitor.part(0, 2);
    const Svd<C> svd(std::move(patches), monitor);
    const R level = task_.parameters().real("threshold") * svd.values()[0];
    const Matrix<C> right =
        svd.factors(std::ranges::count_if(svd.values(), [&](R value) { return value > level / 2; }))
            .second;
    Matrix<C> weighted = right;
    for (Index i = 0; i < std::ssize(right.values); ++i)
      weighted.values[i] *= fade_in(svd.values()[i / length] / level - R{0.5}) / kernel.voxels();
    const Matrix<C> projector = right.adjoint().times(weighted, monitor);
    lags_ = {1, 2 * kernel.depth - 1, 2 * kernel.height - 1, 2 * kernel.width - 1};
    correlation_.resize(lags_.voxels() * coils_ * coils_);
    for (Index i = 0; i < length * length; ++i) {
      const Place a = place_of(kernel, i / length);
      const Place b = place_of(kernel, i % length);
      const Index lag =
          offset_of(lags_, {0, a.z - b.z + kernel.depth - 1, a.y - b.y + kernel.height - 1,
                            a.x - b.x + kernel.width - 1});
      correlation_[(lag * coils_ + a.volume) * coils_ + b.volume] += std::conj(projector.values[i]);
    }
  }

  /// exp(2 pi i position lag / length), with both counted from their middles.
  static Vector<C> waves(Index length, Index lags) {
    return tabulate(length * lags, [=](Index i) {
      const Index turns = (i / lags - length / 2) * (i % lags - lags / 2);
      return std::polar<R>(1, 2 * std::numbers::pi_v<R> * turns / length);
    });
  }

  [[nodiscard]] Vector<C> leading_vector(const Vector<C>& matrix) const {
    Vector<C> vector(coils_);
    Vector<C> next(coils_);
    for (Index coil = 0; coil < coils_; ++coil)
      vector[coil] =
          middle_[offset_of(limit_, {coil, limit_.depth / 2, limit_.height / 2, limit_.width / 2})];
    R value = 0;
    for (int round = 0; round < mri::power_iterations; ++round) {
      R squares = 0;
      for (Index coil = 0; coil < coils_; ++coil)
        squares += squared(next[coil] = std::inner_product(vector.begin(), vector.end(),
                                                           &matrix[coil * coils_], C{}));
      value = std::sqrt(squares);
      for (Index coil = 0; coil < coils_; ++coil) vector[coil] = next[coil] * ratio<R>(1, value);
    }
    for (C& entry : vector) entry *= fade_in<R>((value - crop_) / mri::crop_width + 1);
    return vector;
  }

  HostTask& task_;
  mri::Layout layout_;
  Volumes limit_;
  Index coils_;
  R crop_ = task_.parameters().real("crop");
  Vector<C> middle_;  ///< Each coil's samples within the limit.
  Volumes lags_;
  Vector<C> correlation_;
};

}  // namespace

void coil_maps(HostTask& task) {
  task.monitor.check();
  if (task.call.precision == Precision::extended)
    return store(task, "output", Espirit<long double>(task).maps());
  store(task, "output", Espirit<double>(task).maps());
}

}  // namespace lockstep::cpu
