#include "cpu_reference/stages/deconvolution/stages.hpp"

#include <numbers>

#include "core/stages/deconvolution/stages.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages/filters/stages.hpp"
#include "cpu_reference/variation.hpp"

namespace lockstep::cpu {
namespace {

using namespace deconvolution;

Vector<long double> psf_values(const HostTask& task, const Layout& layout, Index channel) {
  if (task.inputs.contains("psf")) {
    Numbers given(layout.psf.voxels());
    task.inputs.at("psf").read(channel * layout.psf.voxels(), given);
    if (count_not_finite(task.inputs.at("psf")) > 0 || std::ranges::max(given) <= 0) refuse_psf();
    clean_psf(given, layout.psf, task.parameters());
    return tabulate(std::ssize(given), [&](Index i) { return std::max<long double>(given[i], 0); });
  }
  const std::array bells{gaussian_taps<long double>(layout.sigma[0], layout.psf.depth / 2),
                         gaussian_taps<long double>(layout.sigma[1], layout.psf.height / 2),
                         gaussian_taps<long double>(layout.sigma[2], layout.psf.width / 2)};
  Vector<long double> values(layout.psf.voxels());
  each_place(layout.psf, {}, [&](Index i, const Place& at) {
    values[i] = bells[0][at.z] * bells[1][at.y] * bells[2][at.x];
  });
  return values;
}

/// On one volume of the grid, with its centre at the origin.
Vector<long double> centred_psf(HostTask& task, const Layout& layout, Index channel) {
  const Vector<long double> values = psf_values(task, layout, channel);
  const Volumes& psf = layout.psf;
  task.counts["pedestal"] += pedestal_count(
      psf.size(), static_cast<double>(std::ranges::min(values) / std::ranges::max(values)));
  const auto place = [&](Index i) {
    return Place{0, i / psf.width / psf.height, i / psf.width % psf.height, i % psf.width};
  };
  const long double top = peak_level * std::ranges::max(values);
  const auto moment = [&](Index Place::* axis) {
    return sum_of(psf.voxels(), [&](Index i) {
      return values[i] < top ? 0 : values[i] * (axis ? place(i).*axis : 1);
    });
  };
  // An even, symmetric PSF has its centroid on a half, which rounding must not tip.
  const auto centre = [&](Index Place::* axis) {
    return static_cast<Index>(moment(axis) / moment(nullptr) + 0.501L);
  };
  const Place middle{0, centre(&Place::z), centre(&Place::y), centre(&Place::x)};
  const long double total = std::accumulate(values.begin(), values.end(), 0.0L);
  const Volumes& grid = layout.grid;
  Vector<long double> wrapped(grid.voxels());
  for (Index i = 0; i < psf.voxels(); ++i) {
    const auto wrap = [&](Index Place::* axis, Index length) {
      return source_index(place(i).*axis - middle.*axis, length, Border::wrap);
    };
    wrapped[offset_of(grid, {0, wrap(&Place::z, grid.depth), wrap(&Place::y, grid.height),
                             wrap(&Place::x, grid.width)})] += values[i] / total;
  }
  return wrapped;
}

template <class T>
class Deconvolution {
 public:
  explicit Deconvolution(HostTask& task)
      : task_(task),
        layout_(layout_of(specs_of(task.inputs), task.parameters())),
        grid_(layout_.grid),
        input_(task.input().values<Stored<T>>()),
        background_(static_cast<T>(task.parameters().real("background"))) {}

  void wiener() {
    Spectrum filter = transfer();
    const Wide<T> balance = task_.parameters().real("balance");
    each_place(grid_.times(layout_.psfs).half_spectrum(), {}, [&](Index i, const Place& at) {
      Wide<T> laplacian = 0;
      for (const AxisView& axis : axes_at(grid_, at))
        laplacian +=
            4 * squared(std::sin(std::numbers::pi_v<Wide<T>> * axis.position / axis.length));
      filter[i] /= static_cast<T>(squared(filter[i]) + balance * laplacian * laplacian);
    });
    const Volumes& image = layout_.image;
    Vector<T> padded(grid_.size());
    each_place(grid_, {}, [&](Index i, const Place& at) {
      const auto reflect = [](Index position, Index length, Index whole) {
        return source_index(2 * position < length + whole ? position : position - whole, length,
                            Border::reflect);
      };
      padded[i] = input_[offset_of(image, {at.volume, reflect(at.z, image.depth, grid_.depth),
                                           reflect(at.y, image.height, grid_.height),
                                           reflect(at.x, image.width, grid_.width)})] -
                  background_;
    });
    write_image(convolve(padded, filter, true));
  }

