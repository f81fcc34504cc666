#include "core/stages/ct/stages.hpp"
#include "cpu_reference/stages/ct/projector.hpp"
#include "cpu_reference/stages/ct/stages.hpp"
#include "cpu_reference/stages/linalg/cgls.hpp"
#include "cpu_reference/variation.hpp"

namespace lockstep::cpu {
namespace {

/// A scan to fit, and what its solution is allowed to be.
void write_without_margin(HostTask& task, const Array& solution) {
  Box box = whole_box(solution.spec());
  for (int axis = 0; Range & range : box) {
    const Index margin = (range.to - task.outputs[0].spec().extent(axis++)) / 2;
    range = {margin, range.to - margin};
  }
  copy_elements(crop(solution, box), task.outputs[0]);
}

template <class T>
class Fit {
 public:
  explicit Fit(HostTask& task)
      : task_(task),
        projector_{projection_geometry(task, task.input().spec(),
                                       ct::solved_volume(specs_of(task.inputs), task.parameters())),
                   task.monitor},
        scan_(finite_input<T>(task)),
        mask_(slices_of("mask", 1)) {}

  [[nodiscard]] Vector<T> apply(const Vector<T>& x) const { return projector_.apply(x); }
  [[nodiscard]] Vector<T> adjoint(const Vector<T>& y) const {
    return masked(projector_.adjoint(y));
  }

  void start_row_action(bool multiplying) const {
    const Vector<T> lengths = apply(masked(Vector<T>(mask_.size(), 1)));
    const auto total = [](const Vector<T>& values) {
      return sum_of(std::ssize(values),
                    [&](Index i) { return Wide<T>{std::max<T>(0, values[i])}; });
    };
    store(task_, "solution",
          first_guess(multiplying ? static_cast<T>(ratio(total(scan_), total(lengths))) : 0));
    store(task_, "lengths", lengths);
    store(task_, "coverage", projector_.adjoint(Vector<T>(scan_.size(), 1)));
  }

  void step_row_action(bool multiplying) const {
    const ct::ProjectionGeometry& rig = projector_.rig;
    const Index subsets = ct::subsets_of(task_.input().spec(), task_.parameters());
    const Index frame = rig.rows * rig.columns;
    const auto least = static_cast<T>(ct::least_weight * rig.voxel);
    const auto relaxation = static_cast<T>(task_.parameters().real("relaxation", 1));
    const Vector<T> lengths = load<T>(task_, "lengths");
    Vector<T> x = load<T>(task_, "solution");
    Wide<T> misfit = 0;
    for (const Index subset : ct::subset_order(subsets)) {
      const Projector<T> part{rig.subset(subset, subsets), task_.monitor};
      const auto whole = [&](Index i) {
        return (subset + i / frame * subsets) * frame + i % frame;
      };
      if (multiplying)
        std::ranges::transform(x, x.begin(), [](T value) { return std::max<T>(0, value); });
      const Vector<T> image = part.apply(x);
      misfit +=
          sum_of(std::ssize(image), [&](Index i) { return squared(scan_[whole(i)] - image[i]); });
      const Vector<T> change = part.adjoint(tabulate(std::ssize(image), [&](Index i) {
        const T b = scan_[whole(i)];
        if (!multiplying) return (b - image[i]) / std::max(lengths[whole(i)], least);
        return b > 0 ? b / std::max(image[i], b / static_cast<T>(ct::greatest_ratio)) : 0;
      }));
      const Vector<T> coverage =
          subsets == 1 ? load<T>(task_, "coverage") : part.adjoint(Vector<T>(image.size(), 1));
      x = allowed(tabulate(std::ssize(x), [&](Index i) {
        const T step = change[i] / std::max(coverage[i], least);
        return multiplying ? x[i] * (step + std::max<T>(0, least - coverage[i]) / least)
                           : x[i] + relaxation * step;
      }));
    }
    store(task_, "solution", x);
    store_number(task_, "residual", std::sqrt(ratio(misfit, squared_norm(scan_))));
  }

  void conjugate_gradients(const std::string& phase) const {
    if (phase == "step")
      return step_cgls<T>(task_, *this, squared<Wide<T>>(task_.parameters().real("damping")));
    if (phase == "start")
      return start_cgls(task_, *this, add(scan_, -1, apply(first_guess(0))), false);
    Array whole(task_.inputs.at("solution").spec());
    const Vector<T> solution = allowed(add(first_guess(0), 1, load<T>(task_, "solution")));
    std::copy(solution.begin(), solution.end(), whole.writable<Stored<T>>().begin());
    write_without_margin(task_, whole);
  }

