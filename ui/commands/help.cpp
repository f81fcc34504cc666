#include <QMessageBox>

#include "core/api/describe.hpp"
#include "ui/commands/commands.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

void addHelp(Workbench& bench, QMenu& menu) {
  // The doctor reads no data, so it need not wait for a pipeline, or hold one up.
  auto* visits = new Jobs;
  visits->setParent(&bench);
  visits->setObjectName("doctor");
  QObject::connect(visits, &Jobs::failed, &bench,
                   [&bench](ExitStatus, const std::string& message) { bench.showError(message); });
  QWidget* window = &bench.window;
  const auto examine = [=, &bench](const std::string& program) {
    bench.tell("Examining…");
    visits->submit(Jobs::Queue::check, [=, settings = bench.session.settings()](const Job& job) {
      const std::string text =
          api::doctor(job.context({settings.installation, settings.timeout}), {.binary = program})
              .text;
      job.post([=] { showDocument(window, "Doctor", text); });
    });
  };
  bench.add(menu, "doctor", "Check this &machine…", {}, [=] { examine(""); });
  bench.add(menu, "binary", "Check a CUDA &program…", {},
            [=] { askToOpen(window, "Choose a program or a library", examine); });
  bench.add(menu, "reference", "&Stage reference", QKeySequence::HelpContents, [=, &bench] {
    const StageDefinition* stage = find_named(bench.pipeline().stages, bench.list->selected());
    showDocument(window, "Stages", api::stages({stage ? stage->declaration->name : ""}).text);
  });
  bench.add(menu, "about", "&About Lockstep", {}, [=] {
    QMessageBox::about(
        window, "About Lockstep",
        qt("Lockstep " + version() +
           "\nRuns a reconstruction on the GPU and on a CPU reference, and finds the "
           "first stage that diverges."));
  });
  if (!bench.session.settings().subject.empty() && !bench.session.settings().backend.empty())
    return bench.start->setHealth("");
  visits->submit(
      Jobs::Queue::upkeep, [&bench, settings = bench.session.settings()](const Job& job) {
        const std::string message =
            api::doctor(job.context({settings.installation, settings.timeout}), {{"cuda"}})
                .report.examined.front()
                .message;
        job.post([=, &bench] { bench.start->setHealth(split(message, '\n').front()); });
      });
}

}  // namespace lockstep::ui
