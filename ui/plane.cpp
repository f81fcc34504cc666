#include "ui/plane.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::ui {
namespace {

QRgb colorOf(double value, Contrast contrast, ColorMap map) {
  if (!std::isfinite(value)) return qRgb(255, 0, 255);
  const double span = contrast.high - contrast.low;
  const double t = span > 0 ? std::clamp((value - contrast.low) / span, 0.0, 1.0) : 0.5;
  if (map == ColorMap::Gray) {
    const int level = qRound(255 * t);
    return qRgb(level, level, level);
  }
  const double strength = std::abs(2 * t - 1);
  const auto fade = [strength](int full) { return qRound(255 - strength * (255 - full)); };
  return t > 0.5 ? qRgb(fade(190), fade(20), fade(30)) : qRgb(fade(20), fade(80), fade(180));
}

double pooled(const Plane& plane, int left, int top, int step, ColorMap map) {
  double largest = 0;
  double sum = 0;
  int count = 0;
  for (Index y = top; y < std::min(top + step, plane.height); ++y) {
    for (Index x = left; x < std::min(left + step, plane.width); ++x, ++count) {
      const double value = plane.values[y * plane.width + x];
      if (!std::isfinite(value)) return value;
      if (std::abs(value) > std::abs(largest)) largest = value;
      sum += value;
    }
  }
  return map == ColorMap::Signed ? largest : sum / count;
}

}  // namespace

Slicing::Slicing(ArraySpec spec, int across) : spec_(std::move(spec)) {
  for (int axis = 0; axis < spec_.rank(); ++axis) {
    const bool sliced = spec_.rank() == 3 ? axis == across : axis < spec_.rank() - 2;
    (sliced ? sliced_ : shown_).push_back(axis);
  }
}

int Slicing::usualAxis(const ArraySpec& spec) {
  return spec.find_axis("row") == 1 && spec.extent(1) < spec.extent(0) ? 1 : 0;
}

Index Slicing::count() const {
  Index count = 1;
  for (const int axis : sliced_) count *= spec_.extent(axis);
  return count;
}

Plane Slicing::plane(const Array& array, Index slice) const {
  Box box = whole_box(spec_);
  for (auto axis = sliced_.rbegin(); axis != sliced_.rend(); ++axis) {
    box[*axis] = {slice % spec_.extent(*axis), slice % spec_.extent(*axis) + 1};
    slice /= spec_.extent(*axis);
  }
  const Array part = crop(array, box);
  const Index width = shown_.empty() ? 1 : spec_.extent(shown_.back());
  Plane plane{static_cast<int>(width), static_cast<int>(part.size() / width),
              std::vector<double>(part.size())};
  part.read(0, plane.values);
  return plane;
}

Index Slicing::sliceOf(const Shape& position) const {
  Index slice = 0;
  for (const int axis : sliced_) slice = slice * spec_.extent(axis) + position[axis];
  return slice;
}

QPoint Slicing::pointOf(const Shape& position) const {
  return {shown_.empty() ? 0 : static_cast<int>(position[shown_.back()]),
          shown_.size() < 2 ? 0 : static_cast<int>(position[shown_.front()])};
}

Plane difference(const Plane& result, const Plane& reference) {
  Plane plane = result;
  std::ranges::transform(
      result.values, reference.values, plane.values.begin(),
      [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b; });
  return plane;
}

Contrast contrastOf(const Plane& plane, double outliers) {
  const std::size_t step = outliers > 0 ? (plane.values.size() / 200'000) | 1U : 1;
  std::vector<double> finite;
  for (std::size_t i = 0; i < plane.values.size(); i += step) {
    if (std::isfinite(plane.values[i])) finite.push_back(plane.values[i]);
  }
  if (finite.empty()) return {};
  const auto at_rank = [&](Index rank) {
    std::ranges::nth_element(finite, finite.begin() + rank);
    return finite[rank];
  };
  const auto cut = static_cast<Index>(outliers * static_cast<double>(finite.size()));
  const Contrast contrast{at_rank(cut), at_rank(std::ssize(finite) - 1 - cut)};
  return contrast.low == contrast.high && cut > 0 ? contrastOf(plane, 0) : contrast;
}

Contrast signedContrastOf(const Plane& plane) {
  double largest = 0;
  for (const double value : plane.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return {-largest, largest};
}

QImage render(const Plane& plane, Contrast contrast, ColorMap map, int step) {
  QImage image((plane.width + step - 1) / step, (plane.height + step - 1) / step,
               QImage::Format_RGB32);
  for (int y = 0; y < image.height(); ++y) {
    auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      line[x] = colorOf(pooled(plane, x * step, y * step, step, map), contrast, map);
    }
  }
  return image;
}

}  // namespace lockstep::ui
