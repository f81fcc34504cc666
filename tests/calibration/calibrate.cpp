// lockstep-calibrate BACKEND [CASES [SEED]]: counts the verdict's false alarms and misses, beside
// those of fixed tolerances. BACKEND is cuda, cuda-jit or reordered. Run it in the source's root.
// It exits with 1 if the verdict has any.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/backend/module.hpp"
#include "core/verify/compare/compare.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/calibration/cases.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/reordered.hpp"

namespace lockstep::calibration {
namespace {

/// Another backend, with a fault planted around it.
class Planted final : public Backend {
 public:
  Planted(Backend& backend, std::string fault) : backend_(backend), fault_(std::move(fault)) {}

  [[nodiscard]] const BackendInfo& info() const override { return backend_.info(); }
  Array get(const Handle& handle) override { return backend_.get(handle); }

  Handle put(const Array& array) override {
    std::vector<Array> changed{array};
    if (fault_ == "tf32") test::spoil("half", changed);  // Both keep 11 bits.
    if (fault_ == "single") changed[0] = convert(convert(array, DType::float32), DType::float64);
    if (fault_ != "drop") return backend_.put(changed[0]);
    const Index width = array.spec().extent(-1);
    return backend_.put(
        array_from(array.spec(), [&](Index i) { return (i + 1) % width == 0 ? 0 : array.at(i); }));
  }

  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    Call changed = call;
    if (fault_ == "border") changed.parameters.values["border"] = "nearest";
    CallResult result = backend_.run(changed, inputs, monitor);
    if (fault_ != "element" && fault_ != "half") return result;
    std::vector<Array> first{backend_.get(result.outputs[0])};
    test::spoil(fault_, first);
    result.outputs[0] = backend_.put(first[0]);
    return result;
  }

 private:
  Backend& backend_;
  std::string fault_;
};

/// Whether each method passes a result: ours, 1e-5 of the largest value, and 1e-5 as NumPy's
/// allclose takes it, absolute and relative.
using Passes = std::array<bool, 3>;

Passes passes(const StageTrial& trial) {
  Passes passed{trial.report.judgement.verdict <= Verdict::rounding, true, true};
  for (std::size_t i = 0; i < trial.tested.size(); ++i) {
    const std::vector<double> ours = values_of(trial.tested[i]);
    const std::vector<double> theirs = values_of(trial.expected.outputs.at(i));
    const double largest = largest_magnitude(trial.expected.outputs[i]);
    for (std::size_t k = 0; k < ours.size(); ++k) {
      if (ours[k] == theirs[k] || (std::isnan(ours[k]) && std::isnan(theirs[k]))) continue;
      const double error = std::abs(ours[k] - theirs[k]);
      passed[1] = passed[1] && error <= 1e-5 * largest;
      passed[2] = passed[2] && error <= 1e-5 * (1 + std::abs(theirs[k]));
    }
  }
  return passed;
}

class Calibration {
 public:
  explicit Calibration(const std::string& name) {
    const auto gpu = gpu_named(name);
    if (!gpu && name != "reordered")
      throw InputError(unknown_name("backend", name, {"cuda", "cuda-jit", "reordered"}));
    on_gpu_ = gpu.has_value();
    tested_ = gpu ? load_cuda_backend(*gpu) : test::make_reordered_backend();
  }

  void healthy(const Case& example) {
    const StageTrial trial = compare(example.plan, "");
    count(healthy_[row_of(example)], example.group + ": " + example.label, trial, false);
    // The defect is planted only where it changes something, and where there is a reference to
    // tell.
    if (!example.has_reference || trial.tested.empty()) return;
    const StageTrial spoilt = compare(example.plan, "element");
    if (same_bits(spoilt.tested.at(0), trial.tested[0]) || largest_magnitude(trial.tested[0]) == 0)
      return;
    count(defective_["One element off by 1% of the largest"],
          "one element in " + example.group + ": " + example.label, spoilt, true);
  }

  void defective(const DefectCase& example) {
    healthy(example.healthy);
    count(defective_[example.defect], example.defect + ": " + example.healthy.label,
          compare(example.defective, example.fault), true);
  }

  void ordinary(const PracticeCase& example) {
    const Case& healthy = example.healthy;
    count(ordinary_[healthy.group], healthy.label, compare(healthy.plan, ""), false);
    for (const auto& [defect, plan] : example.defects)
      count(realistic_[defect], defect + ": " + healthy.label, compare(plan, ""), true);
    count(defective_["One element off by 1% of the largest"], "one element in " + healthy.label,
          compare(healthy.plan, "element"), true);
  }

