#include <atomic>
#include <bit>
#include <numbers>

#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/filters/stages.hpp"
#include "cpu_reference/variation.hpp"

namespace lockstep::cpu {
namespace {

/// exp(-t) for t >= 0.
template <class T>
T decay(T t) {
  return std::exp(-t);
}

/// The same within a few units in the last place, but with no branch or call, so that it
/// vectorises: t = n log 2 - r, and the series of exp(r).
inline float decay(float t) {
  constexpr std::int32_t beyond_range = std::bit_cast<std::int32_t>(87.0F);
  constexpr float rounder = 0x1.8p23F;
  const auto bits = std::bit_cast<std::int32_t>(t);
  const bool undefined = (bits & 0x7fffffff) > 0x7f800000;
  const auto held = std::bit_cast<float>(bits < beyond_range ? bits : beyond_range);
  const float shifted = rounder - held * std::numbers::log2e_v<float>;
  const float n = rounder - shifted;
  const float r = n * 0.693359375F - held - n * 2.12194440e-4F;
  const float series =
      1 + r * (1 + r * (1.0F / 2 +
                        r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  const std::uint32_t power = (std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U;
  return series *
         std::bit_cast<float>(((bits < beyond_range ? power : 0U) | (undefined ? ~0U : 0U)));
}

/// The weighted means of a row's pixels, as their neighbours are added.
template <class T>
struct Means {
  std::vector<T> sums;
  std::vector<T> weights;

  explicit Means(Index count) : sums(count), weights(count) {}

  void write(Stored<T>* out) const {
    for (std::size_t i = 0; i < sums.size(); ++i)
      out[i] = static_cast<Stored<T>>(sums[i] / weights[i]);
  }
};

template <class T>
LOCKSTEP_VECTORISED void add_by_likeness(const T* own, const T* other, T distance, T scale,
                                         Index count, T* sums, T* weights) {
#pragma omp simd
  for (Index x = 0; x < count; ++x) {
    const T difference = (other[x] - own[x]) * scale;
    const T weight = decay(distance + difference * difference);
    sums[x] += weight * other[x];
    weights[x] += weight;
  }
}

/// Calls `visit` with each offset within a box.
template <class Visit>
void each_offset(Index radius_z, Index radius, Visit visit) {
  for (Index dz = -radius_z; dz <= radius_z; ++dz) {
    for (Index dy = -radius; dy <= radius; ++dy) {
      for (Index dx = -radius; dx <= radius; ++dx) visit(dz, dy, dx);
    }
  }
}

template <class T>
void blur_by_likeness(HostTask& task) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Wide<T> sigma = task.parameters().real("sigma");
  const Index radius = std::max<Index>(1, std::lrint(1.5 * task.parameters().real("sigma")));
  const auto scale = static_cast<T>(std::sqrt(0.5L) / task.parameters().real("sigma_range"));
  each_band<T>(task, radius, [&](const Band<T>& band) {
    for (Index y = 0; y < band.rows; ++y) {
      Means<T> means(band.width);
      each_offset(band.radius_z, radius, [&](Index dz, Index dy, Index dx) {
        const Index squares = dz * dz + dy * dy + dx * dx;
        if (squares > radius * radius) return;
        add_by_likeness(band.row(0, y), band.row(dz, y + dy) + dx,
                        static_cast<T>(squares / (2 * sigma * sigma)), scale, band.width,
                        means.sums.data(), means.weights.data());
      });
      means.write(&out[band.first + y * band.width]);
    }
  });
}

template <class T>
struct Patches {
  Index radius;
  T scale;    ///< Its square makes a sum of squared differences the weight's exponent,
  T allowed;  ///< from which this is taken.
};

/// Adds the neighbours at one offset to the means of a whole band.
template <class T>
LOCKSTEP_VECTORISED void add_by_patches(const Band<T>& band, const Patches<T> patches, Index offset,
                                        Means<T>& means) {
  const Index side = 2 * patches.radius + 1;
  const Index width = band.width;
  const Index wide = width + side - 1;
  const Index deep = std::min(band.radius_z, patches.radius);
  std::vector<T> squares((band.rows + side - 1) * wide);
  for (Index dz = -deep; dz <= deep; ++dz) {
    for (Index y = 0; y < band.rows + side - 1; ++y) {
      const T* own = band.row(dz, y - patches.radius) - patches.radius;
      for (Index x = 0; x < wide; ++x) {
        const T difference = (own[x + offset] - own[x]) * patches.scale;
        squares[y * wide + x] += difference * difference;
      }
    }
  }
  std::vector<T> columns(wide);
  std::vector<T> total(width);
  for (Index y = 0; y < band.rows; ++y) {
    std::copy_n(&squares[y * wide], wide, columns.begin());
    for (Index k = 1; k < side; ++k) {
      for (Index x = 0; x < wide; ++x) columns[x] += squares[(y + k) * wide + x];
    }
    std::ranges::fill(total, -patches.allowed);
    for (Index k = 0; k < side; ++k) {
      for (Index x = 0; x < width; ++x) total[x] += columns[x + k];
    }
    const T* other = band.row(0, y) + offset;
    const T* excess = total.data();
    T* sums = &means.sums[y * width];
    T* weights = &means.weights[y * width];
#pragma omp simd
    for (Index x = 0; x < width; ++x) {
      const T weight = decay((excess[x] + std::abs(excess[x])) / 2);
      sums[x] += weight * other[x];
      weights[x] += weight;
    }
  }
}

template <class T>
void blur_by_patches(HostTask& task) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  const long double noise = task.parameters().real("noise");
  const long double strength = task.parameters().real("strength");
  if (noise == 0) return void(std::ranges::copy(task.input().values<Stored<T>>(), out.begin()));
  const Index side = task.parameters().integer("patch");
  const long double pixels = std::pow(side, volumes_of(task).dimensions);
  const Patches<T> patches{side / 2, static_cast<T>(1 / (strength * noise * std::sqrt(pixels))),
                           static_cast<T>(2 / (strength * strength))};
  const Index reach = task.parameters().integer("window") / 2;
  each_band<T>(task, reach + patches.radius, [&](const Band<T>& band) {
    Means<T> means(band.rows * band.width);
    each_offset(std::min(band.radius_z, reach), reach, [&](Index dz, Index dy, Index dx) {
      task.monitor.check();
      add_by_patches(band, patches, band.row(dz, dy) + dx - band.row(0, 0), means);
    });
    means.write(&out[band.first]);
  });
}

template <class T>
T variation_weight(const HostTask& task) {
  return static_cast<T>(task.parameters().real("strength") * task.parameters().real("noise"));
}

}  // namespace

void estimate_noise(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), 2);
  const Index inner = shape.height - 2;
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto in = task.input().values<Stored<T>>();
    std::atomic<Index> skipped = 0;
    const Wide<T> total = sum_of(shape.count * inner, [&](Index line) {
      const Stored<T>* row = &in[(line / inner * shape.height + line % inner + 1) * shape.width];
      const auto bend = [&](Index i) {
        return (T{row[i - 1]} - row[i]) + (T{row[i + 1]} - row[i]);
      };
      Wide<T> sum = 0;
      for (Index x = 1; x + 1 < shape.width; ++x) {
        const T term = std::abs(bend(x - shape.width) - 2 * bend(x) + bend(x + shape.width));
        sum += finite_or_zero(term);
        if (!std::isfinite(term)) ++skipped;
      }
      return sum;
    });
    store_number(task, "noise",
                 std::sqrt(std::numbers::pi_v<long double> / 2) / 6 * total /
                     std::max<Index>(1, shape.count * inner * (shape.width - 2) - skipped));
  });
}

void bilateral(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blur_by_likeness<T>(task); });
}

void nonlocal_means(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blur_by_patches<T>(task); });
}

void tv_denoise_step(HostTask& task) {
  const Volumes shape = volumes_of(task);
  with_precision(task, [&]<class T>(T) {
    const Vector<T> before = load<T>(task, "dual");
    const Vector<T> dual =
        ascend(load<T>(task, "input"), load<T>(task, "ahead"), shape, variation_weight<T>(task));
    store(task, "dual", dual);
    store(task, "ahead",
          extrapolate(dual, momentum<T>(task.parameters().integer("iteration")), before));
    store_number(task, "residual", relative_distance(inflow(dual, shape), inflow(before, shape)));
  });
}

void tv_denoise_finish(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    store(task, "output",
          add(load<T>(task, "input"), -variation_weight<T>(task),
              inflow(load<T>(task, "dual"), volumes_of(task))));
  });
}

}  // namespace lockstep::cpu
