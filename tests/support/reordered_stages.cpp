// Parallel-beam CT and three filters, straight from their definitions in docs/stages.md and with no
// care for speed.

#include <algorithm>
#include <cmath>
#include <compare>
#include <numbers>
#include <numeric>
#include <ranges>
#include <set>

#include "core/stages/ct/view_sampling.hpp"
#include "tests/support/reordered.hpp"

namespace lockstep::test {
namespace {

constexpr double pi = std::numbers::pi;

template <class T>
T median_of(std::vector<T> values) {
  std::ranges::sort(values, precedes<T>);
  return values[values.size() / 2];
}

/// The robust mean of values in falling order, whose first `suspects` may be zingers. With two
/// suspects it also gives the standard error of the others.
template <class T>
std::pair<T, double> weighted_mean(const std::vector<T>& falling, int suspects) {
  const auto others = falling | std::views::drop(suspects);
  const auto count = static_cast<T>(others.size());
  const T mean = std::accumulate(others.begin(), others.end(), T{}) / count;
  double squares = 0;
  for (const T value : others) squares += std::pow(static_cast<double>(value - mean), 2);
  const double deviation = count > 1 ? std::sqrt(squares / (count - 1))
                                     : std::sqrt(std::abs(mean)) + 0.05 * std::abs(mean);
  const double trusted = 5 * deviation + 0.03 * std::abs(mean);
  T sum = mean * count;
  T total = count;
  for (const T value : falling | std::views::take(suspects)) {
    const auto weight =
        static_cast<T>(value == mean ? 1 : std::clamp(2 - (value - mean) / trusted, 0.0, 1.0));
    sum += weight * value;
    total += weight;
  }
  return {sum / total, suspects == 2 ? std::sqrt(squares / (count - 1) / count) : 0};
}

template <class T>
class Stages {
 public:
  Stages(HostTask& task, Defects defects)
      : task_(task),
        defects_(defects),
        spec_(task.input().spec()),
        in_(task.input().values<T>()),
        out_(task.outputs[0].writable<T>()),
        height_(spec_.rank() > 1 ? spec_.extent(-2) : 1),
        width_(spec_.extent(-1)),
        views_(spec_.extent(0) - (defects.angle ? 1 : 0)) {}

  void flat_field() {
    const Index pixels = height_ * width_;
    const auto mean = [&](const std::string& name, Index pixel) -> std::pair<T, double> {
      if (!task_.inputs.contains(name)) return {};
      const auto frames = task_.inputs.at(name).template values<T>();
      const Index count = std::ssize(frames) / pixels;
      std::multiset<T, decltype([](T a, T b) { return std::strong_order(a, b) > 0; })> falling;
      for (Index frame = 0; frame < count; ++frame) falling.insert(frames[frame * pixels + pixel]);
      const bool robust = task_.parameters().choice("average") == "robust";
      return weighted_mean<T>({falling.begin(), falling.end()},
                              robust ? ct::suspect_frames(count) : 0);
    };
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      const auto [flat, error] = mean("flats", pixel);
      const T dark = mean("darks", pixel).first;
      const bool live = std::isfinite(flat - dark) && flat - dark > 1e-6 * std::abs(flat) &&
                        flat - dark > 5 * error;
      for (Index i = pixel; i < std::ssize(in_); i += pixels) {
        const T value = (in_[i] - dark) * (1 / (flat - dark));
        out_[i] = live && std::isfinite(value) ? value : 1;
      }
    }
  }

  void minus_log() {
    const auto floor = static_cast<T>(task_.parameters().real("floor"));
    std::ranges::transform(in_, out_.begin(), [&](T x) {
      return std::isfinite(x) ? -std::log2(std::max(x, floor)) * std::numbers::ln2_v<T> : 0;
    });
  }

  void median() {
    const Index size = task_.parameters().integer("size");
    const auto ys = extended(height_, size / 2, border(task_.parameters().choice("border")));
    const auto xs = extended(width_, size / 2, border(task_.parameters().choice("border")));
    std::vector<T> window(size * size);
    for (Index i = 0; i < std::ssize(in_); ++i) {
      for (Index k = 0; k < size * size; ++k) {
        window[k] = pixel(in_, i, ys[i / width_ % height_ + k / size], xs[i % width_ + k % size]);
      }
      out_[i] = median_of(window);
    }
  }

  void remove_outliers() {
    median();
    const std::string which = task_.parameters().choice("which");
    for (Index i = 0; i < std::ssize(in_); ++i) {
      T excess = in_[i] - out_[i];
      if (which != "bright") excess = which == "dark" ? -excess : std::abs(excess);
      if (!(excess >= static_cast<T>(task_.parameters().real("threshold")))) out_[i] = in_[i];
    }
  }