  /// Returns whether the verdict was always right.
  [[nodiscard]] bool print() const {
    const auto healthy = [](const char* title, const std::map<std::string, Row>& rows) {
      return table({title, "cases", "false alarms", "1e-5 of largest", "1e-5 allclose",
                    "greatest error/limit"},
                   rows, false);
    };
    const auto defective = [](const char* title, const std::map<std::string, Row>& rows) {
      return table(
          {title, "cases", "misses", "1e-5 of largest", "1e-5 allclose", "least error/limit"}, rows,
          true);
    };
    fmt::print("{}\n\n{}\n{}\n{}\n{}\n{}", describe(tested_->info()),
               healthy("Ordinary float32 kernels", ordinary_),
               defective("Their defects", realistic_), healthy("Small healthy cases", healthy_),
               defective("Planted defects", defective_), exceptions_);
    return exceptions_.empty();
  }

 private:
  struct Row {
    Index cases = 0;
    std::array<Index, 3> mistakes{};
    double nearest = not_measured;
  };

  /// Where the test backend has no code of its own, the reference is compared with itself. Those
  /// cases can show only a limit that is too wide to judge by, so they get a row of their own.
  [[nodiscard]] std::string row_of(const Case& example) const {
    const Step& step = example.plan.steps.back();
    if (on_gpu_ || step.declaration->reference_spec ||
        test::has_own_code(step.declaration->name, step.parameters,
                           example.plan.sources.at("input").read({})))
      return example.group;
    return "the CPU reference itself, rounded";
  }

  StageTrial compare(const Plan& plan, const std::string& fault) {
    const auto open = [&](const std::string& name) -> std::unique_ptr<Backend> {
      if (name == "cpu64") return cpu::make_backend(Precision::float64);
      return std::make_unique<Planted>(*tested_, fault);
    };
    const Observer observer;
    return Comparer(plan, {.backend = "tested", .open = open}, observer, Drift::nowhere).next();
  }

  void count(Row& row, const std::string& label, const StageTrial& trial, bool defective) {
    const Judgement& judgement = trial.report.judgement;
    Passes passed = passes(trial);
    if (defective) passed[0] = judgement.verdict != Verdict::diverged;
    ++row.cases;
    for (std::size_t method = 0; method < passed.size(); ++method)
      row.mistakes[method] += passed[method] == defective ? 1 : 0;
    row.nearest = defective ? std::fmin(row.nearest, judgement.error_over_limit)
                            : std::fmax(row.nearest, judgement.error_over_limit);
    if (passed[0] != defective) return;
    exceptions_ += fmt::format("{}: {}\n  {}: {}\n", defective ? "MISS" : "FALSE ALARM", label,
                               name_of(judgement.verdict), explain(trial.report));
  }

  static std::string table(const Names& heading, const std::map<std::string, Row>& rows,
                           bool defective) {
    std::vector<Names> lines{heading};
    Row total;
    const auto add = [&](const std::string& name, const Row& row) {
      lines.push_back({name, std::to_string(row.cases)});
      for (const Index mistakes : row.mistakes) lines.back().push_back(std::to_string(mistakes));
      lines.back().push_back(std::isnan(row.nearest) ? "-" : fmt::format("{:.3g}", row.nearest));
    };
    for (const auto& [name, row] : rows) {
      add(name, row);
      total.cases += row.cases;
      std::ranges::transform(total.mistakes, row.mistakes, total.mistakes.begin(), std::plus());
      total.nearest =
          defective ? std::fmin(total.nearest, row.nearest) : std::fmax(total.nearest, row.nearest);
    }
    add("all", total);
    return format_table(lines);
  }

  std::unique_ptr<Backend> tested_;
  bool on_gpu_ = false;
  std::map<std::string, Row> ordinary_;
  std::map<std::string, Row> realistic_;
  std::map<std::string, Row> healthy_;
  std::map<std::string, Row> defective_;
  std::string exceptions_;
};

}  // namespace
}  // namespace lockstep::calibration

int main(int argc, char** argv) try {
  using namespace lockstep;
  using namespace lockstep::calibration;
  const Names arguments(argv + 1, argv + argc);
  const auto cases = arguments.size() > 1 ? parse_integer(arguments[1]) : 2200;
  const auto seed = arguments.size() > 2 ? parse_integer(arguments[2]) : 1;
  if (arguments.empty() || !cases || !seed)
    throw InputError("usage: lockstep-calibrate BACKEND [CASES [SEED]]");
  Calibration calibration(arguments[0]);
  const bool kernels = gpu_named(arguments[0]).has_value();
  for (Index number = 0; number < *cases; ++number)
    calibration.healthy(healthy_case(*seed, number, kernels));
  for (Index round = 0; round <= *cases / 100; ++round) {
    for (const DefectCase& example : defect_cases(*seed, round, kernels))
      calibration.defective(example);
  }
  for (Index round = 0; round <= *cases / 400; ++round) {
    for (const PracticeCase& example : practice_cases(*seed, round, kernels))
      calibration.ordinary(example);
  }
  return calibration.print() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lockstep-calibrate: %s\n", error.what());
  return static_cast<int>(lockstep::exit_status_of(error));
}
