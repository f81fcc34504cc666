#include <algorithm>

#include "cpu_reference/border.hpp"
#include "cpu_reference/order.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

/// Swaps one value of a sorted window for another, without branches on the data.
template <class K>
void slide(std::vector<K>& window, K leaving, K entering) {
  const std::size_t last = window.size() - 1;
  for (std::size_t i = 0; i < last; ++i)
    window[i] = window[i] < leaving ? window[i] : window[i + 1];
  window[last] = entering;
  for (std::size_t i = last; i > 0; --i) {
    window[i] = std::max(window[i - 1], std::min(window[i], entering));
  }
  window[0] = std::min(window[0], entering);
}

template <class T>
void remove_from_sinograms(HostTask& task) {
  const auto in = task.input().values<T>();
  const auto out = task.outputs[0].writable<T>();
  const Index views = task.input().spec().extent(0);
  const Index rows = task.input().spec().extent(1);
  const Index columns = task.input().spec().extent(2);
  const Index radius = task.parameters().integer("size") / 2;

  // `sorted` holds (value, view) by column and rank. Pairs compare by value first, then by view.
  std::vector<std::pair<OrderKey<T>, Index>> sorted(columns * views);
  for (Index row = 0; row < rows; ++row) {
    const auto offset = [&](Index view, Index column) {
      return (view * rows + row) * columns + column;
    };
    const auto half = [&](Index which) {
      return task.monitor.part(static_cast<double>(2 * row + which), static_cast<double>(2 * rows));
    };
    parallel_ranges(columns, 16, half(0), [&](Range run) {
      for (Index view = 0; view < views; ++view) {
        for (Index column = run.from; column < run.to; ++column) {
          sorted[column * views + view] = {key_of(in[offset(view, column)]), view};
        }
      }
      for (Index column = run.from; column < run.to; ++column) {
        std::sort(sorted.begin() + column * views, sorted.begin() + (column + 1) * views);
      }
    });
    parallel_ranges(columns, 64, half(1), [&](Range run) {
      std::vector<OrderKey<T>> window(2 * radius + 1);
      for (Index rank = 0; rank < views; ++rank) {
        const auto key_at = [&](Index column) {
          return sorted[source_index(column, columns, Border::reflect) * views + rank].first;
        };
        for (Index i = 0; i <= 2 * radius; ++i) window[i] = key_at(run.from - radius + i);
        std::ranges::sort(window);
        for (Index column = run.from; column < run.to; ++column) {
          out[offset(sorted[column * views + rank].second, column)] = value_of<T>(window[radius]);
          slide(window, key_at(column - radius), key_at(column + radius + 1));
        }
      }
    });
  }
}

}  // namespace

void remove_stripes(HostTask& task) {
  with_real_type(task.input().spec().dtype, [&]<class T>(T) { remove_from_sinograms<T>(task); });
}

}  // namespace lockstep::cpu
