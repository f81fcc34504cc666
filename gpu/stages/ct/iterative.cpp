#include <cmath>
#include <utility>

#include "core/stages/ct/stages.hpp"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/stages.hpp"
#include "gpu/stages/images/kernels.hpp"
#include "gpu/stages/linalg/cgls.hpp"
#include "gpu/variation.hpp"

namespace lockstep::gpu {
namespace {

/// A scan to fit, and what its solution is allowed to be.
void write_without_margin(Task& task, const float* solution) {
  std::vector<MappedAxis> axes;
  for (int axis = 0; axis < 3; ++axis) {
    const Index from = task.spec("solution").extent(axis);
    const Index to = task.call().outputs[0].extent(axis);
    axes.push_back({from, to, (from - to) / 2});
  }
  remap(solution, task.output<float>(), sizeof(float), axes, filters::Border::nearest);
}

class Fit {
 public:
  explicit Fit(Task& task)
      : task_(task),
        rig_(projection_geometry(task, task.spec(),
                                 ct::solved_volume(task.specs(), task.parameters()))),
        projector_(rig_, task.pace(1)),
        scan_(task.input<float>()),
        voxels_(rig_.voxels()),
        rays_(rig_.rays()),
        masked_{voxels_, task.has("mask") ? task.input<float>("mask") : nullptr,
                task.has("mask") ? task.spec("mask").size() : 0, -INFINITY, INFINITY},
        allowed_{voxels_, masked_.mask, masked_.period,
                 static_cast<float>(task.parameters().real("lower", -HUGE_VAL)),
                 static_cast<float>(task.parameters().real("upper", HUGE_VAL))} {}

  void apply(const float* x, float* y) const { projector_.apply(x, y); }

  void adjoint(const float* y, float* x) const {
    projector_.adjoint(y, x);
    if (masked_.mask) allow(masked_, x, voxels_, 0, x);
  }

  void start_row_action(bool multiplying) const {
    auto* x = task_.result<float>("solution");
    auto* lengths = task_.result<float>("lengths");
    allow(masked_, nullptr, 0, 1, x);
    apply(x, lengths);
    cover(projector_, rays_, task_.result<float>("coverage"));
    const Totals sums = multiplying ? positive_sums(scan_, lengths, rays_) : Totals();
    first_guess(static_cast<float>(quotient(sums.first, sums.second)), x);
  }

  void step_row_action(bool multiplying) const {
    const Index subsets = ct::subsets_of(task_.spec(), task_.parameters());
    const auto least = static_cast<float>(ct::least_weight * rig_.voxel);
    const auto* from = task_.input<float>("solution");
    auto* x = task_.result<float>("solution");
    const DeviceBuffer<float> change(voxels_);
    const DeviceBuffer<float> coverage(subsets > 1 ? voxels_ : 1);
    Totals misfit;
    for (const Index first : ct::subset_order(subsets)) {
      const ct::ProjectionGeometry part = rig_.subset(first, subsets);
      const Projector projector(part, task_.pace(1));
      const Subset subset{part.rays(), rig_.rows * rig_.columns, first, subsets};
      const DeviceBuffer<float> image(subset.rays);
      if (multiplying)
        allow({voxels_, nullptr, 0, 0, INFINITY}, std::exchange(from, x), voxels_, 0, x);
      projector.apply(from, image.data());
      const Totals own = misfit_of(subset, scan_, image.data());
      misfit = {misfit.first + own.first, misfit.second + own.second};
      task_.progress(0, 1);
      weigh_misfit(subset, scan_, multiplying ? nullptr : task_.input<float>("lengths"), least,
                   image.data());
      projector.adjoint(image.data(), change.data());
      if (subsets > 1) cover(projector, subset.rays, coverage.data());
      move_solution(allowed_, std::exchange(from, x), change.data(),
                    subsets > 1 ? coverage.data() : task_.input<float>("coverage"), least,
                    static_cast<float>(task_.parameters().real("relaxation", 0)), x);
    }
    task_.set("residual", {std::sqrt(quotient(misfit.first, misfit.second))});
  }

  void conjugate_gradients(const std::string& phase) const {
    if (phase == "step")
      return step_cgls<float>(task_, *this, power(task_.parameters().real("damping")));
    const DeviceBuffer<float> start(voxels_);
    first_guess(0, start.data());
    if (phase == "start") return start_cgls(task_, *this, remainder_of(start.data()).data(), false);
    Vectors<float>::weigh(start.data(), voxels_, 1, start.data(), 1,
                          task_.input<float>("solution"));
    const DeviceBuffer<float> solution(voxels_);
    allow(allowed_, start.data(), voxels_, 0, solution.data());
    write_without_margin(task_, solution.data());
  }

