#include <array>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/choose_center.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Candidates that lie whole columns apart pair the same views at the same offset from their axes,
/// so this many are summed side by side.
constexpr Index block_size = 256;

template <class W>
struct ConjugateSums {
  std::array<W, block_size> mismatch{}, squares{}, total{}, count{};
};

/// The sums of `size` candidates, of which the k-th is at the column doubled / 2 + k.
template <class W, class S>
LOCKSTEP_VECTORISED ConjugateSums<W> sum_pairs(const Vector<S>& sinogram, Index columns,
                                               const ct::Conjugates& pairs, Index doubled,
                                               Index size) {
  ConjugateSums<W> sums;
  for (Index v = 0; v < std::ssize(pairs.views); ++v) {
    // Candidate k pairs the column i + k with the column mirror + k.
    for (Index i = 1 - size; i < columns; ++i) {
      const Index mirror = doubled - i;
      const Index from = std::max<Index>(0, -std::min(i, mirror));
      const Index to = std::min(size, columns - std::max(i, mirror));
      if (from >= to) continue;
      const auto [first, second, fraction] =
          pairs.opposite[v * (2 * columns - 1) + i - mirror + columns - 1];
      if (first < 0) continue;
      const S* front = &sinogram[pairs.views[v] * columns];
      const S* before = &sinogram[first * columns];
      const S* after = &sinogram[second * columns];
      for (Index k = from; k < to; ++k) {
        const W a = front[i + k];
        const W b = (1 - fraction) * W{before[mirror + k]} + fraction * W{after[mirror + k]};
        sums.mismatch[k] += squared(a - b);
        sums.squares[k] += a * a + b * b;
        sums.total[k] += a + b;
        sums.count[k] += 2;
      }
    }
  }
  return sums;
}

template <class T>
void match_conjugates(HostTask& task) {
  using W = Wide<T>;
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const ct::Conjugates pairs = ct::conjugates_of(scan);
  const Vector<Stored<T>> sinogram = tabulate(scan.extent(0) * columns, [&](Index i) {
    return finite_or_zero(in[(i / columns * rows + pairs.row) * columns + i % columns]);
  });
  const auto cost = task.outputs[1].writable<Stored<T>>();
  const Index least = std::llround(2 * grid_of(task.outputs[1].spec()).first);
  // A block has every second candidate, so two blocks share each stretch of them.
  const Index stretches = (std::ssize(cost) + 2 * block_size - 1) / (2 * block_size);
  parallel_for(2 * stretches, task.monitor, [&](Index block) {
    const Index first = block / 2 * 2 * block_size + block % 2;
    const Index size = std::min(block_size, (std::ssize(cost) - first + 1) / 2);
    const auto [mismatch, squares, total, count] =
        sum_pairs<W>(sinogram, columns, pairs, least + first, size);
    for (Index k = 0; k < size; ++k) {
      const W floor = 1e-4 * squares[k];
      const W contrast = squares[k] - total[k] * total[k] / count[k];
      cost[first + 2 * k] =
          static_cast<Stored<T>>(squares[k] > 0 ? (mismatch[k] + floor) / (contrast + floor) : 1);
    }
  });
  choose_center(task);
}

}  // namespace

void find_fan_center(HostTask& task) {
  with_precision(task, [&]<class T>(T) { match_conjugates<T>(task); });
}

}  // namespace lockstep::cpu
