#include "cpu_reference/stages/filters/median.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "cpu_reference/order.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/images/volumes.hpp"

namespace lockstep::cpu {
namespace {

/// A comparator, which puts the lesser of two positions' values in the first.
using Exchange = std::pair<int, int>;

/// Batcher's merge exchange sort.
template <class Visit>
constexpr void each_exchange(int count, Visit visit) {
  const int top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) / 2;
  for (int p = top; p > 0; p /= 2) {
    for (int q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
      for (int i = 0; i + d < count; ++i) {
        if ((i & p) == r) visit(Exchange{i, i + d});
      }
    }
  }
}

/// The sorting network without the exchanges that cannot reach the middle.
std::vector<Exchange> median_network(int count) {
  std::vector<Exchange> all;
  each_exchange(count, [&](Exchange pair) { all.push_back(pair); });
  std::vector<Exchange> needed;
  std::vector<int> matters(count);
  matters[count / 2] = 1;
  for (auto pair = all.rbegin(); pair != all.rend(); ++pair) {
    if (matters[pair->first] + matters[pair->second] == 0) continue;
    matters[pair->first] = matters[pair->second] = 1;
    needed.push_back(*pair);
  }
  std::reverse(needed.begin(), needed.end());
  return needed;
}

/// A row's medians for a small square. The network is unrolled, so that a vector of pixels stays in
/// registers and the compiler drops what is not needed.
template <int Side, class K>
LOCKSTEP_VECTORISED void square_medians(const K* __restrict corner, Index pitch, Index width,
                                        K* __restrict out) {
  constexpr int count = Side * Side;
  static constexpr auto network = [] {
    std::array<Exchange, Side == 3 ? 26 : 138> fixed{};
    std::size_t next = 0;
    each_exchange(count, [&](Exchange pair) { fixed.at(next++) = pair; });
    return fixed;
  }();
  for (Index x = 0; x < width; ++x) {
    std::array<K, count> window{};
#pragma GCC unroll 25
    for (int i = 0; i < count; ++i) window[i] = corner[i / Side * pitch + i % Side + x];
#pragma GCC unroll 138
    for (std::size_t i = 0; i < network.size(); ++i) {
      const K a = window[network[i].first];
      const K b = window[network[i].second];
      window[network[i].first] = a < b ? a : b;
      window[network[i].second] = a < b ? b : a;
    }
    out[x] = window[count / 2];
  }
}

/// A row's medians for any window. `out` has room for whole runs of lanes.
template <class K>
LOCKSTEP_VECTORISED void any_medians(const RowBand<K>& band, Index y,
                                     const std::vector<Exchange>& network, K* out) {
  const Index side = 2 * band.radius + 1;
  std::vector<std::array<K, band_lanes>> window((2 * band.radius_z + 1) * side * side);
  for (Index left = 0; left < band.width; left += band_lanes) {
    for (Index i = 0; i < std::ssize(window); ++i) {
      const K* line = band.row(i / side / side - band.radius_z, y + i / side % side - band.radius);
      std::copy_n(line + left + i % side - band.radius, band_lanes, window[i].begin());
    }
    for (const Exchange& pair : network) {
      K* low = window[pair.first].data();
      K* high = window[pair.second].data();
#pragma omp simd
      for (Index lane = 0; lane < band_lanes; ++lane) {
        const K a = low[lane];
        const K b = high[lane];
        low[lane] = a < b ? a : b;
        high[lane] = a < b ? b : a;
      }
    }
    std::ranges::copy(window[window.size() / 2], out + left);
  }
}

template <class T>
void write_medians(HostTask& task, const std::function<void(Range)>& after_row) {
  const auto in = task.input().values<T>();
  const auto out = task.outputs[0].writable<T>();
  const Volumes shape = volumes_of(task);
  const auto side = static_cast<int>(task.parameters().integer("size"));
  const std::vector<Exchange> network =
      median_network(side * side * (shape.dimensions == 3 ? side : 1));
  each_band(
      in, shape, Radii::of_cube(shape, side / 2), border_of(task), task.monitor,
      [](T value) { return key_of(value); },
      [&](const RowBand<OrderKey<T>>& band) {
        std::vector<OrderKey<T>> medians(band.width + band_lanes);
        for (Index y = 0; y < band.rows; ++y) {
          if (shape.dimensions == 2 && side <= 5) {
            (side == 3 ? square_medians<3, OrderKey<T>>
                       : square_medians<5, OrderKey<T>>)(band.row(0, y - side / 2) - side / 2,
                                                         band.pitch(), band.width, medians.data());
          } else {
            any_medians(band, y, network, medians.data());
          }
          const Index first = band.first + y * band.width;
          for (Index x = 0; x < band.width; ++x) out[first + x] = value_of<T>(medians[x]);
          if (after_row) after_row({first, first + band.width});
        }
      });
}

}  // namespace

void filter_by_median(HostTask& task, const std::function<void(Range)>& after_row) {
  with_real_type(task.input().spec().dtype, [&]<class T>(T) { write_medians<T>(task, after_row); });
}

void median(HostTask& task) { filter_by_median(task, {}); }

}  // namespace lockstep::cpu
