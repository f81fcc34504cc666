#include "cpu_reference/border.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages/linalg/cgls.hpp"
#include "cpu_reference/stages/linalg/dense.hpp"
#include "cpu_reference/stages/mri/stages.hpp"
#include "cpu_reference/variation.hpp"

namespace lockstep::cpu {
namespace {

/// The scanner, as a linear operator from images to samples.
template <class T>
class Encoding {
 public:
  using C = std::complex<T>;

  explicit Encoding(const HostTask& task)
      : layout(mri::layout_of(specs_of(task.inputs))),
        samples(load<C>(task, "input")),
        voxels_(layout.images.voxels()),
        maps_(task.inputs.contains("maps") ? load<C>(task, "maps")
                                           : Vector<C>(layout.slices * voxels_, 1)),
        measured_(layout.unknowns().size()),
        monitor_(task.monitor) {
    each_sample([&](Index pixel, Index sample, Index /*map*/) {
      measured_[pixel] |= samples[sample] != C{} ? 1 : 0;
    });
  }

  [[nodiscard]] Vector<C> apply(const Vector<C>& image) const {
    Vector<C> seen(samples.size());
    each_sample(
        [&](Index pixel, Index sample, Index map) { seen[sample] += maps_[map] * image[pixel]; });
    return masked(centred(seen, layout.samples(), false, monitor_));
  }

  [[nodiscard]] Vector<C> adjoint(const Vector<C>& values) const {
    const Vector<C> seen = centred(masked(values), layout.samples(), true, monitor_);
    Vector<C> image(layout.unknowns().size());
    each_sample([&](Index pixel, Index sample, Index map) {
      image[pixel] += std::conj(maps_[map]) * seen[sample];
    });
    return image;
  }

  /// The greatest sum of the maps' squares, and of a set's overlaps with the others. It bounds the
  /// operator's squared norm.
  [[nodiscard]] Wide<T> gain() const {
    const Index pitch = layout.coils * voxels_;
    return std::ranges::max(tabulate(layout.slices * layout.sets * voxels_, [&](Index i) {
      const Index set = i / voxels_;
      const C* own = &maps_[set * pitch + i % voxels_];
      Wide<T> sum = 0;
      for (Index other = -(set % layout.sets); other < layout.sets - set % layout.sets; ++other) {
        std::complex<Wide<T>> overlap;
        for (Index at = 0; at < pitch; at += voxels_)
          overlap += std::complex<Wide<T>>(std::conj(own[at])) *
                     std::complex<Wide<T>>(own[other * pitch + at]);
        sum += other == 0 ? overlap.real() : std::abs(overlap);
      }
      return sum;
    }));
  }

  mri::Layout layout;
  Vector<C> samples;

 private:
  /// A pixel's coils are visited in order, on one thread.
  template <class Visit>
  void each_sample(Visit visit) const {
    each_place(layout.images, {}, [&](Index pixel, const Place& at) {
      const Index voxel = pixel - at.volume * voxels_;
      for (Index set = 0; set < layout.sets; ++set) {
        const Index maps = (at.volume / layout.frames() * layout.sets + set) * layout.coils;
        for (Index coil = 0; coil < layout.coils; ++coil)
          visit((at.volume * layout.sets + set) * voxels_ + voxel,
                (at.volume * layout.coils + coil) * voxels_ + voxel,
                (maps + coil) * voxels_ + voxel);
      }
    });
  }

  [[nodiscard]] Vector<C> masked(Vector<C> values) const {
    each_sample([&](Index pixel, Index sample, Index /*map*/) {
      if (measured_[pixel] == 0) values[sample] = {};
    });
    return values;
  }

  Index voxels_;
  Vector<C> maps_;
  std::vector<std::uint8_t> measured_;
  const Monitor& monitor_;
};

/// The offsets of a cell's corners, which lie `step` further along each axis, around the edges.
std::array<Index, 8> corners_of(const Volumes& shape, Index i, const Place& at, Index step) {
  std::array<Index, 8> corners{i};
  const auto axes = axes_at(shape, at);
  for (int axis = 0, found = 1; axis < shape.dimensions; ++axis, found *= 2) {
    const auto [position, length, stride] = axes[axis];
    const Index move = (source_index(position + step, length, Border::wrap) - position) * stride;
    for (int k = 0; k < found; ++k) corners[found + k] = corners[k] + move;
  }
  return corners;
}

/// Sums and differences along each axis of a cell. Done twice, it multiplies by `count`.
template <class C>
void butterflies(C* cell, int count) {
  for (int gap = 1; gap < count; gap *= 2) {
    for (int k = 0; k < count; ++k) {
      if ((k & gap) != 0) cell[k] = std::exchange(cell[k - gap], cell[k - gap] + cell[k]) - cell[k];
    }
  }
}

/// Each pixel starts a cell, whose first band is its corners' mean and whose others are
/// differences.
template <class C>
Vector<C> shrink_wavelets(Vector<C> image, const Volumes& shape, Real<C> amount, int level) {
  if (level == mri::wavelet_levels || amount == 0) return image;
  const int count = 1 << shape.dimensions;
  const Real<C> part = 1 / static_cast<Real<C>>(count);
  const Index step = Index{1} << level;
  amount *= std::sqrt(part);
  Vector<C> cells(count * image.size());
  each_place(shape, {}, [&](Index i, const Place& at) {
    const std::array<Index, 8> corners = corners_of(shape, i, at, step);
    for (int k = 0; k < count; ++k) cells[count * i + k] = part * image[corners[k]];
    butterflies(&cells[count * i], count);
  });
  image = shrink_wavelets(tabulate(shape.size(), [&](Index i) { return cells[count * i]; }), shape,
                          amount, level + 1);
  each(shape.size(), [&](Index i) {
    C* cell = &cells[count * i];
    cell[0] = image[i];
    for (int k = 1; k < count; ++k) cell[k] = shrink(cell[k], amount);
    butterflies(cell, count);
  });
  each_place(shape, {}, [&](Index i, const Place& at) {
    const std::array<Index, 8> starts = corners_of(shape, i, at, -step);
    C sum;
    for (int k = 0; k < count; ++k) sum += cells[count * starts[k] + k];
    image[i] = part * sum;
  });
  return image;
}

template <class C>
Vector<C> shrink_variation(const Vector<C>& image, const Volumes& shape, Real<C> amount) {
  Vector<C> dual(shape.dimensions * image.size());
  Vector<C> ahead = dual;
  for (Index k = 1; k <= mri::inner_iterations; ++k) {
    const Vector<C> before = std::exchange(dual, ascend(image, ahead, shape, amount));
    ahead = extrapolate(dual, momentum<Real<C>>(k), before);
  }
  return add(image, -amount, inflow(dual, shape));
}

template <class T>
class Reconstruction {
 public:
  using C = std::complex<T>;

