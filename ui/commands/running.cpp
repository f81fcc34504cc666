#include <fmt/format.h>

#include "ui/commands/commands.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

Notice verdictNotice(Workbench& bench) {
  const Check& check = bench.checks.check();
  if (check.program) return programNotice(bench);
  const Report& report = check.report;
  Names lines{fmt::format("{} against {}.", describe(report.backend),
                          report.over_time ? describe(report.reference) : report.reference.name)};
  if (check.kind != Check::Kind::pin && report.backend.name == "cpu" &&
      !bench.session.whyNotCuda().empty())
    lines.emplace_back("The GPU was not checked.");
  std::ranges::copy(notes_of({report}), std::back_inserter(lines));
  Notice notice{"verdict", headline(report) + "\n" + join(lines, " "), report.verdict()};
  if (check.kind == Check::Kind::backends && report.first_divergence())
    notice.buttons.push_back(bench.button("Diagnose", "diagnose"));
  notice.buttons.push_back(
      {"Chart", [&bench] { bench.results->revealErrors(); }, "The error of each stage"});
  notice.buttons.push_back(bench.button("Export the report…", "exportReport"));
  if (check.kind == Check::Kind::stored) notice.buttons.push_back(bench.button("Close", "close"));
  if (check.kind != Check::Kind::pin) return notice;
  const StageReport* first = report.first_difference();
  notice.text = first ? "The first stage that differs from the pinned run: " + first->id
                      : "Every stage is as it was pinned.";
  notice.tone.reset();
  return notice;
}

void showVerdict(Workbench& bench) {
  const Check& check = bench.checks.check();
  if (check.kind != Check::Kind::pin) bench.outcome = check.report.exit_status();
  bench.notices->show(verdictNotice(bench));
  const StageReport* first = check.report.first_divergence();
  if (!first && check.kind == Check::Kind::pin) first = check.report.first_difference();
  if (!first) return;
  bench.view->hold->setChecked(false);
  bench.list->select(first->label());
  bench.view->closeSeries();
  bench.view->viewer->goToBadPlace(0);
}

void askForTrust(Workbench& bench) {
  const Names files = bench.session.untrusted();
  if (files.empty()) return bench.notices->dismiss("trust");
  bench.notices->show(
      {"trust",
       "This pipeline runs code of its own, which can do all that you can: " + join(files),
       Verdict::inconclusive,
       {{"Trust and run", [files, &bench] { bench.session.trust(files); }}}});
}

/// The stage in view if that diverges, and otherwise the first that does.
std::string suspect(const Workbench& bench) {
  const StageModel::Row* row = find_named(bench.model.rows(), bench.view->shown());
  return row && row->line && row->mark >= Verdict::diverged ? row->name : "";
}

void askForPair(Workbench& bench) {
  auto* dialog = new FormDialog(&bench.window, "Compare stored results",
                                "Two captures, folders of taps, baselines or arrays.");
  const QLineEdit* good = dialog->addPath("Known &good", "");
  const QLineEdit* bad = dialog->addPath("In &question", "");
  dialog->ask([=, &bench] {
    if (typed(good).empty() || typed(bad).empty()) throw InputError("Both are needed.");
    bench.checks.difference(typed(good), typed(bad));
  });
}

void connectChecks(Workbench& bench) {
  const auto retract = [&bench] {
    if (!bench.checks.isCurrent()) return bench.notices->dismiss("verdict");
    bench.notices->show(verdictNotice(bench));
  };
  QObject::connect(&bench.checks, &Checks::completed, &bench, [&bench] { showVerdict(bench); });
  QObject::connect(&bench.checks, &Checks::changed, &bench, retract);
  QObject::connect(&bench.session, &Session::backendChanged, &bench, retract);
  QObject::connect(&bench.session, &Session::planned, &bench, [retract, &bench] {
    retract();
    askForTrust(bench);
    const execute::PartialPlan& partial_plan = bench.session.partial_plan();
    if (partial_plan.problem.empty()) return;
    bench.outcome = ExitStatus::bad_input;
    bench.failure = partial_plan.problem;
    if (partial_plan.culprit.empty()) return bench.showError(partial_plan.problem);
    if (partial_plan.culprit == bench.list->selected()) return;
    bench.notices->show({"error", inWords(partial_plan.culprit) + ": " + partial_plan.problem,
                         Verdict::failed,
                         bench.remedies(partial_plan.problem, partial_plan.culprit)});
  });
  QObject::connect(
      &bench.checks, &Checks::untrustedBaseline, &bench,
      [&bench](const io::Path& file, const Names& code) {
        const auto verify = [file, &bench] {
          bench.notices->dismiss("trust");
          bench.checks.verify(file, true);
        };
        bench.notices->show({"trust",
                             "This baseline holds code, which verifying would run: " + join(code),
                             Verdict::inconclusive,
                             {{"Trust and verify", verify}}});
      });
  QObject::connect(bench.results, &Results::reproducerAsked, &bench,
                   [&bench] { bench.action("reproduce")->trigger(); });
}

}  // namespace

void addRunning(Workbench& bench, QMenu& menu) {
  const auto ready = [&bench] { return bench.hasStages(); };
  QWidget* window = &bench.window;
  Checks& checks = bench.checks;
  Jobs& jobs = bench.session.jobs;
  bench
      .add(
          menu, "run", "&Run on all the data", Qt::Key_F5, [&bench] { bench.session.runAll(); },
          ready)
      ->setIconText("Run all");
  bench.add(menu, "compare", "&Compare", Qt::Key_F6, [&checks] { checks.compare(); }, ready);
  bench.add(
      menu, "diagnose", "&Diagnose", Qt::Key_F7, [&] { checks.diagnose(suspect(bench)); }, ready);
  const auto reproduce =
      bench.guarded([&](const std::string& folder) { checks.diagnose(suspect(bench), folder); });
  bench.add(
      menu, "reproduce", "&Write a reproducer…", {},
      [=] {
        askToSave(window, "Name a new folder for the reproducer", "reproducer", {}, reproduce);
      },
      ready);
  bench.add(
      menu, "cancel", "Ca&ncel", Qt::Key_Escape,
      [&] {
        bench.session.cancel();
        bench.view->viewer->explainAbsence("Cancelled. F5 runs the pipeline.");
        bench.tell("Cancelled.");
      },
      [&jobs] { return jobs.isBusy(); });
  menu.addSeparator();
  const auto record = bench.guarded([&checks](const std::string& file) { checks.record(file); });
  bench.add(
      menu, "record", "Record a &baseline…", {},
      [=] { askToSave(window, "Record a baseline", "baseline", {"Baselines (*.h5)"}, record); },
      ready);
  const auto verify = bench.guarded(
      [&](const std::string& file) { checks.verify(file, bench.session.settings().trustAll); });
  bench.add(menu, "verify", "&Verify a baseline…", {},
            [=] { askToOpen(window, "Verify a baseline", verify, "Baselines (*.h5)"); });
  bench.add(menu, "diff", "Compare captures, &taps or arrays…", {},
            [&bench] { askForPair(bench); });
  bench.add(menu, "selftest", "&Self-test of the backend", {}, [&checks] { checks.selfTest(); });
  connectChecks(bench);
}

}  // namespace lockstep::ui
