#include "core/verify/doctor.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/backend/driver/binary.hpp"
#include "core/base/process.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"
#include "core/verify/capture/findings.hpp"
#include "core/verify/capture/watch.hpp"

namespace lockstep::doctor {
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

/// Examines the driver in a worker, since a broken driver may hang or crash.
Driver survey_apart(const WorkerOptions& options) {
  const Stopwatch stopwatch;
  const auto watch = [&](double /*fraction*/) {
    if (stopwatch.seconds() < options.timeout) return;
    throw Unavailable(
        fmt::format("the NVIDIA driver gave no answer in {:g} s; see whether nvidia-smi hangs too, "
                    "and reboot if it does",
                    options.timeout));
  };
  const Finished run =
      run_to_end({options.installation.worker(), "--survey"}, {}, {options.stop, watch});
  if (run.status != 0)
    throw Unavailable("the NVIDIA driver crashed as it started; install it again. " + run.printed);
  return parse_driver(run.printed.substr(run.printed.rfind('\n') + 1));
}

std::string card_line(const Driver& driver, int ordinal) {
  const GpuInfo& card = driver.cards[ordinal];
  return fmt::format("\nGPU {}: {}, sm_{}, {} MiB, {}\n", ordinal, card.name, card.architecture,
                     card.memory >> 20U, card.uuid);
}

BackendHealth examine(const std::string& name, const WorkerOptions& options) {
  BackendHealth result{name};
  Environment& environment = result.environment;
  try {
    const auto backend = start_worker(name, options);
    environment = backend->info().environment;
    try_a_stage(*backend);
    result.message = name + " works";
    if (environment.contains("code"))
      result.message += environment["code"] == "JIT" ? ", through JIT" : ", natively";
    result.works = true;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    result.message = environment.empty()
                         ? error.what()
                         : fmt::format("{} starts but fails: {}", name, error.what());
  }
  return result;
}

/// Examines a backend that must work, and lists those of its facts that are not the host's.
void require_backend(const std::string& name, const WorkerOptions& options, DoctorReport& report) {
  const BackendHealth& result = report.examined.emplace_back(examine(name, options));
  std::vector<Names> rows;
  for (const auto& fact : result.environment) {
    if (fact.second != name && std::ranges::count(report.facts, fact) == 0)
      rows.push_back({fact.first, fact.second});
  }
  report.text += fmt::format("{}\n{}", result.message, format_table(rows, "  "));
  report.healthy = report.healthy && result.works;
}

std::string facts_text(const Environment& facts) {
  std::vector<Names> rows;
  for (const auto& [name, value] : facts) rows.push_back({name, value});
  return format_table(rows);
}

Environment driver_facts(const Driver& driver, const std::optional<GpuCode>& code) {
  Environment facts{{"driver", describe_driver(driver)}};
  if (!driver.library.empty()) facts["driver's library"] = driver.library;
  if (!driver.kernel_module.empty()) facts["driver's module"] = driver.kernel_module;
  facts["runtime"] =
      !code ? "none" : (code->toolkit > 0 ? "CUDA " + cuda_version(code->toolkit) : "unknown");
  if (code) facts["GPU code"] = describe_code(*code);
  return facts;
}

/// Users' kernels need libraries that the built-in stages do not.
std::string compiler_line(const Installation& installation) try {
  module_symbol("compiler", "lockstep_compile", installation);
  return "";
} catch (const Unavailable& error) {
  return fmt::format("\nKernels of your own cannot be compiled: {}\n", error.what());
}

/// Checks a program that is known to be sound: this very examination of one GPU.
BackendHealth examine_watcher(const WorkerOptions& options) try {
  const TemporaryFolder folder;
  const Report report = check_report(
      capture::watch(folder.path(), {.installation = options.installation,
                                     .command = {options.installation.programs() / "lockstep",
                                                 "doctor", "--backend", "cuda"},
                                     .settings = {.check = true, .timeout = options.timeout},
                                     .quiet = true,
                                     .stop = options.stop}),
      false);
  if (report.exit_status() == ExitStatus::done) return {"watch", true, "check and capture work"};
  return {"watch", false, "check and capture do not work: " + join(report.notes, " ")};
} catch (const Error& error) {
  return {"watch", false, fmt::format("check and capture do not work: {}", error.what())};
}

}  // namespace

DoctorReport examine_backends(const Names& backends, const WorkerOptions& options) {
  DoctorReport report{host_environment()};
  const auto require = [&](const std::string& name) { require_backend(name, options, report); };
  if (!backends.empty()) {
    report.text = facts_text(report.facts);
    for (const std::string& name : backends) {
      report.text += "\n";
      require(name);
    }
    return report;
  }
  const Driver driver = survey_apart(options);
  const std::optional<GpuCode> code = own_code(false);
  report.facts.merge(driver_facts(driver, code));
  report.text = facts_text(report.facts) + "\n";
  require("cpu");
  for (int ordinal = 0; ordinal < std::ssize(driver.cards); ++ordinal) {
    report.text += card_line(driver, ordinal);
    require(name_of(Gpu{ordinal}));
    // Not required: a driver that is older than the toolkit still runs machine code.
    report.text +=
        report.examined.emplace_back(examine(name_of(Gpu{ordinal, true}), options)).message + "\n";
  }
  if (driver.cards.empty()) {
    report.text += "\n";
    require("cuda");
  } else if (code) {
    report.text += compiler_line(options.installation);
    if (report.healthy)
      report.text += "\n" + report.examined.emplace_back(examine_watcher(options)).message + "\n";
  }
  return report;
}

DoctorReport check_binary(const std::filesystem::path& file, const WorkerOptions& options) {
  const Binary binary = inspect_binary(file, {options.stop});
  const Driver driver = survey_apart(options);
  Environment facts = driver_facts(driver, binary.code);
  facts["host"] = host_environment().at("host");
  DoctorReport report{facts, {}, fmt::format("{}\n{}", file.string(), facts_text(facts))};
  for (int ordinal = 0; ordinal < std::max<Index>(1, std::ssize(driver.cards)); ++ordinal) {
    const Compatibility compatibility = check_compatibility(binary.code, driver, ordinal);
    Names remedies;
    if (compatibility.loading == Compatibility::Loading::none)
      remedies.push_back(compatibility.remedy);
    for (const std::string& library : binary.missing_libraries)
      remedies.push_back(remedy_for_library(library));
    BackendHealth result{name_of(Gpu{ordinal}), remedies.empty(),
                         "It will not run: " + join(remedies, "\nAlso, ")};
    if (result.works) {
      result.message = compatibility.loading == Compatibility::Loading::native
                           ? "It will run natively."
                           : "It will run through JIT: the driver compiles its PTX, so a new "
                             "driver can change its results.";
    }
    report.text += fmt::format("{}{}\n", driver.cards.empty() ? "\n" : card_line(driver, ordinal),
                               result.message);
    report.healthy = report.healthy && result.works;
    report.examined.push_back(result);
  }
  return report;
}

Names gpu_backends(const WorkerOptions& options) {
  Names names{"cuda"};
  const Index cards = std::ssize(survey_apart(options).cards);
  for (int ordinal = 1; ordinal < cards; ++ordinal) names.push_back(name_of(Gpu{ordinal}));
  return names;
}

}  // namespace lockstep::doctor
