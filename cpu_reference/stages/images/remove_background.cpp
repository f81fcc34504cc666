#include <algorithm>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void remove_background(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), 2);
  const Volumes cells = images::background_cells(task.input().spec(), task.parameters());
  const double sign = task.parameters().choice("objects") == "bright" ? 1 : -1;
  // The cell at or before a pixel, the one after, and how far the pixel lies between their middles.
  const auto between = [](Index pixel, Index pixels, Index count) {
    const double position = (static_cast<double>(pixel) + 0.5) * static_cast<double>(count) /
                                static_cast<double>(pixels) -
                            0.5;
    const Index first =
        std::clamp<Index>(static_cast<Index>(position), 0, std::max<Index>(0, count - 2));
    return std::tuple(first, std::min(first + 1, count - 1), position - static_cast<double>(first));
  };
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    parallel_for(shape.count, task.monitor, [&](Index image) {
      const auto in = task.input().values<T>().subspan(image * shape.voxels(), shape.voxels());
      const auto out =
          task.outputs[0].writable<T>().subspan(image * shape.voxels(), shape.voxels());
      Numbers levels(cells.voxels(), HUGE_VAL);
      for (Index i = 0; i < shape.voxels(); ++i) {
        double& least = levels[i / shape.width * cells.height / shape.height * cells.width +
                               i % shape.width * cells.width / shape.width];
        const T further = in[std::min(i / shape.width + 2, shape.height - 1) * shape.width +
                             std::min(i % shape.width + 2, shape.width - 1)];
        if (std::isfinite(in[i])) least = std::min(least, std::fmax(sign * in[i], sign * further));
      }
      levels = images::background_levels(levels, cells.height, cells.width);
      for (Index i = 0; i < shape.voxels(); ++i) {
        const auto [top, bottom, down] = between(i / shape.width, shape.height, cells.height);
        const auto along = [&](Index row) {
          const auto [left, right, across] = between(i % shape.width, shape.width, cells.width);
          return levels[row * cells.width + left] +
                 across * (levels[row * cells.width + right] - levels[row * cells.width + left]);
        };
        out[i] = static_cast<T>(
            std::max(sign * in[i] - (along(top) + down * (along(bottom) - along(top))), 0.0));
      }
    });
  });
}

}  // namespace lockstep::cpu
