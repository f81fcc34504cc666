#include "core/stages/images/render_volume.hpp"

#include <algorithm>
#include <array>

#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
class RayCaster {
 public:
  using W = Wide<T>;

  RayCaster(const Array& volume, const images::ViewRays& rays, double low, double high)
      : rays_(rays),
        front_(volume.values<Stored<T>>().data() + rays.front),
        low_(static_cast<T>(low)),
        range_(static_cast<T>(high) - low_) {}

  [[nodiscard]] T maximum(Index row, Index column) const {
    T greatest = low_;
    walk(row, column, [&](const Sample& at) {
      greatest = std::max(greatest, value_at(at));
      return true;
    });
    return greatest;
  }

  [[nodiscard]] T light(Index row, Index column) const {
    constexpr auto clear = static_cast<T>(images::clear_level);
    constexpr auto spent = static_cast<T>(images::spent_light);
    if (!(range_ > 0)) return 0;
    const T threshold = clear * range_;
    T returned = 0;
    T left = 1 - spent;
    walk(row, column, [&](const Sample& at) {
      const T above = value_at(at) - low_ - threshold;
      if (!(above > 0)) return true;
      const T level = std::min<T>(1, above / (range_ - threshold));
      const T opacity = -std::expm1(-static_cast<T>(rays_.density) * level * level);
      const T stopped = std::min(left, (left + spent) * opacity);
      returned += stopped * (3 + 2 * level) * (1 + 4 * facing(at)) / 25;
      left -= stopped;
      return left > 0;
    });
    return returned;
  }

 private:
  /// A point of a plane, as its cell and how far into that it lies along the two side axes.
  struct Sample {
    Index plane, a, b;
    T a_part, b_part;
  };

  /// Calls `take`, while it returns true, in each plane where the ray is within a voxel of the
  /// volume.
  template <class Take>
  void walk(Index row, Index column, const Take& take) const {
    std::array<W, 2> starts{};
    W first = 0;
    auto end = static_cast<W>(rays_.planes);
    for (int i = 0; i < 2; ++i) {
      const images::SideAxis& axis = rays_.sides[i];
      starts[i] =
          axis.first + static_cast<W>(row) * axis.by_row + static_cast<W>(column) * axis.by_column;
      const W before = -1 - starts[i];
      const W after = static_cast<W>(axis.size) - starts[i];
      if (axis.by_plane == 0) {
        if (before >= 0 || after <= 0) return;
        continue;
      }
      first = std::max(first, std::min(before / axis.by_plane, after / axis.by_plane));
      end = std::min(end, std::max(before / axis.by_plane, after / axis.by_plane));
    }
    if (first >= end) return;
    const auto stop = static_cast<Index>(std::ceil(end));
    for (auto plane = static_cast<Index>(std::ceil(first)); plane < stop; ++plane) {
      const auto [a, a_part] =
          cell_of<T>(starts[0] + static_cast<W>(plane) * rays_.sides[0].by_plane);
      const auto [b, b_part] =
          cell_of<T>(starts[1] + static_cast<W>(plane) * rays_.sides[1].by_plane);
      if (!take(Sample{plane, a, b, a_part, b_part})) return;
    }
  }

  template <class Read>
  static T interpolated(const Sample& at, const Read& read) {
    const auto line = [&](Index a) {
      return (1 - at.b_part) * read(a, at.b) + at.b_part * read(a, at.b + 1);
    };
    return (1 - at.a_part) * line(at.a) + at.a_part * line(at.a + 1);
  }

  [[nodiscard]] T value_at(const Sample& at) const {
    if (at.plane < 0 || at.plane >= rays_.planes) return low_;
    const auto stored = [&](Index a, Index b) -> T {
      return front_[at.plane * rays_.stride + a * rays_.sides[0].stride +
                    b * rays_.sides[1].stride];
    };
    const auto is_inside = [&](Index a, Index b) {
      return a >= 0 && b >= 0 && a < rays_.sides[0].size && b < rays_.sides[1].size;
    };
    if (is_inside(at.a, at.b) && is_inside(at.a + 1, at.b + 1)) {
      if (const T value = interpolated(at, stored); std::isfinite(value)) return value;
    }
    return interpolated(at, [&](Index a, Index b) {
      return is_inside(a, b) && std::isfinite(stored(a, b)) ? stored(a, b) : low_;
    });
  }

  /// The cosine between the gradient and the ray, which tends to 1 where the gradient is faint.
  [[nodiscard]] T facing(const Sample& at) const {
    constexpr auto steepest = static_cast<T>(images::steepest_gradient);
    constexpr auto faint = static_cast<T>(images::faint_gradient * images::faint_gradient);
    T along = 0;
    T squares = 0;
    const auto add = [&](Index Sample::* axis, double by_plane, double per_step) {
      Sample before = at;
      Sample after = at;
      --(before.*axis);
      ++(after.*axis);
      const T slope =
          std::clamp((value_at(after) - value_at(before)) / range_, -steepest, steepest) / 2;
      along += slope * static_cast<T>(by_plane);
      const T part = slope * static_cast<T>(per_step);
      squares += part * part;
    };
    add(&Sample::plane, 1, rays_.per_step);
    add(&Sample::a, rays_.sides[0].by_plane, rays_.sides[0].per_step);
    add(&Sample::b, rays_.sides[1].by_plane, rays_.sides[1].per_step);
    return std::sqrt((along * along + faint) / (squares + faint));
  }

  images::ViewRays rays_;
  const Stored<T>* front_;
  T low_;
  T range_;
};

}  // namespace

void render_volume(HostTask& task) {
  const Parameters& parameters = task.parameters();
  const bool shaded = parameters.choice("rendering") == "shaded";
  const bool given = parameters.has("low") && (parameters.has("high") || !shaded);
  const auto [least, greatest] =
      given ? std::pair(0.0, 0.0) : finite_range(task.input(), {task.monitor.stop});
  const double low = parameters.real("low", least);
  const double high = parameters.real("high", greatest);
  const images::ViewRays rays = images::view_rays(task.input().spec(), parameters);
  with_precision(task, [&]<class T>(T) {
    const RayCaster<T> caster(task.input(), rays, low, high);
    const auto out = task.outputs[0].writable<Stored<T>>();
    parallel_for(rays.side, task.monitor, [&](Index row) {
      for (Index column = 0; column < rays.side; ++column)
        out[row * rays.side + column] = static_cast<Stored<T>>(
            shaded ? caster.light(row, column) : caster.maximum(row, column));
    });
  });
}

}  // namespace lockstep::cpu