  void start_variation() const {
    start_from_zero(task_);
    const Wide<T> pace =
        ratio<Wide<T>>(1, greatest_magnitude(adjoint(apply(masked(Vector<T>(mask_.size(), 1))))));
    for (const char* port : {"solution", "ahead"}) store(task_, port, first_guess(0));
    store_number(task_, "pace", pace);
    store_number(task_, "amount",
                 pace * task_.parameters().real("weight") * greatest_magnitude(adjoint(scan_)));
  }

  void step_variation() const {
    const ct::ProjectionGeometry& rig = projector_.rig;
    const Volumes shape = rig.planar ? Volumes{rig.depth, 1, rig.height, rig.width}
                                     : Volumes{1, rig.depth, rig.height, rig.width, 3};
    const auto amount = static_cast<T>(number(task_, "amount"));
    const Vector<T> ahead = load<T>(task_, "ahead");
    const Vector<T> remainder = add(scan_, -1, apply(ahead));
    const Vector<T> moved = add(ahead, static_cast<T>(number(task_, "pace")), adjoint(remainder));
    Vector<T> dual = load<T>(task_, "dual");
    for (int i = 0; i < ct::variation_steps; ++i)
      dual = ascend(moved, std::move(dual), shape, amount);
    const Vector<T> x = allowed(add(moved, -amount, inflow(dual, shape)));
    store(task_, "solution", x);
    store(task_, "ahead",
          extrapolate(x, momentum<T>(task_.parameters().integer("iteration")),
                      load<T>(task_, "solution")));
    store(task_, "dual", dual);
    store_number(task_, "residual", std::sqrt(ratio(squared_norm(remainder), squared_norm(scan_))));
  }

 private:
  /// An input that may be one slice for all, or absent.
  [[nodiscard]] Vector<T> slices_of(const std::string& port, T otherwise) const {
    const Vector<T> given =
        task_.inputs.contains(port) ? load<T>(task_, port) : Vector<T>{otherwise};
    return tabulate(projector_.rig.voxels(),
                    [&](Index i) { return finite_or_zero(given[i % given.size()]); });
  }

  [[nodiscard]] Vector<T> masked(Vector<T> x) const {
    each(std::ssize(x), [&](Index i) { x[i] = mask_[i] == 0 ? 0 : x[i]; });
    return x;
  }

  [[nodiscard]] Vector<T> allowed(Vector<T> x) const {
    const auto lower = static_cast<T>(task_.parameters().real("lower", -HUGE_VAL));
    const auto upper = static_cast<T>(task_.parameters().real("upper", HUGE_VAL));
    each(std::ssize(x), [&](Index i) { x[i] = std::clamp(x[i], lower, upper); });
    return masked(std::move(x));
  }

  [[nodiscard]] Vector<T> first_guess(T level) const { return allowed(slices_of("start", level)); }

  HostTask& task_;
  Projector<T> projector_;
  Vector<T> scan_;
  Vector<T> mask_;
};

void fit_scan(HostTask& task) {
  const Names words = split(task.call.kind, '.');
  const std::string& kind = words[0];
  const std::string& phase = words[1];
  task.counts["not_finite"] = phase == "start" ? count_not_finite(task.input()) : 0;
  if (phase == "finish" && kind != "ct_cgls")
    return write_without_margin(task, task.inputs.at("solution"));
  with_precision(task, [&]<class T>(T) {
    const Fit<T> fit(task);
    if (kind == "ct_cgls") return fit.conjugate_gradients(phase);
    if (kind == "ct_tv") return phase == "start" ? fit.start_variation() : fit.step_variation();
    phase == "start" ? fit.start_row_action(kind == "osem") : fit.step_row_action(kind == "osem");
  });
}

}  // namespace

std::vector<Implementation> iterative_tomography_stages() {
  std::vector<Implementation> all;
  for (const std::string kind : {"sirt", "sart", "osem", "ct_cgls", "ct_tv"}) {
    for (const char* phase : {".start", ".step", ".finish"})
      all.push_back({kind + phase, fit_scan});
  }
  return all;
}

}  // namespace lockstep::cpu
