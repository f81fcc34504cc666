#include "tests/support/reordered.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>

#include <sys/resource.h>

#include "core/backend/host_inspection.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stage/staging_buffer.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"
#include "core/verify/compare/judge.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

/// Rounds to half precision's 11 bits, without its limits on range.
double to_half(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(fraction * 2048) / 2048, exponent);
}

void misbehave(const std::string& fault, const Monitor& monitor) {
  if (fault == "crash") {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
  }
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::minutes(10));
  if (fault == "memory") Memory(Index{1} << 50).bytes()[0] = {};
  if (fault == "error") throw StageFailure("planted error");
  if (fault == "print") {
    std::puts("printed by a stage");
    std::fflush(stdout);
  }
  for (const Stopwatch watch; fault == "busy" && watch.seconds() < 1.5;) {
  }
  for (int step = 0; fault == "slow" && step < 150; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    monitor.report(step / 150.0);
  }
}

Environment environment_with(const std::string& defect) {
  Environment facts = host_environment();
  if (defect.ends_with(":small")) facts["memory"] = "8192 MiB";
  return facts;
}

const ReorderedStages& own_stages() {
  static const ReorderedStages stages = [] {
    ReorderedStages all = reordered_imaging();
    all.merge(reordered_primitives());
    return all;
  }();
  return stages;
}

using LastStaged = std::atomic<Handle::weak_type>;

class HostStagingBuffer final : public StagingBuffer {
 public:
  HostStagingBuffer(Backend& backend, std::string fault, LastStaged& last)
      : backend_(backend), fault_(std::move(fault)), last_(last) {}

  Handle make(const ArraySpec& spec) override {
    if (fault_ == "full") throw OutOfMemory("planted");
    Handle made = backend_.put(Array(spec));
    last_ = made;
    return made;
  }

  void copy(const Handle& handle, const Transfer& transfer) override {
    if (fault_ == (transfer.inwards ? "sink" : "sink-back")) misbehave("crash", {});
    std::byte* own = &backend_.get(handle).memory().bytes()[transfer.in_array];
    std::byte* slot = &buffer().bytes()[transfer.in_buffer];
    std::memcpy(transfer.inwards ? own : slot, transfer.inwards ? slot : own, transfer.bytes);
  }

 private:
  Backend& backend_;
  std::string fault_;
  LastStaged& last_;
};

class ReorderedBackend final : public HostBackend {
 public:
  explicit ReorderedBackend(const std::string& defect)
      : HostBackend({"reordered", Precision::float32,
                     cpu::make_backend(Precision::float32)->info().stages,
                     environment_with(defect)}),
        defect_(split(defect, ':')) {}

  std::unique_ptr<StagingBuffer> open_staging_buffer() override {
    return std::make_unique<HostStagingBuffer>(*this, defect_.empty() ? "" : defect_.back(),
                                               last_staged_);
  }

 private:
  void compute(HostTask& task) override {
    const std::string fault = has_defect(task.call) ? defect_.back() : "";
    const bool full = (fault == "small" && task.input().spec().extent(1) > 2) ||
                      (fault == "tight" && !last_staged_.load().expired());
    misbehave(full ? "memory" : fault, task.monitor);
    for (const Array& output : task.outputs) fill_with(output, 0);
    const Defects defects{.border = fault == "border", .angle = fault == "angle"};
    if (has_own_code(task.call.kind, task.parameters(), task.input())) {
      own_stages().at(task.call.kind)(task, defects);
    } else {
      compute_by_reference(task, defects);
    }
    spoil(fault, task.outputs);
  }

  [[nodiscard]] bool has_defect(const Call& call) const {
    const Names place = split(defect_.front(), '@');
    if (place.size() < 2)
      return defect_.front() == call.kind || defect_.front() + ".step" == call.kind;
    return place[0] + ".step" == call.kind &&
           call.parameters.integer("iteration") >= parse_integer(place[1]);
  }

  void compute_by_reference(HostTask& task, Defects defects) {
    const StageDeclaration& stage = find_stage(task.call.kind);
    Parameters parameters = task.parameters();
    if (defects.border) parameters.values["border"] = "nearest";
    Precision precision = task.call.precision;
    if (stage.comparison.rule != Comparison::Rule::exact)
      precision = precision == Precision::float32 ? Precision::float64 : Precision::extended;
    const HostResult wide =
        run_on(*cpu_, make_call(stage, specs_of(task.inputs), parameters, precision), task.inputs,
               task.monitor);
    for (std::size_t i = 0; i < wide.outputs.size(); ++i)
      copy_elements(convert(wide.outputs[i], task.outputs[i].spec().dtype), task.outputs[i]);
    task.counts = wide.counts;
  }

  std::unique_ptr<Backend> cpu_ = cpu::make_backend(Precision::float64);
  Names defect_;
  LastStaged last_staged_;
};

}  // namespace

Names reordered_kinds() {
  Names kinds;
  for (const auto& [kind, code] : own_stages()) kinds.push_back(kind);
  return kinds;
}

bool has_own_code(const std::string& kind, const Parameters& parameters, const Array& input) {
  if (!own_stages().contains(kind)) return false;
  if (parameters.has("dimensions") && parameters.integer("dimensions") != 2) return false;
  return !parameters.has("missing") || count_not_finite(input) == 0;
}

std::vector<Index> extended(Index n, Index reach, const std::string& border) {
  std::vector<Index> period(n);
  std::iota(period.begin(), period.end(), 0);
  for (Index i = n - 1; i >= 0; --i) {
    if (border == "reflect" || (border == "mirror" && i > 0 && i < n - 1)) period.push_back(i);
  }
  std::vector<Index> indices;
  for (Index i = -reach; i < n + reach; ++i) {
    Index index = period[(i + reach * std::ssize(period)) % std::ssize(period)];
    if (border == "nearest") index = std::clamp<Index>(i, 0, n - 1);
    if (border == "constant" && (i < 0 || i >= n)) index = -1;
    indices.push_back(index);
  }
  return indices;
}

void spoil(const std::string& fault, std::vector<Array>& outputs) {
  Array& first = outputs.front();
  const Array parts = parts_of(first);
  const Index victim = parts.size() * 5 / 7;
  const double error = 0.01 * largest_magnitude(first);
  const bool whole = is_integer(first.spec().dtype);
  const double step =
      whole ? std::copysign(std::ceil(error), std::ceil(error) - 0.5 - parts.at(victim)) : error;
  if (fault == "element") first = with_values(first, {{victim, parts.at(victim) + step}});
  if (fault == "nan") first = with_values(first, {{victim, whole ? 0 : std::nan("")}});
  if (fault != "half") return;
  for (Array& output : outputs) {
    output = array_from(output.spec(),
                        [exact = parts_of(output)](Index i) { return to_half(exact.at(i)); });
  }
}

std::unique_ptr<Backend> make_reordered_backend(const std::string& defect) {
  if (!defect.empty()) find_stage(defect.substr(0, defect.find_first_of(":@")));
  return std::make_unique<ReorderedBackend>(defect);
}

}  // namespace lockstep::test
