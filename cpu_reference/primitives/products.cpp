// Matrix products and convolutions: sums of products, each in plain order.

#include <algorithm>

#include "cpu_reference/border.hpp"
#include "cpu_reference/primitives/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void multiply(HostTask& task) {
  // A tile of the output, small enough that its sums stay in the nearest cache.
  constexpr Index tile_rows = 16;
  constexpr Index tile_columns = 256;
  const Array& right = task.inputs.at("right");
  const auto a = task.input().values<Stored<T>>();
  const auto b = right.values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const primitives::Product size = primitives::product_of(task.input().spec(), right.spec());
  const Index down = (size.rows + tile_rows - 1) / tile_rows;
  const Index across = (size.columns + tile_columns - 1) / tile_columns;

  parallel_for(size.batch * down * across, task.monitor, [&](Index tile) {
    const Index matrix = tile / (down * across);
    const Index top = tile / across % down * tile_rows;
    const Index left = tile % across * tile_columns;
    const Index height = std::min(tile_rows, size.rows - top);
    const Index width = std::min(tile_columns, size.columns - left);
    const Index first_row = matrix * size.rows + top;
    std::vector<T> sums(height * width);
    for (Index k = 0; k < size.depth; ++k) {
      const auto* line = &b[((size.one_right ? 0 : matrix) * size.depth + k) * size.columns + left];
      for (Index i = 0; i < height; ++i) {
        const T factor = a[(first_row + i) * size.depth + k];
        for (Index j = 0; j < width; ++j) sums[i * width + j] += factor * line[j];
      }
    }
    for (Index i = 0; i < height; ++i) {
      std::copy_n(&sums[i * width], width, &out[(first_row + i) * size.columns + left]);
    }
  });
}

template <class T>
void convolve_planes(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto weights = task.inputs.at("weights").values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const primitives::Planes image = primitives::planes_of(task.input().spec());
  const primitives::Planes window = primitives::planes_of(task.inputs.at("weights").spec());
  const Border border = filters::border_named(task.parameters().choice("border"));
  const Index sign = task.parameters().choice("mode") == "convolution" ? -1 : 1;
  const Index reach = window.width / 2;

  parallel_for(image.count * image.height, task.monitor, [&](Index line) {
    const Index y = line % image.height;
    std::vector<T> sums(image.width);
    std::vector<T> extended(image.width + 2 * reach);
    for (Index j = 0; j < window.height; ++j) {
      const Index row = source_index(y + sign * (j - window.height / 2), image.height, border);
      for (Index i = 0; i < std::ssize(extended); ++i) {
        const Index x = source_index(i - reach, image.width, border);
        extended[i] = row < 0 || x < 0 ? 0 : in[(line - y + row) * image.width + x];
      }
      for (Index i = 0; i < window.width; ++i) {
        const T weight = weights[j * window.width + i];
        const T* source = &extended[reach + sign * (i - reach)];
        for (Index x = 0; x < image.width; ++x) sums[x] += weight * source[x];
      }
    }
    std::ranges::copy(sums, out.begin() + line * image.width);
  });
}

}  // namespace

void matmul(HostTask& task) {
  with_precision(task, [&]<class T>(T) { multiply<T>(task); });
}

void convolve(HostTask& task) {
  with_precision(task, [&]<class T>(T) { convolve_planes<T>(task); });
}

}  // namespace lockstep::cpu
