// Matrix products and convolutions: sums of products, each in plain order.

#include <algorithm>
#include <array>

#include "cpu_reference/border.hpp"
#include "cpu_reference/stages/primitives/stages.hpp"

namespace lockstep::cpu {
namespace {

// A tile of the output, and a slab of the right matrix for it, stay in the cache.
constexpr Index tile_side = 64;
constexpr Index slab_depth = 256;

/// Adds a row's products with a slab to `width` sums, as many at a time as stay in registers.
template <class T>
void add_products(const Stored<T>* row, const std::vector<Stored<T>>& slab, Index depth,
                  Index width, T* sums) {
  constexpr Index held_sums = sizeof(T) > sizeof(double) ? 4 : 128 / sizeof(T);
  for (Index j = 0; j < width; j += held_sums) {
    std::array<T, held_sums> held{};
    for (Index lane = 0; lane < held_sums; ++lane) held[lane] = sums[j + lane];
    for (Index k = 0; k < depth; ++k) {
      const T factor = row[k];
      const Stored<T>* line = &slab[k * tile_side + j];
      for (Index lane = 0; lane < held_sums; ++lane) held[lane] += factor * line[lane];
    }
    for (Index lane = 0; lane < held_sums; ++lane) sums[j + lane] = held[lane];
  }
}

template <class T>
void multiply(HostTask& task) {
  const Array& right = task.inputs.at("right");
  const auto a = task.input().values<Stored<T>>();
  const auto b = right.values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const primitives::Product size = primitives::product_of(task.input().spec(), right.spec());
  const Index down = (size.rows + tile_side - 1) / tile_side;
  const Index across = (size.columns + tile_side - 1) / tile_side;

  parallel_for(size.batch * down * across, task.monitor, [&](Index tile) {
    const Index matrix = tile / (down * across);
    const Index top = tile / across % down * tile_side;
    const Index left = tile % across * tile_side;
    const Index height = std::min(tile_side, size.rows - top);
    const Index width = std::min(tile_side, size.columns - left);
    const Index first_row = matrix * size.rows + top;
    const Index first_line = size.one_right ? 0 : matrix * size.depth;
    std::vector<T> sums(height * tile_side);
    std::vector<Stored<T>> slab(std::min(slab_depth, size.depth) * tile_side);
    for (Index from = 0; from < size.depth; from += slab_depth) {
      const Index depth = std::min(slab_depth, size.depth - from);
      for (Index k = 0; k < depth; ++k) {
        std::copy_n(&b[(first_line + from + k) * size.columns + left], width, &slab[k * tile_side]);
      }
      for (Index i = 0; i < height; ++i) {
        add_products<T>(&a[(first_row + i) * size.depth + from], slab, depth, width,
                        &sums[i * tile_side]);
      }
    }
    for (Index i = 0; i < height; ++i) {
      std::copy_n(&sums[i * tile_side], width, &out[(first_row + i) * size.columns + left]);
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