  void gaussian() {
    const double sigma = task_.parameters().real("sigma");
    const Index radius = std::lround(4 * sigma);
    const std::vector<T> taps = bell(sigma, radius);
    const auto ys = extended(height_, radius, border(task_.parameters().choice("border")));
    const auto xs = extended(width_, radius, border(task_.parameters().choice("border")));
    std::vector<T> across(in_.size());
    for (Index i = 0; i < std::ssize(in_); ++i) {
      for (Index k = 2 * radius; k >= 0; --k) {
        across[i] =
            std::fma(taps[k], pixel(in_, i, i / width_ % height_, xs[i % width_ + k]), across[i]);
      }
    }
    for (Index i = 0; i < std::ssize(in_); ++i) {
      for (Index k = 2 * radius; k >= 0; --k) {
        out_[i] =
            std::fma(taps[k], pixel(across, i, ys[i / width_ % height_ + k], i % width_), out_[i]);
      }
    }
  }

  void remove_stripes() {
    const Index size = task_.parameters().integer("size");
    const auto xs = extended(width_, size / 2, border("reflect"));
    std::ranges::copy(in_, out_.begin());
    std::vector<T> window(size);
    for (Index row = 0; row < height_; ++row) {
      std::vector<std::vector<Index>> ranked(width_);
      for (Index x = 0; x < width_; ++x) {
        for (Index view = 0; view < views_; ++view)
          ranked[x].push_back((view * height_ + row) * width_ + x);
        std::ranges::stable_sort(ranked[x], precedes<T>, [&](Index i) { return in_[i]; });
      }
      for (Index i = 0; i < width_ * views_; ++i) {
        const Index x = i / views_;
        for (Index k = 0; k < size; ++k)
          window[k] = xs[x + k] < 0 ? 0 : in_[ranked[xs[x + k]][i % views_]];
        out_[ranked[x][i % views_]] = median_of(window);
      }
    }
  }

  void find_center() {
    std::vector<double> angles = spec_.attributes[attribute::angles];
    angles.resize(views_);
    std::vector<std::vector<T>> profiles;
    for (const auto& pair : ct::opposed_views(angles)) {
      for (const Index row : ct::sampled_rows(height_)) {
        profiles.push_back(profile(pair.front, row));
        profiles.push_back(profile(pair.back, row));
      }
    }
    const double first = grid_of(task_.outputs[1].spec()).first;
    const auto cost = task_.outputs[1].writable<T>();
    for (Index k = 0; k < std::ssize(cost); ++k)
      cost[k] = cost_of(profiles, std::lround(2 * first) + k);
    const Index best = std::ranges::min_element(cost) - cost.begin();
    T shift = 0;
    if (best > 0 && best + 1 < std::ssize(cost)) {
      shift = (cost[best - 1] - cost[best + 1]) /
              (2 * std::fma(T{-2}, cost[best], cost[best - 1] + cost[best + 1]));
    }
    out_[0] = static_cast<T>(first) + (static_cast<T>(best) + shift) / 2;
  }

  void fbp_filter() {
    const Index length = ct::padded_length(width_);
    const std::vector<T> kernel = filter_kernel(length);
    const std::string padding = task_.parameters().choice("padding");
    const auto share = [&](Index place) -> T {
      if (padding != "fade") return padding == "edge" ? 1 : 0;
      const auto distance =
          static_cast<T>(place < (length + width_) / 2 ? place + 1 - width_ : length - place);
      const T t = std::min<T>(1, 2 * distance / static_cast<T>(width_));
      return 1 - t * t * (3 - 2 * t);
    };
    const double spacing = spec_.axes[2].spacing > 0 ? spec_.axes[2].spacing : 1;
    std::vector<T> padded(length);
    for (Index line = 0; line < views_ * height_; ++line) {
      for (Index i = 0; i < length; ++i) {
        const Index outside = i < (length + width_) / 2 ? width_ - 1 : 0;
        padded[i] = i < width_ ? sample(line, i) : share(i) * sample(line, outside);
        if (defects_.border)
          padded[i] =
              sample(line, (i < (length + width_) / 2 ? i : i + width_ * length - length) % width_);
      }
      const auto scale =
          static_cast<T>(weight_of(task_.call.region.offset[0] + line / height_) / spacing);
      for (Index x = 0; x < width_; ++x) {
        T sum = 0;
        for (Index i = length - 1; i >= 0; --i)
          sum = std::fma(padded[i], kernel[std::abs(x - i)], sum);
        out_[line * width_ + x] = sum * scale;
      }
    }
  }

