#include "core/worker/doctor.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep {
namespace {

void try_a_stage(Backend& backend) {
  Array quarter({.axes = {{"x", 1}}});
  quarter.writable<float>()[0] = 0.25F;
  const Arrays inputs{{"input", quarter}};
  const StageDeclaration& stage = find_stage("minus_log");
  const Call call =
      make_call(stage, specs_of(inputs), stage.with_defaults({}), backend.info().precision);
  const double result = run_on(backend, call, inputs, {}).outputs.at(0).at(0);
  if (!(std::abs(result - std::log(4)) < 1e-5)) {
    throw StageFailure(fmt::format("it computes -ln(1/4) as {}", result));
  }
}

/// Returns how many GPUs the backend sees.
Index examine(const std::string& name, const WorkerOptions& options, Checkup& checkup) {
  Environment environment;
  try {
    const auto backend = start_worker(name, options);
    environment = backend->info().environment;
    try_a_stage(*backend);
    checkup.text += fmt::format("\n{} works\n", name);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    checkup.text += environment.empty()
                        ? fmt::format("\n{}\n", error.what())
                        : fmt::format("\n{} starts but fails: {}\n", name, error.what());
    checkup.healthy = false;
  }
  const Environment shown_above = host_environment();
  std::vector<Names> rows;
  for (const auto& fact : environment) {
    if (fact.second == name || std::ranges::count(shown_above, fact) > 0) continue;
    rows.push_back({fact.first, fact.second});
  }
  checkup.text += format_table(rows, "  ");
  return parse_integer(environment["devices"]).value_or(0);
}

}  // namespace

Checkup check_up(const std::string& backend, const WorkerOptions& options) {
  std::vector<Names> rows;
  for (const auto& [name, value] : host_environment()) rows.push_back({name, value});
  Checkup checkup{format_table(rows)};
  if (!backend.empty()) {
    examine(backend, options, checkup);
    return checkup;
  }
  examine("cpu", options, checkup);
  const Index devices = examine("cuda", options, checkup);
  for (Index i = 1; i < devices; ++i) examine(fmt::format("cuda:{}", i), options, checkup);
  return checkup;
}

}  // namespace lockstep