  explicit Reconstruction(HostTask& task)
      : task_(task), scanner_(task), shape_(scanner_.layout.unknowns()) {}

  void run() {
    const std::string& kind = task_.call.kind;
    if (kind == "sense.start") return start_cgls(task_, scanner_, scanner_.samples, false);
    if (kind == "sense.step")
      return step_cgls<C>(task_, scanner_, task_.parameters().real("weight") * scanner_.gain());
    if (kind == "sense.finish") return pass_on(task_, "solution", "output");
    if (kind == "compressed_sensing.step") return step_sparse();
    if (kind == "compressed_sensing.finish") return pass_on(task_, "image", "output");
    if (kind == "low_rank_sparse.step") return step_dynamic();
    if (kind == "low_rank_sparse.finish") return finish_dynamic();
    start_from_zero(task_);
    store_number(task_, "scale", greatest_magnitude(scanner_.adjoint(scanner_.samples)));
    store_number(task_, "gain", scanner_.gain());
  }

 private:
  [[nodiscard]] Vector<C> gradient_at(const Vector<C>& image) const {
    return scanner_.adjoint(add(scanner_.apply(image), -1, scanner_.samples));
  }

  [[nodiscard]] T amount(const char* weight, Wide<T> step) const {
    return static_cast<T>(task_.parameters().real(weight) * step * number(task_, "scale"));
  }

  /// Stores a part's new value and where its next step starts from. Returns its old value.
  Vector<C> advance(const char* name, const char* ahead, const Vector<C>& value) {
    Vector<C> before = load<C>(task_, name);
    store(task_, name, value);
    store(task_, ahead,
          extrapolate(value, momentum<T>(task_.parameters().integer("iteration")), before));
    return before;
  }

  void step_sparse() {
    const Wide<T> step = ratio<Wide<T>>(1, number(task_, "gain"));
    Vector<C> image = load<C>(task_, "ahead");
    image = add(image, static_cast<T>(-step), gradient_at(image));
    image = task_.parameters().choice("penalty") == "tv"
                ? shrink_variation(image, shape_, amount("weight", step))
                : shrink_wavelets(image, shape_, amount("weight", step), 0);
    store_number(task_, "residual", relative_distance(image, advance("image", "ahead", image)));
  }

  void step_dynamic() {
    using W = Wide<T>;
    const W step = ratio<W>(0.5, number(task_, "gain"));
    Vector<C> background = load<C>(task_, "background_ahead");
    Vector<C> change = load<C>(task_, "change_ahead");
    const Vector<C> gradient = gradient_at(add(background, 1, change));
    for (Vector<C>* part : {&background, &change})
      *part = shrink_wavelets(add(*part, static_cast<T>(-step), gradient), shape_,
                              amount("wavelet_weight", step), 0);
    const mri::Layout& layout = scanner_.layout;
    const primitives::Lines time{layout.slices, layout.frames(), layout.sets * shape_.voxels()};
    for (auto slice = background.begin(); slice != background.end();
         slice += time.length * time.inner) {
      const Svd<std::complex<W>> svd(
          {time.length, time.inner, {slice, slice + time.length * time.inner}}, task_.monitor);
      std::ranges::transform(
          svd.shrunk(amount("weight", step) * std::sqrt(static_cast<W>(shape_.voxels())),
                     std::ssize(svd.values()))
              .values,
          slice, [](std::complex<W> value) { return C(value); });
    }
    const auto frames = static_cast<T>(time.length);
    const T level = amount("sparse_weight", step) * std::sqrt(frames);
    Fourier<T>::along(change, time, false, task_.monitor);
    each(shape_.size(), [&](Index i) { change[i] = shrink(change[i], level) / frames; });
    Fourier<T>::along(change, time, true, task_.monitor);
    const Vector<C> before = add(advance("background", "background_ahead", background), 1,
                                 advance("change", "change_ahead", change));
    store_number(task_, "residual", relative_distance(add(background, 1, change), before));
  }

  void finish_dynamic() {
    store(task_, "output", add(load<C>(task_, "background"), 1, load<C>(task_, "change")));
    pass_on(task_, "background", "low_rank");
    pass_on(task_, "change", "sparse");
  }

  HostTask& task_;
  Encoding<T> scanner_;
  Volumes shape_;
};

}  // namespace

void reconstruct(HostTask& task) {
  with_precision(task, [&]<class T>(T) { Reconstruction<T>(task).run(); });
}

}  // namespace lockstep::cpu
