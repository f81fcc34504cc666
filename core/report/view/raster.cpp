#include "core/report/view/raster.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/parallel.hpp"

namespace lockstep::view {
namespace {

/// The range of elements that each pixel covers along one axis.
std::vector<Range> elements_of_pixels(double start, double length, int pixels, Index size) {
  const double each = length / pixels;
  const auto index = [&](double pixel, Index most) {
    return std::clamp(static_cast<Index>(std::floor(start + pixel * each)), Index{0}, most);
  };
  std::vector<Range> ranges(pixels);
  for (int i = 0; i < pixels; ++i) {
    const Index from = index(each > 1 ? i : i + 0.5, size - 1);
    ranges[i] = {from, each > 1 ? std::max(from + 1, index(i + 1, size)) : from + 1};
  }
  ranges.back().to = std::max(ranges.back().to, index(pixels - 1e-6, size - 1) + 1);
  return ranges;
}

double pooled(double held, double next, bool peaks) {
  if (!peaks) return held + next;
  return std::abs(next) > std::abs(held) ? next : held;
}

LOCKSTEP_VECTORISED void pool_run(std::span<double> held, const double* __restrict next,
                                  bool peaks) {
  for (std::size_t i = 0; i < held.size(); ++i) held[i] = pooled(held[i], next[i], peaks);
}

void pool_rows(const Plane& plane, Range rows, Index left, std::span<double> line) {
  std::array<double, Plane::longest_run> run;
  for (Index y = rows.from; y < rows.to; ++y) {
    for (Index x = 0; x < std::ssize(line); x += Plane::longest_run) {
      const std::span<double> held =
          line.subspan(x, std::min(Plane::longest_run, std::ssize(line) - x));
      plane.read(y, left + x, y == rows.from ? held : std::span(run).first(held.size()));
      if (y > rows.from) pool_run(held, run.data(), plane.peaks);
    }
  }
}

}  // namespace

void resample(const Plane& plane, const Area& area, Raster& raster) {
  raster.values.resize(static_cast<std::size_t>(raster.width) * raster.height);
  if (raster.values.empty()) return;
  const auto columns = elements_of_pixels(area.left, area.width, raster.width, plane.width);
  const auto rows = elements_of_pixels(area.top, area.height, raster.height, plane.height);
  const Index left = columns.front().from;
  parallel_ranges(raster.height, 32, {}, [&](Range band) {
    std::vector<double> line(columns.back().to - left);
    for (Index j = band.from; j < band.to; ++j) {
      double* out = &raster.values[j * raster.width];
      if (j > band.from && rows[j] == rows[j - 1]) {
        std::copy_n(out - raster.width, raster.width, out);
        continue;
      }
      pool_rows(plane, rows[j], left, line);
      for (const Range& column : columns) {
        double value = line[column.from - left];
        for (Index x = column.from + 1; x < column.to; ++x)
          value = pooled(value, line[x - left], plane.peaks);
        *out++ = plane.peaks ? value : value / static_cast<double>(column.size() * rows[j].size());
      }
    }
  });
}

}  // namespace lockstep::view
