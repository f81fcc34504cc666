#include <array>

#include "cpu_reference/border.hpp"
#include "cpu_reference/filters/stages.hpp"
#include "cpu_reference/order.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index lanes = 64;

/// The same window position for `lanes` neighbouring pixels.
template <class T>
using Lanes = std::array<Key<T>, lanes>;

/// Half of a bubble sort, which has no branches and so runs on all lanes at once.
template <class T>
const Lanes<T>& middle_of(std::vector<Lanes<T>>& window) {
  const std::size_t middle = window.size() / 2;
  for (std::size_t last = window.size() - 1; last >= middle; --last) {
    for (std::size_t i = 0; i < last; ++i) {
      for (Index lane = 0; lane < lanes; ++lane) {
        const Key<T> a = window[i][lane];
        const Key<T> b = window[i + 1][lane];
        window[i][lane] = std::min(a, b);
        window[i + 1][lane] = std::max(a, b);
      }
    }
  }
  return window[middle];
}

/// out = choose(value, median of the window around it)
template <class T, class Choose>
void filter_by_median(HostTask& task, Choose choose) {
  const auto in = task.input().values<T>();
  const auto out = task.outputs[0].writable<T>();
  const Index height = task.input().spec().extent(-2);
  const Index width = task.input().spec().extent(-1);
  const Index size = task.parameters().integer("size");
  const Border border = filters::border_named(task.parameters().choice("border"));

  parallel_ranges(std::ssize(in) / width, 16, task.monitor, [&](Range lines) {
    std::vector<Lanes<T>> window(size * size);
    std::vector<Key<T>> strip(lanes + size - 1);
    for (Index line = lines.from; line < lines.to; ++line) {
      const Index y = line % height;
      for (Index left = 0; left < width; left += lanes) {
        for (Index dy = 0; dy < size; ++dy) {
          const Index row = source_index(y + dy - size / 2, height, border);
          for (Index i = 0; i < std::ssize(strip); ++i) {
            const Index x = source_index(left + i - size / 2, width, border);
            strip[i] = key_of<T>(row < 0 || x < 0 ? 0 : in[(line - y + row) * width + x]);
          }
          for (Index dx = 0; dx < size; ++dx) {
            std::copy_n(strip.begin() + dx, lanes, window[dy * size + dx].begin());
          }
        }
        const Lanes<T>& medians = middle_of<T>(window);
        for (Index x = left; x < std::min(width, left + lanes); ++x) {
          out[line * width + x] = choose(in[line * width + x], value_of<T>(medians[x - left]));
        }
      }
    }
  });
}

}  // namespace

void median(HostTask& task) {
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    filter_by_median<T>(task, [](T /*value*/, T middle) { return middle; });
  });
}

void remove_outliers(HostTask& task) {
  const bool bright = task.parameters().choice("which") != "dark";
  const bool dark = task.parameters().choice("which") != "bright";
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto threshold = static_cast<T>(task.parameters().real("threshold"));
    filter_by_median<T>(task, [=](T value, T middle) {
      const bool outlier =
          (bright && value - middle >= threshold) || (dark && middle - value >= threshold);
      return outlier ? middle : value;
    });
  });
}

}  // namespace lockstep::cpu
