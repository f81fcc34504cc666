#include <numbers>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/ramp_filter.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// The weights that make the views which measure the same ray sum to 1, in short scans and with
/// offset detectors.
class RedundancyWeights {
 public:
  using W = long double;

  RedundancyWeights(const ArraySpec& scan, const Parameters& parameters)
      : beam(ct::beam_of(scan, parameters)),
        weights(scan.extent(0)),
        angles_(scan.attributes[attribute::angles]),
        turns_(scan.extent(0)),
        step_(angles_.span() / std::max<W>(1, scan.extent(0) - 1)) {
    const std::vector<double>& turns = angles_.turns();
    const W closing = angles_.is_closed() ? 2 * pi - angles_.span() : step_;
    for (std::size_t i = 0; i < turns.size(); ++i) {
      const W before = i > 0 ? turns[i] - turns[i - 1] : closing;
      const W after = i + 1 < turns.size() ? turns[i + 1] - turns[i] : closing;
      weights[angles_.order()[i]] = (before + after) / 2 * beam.magnification() / beam.pixel;
      turns_[angles_.order()[i]] = turns[i];
    }
    const W left = beam.center + 0.5;
    const W right = static_cast<W>(scan.extent(2)) - left;
    if (ct::is_offset(scan, parameters)) overlap_ = left < right ? left : -right;
    columns_.reserve(scan.extent(2));
    for (Index column = 0; column < scan.extent(2); ++column) {
      const W u = static_cast<W>(column) - beam.center;
      const W aside = beam.divergent ? u * beam.pixel / beam.detector : 0;
      columns_.push_back({2 * (beam.curved ? aside : std::atan(aside)), across(u), across(-u)});
    }
  }

  /// Calls `take` with each column of a view and the weight of its ray.
  template <class Take>
  void each_ray(Index view, Take take) const {
    const W front = along(turns_[view]);
    for (Index column = 0; column < std::ssize(columns_); ++column) {
      const Column& at = columns_[column];
      const W own = front * at.across;
      take(column, ratio(own, own + along(turns_[view] + pi - at.twice_fan) * at.mirrored));
    }
  }

  ct::Beam beam;
  std::vector<W> weights;

 private:
  static constexpr W pi = std::numbers::pi_v<W>;

  /// What a column's rays have in common in all views.
  struct Column {
    W twice_fan;  ///< Twice their angle to the axis.
    W across;
    W mirrored;  ///< `across` for their opposite rays.
  };

  static W rise(W part) {
    return part > 0 && part < 1 ? std::pow(std::sin(pi / 2 * part), 2) : std::clamp<W>(part, 0, 1);
  }

  [[nodiscard]] W along(W turn) const {
    if (angles_.is_closed() || step_ == 0) return 1;
    const W inside = std::fmod(turn + step_ / 2, 2 * pi);
    const W taper = std::min<W>(ct::longest_taper, angles_.span() / 4);
    return rise(std::min(inside, angles_.span() + step_ - inside) / taper);
  }

  [[nodiscard]] W across(W u) const { return overlap_ == 0 ? 1 : rise((1 + u / overlap_) / 2); }

  ct::SortedAngles angles_;
  std::vector<W> turns_;
  std::vector<Column> columns_;
  W step_;
  W overlap_ = 0;  ///< The columns from the nearer edge to the axis.
};

template <class T>
void weigh_rays(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const RedundancyWeights redundancy(scan, task.parameters());
  const ct::Beam& beam = redundancy.beam;
  const Vector<T> in = finite_input<T>(task);
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const Index before = ct::columns_before(scan, task.parameters());
  Array weighted(task.outputs[0].spec());
  const Index widened = weighted.spec().extent(2);
  const auto out = weighted.writable<Stored<T>>();
  parallel_for(scan.extent(0), task.monitor.part(0, 2), [&](Index view) {
    redundancy.each_ray(view, [&](Index column, long double weight) {
      const Wide<T> u = static_cast<Wide<T>>(column) - beam.center;
      const auto share = static_cast<Wide<T>>(weight);
      // A pixel lies `ahead` of the source, and seen from above at this distance from it.
      const Wide<T> ahead =
          beam.curved ? beam.detector * std::cos(u * beam.pixel / beam.detector) : beam.detector;
      const Wide<T> radius_squared =
          beam.detector * beam.detector + (beam.curved ? 0 : u * u * beam.pixel * beam.pixel);
      for (Index row = 0; row < rows; ++row) {
        const Wide<T> v =
            beam.cone ? (static_cast<Wide<T>>(row) - beam.center_row) * beam.pixel_height : 0;
        const Wide<T> cosine = beam.divergent ? ahead / std::sqrt(radius_squared + v * v) : 1;
        const Index line = view * rows + row;
        out[line * widened + before + column] =
            in[line * columns + column] * static_cast<T>(share * cosine);
      }
    });
  });
  ramp_filter(task, weighted, redundancy.weights, beam.curved ? beam.pixel / beam.detector : 0);
}

}  // namespace

void fdk_filter(HostTask& task) {
  with_precision(task, [&]<class T>(T) { weigh_rays<T>(task); });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