  void backproject() {
    const ArraySpec& volume = task_.outputs[0].spec();
    const Index size = volume.extent(2);
    const auto center = static_cast<T>(volume.attributes[attribute::center].value_or(0));
    const T middle = static_cast<T>(size - 1) / 2;
    for (Index view = views_ - 1; view >= 0; --view) {
      const auto cosine = static_cast<T>(std::cos(spec_.attributes[attribute::angles][view]));
      const auto sine = static_cast<T>(std::sin(spec_.attributes[attribute::angles][view]));
      for (Index i = 0; i < std::ssize(out_); ++i) {
        const Index y = i / size % size;
        const T u = std::fma(static_cast<T>(i % size) - middle, cosine,
                             std::fma(middle - static_cast<T>(y), sine, center));
        const auto bin = static_cast<Index>(std::floor(u));
        const T weight = u - std::floor(u);
        const auto at = [&](Index x) -> T {
          if (defects_.border) x = std::clamp<Index>(x, 0, width_ - 1);
          return x < 0 || x >= width_ ? 0 : sample(view * height_ + i / (size * size), x);
        };
        out_[i] = std::fma(weight, at(bin + 1), std::fma(1 - weight, at(bin), out_[i]));
      }
    }
  }

 private:
  [[nodiscard]] std::string border(const std::string& right) const {
    return defects_.border ? "constant" : right;
  }

  [[nodiscard]] T sample(Index line, Index x) const {
    return std::isfinite(in_[line * width_ + x]) ? in_[line * width_ + x] : 0;
  }

  /// The pixel at (y, x) of the image that holds offset i.
  [[nodiscard]] T pixel(std::span<const T> images, Index i, Index y, Index x) const {
    return y < 0 || x < 0 ? 0 : images[i - i % (height_ * width_) + y * width_ + x];
  }

  static std::vector<T> bell(double sigma, Index radius) {
    std::vector<double> taps;
    for (Index n = -radius; n <= radius; ++n)
      taps.push_back(std::exp(-0.5 * std::pow(static_cast<double>(n) / sigma, 2)));
    const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (double& tap : taps) tap /= sum;
    return {taps.begin(), taps.end()};
  }

  [[nodiscard]] std::vector<T> despiked(Index view, Index row) const {
    const auto xs = extended(width_, 2, "reflect");
    std::vector<T> line(width_);
    std::vector<T> window(5);
    for (Index x = 0; x < width_; ++x) {
      for (Index k = 0; k < 5; ++k) window[k] = sample(view * height_ + row, xs[x + k]);
      line[x] = median_of(window);
    }
    return line;
  }

  [[nodiscard]] std::pair<Index, Index> views_to_use(const ct::ViewInterpolation& estimate,
                                                     Index row) const {
    const auto dot = [&](Index i, Index j) {
      const std::vector<T> a = despiked(i, row);
      return std::inner_product(a.begin(), a.end(), despiked(j, row).begin(), 0.0, std::plus(),
                                std::multiplies<double>());
    };
    const auto apart = [&](Index i, Index j) { return dot(i, i) + dot(j, j) - 2 * dot(i, j); };
    const auto [a, b, c] = estimate.views;
    if (c == b ||
        apart(a, b) <= 16 * std::min(apart(a, c), apart(b, c)) + 1e-4 * (dot(a, a) + dot(b, b)))
      return {a, b};
    return {apart(a, c) < apart(b, c) ? a : b, c};
  }

  [[nodiscard]] std::vector<T> profile(const ct::ViewInterpolation& estimate, Index row) const {
    const std::vector<double>& angles = spec_.attributes[attribute::angles];
    const auto [from, to] = views_to_use(estimate, row);
    const std::vector<T> start = despiked(from, row);
    const std::vector<T> end = despiked(to, row);
    const auto t = static_cast<T>(std::remainder(estimate.direction - angles[from], 2 * pi) /
                                  std::remainder(angles[to] - angles[from], 2 * pi));
    const double sigma = task_.parameters().real("smoothing");
    const Index radius = std::lround(std::ceil(4 * sigma));
    const std::vector<T> taps = bell(sigma, radius);
    const auto xs = extended(width_, radius, border("nearest"));
    std::vector<T> smooth(width_);
    for (Index x = 0; x < width_; ++x) {
      for (Index k = 2 * radius; k >= 0; --k) {
        if (xs[x + k] < 0) continue;
        const T value = std::fma(t, end[xs[x + k]], (1 - t) * start[xs[x + k]]);
        smooth[x] = std::fma(taps[k], value, smooth[x]);
      }
    }
    return smooth;
  }

