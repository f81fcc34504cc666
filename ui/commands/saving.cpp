// The half of Opening that keeps work from being lost.

#include <QMessageBox>

#include "core/pipeline/edit.hpp"
#include "ui/commands/opening.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

void Opening::whenSaved(const Workbench::Command& then) {
  if (!document_.isModified()) return bench_.attempt(then);
  auto* question = new QMessageBox(
      QMessageBox::Warning, "Unsaved changes",
      qt((document_.name().ends_with(".toml") ? "Save the changes to " : "Save the pipeline for ") +
         document_.name() + "?"),
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &bench_.window);
  question->setTextFormat(Qt::PlainText);
  question->setDefaultButton(QMessageBox::Save);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question, &QDialog::finished, this, bench_.guarded([=, this](int answer) {
    if (answer == QMessageBox::Save) save(false, then);
    if (answer == QMessageBox::Discard) then();
  }));
  question->open();
}

Pipeline Opening::savable() const {
  Pipeline pipeline = document_.pipeline();
  edit::absorb_selections(pipeline, bench_.session.partial_plan().plan.specs);
  return pipeline;
}

void Opening::save(bool askName, const Workbench::Command& then) {
  const auto write = bench_.guarded([=, this](const std::string& name) {
    const io::Path file = name;
    const std::string text = saved_text(savable(), file.parent_path());
    io::Outputs outputs;
    for (const auto& [key, source] : bench_.session.partial_plan().plan.sources)
      outputs.protect(source);
    for (const std::string& code : document_.pipeline().code_files())
      outputs.protect(io::Path(code));
    outputs.reserve(file);
    outputs.write(file, text);
    outputs.commit();
    document_.onDisk = text;
    document_.markSaved(file);
    watchFile();
    remember(file);
    bench_.notices->dismiss("changed");
    bench_.tell("Saved " + name + ".");
    then();
  });
  const io::Path file = document_.file();
  if (askName || file.empty()) {
    return askToSave(&bench_.window, "Save the pipeline",
                     io::Path(document_.name()).replace_extension(".toml"), {"Pipelines (*.toml)"},
                     write);
  }
  if (!QFileInfo::exists(qt(file.native())) || read_file(file) == document_.onDisk)
    return write(file.string());
  bench_.notices->show(
      {"changed",
       "Nothing was saved, because another program has changed " + document_.name() + ".",
       Verdict::inconclusive,
       {{"Save as…", [=, this] { save(true, then); }},
        {"Replace it", [=] { write(file.string()); }}}});
}

void Opening::watchFile() {
  for (const QString& file : file_.files()) file_.removePath(file);
  if (!document_.file().empty()) file_.addPath(qt(document_.file().native()));
}

void Opening::followFile() {
  const io::Path file = document_.file();
  if (file.empty()) return;
  watchFile();  // Editors replace a file, which ends the watch on it.
  bench_.session.jobs.submit(Jobs::Queue::upkeep, [=, this](const Job& job) {
    const std::string text = read_file(file);
    job.post([=, this] {
      if (file != document_.file() || document_.onDisk == text) return;
      const auto reload = [=, this] {
        bench_.notices->dismiss("changed");
        document_.edit("reload the file",
                       [&](Pipeline& pipeline) { pipeline = parse_pipeline(text, file); });
        document_.onDisk = text;
        document_.markSaved(file);
      };
      if (!document_.isModified()) return bench_.attempt(reload);
      bench_.notices->show({"changed",
                            document_.name() + " has changed on disk. Saving would replace that.",
                            Verdict::inconclusive,
                            {{"Reload", reload}}});
    });
  });
}

void Opening::offerRecovery() {
  const std::vector<Recovery::Orphan> orphans = Recovery::orphans();
  if (orphans.empty()) return;
  const Recovery::Orphan& latest = orphans.front();
  const auto next = [this] {
    bench_.notices->dismiss("recovery");
    offerRecovery();
  };
  const auto restore = [=, this] {
    whenSaved([=, this] {
      latest.restore(document_);
      watchFile();
      bench_.list->select(document_.pipeline().stages.back().name);
      next();
      bench_.list->setFocus();
    });
  };
  const auto discard = [=] {
    latest.discard();
    next();
  };
  bench_.notices->show({"recovery",
                        "Lockstep ended with unsaved changes to " + latest.name + ".",
                        Verdict::inconclusive,
                        {{"Recover", restore}, {"Discard", discard}}});
}

}  // namespace lockstep::ui
