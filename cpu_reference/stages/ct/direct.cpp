#include <numbers>

#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"
#include "cpu_reference/stages/ct/parallel_stages.hpp"
#include "cpu_reference/stages/ct/projector.hpp"
#include "cpu_reference/stages/ct/stages.hpp"

namespace lockstep::cpu {
namespace {

/// How much of each ray a view answers for.
class Shares {
 public:
  using W = long double;

  Shares(const ArraySpec& scan, const Parameters& parameters)
      : beam(ct::beam_of(scan, parameters)),
        weights(scan.extent(0)),
        orbit_(scan.attributes[attribute::angles]),
        turns_(scan.extent(0)),
        step_(orbit_.span() / std::max<W>(1, scan.extent(0) - 1)) {
    const std::vector<double>& turns = orbit_.turns();
    const W closing = orbit_.is_closed() ? 2 * pi - orbit_.span() : step_;
    for (std::size_t i = 0; i < turns.size(); ++i) {
      const W before = i > 0 ? turns[i] - turns[i - 1] : closing;
      const W after = i + 1 < turns.size() ? turns[i + 1] - turns[i] : closing;
      weights[orbit_.order()[i]] = (before + after) / 2 * beam.magnification() / beam.pixel;
      turns_[orbit_.order()[i]] = turns[i];
    }
    const W left = beam.center + 0.5;
    const W right = static_cast<W>(scan.extent(2)) - left;
    if (ct::is_offset(scan, parameters)) overlap_ = left < right ? left : -right;
  }

  /// `u` counts columns from the axis.
  [[nodiscard]] W of(Index view, W u) const {
    const W back =
        turns_[view] + pi - (beam.divergent ? 2 * std::atan(u * beam.pixel / beam.detector) : 0);
    const W own = along(turns_[view]) * across(u);
    return ratio(own, own + along(back) * across(-u));
  }

  ct::Beam beam;
  std::vector<W> weights;

 private:
  static constexpr W pi = std::numbers::pi_v<W>;

  static W rise(W part) { return std::pow(std::sin(pi / 2 * std::clamp<W>(part, 0, 1)), 2); }

  [[nodiscard]] W along(W turn) const {
    if (orbit_.is_closed() || step_ == 0) return 1;
    const W inside = std::fmod(turn + step_ / 2, 2 * pi);
    const W taper = std::min<W>(ct::longest_taper, orbit_.span() / 4);
    return rise(std::min(inside, orbit_.span() + step_ - inside) / taper);
  }

  [[nodiscard]] W across(W u) const { return overlap_ == 0 ? 1 : rise((1 + u / overlap_) / 2); }

