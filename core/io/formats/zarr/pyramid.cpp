#include "core/io/formats/zarr/pyramid.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/io/file.hpp"
#include "core/io/formats/zarr/grid.hpp"

namespace lockstep::io::zarr {
namespace {

template <class T>
T most_frequent(const T* values, Index count) {
  Index best = 0;
  for (Index i = 0, most = 0; i + most < count; ++i) {
    const Index times = std::count(values + i, values + count, values[i]);
    if (times > most) std::tie(best, most) = std::pair(i, times);
  }
  return values[best];
}

/// Eighths are summed, so that eight of the greatest float64 do not overflow.
template <class T>
T finite_mean(const T* values, Index count) {
  double sum = 0;
  double finite = 0;
  for (Index i = 0; i < count; ++i) {
    if (!std::isfinite(values[i])) continue;
    sum += static_cast<double>(values[i]) / 8;
    finite += 1;
  }
  if (finite == 0) return values[0];
  return static_cast<T>(std::is_integral_v<T> ? std::rint(sum / finite * 8) : sum / finite * 8);
}

/// Makes one line from the lines of `fine` that begin at `starts`.
template <class T>
void shrink_line(const T* fine, const Shape& starts, Index length, Index step, bool labels,
                 T* out) {
  std::array<T, 8> values{};
  for (Index from = 0; from < length; from += step) {
    const bool pair = step == 2 && from + 1 < length;
    T* end = values.data();
    for (const Index start : starts) {
      *end++ = fine[start + from];
      if (pair) *end++ = fine[start + from + 1];
    }
    const Index count = end - values.data();
    *out++ = labels ? most_frequent(values.data(), count) : finite_mean(values.data(), count);
  }
}

}  // namespace

std::vector<PyramidLevel> plan_pyramid(const ArraySpec& spec, const std::vector<bool>& shrinks) {
  constexpr Index longest = 256;  // napari renders the coarsest level as a volume.
  constexpr Index shortest = 64;  // A few slices stay apart at every level.
  std::vector<PyramidLevel> levels{{spec.shape(), Shape(spec.axes.size(), 1)}};
  while (true) {
    PyramidLevel next = levels.back();
    std::vector<int> axes;
    for (int axis = 0; axis < spec.rank(); ++axis) {
      if (shrinks[axis] && next.shape[axis] > shortest) axes.push_back(axis);
    }
    if (std::ranges::all_of(axes, [&](int axis) { return next.shape[axis] <= longest; }))
      return levels;
    const bool known =
        std::ranges::all_of(axes, [&](int axis) { return spec.axes[axis].spacing > 0; });
    const auto spacing = [&](int axis) {
      return (known ? spec.axes[axis].spacing : 1) *
             static_cast<double>(levels.back().factor[axis]);
    };
    const double finest = spacing(std::ranges::min(axes, {}, spacing));
    for (const int axis : axes) {
      if (spacing(axis) > std::numbers::sqrt2 * finest) continue;
      next.shape[axis] = divided_up(next.shape[axis], 2);
      next.factor[axis] *= 2;
    }
    levels.push_back(next);
  }
}

// Stages give labels as wide integers. Narrow ones are labels if a change of value nearly always
// begins a run, which in noise, even in a few counts on a ground of zeros, at most half of them do.
bool may_be_labels(const Source& array, const Monitor& monitor) {
  constexpr Index enough = Index{1} << 16;
  const ArraySpec& spec = array.spec;
  if (!is_integer(spec.dtype) || spec.find_axis(colour_axis)) return false;
  if (is_wide_integer(spec.dtype)) return true;
  Index changes = 0;
  Index runs = 0;
  for (const Box& box : consecutive_boxes(spec, Index{1} << 22)) {
    if (changes >= enough) break;
    const Array part = array.read_box(box, monitor);
    with_type(spec.dtype, [&]<class T>(T) {
      const T* values = part.values<T>().data();
      for (Index i = 1, end = part.size() - 1; i < end; ++i) {
        if (values[i] == values[i - 1]) continue;
        ++changes;
        runs += values[i] == values[i + 1] ? 1 : 0;
      }
    });
  }
  return 4 * runs >= 3 * changes;
}

void shrink(const Array& fine, const Shape& steps, bool labels, const Array& coarse, Index offset,
            const Monitor& monitor) {
  const Shape shape = fine.spec().shape();
  const Shape in_fine = strides_of(shape);
  const Shape in_coarse = strides_of(coarse.spec().shape());
  Shape cell = steps;
  cell.back() = shape.back();
  const Cells lines(whole_box(fine.spec()), cell);
  parallel_ranges(lines.count(), divided_up(1 << 14, shape.back()), monitor, [&](Range range) {
    for (Index line = range.from; line < range.to; ++line) {
      const Box part = lines.part(line);
      Shape starts{0};
      Index target = offset;
      for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
        target += part[axis].from / steps[axis] * in_coarse[axis];
        Shape more;
        for (const Index start : starts) {
          for (Index i = part[axis].from; i < part[axis].to; ++i)
            more.push_back(start + i * in_fine[axis]);
        }
        starts = std::move(more);
      }
      with_type(fine.spec().dtype, [&]<class T>(T) {
        shrink_line(fine.values<T>().data(), starts, shape.back(), steps.back(), labels,
                    reinterpret_cast<T*>(coarse.memory().bytes().data()) + target);
      });
    }
  });
}

}  // namespace lockstep::io::zarr
