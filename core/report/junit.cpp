#include "core/report/junit.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/report/markup.hpp"

namespace lockstep {
namespace {

std::string test_suite(const Report& report, const std::string& title) {
  const std::string name = escape_markup(fmt::format("{} on {}", title, report.backend.name));
  std::string body = "    <properties>\n";
  for (const auto& [role, side] : {std::pair(report.wording.tested, &report.backend),
                                   {report.wording.reference, &report.reference}}) {
    for (const auto& [fact, value] : side->environment) {
      body += fmt::format("      <property name=\"{}.{}\" value=\"{}\"/>\n", role,
                          escape_markup(fact), escape_markup(value));
    }
  }
  body += "    </properties>\n";
  Index failures = 0;
  Index errors = 0;
  double total = 0;
  for (const StageReport& stage : report.stages) {
    const Verdict verdict = stage.judgement.verdict;
    const double seconds = std::fmax(stage.seconds, 0);
    total += seconds;
    const std::string message = escape_markup(explain(stage));
    std::string result = fmt::format("<system-out>{}</system-out>", message);
    if (verdict > Verdict::rounding) {
      ++(verdict == Verdict::diverged ? failures : errors);
      result = fmt::format(R"(<{0} type="{1}" message="{2}">{2}</{0}>)",
                           verdict == Verdict::diverged ? "failure" : "error", name_of(verdict),
                           message);
    }
    body += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
        name, escape_markup(stage.label()), seconds, result);
  }
  return fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"0\" "
      "time=\"{:.3f}\">\n{}  </testsuite>\n",
      name, report.stages.size(), failures, errors, total, body);
}

}  // namespace

std::string report_junit(const Reports& reports, const std::string& title) {
  std::string suites;
  for (const Report& report : reports) suites += test_suite(report, title);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n{}</testsuites>\n",
      escape_markup(title), suites);
}

}  // namespace lockstep
