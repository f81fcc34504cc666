// This file has the checks that list the steps of a watched program.

#include <QSettings>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ui/strings.hpp"
#include "ui/work/checks.hpp"

namespace lockstep::ui {
namespace {

constexpr const char* hintsKey = "buffers";

capture::BufferHints rememberedHints() {
  capture::BufferHints hints;
  for (const QString& text : QSettings().value(hintsKey).toStringList()) {
    try {
      hints.push_back(capture::BufferHint::parse(text.toStdString()));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the settings were edited.
    }
  }
  return hints;
}

void rememberHints(const capture::BufferHints& hints) {
  QStringList texts;
  for (const auto& [kernel, label, type, shape] : hints)
    texts << qt(fmt::format("{}:{}={}{}{}", kernel, label, type, shape.empty() ? "" : ",",
                            fmt::join(shape, "x")));
  QSettings().setValue(hintsKey, texts);
}

capture::BufferHints withHint(capture::BufferHints hints, const capture::BufferHint& hint) {
  std::erase_if(hints, [&](const capture::BufferHint& old) {
    return old.step == hint.step && old.label == hint.label;
  });
  if (!hint.type.empty()) hints.push_back(hint);
  return hints;
}

std::string captureName(const capture::Capture& run) {
  return (std::filesystem::absolute(run.folder) / "").lexically_normal().parent_path().filename();
}

/// A buffer is read only when it is looked at.
ViewItem bufferItem(const api::ListedBuffer& buffer, const std::string& step, Jobs& jobs) {
  ViewItem item{.subject = step + ": " + buffer.name,
                .spec = buffer.spec,
                .worst = buffer.worst,
                .largestError = buffer.largest_error};
  const double limit = buffer.worst ? buffer.worst->limit : 0;
  item.fetch = [read = buffer.read, limit, &jobs](const Box&, const ViewItem::Receiver& receive) {
    jobs.submit(Jobs::Queue::view, [=](const Job& job) {
      const api::Context context = job.context({});
      const auto [values, reference] = read(context.monitor("reading"));
      Frame frame{piece_of(values), {}, {Limit::Kind::uniform, "", limit}};
      if (reference && diff::comparable(reference->spec(), values.spec()))
        frame.reference = piece_of(*reference);
      job.post(std::bind_front(receive, frame));
    });
  };
  return item;
}

Check checkOfProgram(api::CaptureListing listing, Jobs& jobs) {
  const auto& [run, good] = listing.captures;
  std::pair<std::string, std::string> sides{"Rerun", "First run"};
  std::string title = run->settings.check ? "check " + join(run->command, " ") : captureName(*run);
  if (good) {
    sides = {"Bad (" + title + ")", "Good (" + captureName(*good) + ")"};
    title = "diff " + captureName(*good) + " " + title;
  }
  Check check{.kind = Check::Kind::stored,
              .title = title,
              .report = listing.lines,
              .complete = true,
              .files = listing.files};
  for (std::size_t line = 0; line < listing.steps.size(); ++line) {
    const api::ListedStep& step = listing.steps[line];
    Check::Item& item = check.items.emplace_back(Check::Item{.judged = step.usual});
    for (const api::ListedBuffer& buffer : step.buffers) {
      ViewItem& shown =
          item.outputs.emplace_back(bufferItem(buffer, listing.lines.stages[line].id, jobs));
      std::tie(shown.title, shown.referenceTitle) = sides;
      if (!buffer.compared && !good) shown.title = shown.subject;
    }
  }
  check.program = std::make_shared<api::CaptureListing>(std::move(listing));
  return check;
}

}  // namespace

void Checks::listSteps(const std::function<api::OpenCaptures()>& open,
                       const capture::BufferHints& hints, bool isNew) {
  session_.jobs.cancel({Jobs::Queue::check});
  session_.submit(Jobs::Queue::check, [=, this, serial = ++serial_](const Task& task) {
    const auto made = std::make_shared<Check>(checkOfProgram(
        api::list_steps(task.context, open(), hints, {task.settings.requireIdentical, {}, true}),
        session_.jobs));
    for (std::size_t line = 0; line < made->items.size(); ++line) {
      for (ViewItem& output : made->items[line].outputs)
        output.version = fmt::format("check {} line {}", serial, line);
    }
    task.job.post([=, this] {
      if (!isNew && !check_.program) return;
      check_ = std::move(*made);
      hints_ = hints;
      diagnosis_.reset();
      Q_EMIT changed();
      if (!isNew) return;
      Q_EMIT listed();
      if (check_.program->captures.good) Q_EMIT completed();
    });
  });
}

void Checks::openCaptures(const io::Path& run, const io::Path& good) {
  listSteps([=] { return api::open_captures(run, good); }, rememberedHints(), true);
}

void Checks::showCaptures(const api::OpenCaptures& captures) {
  listSteps([=] { return captures; }, rememberedHints(), true);
}

void Checks::setBuffer(const capture::BufferHint& hint, bool ofKernel) {
  if (ofKernel) rememberHints(withHint(rememberedHints(), hint));
  if (!check_.program) return;
  listSteps([captures = check_.program->captures] { return captures; }, withHint(hints_, hint),
            false);
}

}  // namespace lockstep::ui
