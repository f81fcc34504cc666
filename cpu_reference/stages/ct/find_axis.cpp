#include "core/stages/ct/find_axis.hpp"

#include <array>
#include <optional>

#include "cpu_reference/border.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/gaussian.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

class CpuAxisProbe final : public ct::AxisProbe {
 public:
  explicit CpuAxisProbe(const HostTask& task)
      : task_(task), columns_(task.input().spec().extent(2)) {}

  void blend(const ct::Blends& blends, double sigma) override {
    const Index radius = std::lround(4 * sigma);
    const Numbers taps = gaussian_taps<double>(sigma, radius);
    lines_ = Numbers();
    lines_.resize(blends.size() * columns_);
    parallel_for(blends.size(), {task_.monitor.stop}, [&](Index line) {
      const Numbers sum = sum_of_terms(
          std::span(blends.terms)
              .subspan(blends.starts[line], blends.starts[line + 1] - blends.starts[line]));
      Numbers medians(columns_ + 2 * radius);
      for (Index i = 0; i < std::ssize(medians); ++i) {
        std::array<double, 5> window{};
        for (Index n = 0; n < 5; ++n)
          window[n] = sum[source_index(std::clamp<Index>(i - radius, 0, columns_ - 1) + n - 2,
                                       columns_, Border::reflect)];
        std::ranges::sort(window);
        medians[i] = window[2];
      }
      for (Index n = 0; n <= 2 * radius; ++n) {
        for (Index c = 0; c < columns_; ++c)
          lines_[line * columns_ + c] += taps[n] * medians[c + n];
      }
    });
  }

  Numbers lines() override { return lines_; }

  std::vector<ct::PairSums> match(const std::vector<ct::Pairing>& pairings) override {
    std::vector<ct::PairSums> all(pairings.size());
    parallel_ranges(std::ssize(pairings), 64, {task_.monitor.stop}, [&](Range run) {
      for (Index i = run.from; i < run.to; ++i) all[i] = sums_of(pairings[i]);
    });
    return all;
  }

 private:
  [[nodiscard]] Numbers sum_of_terms(std::span<const ct::BlendTerm> terms) const {
    Numbers sum(columns_);
    with_real_type(task_.input().spec().dtype, [&]<class T>(T) {
      for (const ct::BlendTerm& term : terms) {
        const T* line = &task_.input().values<T>()[term.line * columns_];
        for (Index c = 0; c < columns_; ++c) sum[c] += term.weight * finite_or_zero(line[c]);
      }
    });
    if (bridges.empty()) return sum;
    return tabulate(columns_, [&](Index c) {
      return std::lerp(sum[bridges[c].left], sum[bridges[c].right], bridges[c].weight);
    });
  }

  [[nodiscard]] std::optional<double> on(const ct::Track& track, double along,
                                         double column) const {
    const double line = track.line + track.slope * along;
    if (line < track.first_line || line > track.last_line || column < 0 ||
        column > static_cast<double>(columns_ - 1))
      return std::nullopt;
    const auto top = static_cast<Index>(line);
    const auto left = static_cast<Index>(column);
    const auto in_line = [&](Index number) {
      const double* values = &lines_[number * columns_ + left];
      const double part = column - static_cast<double>(left);
      return part > 0 ? values[0] + part * (values[1] - values[0]) : values[0];
    };
    const double part = line - static_cast<double>(top);
    return part > 0 ? (1 - part) * in_line(top) + part * in_line(top + 1) : in_line(top);
  }

  [[nodiscard]] ct::PairSums sums_of(const ct::Pairing& pairing) const {
    ct::PairSums sums;
    for (Index j = 0; j < pairing.count; ++j) {
      const double u = pairing.first + static_cast<double>(j) * pairing.stride;
      const auto a = on(pairing.front, u, pairing.center + u);
      const auto b =
          on(pairing.back, pairing.bend == 0 ? u : std::atan(pairing.bend * u) / pairing.bend,
             pairing.center - u);
      if (!a || !b) continue;
      sums.count += 1;
      sums.difference += *a - *b;
      sums.difference_squared += squared(*a - *b);
      sums.sum += *a + *b;
      sums.sum_squared += squared(*a + *b);
    }
    return sums;
  }

  const HostTask& task_;
  Index columns_;
  Numbers lines_;
};

}  // namespace

void find_axis(HostTask& task) {
  task.monitor.check();
  CpuAxisProbe probe(task);
  const ct::FoundAxis found = ct::search_axis(specs_of(task.inputs), task.call, probe);
  store_number(task, "center", found.center);
  store_number(task, "tilt", found.tilt);
  store_number(task, "sense", found.sense);
  store(task, "cost", found.cost);
  task.counts = found.counts;
}

}  // namespace lockstep::cpu
