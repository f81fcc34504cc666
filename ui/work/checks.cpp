#include "ui/work/checks.hpp"

#include <QStandardPaths>

#include <fmt/format.h>

#include "core/api/reproducer.hpp"
#include "core/api/stored_pair.hpp"
#include "core/io/png.hpp"
#include "core/report/html.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/junit.hpp"
#include "core/verify/baseline/file.hpp"
#include "core/verify/baseline/recording.hpp"
#include "core/verify/baseline/verify.hpp"
#include "core/verify/selftest.hpp"

namespace lockstep::ui {
namespace {

/// Not the temporary folder, which is often memory.
ArrayStore storeOf(const Task& task) {
  return {task.settings.memoryLimit / 4,
          QStandardPaths::writableLocation(QStandardPaths::CacheLocation).toStdString()};
}

void markWorst(ViewItem& item, const StageReport& stage) {
  item.worst = stage.judgement.worst;
  item.largestError = stage.judgement.max_abs_error;
}

Frame frameOf(const StageTrial& trial, std::size_t output, ArrayStore& store,
              const Monitor& monitor) {
  const auto kept = [&](const Array& array) { return piece_of(store.keep(array, monitor)); };
  const auto& [expected, limits] = trial.expected;
  if (trial.tested.empty()) return {kept(expected[output])};
  Frame frame{kept(trial.tested[output])};
  if (output >= expected.size() || !diff::comparable(expected[output].spec(), frame.result.whole))
    return frame;
  frame.reference =
      kept({frame.result.whole.as(expected[output].spec().dtype), expected[output].memory()});
  if (output < limits.size()) frame.limit = limits[output];
  frame.limit.per_element = store.keep(frame.limit.per_element, monitor);
  return frame;
}

/// Reads from the files only the planes that are looked at.
ViewItem viewItemOf(const diff::Pair& pair, const StageReport& stage, const Wording& wording,
                    Jobs& jobs) {
  ViewItem item{stage.label(), "", wording.tested, wording.reference, pair.bad.spec};
  markWorst(item, stage);
  const double limit = stage.judgement.worst ? stage.judgement.worst->limit : 0;
  item.fetch = [pair, limit, &jobs](const Box& box, const ViewItem::Receiver& receive) {
    jobs.submit(Jobs::Lane::view, [=](const Job& job) {
      const auto piece = [&](const Source& source) {
        return Piece{source.read_box(box, job.monitor("reading")), source.spec, box};
      };
      job.post(std::bind_front(
          receive, Frame{piece(pair.bad), piece(pair.good), {Limit::Kind::uniform, "", limit}}));
    });
  };
  return item;
}

}  // namespace

Checks::Checks(Session& session) : session_(session) {
  connect(&session.document, &Document::replaced, this, [this] {
    pin_.reset();
    clear();
  });
  connect(&session, &Session::backendChanged, this, [this] {
    const std::string& checked = check_.backend;
    const bool otherReference =
        check_.kind == Check::Kind::backends && check_.reference != session_.settings().reference;
    if (check_.kind != Check::Kind::stored &&
        (checked != session_.settings().backend || otherReference))
      clear();
  });
}

void Checks::clear() {
  check_ = {};
  diagnosis_.reset();
  Q_EMIT changed();
}

void Checks::begin(const Job& job, Check check) {
  job.post([this, started = std::move(check)] {
    check_ = started;
    check_.backend = session_.settings().backend;
    check_.reference = session_.settings().reference;
    diagnosis_.reset();
    ++serial_;
    Q_EMIT changed();
  });
}

void Checks::add(const Job& job, const StageReport& stage, const Check::Item& item) {
  job.post([=, this] {
    check_.report.stages.push_back(stage);
    for (ViewItem& output : check_.items.emplace_back(item).outputs)
      output.version = fmt::format("check {}", serial_);
    if (check_.items.size() < 100) Q_EMIT changed();  // Taps come in thousands.
  });
}

void Checks::finish(const Job& job, const Report& report) {
  job.post([=, this] {
    check_.report = report;
    check_.items.resize(report.stages.size());
    for (Check::Item& item : check_.items) {
      for (ViewItem& output : item.outputs) output.making.environment = report.backend.environment;
    }
    check_.complete = true;
    Q_EMIT changed();
    Q_EMIT completed();
  });
}

Checks::OnTrial Checks::keeper(const Task& task, const Plan& plan, const std::string& tested,
                               const std::string& reference) {
  return [=, this, &task, &plan, store = storeOf(task)](const StageTrial& trial) mutable {
    const std::string& id = trial.report.id;
    const Step& step = trial.phase ? *trial.phase : *find_named(plan.steps, id);
    Check::Item item{&plan == &task.survey.plan ? task.survey.prints.at(id) : 0};
    const bool ran = !trial.tested.empty();
    for (std::size_t i = 0; i < (ran ? trial.tested : trial.expected.outputs).size(); ++i) {
      const Frame frame = frameOf(trial, i, store, {task.job.stop});
      item.outputs.push_back({id + "." + step.declaration->outputs.at(i).name, "",
                              ran ? tested : reference, reference, frame.result.whole, frame});
      if (item.print != 0) item.outputs.back().making = {pipeline_text(task.survey.pipeline)};
    }
    if (ran) markWorst(item.outputs.at(item.judged = trial.judged), trial.report);
    add(task.job, trial.report, item);
  };
}

void Checks::compareBackends(const Task& task) {
  task.survey.require_complete();
  const CompareOptions options = task.compareOptions();
  const Plan& plan = task.survey.plan;
  begin(task.job, {Check::Kind::backends,
                   "compare " + task.survey.pipeline.file.filename().string(),
                   {{options.backend}, {options.reference}}});
  finish(task.job, compare_plan(plan, options, task.observer(),
                                keeper(task, plan, "Result (" + options.backend + ")",
                                       "Reference (" + options.reference + ")")));
}

void Checks::compare() {
  session_.submitRun(Jobs::Lane::check, [this](const Task& task) { compareBackends(task); });
}

void Checks::diagnose(const std::string& stage, const io::Path& reproducer) {
  const bool compared = check_.kind == Check::Kind::backends && isCurrent();
  session_.submitRun(Jobs::Lane::check, [=, this](const Task& task) {
    if (!compared) compareBackends(task);
    std::optional<io::ReproducerFolder> folder;
    if (!reproducer.empty()) folder.emplace(reproducer);
    const diagnose::Diagnosis found =
        io::diagnose_into(folder, task.survey.plan,
                          {task.compareOptions(), {task.settings.timeout, task.job.stop}, stage},
                          task.observer(), {});
    task.job.post([=, this] {
      diagnosis_ = found;
      Q_EMIT diagnosed();
    });
  });
}

void Checks::record(const io::Path& file) {
  session_.submitRun(Jobs::Lane::save, [=, this](const Task& task) {
    task.survey.require_complete();
    io::Outputs outputs(files_read(task.survey.pipeline, task.survey.plan.sources));
    outputs.reserve(file);
    const Panel panel(task.compareOptions());
    const Index bytes = io::record_baseline(task.survey.pipeline, {task.survey.plan}, panel.sides,
                                            file, outputs, task.observer(), [](const auto&) {});
    outputs.commit({task.job.stop});
    task.job.post(
        std::bind_front(&Checks::done, this,
                        fmt::format("Recorded {} in {} ({}).", describe(panel.sides.tested.info()),
                                    file.string(), format_bytes(static_cast<double>(bytes)))));
  });
}

void Checks::pin() {
  session_.submitRun(Jobs::Lane::check, [this](const Task& task) {
    const auto results = std::make_shared<explore::Pin>(
        pin_results(task.explorer, task.survey, storeOf(task), task.observer()));
    task.job.post([=, this] {
      pin_ = results;
      clear();
    });
  });
}

void Checks::unpin() {
  pin_.reset();
  check_.kind == Check::Kind::pin ? clear() : Q_EMIT changed();
}

void Checks::compareWithPin() {
  session_.submitRun(Jobs::Lane::check, [this, before = pin_](const Task& task) {
    begin(task.job, {Check::Kind::pin,
                     "compare with the pinned run",
                     {task.explorer.backend({task.job.stop}), before->backend}});
    finish(task.job, compare_with_pin(task.explorer, task.survey, *before, task.observer(),
                                      [&](const StageReport& stage) {
                                        add(task.job, stage, {task.survey.prints.at(stage.id)});
                                      }));
  });
}

void Checks::verify(const io::Path& baseline, bool trust) {
  session_.jobs.cancel({Jobs::Lane::check});
  session_.submit(Jobs::Lane::check, [=, this](const Task& task) {
    const baseline::Unpacked unpacked(io::open_baseline(baseline));
    if (!trust && !unpacked.record.code.empty()) {
      task.job.post(std::bind_front(&Checks::untrustedBaseline, this, baseline,
                                    names_of(unpacked.record.code)));
    }
    const Pipeline pipeline = pipeline_to_replay(unpacked, {.trust = trust});
    const Plan plan = unpacked.plan_for(pipeline);
    const CompareOptions options = task.compareOptions();
    begin(task.job, {.kind = Check::Kind::stored,
                     .title = "verify " + baseline.filename().string(),
                     .report = {{options.backend}, recorded_side(unpacked.record)},
                     .files = {baseline}});
    Report report =
        baseline::verify(unpacked, plan, options, task.job.observer(plan),
                         keeper(task, plan, "Now (" + options.backend + ")", "Recorded"));
    std::ranges::copy(stale_code_notes(unpacked, pipeline), std::back_inserter(report.notes));
    finish(task.job, report);
  });
}

void Checks::difference(const std::string& good, const std::string& bad) {
  session_.jobs.cancel({Jobs::Lane::check});
  session_.submit(Jobs::Lane::check, [=, this](const Task& task) {
    Settings onCpu = task.settings;
    onCpu.backend = "cpu";
    io::Outputs read;
    const io::StoredPair pair = io::open_pair(
        good, bad, {}, Task{task.job, task.explorer, task.survey, onCpu}.compareOptions(), read);
    const Report report =
        pair.compare({onCpu.requireIdentical, {}, true}, task.job.monitor("comparing"));
    begin(task.job, {.kind = Check::Kind::stored,
                     .title = fmt::format("diff {} {}", good, bad),
                     .files = read.protected_files()});
    for (const StageReport& stage : report.stages) {
      Check::Item item;
      if (const auto arrays = pair.arrays(stage))
        item.outputs.push_back(viewItemOf(*arrays, stage, report.wording, session_.jobs));
      add(task.job, stage, item);
    }
    finish(task.job, report);
  });
}

void Checks::selfTest() {
  session_.jobs.cancel({Jobs::Lane::check});
  session_.submit(Jobs::Lane::check, [this](const Task& task) {
    const CompareOptions options = task.compareOptions();
    const Report report =
        selftest::run(options, {}, task.job.monitor("testing " + options.backend)).report;
    begin(task.job, {Check::Kind::stored, "selftest"});
    finish(task.job, report);
  });
}

void Checks::exportReport(const io::Path& file) {
  Report report = check_.report;
  if (diagnosis_) report.notes = notes_of({report, diagnosis_->annotated_report()});
  session_.submit(Jobs::Lane::save, [=, this, read = check_.files,
                                     title = "lockstep " + check_.title](const Task& task) {
    io::Outputs outputs;
    task.protect(outputs, read);
    outputs.reserve(file);
    const std::string ending = lower_case(file.extension());
    outputs.write(file, ending == ".json"  ? report_json({report})
                        : ending == ".xml" ? report_junit({report}, title)
                                           : report_html({report}, title, io::encode_png));
    outputs.commit();
    task.job.post(std::bind_front(&Checks::done, this, "Wrote " + file.string() + "."));
  });
}

std::optional<std::size_t> Checks::lineOf(const std::string& id) const {
  const explore::Survey& survey = session_.survey();
  if (check_.kind == Check::Kind::stored || !survey.prints.contains(id)) return std::nullopt;
  for (std::size_t line = 0; line < check_.items.size(); ++line) {
    if (check_.report.stages[line].id == id && check_.items[line].print == survey.prints.at(id))
      return line;
  }
  return std::nullopt;
}

bool Checks::isCurrent() const {
  if (!check_.complete || check_.kind == Check::Kind::stored) return check_.complete;
  const std::vector<Step>& steps = session_.survey().plan.steps;
  return steps.size() == check_.items.size() && std::ranges::all_of(steps, [&](const Step& step) {
           return lineOf(step.name).has_value();
         });
}

}  // namespace lockstep::ui