  ct::SortedAngles orbit_;
  std::vector<W> turns_;
  W step_;
  W overlap_ = 0;  ///< From the nearer edge to the axis.
};

template <class T>
void weigh_rays(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const Shares shares(scan, task.parameters());
  const ct::Beam& beam = shares.beam;
  const Vector<T> in = finite_input<T>(task);
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const Index before = ct::columns_before(scan, task.parameters());
  Array weighted(task.outputs[0].spec());
  const auto out = weighted.writable<Stored<T>>();
  parallel_for(scan.extent(0), task.monitor.part(0, 2), [&](Index view) {
    for (Index column = 0; column < columns; ++column) {
      const Wide<T> u = static_cast<Wide<T>>(column) - beam.center;
      const auto share = static_cast<Wide<T>>(shares.of(view, u));
      for (Index row = 0; row < rows; ++row) {
        const Wide<T> v =
            beam.cone ? (static_cast<Wide<T>>(row) - beam.center_row) * beam.pixel_height : 0;
        const Wide<T> cosine =
            !beam.divergent ? 1
                            : beam.detector / std::sqrt(beam.detector * beam.detector +
                                                        u * u * beam.pixel * beam.pixel + v * v);
        const Index line = view * rows + row;
        out[line * weighted.spec().extent(2) + before + column] =
            in[line * columns + column] * static_cast<T>(share * cosine);
      }
    }
  });
  ramp_filter(task, weighted, shares.weights);
}

template <class T>
T bilinear(const T* frame, const ct::ProjectionGeometry& rig, Wide<T> row, Wide<T> column) {
  if (!(column > -1 && column < rig.columns && row > -1 && row < rig.rows)) return 0;
  const auto [left, rightwards] = cell_of<T>(column);
  const auto [top, downwards] = cell_of<T>(row);
  const auto along = [&, first = left, part = rightwards](Index line) -> T {
    if (line < 0 || line >= rig.rows) return 0;
    const T* values = frame + line * rig.columns;
    return (first < 0 ? 0 : (1 - part) * values[first]) +
           (first + 1 < rig.columns ? part * values[first + 1] : 0);
  };
  return downwards == 0 ? along(top) : (1 - downwards) * along(top) + downwards * along(top + 1);
}

template <class T>
void smear(HostTask& task) {
  using W = Wide<T>;
  const ct::ProjectionGeometry rig =
      projection_geometry(task, task.input().spec(), task.outputs[0].spec());
  const Vector<T> scan = finite_input<T>(task);
  Vector<T> volume(rig.voxels());
  parallel_ranges(rig.depth * rig.height, 8, task.monitor, [&](Range lines) {
    for (Index i = 0; i < std::ssize(rig.views); ++i) {
      const ct::View& view = rig.views[i];
      // In columns, rows and source-to-detector distances, from the source or the first pixel.
      const Vec across = view.across * (1 / view.across.dot(view.across));
      const Vec down = view.down * (1 / view.down.dot(view.down));
      const Vec origin = rig.divergent ? view.source : view.corner;
      const Vec foot = origin - view.corner;
      const Vec normal = across.cross(down);
      const Vec depth = rig.divergent ? normal * (-1 / normal.dot(foot)) : Vec();
      for (Index line = lines.from; line < lines.to; ++line) {
        const Index z = line / rig.height;
        const Vec start = Vec{0, static_cast<double>(line % rig.height),
                              rig.planar ? 0 : static_cast<double>(z)} -
                          origin;
        const W u = start.dot(across), v = start.dot(down),
                w = rig.divergent ? start.dot(depth) : 1;
        const W column = foot.dot(across), row = rig.planar ? static_cast<W>(z) : foot.dot(down);
        for (Index x = 0; x < rig.width; ++x) {
          const W scale = 1 / (w + static_cast<W>(x) * depth.x);
          volume[line * rig.width + x] +=
              static_cast<T>(squared(scale / rig.magnification)) *
              bilinear(&scan[i * rig.rows * rig.columns], rig,
                       row + scale * (v + static_cast<W>(x) * down.x),
                       column + scale * (u + static_cast<W>(x) * across.x));
        }
      }
    }
  });
  store(task, "output", volume);
}

void project_or_smear(HostTask& task) {
  const std::string& kind = task.call.kind;
  const ArraySpec& in = task.input().spec();
  const ArraySpec& out = task.outputs[0].spec();
  with_precision(task, [&]<class T>(T) {
    if (kind == "fdk_backproject") return smear<T>(task);
    const Vector<T> values = finite_input<T>(task);
    store(task, "output",
          kind == "project"
              ? Projector<T>{projection_geometry(task, out, in), task.monitor}.apply(values)
              : Projector<T>{projection_geometry(task, in, out), task.monitor}.adjoint(values));
  });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace

void weigh_and_filter(HostTask& task) {
  with_precision(task, [&]<class T>(T) { weigh_rays<T>(task); });
  task.counts["not_finite"] = count_not_finite(task.input());
}

std::vector<Implementation> projection_stages() {
  return {{"fdk_filter", weigh_and_filter},
          {"fdk_backproject", project_or_smear},
          {"fourier_backproject", fourier_backproject},
          {"project", project_or_smear},
          {"project_adjoint", project_or_smear}};
}

}  // namespace lockstep::cpu
