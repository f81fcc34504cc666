#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/choose_center.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void match_conjugates(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const Index columns = scan.extent(2);
  const ct::Conjugates pairs = ct::conjugates_of(scan);
  const auto cost = task.outputs[1].writable<Stored<T>>();
  const Index first = std::llround(2 * grid_of(task.outputs[1].spec()).first);
  const auto at = [&](Index view, Index column) {
    return finite_or_zero<Wide<T>>(in[view * scan.stride(0) + pairs.row * columns + column]);
  };
  parallel_for(std::ssize(cost), task.monitor, [&](Index candidate) {
    const Index doubled = first + candidate;
    Wide<T> mismatch = 0, squares = 0, total = 0, count = 0;
    for (Index v = 0; v < std::ssize(pairs.views); ++v) {
      for (Index i = std::max<Index>(0, doubled - columns + 1); i <= std::min(doubled, columns - 1);
           ++i) {
        const ct::ViewBracket& back =
            pairs.opposite[v * (2 * columns - 1) + 2 * i - doubled + columns - 1];
        if (back.first < 0) continue;
        const Wide<T> a = at(pairs.views[v], i);
        const Wide<T> b = (1 - back.fraction) * at(back.first, doubled - i) +
                          back.fraction * at(back.second, doubled - i);
        mismatch += squared(a - b);
        squares += a * a + b * b;
        total += a + b;
        count += 2;
      }
    }
    const Wide<T> floor = 1e-4 * squares;
    cost[candidate] = static_cast<Stored<T>>(
        squares > 0 ? (mismatch + floor) / (squares - total * total / count + floor) : 1);
  });
  choose_center(task);
}

}  // namespace

void find_fan_center(HostTask& task) {
  with_precision(task, [&]<class T>(T) { match_conjugates<T>(task); });
}

}  // namespace lockstep::cpu