  void start_variation() const {
    task_.clear_outputs();
    auto* x = task_.result<float>("solution");
    const DeviceBuffer<float> image(rays_);
    const auto greatest_of = [&](const float* values) {
      adjoint(values, x);
      return Vectors<float>::greatest_magnitude(x, voxels_, 1);
    };
    allow(masked_, nullptr, 0, 1, x);
    apply(x, image.data());
    const double pace = quotient(1.0, greatest_of(image.data()));
    task_.set("pace", {pace});
    task_.set("amount", {pace * task_.parameters().real("weight") * greatest_of(scan_)});
    first_guess(0, x);
    first_guess(0, task_.result<float>("ahead"));
  }

  void step_variation() const {
    const auto* ahead = task_.input<float>("ahead");
    auto* x = task_.result<float>("solution");
    auto* dual = task_.result<float>("dual");
    const DeviceBuffer<float> remainder = remainder_of(ahead);
    const DeviceBuffer<float> moved(voxels_);
    adjoint(remainder.data(), moved.data());
    Vectors<float>::weigh(moved.data(), voxels_, 1, ahead, task_.number("pace"), moved.data());
    const Variation<float> problem{rig_.planar ? Volumes{rig_.depth, 1, rig_.height, rig_.width}
                                               : Volumes{1, rig_.depth, rig_.height, rig_.width, 3},
                                   moved.data(), task_.number("amount")};
    task_.pass_on("dual", "dual");
    for (int i = 0; i < ct::variation_steps && problem.weight > 0; ++i)
      problem.step(1, dual, dual, dual, dual);
    problem.smooth(dual, x);
    allow(allowed_, x, voxels_, 0, x);
    const auto k = static_cast<double>(task_.parameters().integer("iteration"));
    Vectors<float>::extend(task_.result<float>("ahead"), voxels_, x, (k - 1) / (k + 2),
                           task_.input<float>("solution"));
    const double squares =
        Vectors<float>::products(remainder.data(), remainder.data(), rays_).front().first;
    task_.set("residual",
              {std::sqrt(
                  quotient(squares, misfit_of({rays_, 1, 0, 1}, scan_, remainder.data()).second))});
  }

 private:
  static void cover(const Projector& projector, Index rays, float* coverage) {
    const DeviceBuffer<float> ones(rays);
    allow({rays, nullptr, 0, 1, 1}, nullptr, 0, 1, ones.data());
    projector.adjoint(ones.data(), coverage);
  }

  void first_guess(float level, float* x) const {
    const bool given = task_.has("start");
    allow(allowed_, given ? task_.input<float>("start") : nullptr,
          given ? task_.spec("start").size() : 0, level, x);
  }

  /// b - A x
  [[nodiscard]] DeviceBuffer<float> remainder_of(const float* x) const {
    DeviceBuffer<float> remainder(rays_);
    const DeviceBuffer<float> image(rays_);
    keep_finite(scan_, rays_, remainder.data(), nullptr);
    apply(x, image.data());
    Vectors<float>::weigh(remainder.data(), rays_, 1, remainder.data(), -1, image.data());
    return remainder;
  }

  Task& task_;
  ct::ProjectionGeometry rig_;
  Projector projector_;
  const float* scan_;
  Index voxels_;
  Index rays_;
  Allowed masked_;
  Allowed allowed_;
};

void fit_scan(Task& task) {
  const Names words = split(task.call().kind, '.');
  const std::string& kind = words[0];
  const std::string& phase = words[1];
  if (phase == "finish" && kind != "ct_cgls")
    return write_without_margin(task, task.input<float>("solution"));
  if (phase == "start")
    keep_finite(task.input<float>(), task.spec().size(), nullptr, task.tally("not_finite"));
  const Fit fit(task);
  if (kind == "ct_cgls") return fit.conjugate_gradients(phase);
  if (kind == "ct_tv") return phase == "start" ? fit.start_variation() : fit.step_variation();
  phase == "start" ? fit.start_row_action(kind == "osem") : fit.step_row_action(kind == "osem");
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

}  // namespace lockstep::gpu
