#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/report/figures.hpp"
#include "core/report/markup.hpp"

namespace lockstep {
namespace {

/// The chart's axes. Errors are on a logarithmic scale, with a row below it for exact agreement and
/// a row above it for errors that could not be measured.
class ChartFrame {
 public:
  static constexpr double left = 90;
  static constexpr double right = 940;
  static constexpr double none = 14;
  static constexpr double top = 44;
  static constexpr double bottom = 190;
  static constexpr double zero = 216;

  explicit ChartFrame(const Report& report) : count_(static_cast<double>(report.stages.size())) {
    for (const StageReport& stage : report.stages) {
      for (const double error : {stage.judgement.relative_l2, stage.drift}) {
        if (!(error > 0) || !std::isfinite(error)) continue;
        lowest_ = std::min(lowest_, static_cast<int>(std::floor(std::log10(error))));
        highest_ = std::max(highest_, static_cast<int>(std::ceil(std::log10(error))));
      }
    }
  }

  [[nodiscard]] double x(std::size_t stage) const {
    return left + (right - left) * (static_cast<double>(stage) + 0.5) / count_;
  }

  [[nodiscard]] double y(double error) const {
    if (!std::isfinite(error)) return none;
    return error > 0 ? at_decade(std::log10(error)) : zero;
  }

  [[nodiscard]] std::string grid() const {
    const auto rule = [](double height, const std::string& label) {
      return fmt::format(
          R"(<line class="rule" x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{3}" y="{2:.1f}" dy="4" text-anchor="end">{4}</text>)",
          left, right, height, left - 8, label);
    };
    std::string lines = rule(zero, "0") + rule(none, "no figure");
    for (int decade = highest_; decade >= lowest_; decade -= (highest_ - lowest_ + 7) / 8)
      lines += rule(at_decade(decade), fmt::format("1e{}", decade));
    return lines;
  }

 private:
  [[nodiscard]] double at_decade(double decade) const {
    return top + (bottom - top) * (highest_ - decade) / (highest_ - lowest_);
  }

  double count_;
  int lowest_ = -8;
  int highest_ = -5;
};

}  // namespace

std::string error_chart(const Report& report) {
  const auto has_figure = [](const StageReport& stage) {
    return !std::isnan(stage.judgement.relative_l2);
  };
  if (report.stages.size() < 2 ||
      (report.launches && std::ranges::none_of(report.stages, has_figure)))
    return "";
  constexpr std::size_t most_labels = 24;
  const ChartFrame frame(report);
  const std::size_t label_step = (report.stages.size() - 1) / most_labels + 1;
  std::string marks;
  std::string drift;
  for (std::size_t i = 0; i < report.stages.size(); ++i) {
    const StageReport& stage = report.stages[i];
    const std::string label = escape_markup(stage.label());
    const Verdict verdict = stage.judgement.verdict;
    // A NaN in place of a number leaves no error to measure, and must not look like agreement.
    const double error =
        std::isinf(stage.judgement.largest_off) ? not_measured : stage.judgement.relative_l2;
    marks += fmt::format(
        R"(<circle class="{0}" cx="{1:.1f}" cy="{2:.1f}" r="{3}"><title>{4}: {0}</title></circle>)",
        name_of(verdict), frame.x(i), frame.y(error),
        &stage == report.first_divergence() ? 8 : (label_step > 2 ? 2 : 5), label);
    if (std::isfinite(stage.drift))
      drift += fmt::format("{:.1f},{:.1f} ", frame.x(i), frame.y(stage.drift));
    if (i % label_step != 0) continue;
    marks += fmt::format(
        R"svg(<text transform="translate({:.1f} {}) rotate(-30)" text-anchor="end">{}</text>)svg",
        frame.x(i), ChartFrame::zero + 22, label);
  }
  return fmt::format(
      R"(<figure><svg class="chart" viewBox="0 0 960 300" role="img" aria-label="The error at each {0}">{1}<polyline class="drift" points="{2}"/>{3}</svg>)"
      "<figcaption>Each {0}'s relative L2 error{4}.</figcaption></figure>\n",
      report.wording.item, frame.grid(), drift, marks,
      drift.empty() ? "" : "; the dashed line is the drift between the two whole runs");
}

}  // namespace lockstep