  void start() {
    const Spectrum response = transfer();
    store(task_, "transfer", response);
    Vector<T> seen(grid_.voxels());
    each_place(grid_.times(1), {},
               [&](Index i, const Place& at) { seen[i] = is_within(layout_.image, at) ? 1 : 0; });
    Vector<T> weights;
    for (auto own = response.begin(); own != response.end(); own += grid_.half_spectrum().voxels())
      std::ranges::copy(convolve(seen, {own, own + grid_.half_spectrum().voxels()}, true),
                        std::back_inserter(weights));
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
    const Spectrum response = load<std::complex<T>>(task_, "transfer");
    const Vector<T> levels = load<T>(task_, "level");
    const Vector<T> weight = load<T>(task_, "weight");
    Vector<T> work = convolve(from, response, false);
    Vector<T> misfit(input_.size());
    each_place(grid_, {}, [&](Index i, const Place& at) {
      const T blurred = std::exchange(work[i], 0) + background_;
      if (!is_within(layout_.image, at)) return;
      const Index pixel = offset_of(layout_.image, at);
      misfit[pixel] = blurred - counts(pixel);
      work[i] = ratio(counts(pixel),
                      std::max(blurred, static_cast<T>(least_blurred) * levels[at.volume]));
    });
    const Wide<T> data = sum_of(std::ssize(input_), [&](Index i) { return squared(counts(i)); });
    store_number(task_, "residual", std::sqrt(ratio(squared_norm(misfit), data)));

    work = convolve(work, response, true);
    const auto tv = static_cast<T>(task_.parameters().real("tv"));
    const Vector<T> curvature =
        tv > 0 ? inflow(normals(from, levels), grid_) : Vector<T>(from.size());
    each_place(grid_, {}, [&](Index i, const Place& at) {
      const T seen = weight[i - (at.volume - layout_.psf_of(at.volume)) * grid_.voxels()];
      const T divisor = std::max(seen, static_cast<T>(least_weight));
      work[i] = std::max(from[i] * (work[i] + (divisor - seen)) / divisor / (1 + tv * curvature[i]),
                         T{0});
    });
    store(task_, "estimate", work);
    if (accelerated()) return look_ahead(work, add(work, -1, from));
    for (const char* unused : {"ahead", "change"}) store_number(task_, unused, 0);
  }

  void finish() { write_image(load<T>(task_, "estimate")); }

 private:
  using Spectrum = Fourier<T>::Spectrum;

  [[nodiscard]] bool accelerated() const {
    return task_.parameters().choice("acceleration") != "none";
  }
  [[nodiscard]] T counts(Index i) const { return std::max<T>(input_[i], 0); }

  [[nodiscard]] Spectrum transfer() const {
    Vector<T> psfs;
    for (Index channel = 0; channel < layout_.psfs; ++channel) {
      const Vector<long double> psf = centred_psf(task_, layout_, channel);
      psfs.insert(psfs.end(), psf.begin(), psf.end());
    }
    return Fourier<T>::half_spectrum(psfs, grid_.times(layout_.psfs), task_.monitor);
  }

  [[nodiscard]] Vector<T> convolve(const Vector<T>& values, const Spectrum& response,
                                   bool flipped) const {
    const Volumes shape = grid_.times(std::ssize(values) / grid_.voxels());
    Spectrum spectrum = Fourier<T>::half_spectrum(values, shape, task_.monitor);
    const auto voxels = static_cast<T>(grid_.voxels());
    each_place(shape.half_spectrum(), {}, [&](Index i, const Place& at) {
      const std::complex<T> factor =
          response[i - (at.volume - layout_.psf_of(at.volume)) * shape.half_spectrum().voxels()] /
          voxels;
      spectrum[i] *= flipped ? std::conj(factor) : factor;
    });
    return Fourier<T>::from_half_spectrum(std::move(spectrum), shape, task_.monitor);
  }

  [[nodiscard]] Vector<T> normals(const Vector<T>& image, const Vector<T>& levels) const {
    Vector<T> field(grid_.dimensions * image.size());
    each_place(grid_, {}, [&](Index i, const Place& at) {
      const std::array<T, 3> slope = differences(image, grid_, i, at);
      const auto length =
          static_cast<T>(std::sqrt(squared(slope[0]) + squared(slope[1]) + squared(slope[2]) +
                                   squared(least_gradient * Wide<T>{levels[at.volume]})));
      for (int axis = 0; axis < grid_.dimensions; ++axis)
        field[axis * grid_.size() + i] = ratio(slope[axis], length);
    });
    return field;
  }

  void look_ahead(const Vector<T>& estimate, const Vector<T>& change) {
    const Vector<T> earlier = load<T>(task_, "change");
    Vector<T> ahead = load<T>(task_, "estimate");
    for (Index first = 0; first < grid_.size(); first += grid_.voxels()) {
      const auto product = [&](const Vector<T>& with) {
        return sum_of(grid_.voxels(),
                      [&](Index i) { return Wide<T>{earlier[first + i]} * with[first + i]; });
      };
      const auto factor =
          static_cast<T>(std::clamp<Wide<T>>(ratio(product(change), product(earlier)), 0, 1));
      each(grid_.voxels(), [&](Index i) {
        const T now = estimate[first + i];
        ahead[first + i] =
            std::max(now + factor * (now - ahead[first + i]), static_cast<T>(least_ahead) * now);
      });
    }
    store(task_, "ahead", ahead);
    store(task_, "change", change);
  }

  void write_image(const Vector<T>& on_grid) {
    const auto out = task_.outputs[0].template writable<Stored<T>>();
    each_place(layout_.image, {}, [&](Index i, const Place& at) {
      out[i] = static_cast<Stored<T>>(on_grid[offset_of(grid_, at)]);
    });
  }

  HostTask& task_;
  Layout layout_;
  Volumes grid_;
  std::span<const Stored<T>> input_;
  T background_;
};

void deconvolve(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    Deconvolution<T> work(task);
    if (task.call.kind.ends_with(".start")) return work.start();
    if (task.call.kind.ends_with(".step")) return work.step();
    return task.call.kind == "wiener" ? work.wiener() : work.finish();
  });
}

}  // namespace

std::vector<Implementation> deconvolution_stages() {
  return {{"wiener", deconvolve},
          {"richardson_lucy.start", deconvolve},
          {"richardson_lucy.step", deconvolve},
          {"richardson_lucy.finish", deconvolve}};
}

}  // namespace lockstep::cpu