  [[nodiscard]] T cost_of(const std::vector<std::vector<T>>& profiles, Index doubled) const {
    const Index last = std::min(doubled, width_ - 1);
    const Index first = doubled - last;
    T apart = 0;
    T both = 0;
    T whole = 0;
    for (Index p = std::ssize(profiles) - 2; p >= 0; p -= 2) {
      const std::vector<T>& a = profiles[p];
      const std::vector<T>& b = profiles[p + 1];
      const auto mean = [&](const std::vector<T>& v) {
        return std::accumulate(v.rend() - last - 1, v.rend() - first, T{0}) /
               static_cast<T>(last - first + 1);
      };
      const T mean_a = mean(a);
      const T mean_b = mean(b);
      T own_apart = 0;
      T own_both = 0;
      for (Index i = last; i >= first; --i) {
        const T x = a[i] - mean_a;
        const T y = b[doubled - i] - mean_b;
        own_apart = std::fma(x - y, x - y, own_apart);
        own_both = std::fma(x, x, std::fma(y, y, own_both));
      }
      apart += own_apart;
      both += own_both;
      whole += std::inner_product(a.rbegin(), a.rend(), a.rbegin(), T{0}) +
               std::inner_product(b.rbegin(), b.rend(), b.rbegin(), T{0});
    }
    return whole > 0 ? std::fma(whole, T{1e-6F}, apart) / std::fma(whole, T{1e-6F}, both) : 1;
  }

  [[nodiscard]] double window_at(double f) const {
    const std::map<std::string, double> windows{
        {"ramp", 1},
        {"shepp-logan", f > 0 ? std::sin(pi * f / 2) / (pi * f / 2) : 1},
        {"cosine", std::cos(pi * f / 2)},
        {"hamming", 0.54 + 0.46 * std::cos(pi * f)},
        {"hann", 0.5 + 0.5 * std::cos(pi * f)},
        {"parzen", f <= 0.5 ? 1 - 6 * f * f * (1 - f) : 2 * (1 - f) * (1 - f) * (1 - f)}};
    return windows.at(task_.parameters().choice("window"));
  }

  /// The inverse DFT of H W, by plain sums.
  [[nodiscard]] std::vector<T> filter_kernel(Index length) const {
    const auto size = static_cast<double>(length);
    std::vector<double> cosines(length);
    for (Index n = 0; n < length; ++n)
      cosines[n] = std::cos(2 * pi * static_cast<double>(n) / size);
    std::vector<double> kernel(length);
    for (Index k = 0; k < length; ++k) {
      double gain = 0.25;
      for (Index n = 1; n < length / 2; n += 2)
        gain -= 2 * cosines[k * n % length] / (pi * pi * static_cast<double>(n * n));
      gain *= window_at(2 * static_cast<double>(std::min(k, length - k)) / size) / size;
      for (Index n = 0; n < length; ++n) kernel[n] += gain * cosines[k * n % length];
    }
    return {kernel.begin(), kernel.end()};
  }

  /// The distance from a view to the next direction on one side, modulo pi.
  [[nodiscard]] double gap_from(double angle, double side) const {
    double gap = pi;
    for (const double other : task_.call.region.whole.attributes[attribute::angles]) {
      const double turn = side * std::remainder(other - angle, pi);
      if (std::abs(turn) > ct::same_direction) gap = std::min(gap, turn > 0 ? turn : turn + pi);
    }
    return gap;
  }

  [[nodiscard]] double weight_of(Index view) const {
    const std::vector<double>& angles = task_.call.region.whole.attributes[attribute::angles];
    double widest = pi;
    if (const double wedge = ct::missing_wedge(angles); wedge > 0) {
      widest = 0;
      for (const double angle : angles) {
        if (const double gap = gap_from(angle, 1); gap < wedge / 2) widest = std::max(widest, gap);
      }
    }
    const auto sharing = std::ranges::count_if(angles, [&](double other) {
      return std::abs(std::remainder(other - angles[view], pi)) <= ct::same_direction;
    });
    return (std::min(gap_from(angles[view], 1), widest) +
            std::min(gap_from(angles[view], -1), widest)) /
           static_cast<double>(2 * sharing);
  }

  HostTask& task_;
  Defects defects_;
  const ArraySpec& spec_;
  std::span<const T> in_;
  std::span<T> out_;
  Index height_;
  Index width_;
  Index views_;
};

}  // namespace

ReorderedStages reordered_imaging() {
  using F = Stages<float>;
  using D = Stages<double>;
  return {{"flat_field", in_input_type(&F::flat_field, &D::flat_field)},
          {"minus_log", in_input_type(&F::minus_log, &D::minus_log)},
          {"remove_stripes", in_input_type(&F::remove_stripes, &D::remove_stripes)},
          {"find_center", in_input_type(&F::find_center, &D::find_center)},
          {"fbp_filter", in_input_type(&F::fbp_filter, &D::fbp_filter)},
          {"backproject", in_input_type(&F::backproject, &D::backproject)},
          {"remove_outliers", in_input_type(&F::remove_outliers, &D::remove_outliers)},
          {"median", in_input_type(&F::median, &D::median)},
          {"gaussian", in_input_type(&F::gaussian, &D::gaussian)}};
}

}  // namespace lockstep::test
