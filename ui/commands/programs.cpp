// This file has the commands that watch a program, and those for the list of its steps.

#include <fmt/format.h>

#include "core/api/recognise.hpp"
#include "ui/commands/commands.hpp"
#include "ui/panels/program_questions.hpp"
#include "ui/panels/program_run.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

const api::ListedStep* stepInView(const Workbench& bench) {
  const auto& program = bench.checks.check().program;
  const StageModel::Row* row =
      program ? find_named(bench.model.rows(), bench.view->shown()) : nullptr;
  if (!row || !row->line || *row->line >= program->steps.size()) return nullptr;
  const api::ListedStep& listed = program->steps[*row->line];
  return listed.step ? &listed : nullptr;
}

const api::ListedBuffer* bufferInView(const Workbench& bench) {
  const api::ListedStep* listed = stepInView(bench);
  if (!listed) return nullptr;
  const auto found = std::ranges::find_if(listed->buffers, [&](const api::ListedBuffer& buffer) {
    return bench.view->viewer->item().subject.ends_with(": " + buffer.name);
  });
  return found == listed->buffers.end() ? nullptr : &*found;
}

void askForLayout(Workbench& bench) {
  const api::ListedBuffer* buffer = bufferInView(bench);
  if (!buffer) throw InputError("This step has no values to give a type and a shape.");
  const bool ofKernel = stepInView(bench)->step->is_launch();
  const ViewItem& shown = bench.view->viewer->item();
  askForBuffer(
      &bench.window,
      fmt::format("{}, has {}. What you set holds for {}.", shown.subject,
                  counted(buffer->most_bytes, "byte"),
                  ofKernel ? "this argument in every launch of the kernel, and is remembered"
                           : "this copy alone"),
      *buffer, shown.spec, [&bench, ofKernel](const capture::BufferHint& hint) {
        bench.checks.setBuffer(hint, ofKernel);
      });
}

void watchProgram(Workbench& bench, Opening& opening, const api::FollowRequest& request) {
  const Settings& settings = bench.session.settings();
  auto* run = new ProgramRun(&bench.window,
                             {.installation = settings.installation,
                              .timeout = settings.timeout,
                              .scratch = scratchFolder()},
                             request);
  QObject::connect(run, &ProgramRun::ended, &bench,
                   [&bench, &opening, folder = request.output](const api::OpenCaptures& captures,
                                                               const std::string& printed) {
                     bench.results->addMessage(printed);
                     if (folder.empty()) return bench.checks.showCaptures(captures);
                     bench.tell("Wrote " + folder.string() + ".");
                     opening.open({folder});
                   });
  run->show();
}

/// The first step at fault, or else the first that differs, or else the first launch.
void selectFirstStep(Workbench& bench) {
  const Check& check = bench.checks.check();
  const Report& report = check.report;
  const StageReport* first = report.first_divergence();
  if (!first) first = report.first_difference();
  for (const StageReport& stage : report.stages) {
    if (!first && stage.kind == "launch") first = &stage;
  }
  const std::optional<Report>& judged = check.program->report;
  bench.outcome = judged ? judged->exit_status() : ExitStatus::done;
  bench.view->hold->setChecked(false);
  if (first) bench.list->select(first->label());
  bench.list->setFocus();
  // The list has its height only once the window has been laid out.
  QTimer::singleShot(0, bench.list, [list = bench.list] {
    list->scrollTo(list->currentIndex(), QAbstractItemView::PositionAtCenter);
  });
}

void addStepCommands(Workbench& bench, QMenu& menu) {
  const QList<QAction*> actions{
      bench.add(
          menu, "bufferType", "The buffer's t&ype and shape…", Qt::Key_Y,
          [&bench] { askForLayout(bench); }, [&bench] { return bufferInView(bench) != nullptr; }),
      bench.add(
          menu, "stepDetails", "The step's &arguments and calls", {"Alt+Return"},
          [&bench] {
            const capture::Step& step = *stepInView(bench)->step;
            showDocument(&bench.window, QString("Step %1").arg(step.number),
                         api::step_details(step));
          },
          [&bench] { return stepInView(bench) != nullptr; })};
  // The list's menu has these in place of the commands that edit a pipeline.
  QObject::connect(&bench.checks, &Checks::changed, &bench,
                   [&bench, others = actions, forProgram = false]() mutable {
                     const bool program = bench.checks.check().program != nullptr;
                     if (std::exchange(forProgram, program) == program) return;
                     const QList<QAction*> shown = bench.list->actions();
                     for (QAction* action : shown) bench.list->removeAction(action);
                     bench.list->addActions(std::exchange(others, shown));
                   });
}

}  // namespace

Notice programNotice(Workbench& bench) {
  const api::CaptureListing& listing = *bench.checks.check().program;
  const std::string notes = join(listing.lines.notes, " ");
  Notice notice{listing.report ? "verdict" : "capture",
                qt(listing.headline).left(300).toStdString() + (notes.empty() ? "" : "\n" + notes)};
  if (listing.report) notice.tone = listing.report->verdict();
  notice.buttons.push_back({"Type and shape…", [&bench] { askForLayout(bench); },
                            "Say what the buffer in view holds: Y"});
  const api::OpenCaptures& captures = listing.captures;
  if (captures.good) {
    notice.buttons.push_back(
        {"Swap", [&bench, captures] { bench.checks.showCaptures({captures.good, captures.run}); },
         fmt::format("Take {} as the good run, and not {}", captures.run->folder.string(),
                     captures.good->folder.string())});
  } else if (!listing.report) {
    const auto compare =
        bench.guarded([&bench, run = captures.run->folder](const std::string& good) {
          bench.checks.openCaptures(run, good);
        });
    notice.buttons.push_back({"Compare with a good one…", [&bench, compare] {
                                askForFolder(&bench.window, "Choose the good capture", compare);
                              }});
  }
  if (listing.report) notice.buttons.push_back(bench.button("Export the report…", "exportReport"));
  notice.buttons.push_back(bench.button("Close", "close"));
  return notice;
}

void addPrograms(Workbench& bench, Opening& opening, QMenu& menu) {
  const auto ask = [&](bool check) {
    return [&bench, &opening, check] {
      askForProgram(&bench.window, check,
                    std::bind_front(watchProgram, std::ref(bench), std::ref(opening)));
    };
  };
  const auto open = bench.guarded([&opening](const std::string& folder) {
    if (api::capture_folder(folder).empty())
      throw InputError(folder + " is not a capture, since it has no capture.json");
    opening.open({folder});
  });
  menu.addSeparator();
  bench.start->offerForPrograms(
      {bench.add(menu, "checkProgram", "Chec&k a program's launches…", {}, ask(true)),
       bench.add(menu, "captureProgram", "Capture a &program…", {}, ask(false)),
       bench.add(menu, "openCapture", "&Open a capture…", {},
                 [&bench, open] { askForFolder(&bench.window, "Open a capture", open); })});
  addStepCommands(bench, menu);
  QObject::connect(&bench.checks, &Checks::listed, &bench, [&bench] { selectFirstStep(bench); });
  // A capture alone has no verdict, whose banner would show by itself.
  QObject::connect(&bench.checks, &Checks::changed, &bench, [&bench] {
    const auto& program = bench.checks.check().program;
    program && !program->report ? bench.notices->show(programNotice(bench))
                                : bench.notices->dismiss("capture");
  });
}

}  // namespace lockstep::ui
