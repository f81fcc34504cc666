#include "ui/work/checks.hpp"

#include <QStandardPaths>

#include <fmt/format.h>

#include "core/api/baselines.hpp"
#include "core/api/diff.hpp"
#include "core/api/recognise.hpp"
#include "core/array/store.hpp"
#include "core/report/view/bad_places.hpp"

namespace lockstep::ui {
namespace {

ArrayStore storeOf(const Task& task) {
  return {task.settings.memoryLimit / 4, task.context.scratch};
}

void markWorst(ViewItem& item, const StageReport& stage) {
  item.worst = stage.judgement.worst;
  item.largestError = stage.judgement.max_abs_error;
}

void markBadPlaces(ViewItem& item, const Monitor& monitor) {
  if (item.frame && item.frame->reference)
    item.badPlaces =
        view::bad_places(item.frame->result, *item.frame->reference, item.frame->limit, monitor);
}

/// What the result would have been, had no stage above it diverged.
std::optional<ViewItem> againstCleanChain(const StageTrial& trial, const ViewItem& judged,
                                          ArrayStore& store, const Monitor& monitor) {
  if (!trial.unaffected || !judged.frame ||
      !diff::comparable(trial.unaffected->spec(), judged.spec))
    return std::nullopt;
  const Array clean{judged.spec.as(trial.unaffected->spec().dtype), trial.unaffected->memory()};
  return ViewItem{
      judged.subject,
      "",
      judged.title,
      "The reference's clean chain",
      judged.spec,
      Frame{judged.frame->result, piece_of(store.keep(clean, monitor)), judged.frame->limit},
      {},
      {},
      not_measured,
      {},
      judged.making};
}

Frame frameOf(const StageTrial& trial, std::size_t output, ArrayStore& store,
              const Monitor& monitor) {
  const auto kept = [&](const Array& array) {
    return piece_of(trial.slabs > 0 ? array : store.keep(array, monitor));
  };
  const std::vector<Array>& expected = trial.expected.outputs;
  const std::vector<Limit>& limits = trial.expected.limits;
  if (trial.tested.empty()) return {kept(expected[output])};
  Frame frame{kept(trial.tested[output])};
  if (output >= expected.size() || !diff::comparable(expected[output].spec(), frame.result.whole))
    return frame;
  frame.reference =
      kept({frame.result.whole.as(expected[output].spec().dtype), expected[output].memory()});
  if (output < limits.size()) frame.limit = limits[output];
  frame.limit.per_element = kept(frame.limit.per_element).array;
  return frame;
}

/// Reads from the files only the planes that are looked at.
ViewItem viewItemOf(const diff::Pair& pair, const StageReport& stage, const Wording& wording,
                    Jobs& jobs) {
  ViewItem item{stage.label(), "", wording.tested, wording.reference, pair.bad.spec};
  markWorst(item, stage);
  const double limit = stage.judgement.worst ? stage.judgement.worst->limit : 0;
  item.fetch = [pair, limit, &jobs](const Box& box, const ViewItem::Receiver& receive) {
    jobs.submit(Jobs::Queue::view, [=](const Job& job) {
      const auto piece = [&](const Source& source) {
        return Piece{source.read_box(box, job.context({}).monitor("reading")), source.spec, box};
      };
      job.post(std::bind_front(
          receive, Frame{piece(pair.bad), piece(pair.good), {Limit::Kind::uniform, "", limit}}));
    });
  };
  return item;
}

}  // namespace

std::string Check::account(std::size_t line) const {
  return program ? program->steps.at(line).account : explain(report.stages.at(line));
}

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
    Check::Item& added = check_.items.emplace_back(item);
    for (ViewItem& output : added.outputs) output.version = fmt::format("check {}", serial_);
    if (added.clean) added.clean->version = fmt::format("check {} clean", serial_);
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

TrialCallback Checks::keeper(const Task& task, bool ofDocument, const std::string& tested,
                             const std::string& reference) {
  return [=, this, &task, store = storeOf(task), below = false](const StageTrial& trial) mutable {
    const std::string& id = trial.report.id;

    Check::Item item{ofDocument ? task.partial_plan.fingerprints.at(id) : 0};
    const bool ran = !trial.tested.empty();
    for (std::size_t i = 0; i < (ran ? trial.tested : trial.expected.outputs).size(); ++i) {
      const Frame frame = frameOf(trial, i, store, {task.job.stop});
      item.outputs.push_back({id + "." + trial.work.stage->outputs.at(i).name, "",
                              ran ? tested : reference, reference, frame.result.whole, frame});
      if (item.print != 0) item.outputs.back().making = {pipeline_text(task.partial_plan.pipeline)};
    }
    if (ran) markWorst(item.outputs.at(item.judged = trial.judged), trial.report);
    const bool diverged = is_divergence(trial.report.judgement.verdict);
    if (ran && diverged) markBadPlaces(item.outputs[item.judged], {task.job.stop});
    if (ran && below)
      item.clean = againstCleanChain(trial, item.outputs.front(), store, {task.job.stop});
    below = below || diverged;
    add(task.job, trial.report, item);
  };
}

void Checks::compareBackends(const Task& task) {
  api::CompareRequest request{task.subject(), task.checkSettings()};
  const std::string& backend = request.check.backends.front();
  const std::string& reference = request.check.reference;
  request.check.on_stage =
      keeper(task, true, "Result (" + backend + ")", "Reference (" + reference + ")");
  begin(task.job, {Check::Kind::backends,
                   "compare " + task.partial_plan.pipeline.file.filename().string(),
                   {{backend}, {reference}}});
  finish(task.job, api::compare(task.context, request).reports.front());
}

void Checks::compare() {
  session_.submitRun(Jobs::Queue::check, [this](const Task& task) { compareBackends(task); });
}

void Checks::diagnose(const std::string& stage, const io::Path& reproducer) {
  const bool compared = check_.kind == Check::Kind::backends && isCurrent();
  session_.submitRun(Jobs::Queue::check, [=, this](const Task& task) {
    if (!compared) compareBackends(task);
    const diagnose::Diagnosis found =
        api::diagnose(task.context, {task.subject(), task.checkSettings(), stage, reproducer})
            .diagnosis;
    task.job.post([=, this] {
      diagnosis_ = found;
      Q_EMIT diagnosed();
    });
  });
}

void Checks::record(const io::Path& file) {
  session_.submitRun(Jobs::Queue::save, [=, this](const Task& task) {
    api::CheckSettings check = task.checkSettings();
    check.pictures = false;
    const baseline::Recording recorded =
        api::record(task.context, {task.subject(), check, file}).recording;
    task.job.post(std::bind_front(
        &Checks::done, this,
        fmt::format("Recorded {} in {} ({}).", describe(recorded.backend), file.string(),
                    format_bytes(static_cast<double>(recorded.bytes)))));
  });
}

void Checks::pin() {
  session_.submitRun(Jobs::Queue::check, [this](const Task& task) {
    const auto results = std::make_shared<api::Pin>(
        api::pin_results(task.explorer, task.partial_plan, storeOf(task), task.observer()));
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
  session_.submitRun(Jobs::Queue::check, [this, before = pin_](const Task& task) {
    begin(task.job, {Check::Kind::pin,
                     "compare with the pinned run",
                     {task.explorer.backend({task.job.stop}), before->backend}});
    finish(task.job, compare_with_pin(task.explorer, task.partial_plan, *before, task.observer(),
                                      [&](const StageReport& stage) {
                                        add(task.job, stage,
                                            {task.partial_plan.fingerprints.at(stage.id)});
                                      }));
  });
}

void Checks::verify(const io::Path& baseline, bool trust) {
  session_.jobs.cancel({Jobs::Queue::check});
  session_.submit(Jobs::Queue::check, [=, this](const Task& task) {
    api::VerifyRequest request{baseline, task.checkSettings(), {.trust = trust}};
    const std::string& backend = request.check.backends.front();
    request.check.on_stage = keeper(task, false, "Now (" + backend + ")", "Recorded");
    request.on_open = [&](const BackendInfo& recorded) {
      begin(task.job, {.kind = Check::Kind::stored,
                       .title = "verify " + baseline.filename().string(),
                       .report = {{backend}, recorded},
                       .files = {baseline}});
    };
    try {
      finish(task.job, api::verify(task.context, request).reports.front());
    } catch (const baseline::UntrustedCode& refusal) {
      if (!refusal.files.empty())
        task.job.post(std::bind_front(&Checks::untrustedBaseline, this, baseline, refusal.files));
      throw;
    }
  });
}

void Checks::difference(const std::string& good, const std::string& bad) {
  session_.jobs.cancel({Jobs::Queue::check});
  session_.submit(Jobs::Queue::check, [=, this](const Task& task) {
    if (!api::capture_folder(good).empty() || !api::capture_folder(bad).empty())
      return task.job.post(std::bind_front(&Checks::openCaptures, this, bad, good));
    const api::DiffResult pair = api::diff(
        task.context,
        {good, bad, {}, {task.settings.requireIdentical, {}, true}, task.settings.reference});
    const Report& report = pair.reports.front();
    begin(task.job, {.kind = Check::Kind::stored,
                     .title = fmt::format("diff {} {}", good, bad),
                     .files = pair.inputs});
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
  session_.jobs.cancel({Jobs::Queue::check});
  session_.submit(Jobs::Queue::check, [this](const Task& task) {
    const Report report = api::selftest(task.context, {task.checkSettings()}).reports.front();
    begin(task.job, {Check::Kind::stored, "selftest"});
    finish(task.job, report);
  });
}

void Checks::exportReport(const io::Path& file) {
  Report report = check_.program ? check_.program->report.value_or(check_.report) : check_.report;
  if (diagnosis_) report.notes = notes_of({report, diagnosis_->annotated_report()});
  session_.submit(Jobs::Queue::save, [=, this, read = check_.files,
                                      title = "lockstep " + check_.title](const Task& task) {
    api::ReportFiles files{.title = title};
    const std::string ending = lower_case(file.extension());
    (ending == ".json" ? files.json : ending == ".xml" ? files.junit : files.html) = file;
    api::Publication(files, task.inputs(read)).commit_check(task.context, {report});
    task.job.post(std::bind_front(&Checks::done, this, "Wrote " + file.string() + "."));
  });
}

std::string Checks::faultAbove(std::size_t line) const {
  const StageReport* first = check_.report.first_divergence();
  const StageReport& stage = check_.report.stages.at(line);
  if (check_.kind != Check::Kind::backends || !first || first >= &stage ||
      first->judgement.verdict == Verdict::failed)
    return "";
  const Step* step = find_named(session_.partial_plan().plan.steps, stage.id);
  if (!step) return "";
  const Plan above = session_.partial_plan().plan_for(step->outputs.front());
  return find_named(above.steps, first->id) ? first->id : "";
}

std::optional<std::size_t> Checks::lineOf(const std::string& id) const {
  const execute::PartialPlan& partial_plan = session_.partial_plan();
  if (check_.kind == Check::Kind::stored || !partial_plan.fingerprints.contains(id))
    return std::nullopt;
  for (std::size_t line = 0; line < check_.items.size(); ++line) {
    if (check_.report.stages[line].id == id &&
        check_.items[line].print == partial_plan.fingerprints.at(id))
      return line;
  }
  return std::nullopt;
}

bool Checks::isCurrent() const {
  if (check_.program) return check_.program->report.has_value();
  if (!check_.complete || check_.kind == Check::Kind::stored) return check_.complete;
  const std::vector<Step>& steps = session_.partial_plan().plan.steps;
  return steps.size() == check_.items.size() && std::ranges::all_of(steps, [&](const Step& step) {
           return lineOf(step.name).has_value();
         });
}

}  // namespace lockstep::ui
