// Each element is summed in plain order, as the verdict's envelope requires (docs/verdict.md). A
// library's blocked sums would err less, and so blame a sound kernel that sums in plain order.

#include <algorithm>
#include <array>

#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

// A tile of the output, and a panel of the right matrix for it, stay in the cache.
constexpr Index tile_side = 64;
constexpr Index panel_depth = 256;

/// Adds a row's products with a panel to `width` sums, as many at a time as stay in registers.
template <class T>
void add_products(const Stored<T>* row, const std::vector<Stored<T>>& panel, Index depth,
                  Index width, T* sums) {
  constexpr Index held_sums = sizeof(T) > sizeof(double) ? 4 : 128 / sizeof(T);
  for (Index j = 0; j < width; j += held_sums) {
    std::array<T, held_sums> held{};
    for (Index lane = 0; lane < held_sums; ++lane) held[lane] = sums[j + lane];
    for (Index k = 0; k < depth; ++k) {
      const T factor = row[k];
      const Stored<T>* line = &panel[k * tile_side + j];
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
  const primitives::MatmulShape size = primitives::product_of(task.input().spec(), right.spec());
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
    std::vector<Stored<T>> panel(std::min(panel_depth, size.depth) * tile_side);
    for (Index from = 0; from < size.depth; from += panel_depth) {
      const Index depth = std::min(panel_depth, size.depth - from);
      for (Index k = 0; k < depth; ++k) {
        std::copy_n(&b[(first_line + from + k) * size.columns + left], width,
                    &panel[k * tile_side]);
      }
      for (Index i = 0; i < height; ++i) {
        add_products<T>(&a[(first_row + i) * size.depth + from], panel, depth, width,
                        &sums[i * tile_side]);
      }
    }
    for (Index i = 0; i < height; ++i) {
      std::copy_n(&sums[i * tile_side], width, &out[(first_row + i) * size.columns + left]);
    }
  });
}

}  // namespace

void matmul(HostTask& task) {
  with_precision(task, [&]<class T>(T) { multiply<T>(task); });
}

}  // namespace lockstep::cpu
