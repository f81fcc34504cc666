#include <QSettings>
#include <QSpinBox>

#include "core/pipeline/edit.hpp"
#include "core/stages/catalog.hpp"
#include "ui/commands/commands.hpp"
#include "ui/panels/dialogs.hpp"

namespace lockstep::ui {
namespace {

class Editing : public QObject {
 public:
  Editing(Workbench& bench, Opening& opening) : QObject(&bench), bench_(bench), opening_(opening) {}

  void addTo(QMenu& menu);

 private:
  /// The selected stage's index, or -1 for an input.
  [[nodiscard]] Index place() const {
    const StageDefinition* stage = find_named(bench_.pipeline().stages, bench_.list->selected());
    return stage && bench_.isEditing() ? stage - bench_.pipeline().stages.data() : -1;
  }
  [[nodiscard]] const edit::Specs& specs() const {
    return bench_.session.partial_plan().plan.specs;
  }

  void change(const std::string& label, const std::function<void(Pipeline&)>& work) {
    bench_.session.document.edit(label, work);
  }

  void insert(const std::string& verb, StageDefinition stage) {
    stage.name = edit::free_name(bench_.pipeline(), stage.name);
    change(verb + " " + stage.name,
           [&](Pipeline& pipeline) { edit::insert(pipeline, stage, place() + 1, specs()); });
    bench_.notices->dismiss("offer");
    bench_.list->select(stage.name);
  }

  void addInput() {
    const std::string name = edit::free_name(bench_.pipeline(), "data");
    change("add " + name, [&](Pipeline& pipeline) { pipeline.inputs.push_back({.name = name}); });
    bench_.list->select(name);
  }

  void remove() {
    const std::string name = bench_.list->selected();
    change("delete " + name, [&](Pipeline& pipeline) {
      if (place() >= 0) return edit::remove(pipeline, place());
      std::erase_if(pipeline.inputs,
                    [&](const InputDefinition& input) { return input.name == name; });
    });
  }

  void move(std::size_t from, std::size_t to) {
    if (from == to) return;
    change("move " + bench_.pipeline().stages.at(from).name,
           [&](Pipeline& pipeline) { edit::move(pipeline, from, to, specs()); });
  }

  void enable(const std::string& id, bool enabled) {
    change((enabled ? "enable " : "skip ") + id, [&](Pipeline& pipeline) {
      edit::set(pipeline, id, "enabled", enabled ? "true" : "false");
    });
  }

  /// Sets a file as an input's path, or as a stage's input, which then gets an input of its own.
  void takeFile(const std::string& name, const std::string& key, const InputDefinition& found) {
    change("choose a file for " + name, [&](Pipeline& pipeline) {
      const bool port = find_named(pipeline.stages, name);
      const std::string input =
          port ? edit::free_name(pipeline, key == "input" ? "data" : key) : name;
      if (port) {
        pipeline.inputs.push_back({.name = input});
        edit::set(pipeline, name, key, input);
      }
      edit::set(pipeline, input, "path", found.path);
      edit::set(pipeline, input, "dataset", found.dataset);
    });
  }

  void askForMemory();
  void connectWidgets();

  Workbench& bench_;
  Opening& opening_;
};

void Editing::askForMemory() {
  auto* dialog = new FormDialog(
      &bench_.window, "Memory for results",
      "Half of it holds results that need not be computed again. A comparison's arrays and a "
      "pin's get a quarter each, and go to disk beyond that.");
  auto* limit = dialog->add("&Limit", new QSpinBox);
  limit->setRange(16, 1 << 24);
  limit->setSingleStep(256);
  limit->setSuffix(" MiB");
  limit->setValue(static_cast<int>(bench_.session.settings().memoryLimit >> 20));
  dialog->ask([=, this] {
    QSettings().setValue("memory", limit->value());
    bench_.session.setMemoryLimit(Index{limit->value()} << 20);
  });
}

void Editing::connectWidgets() {
  StageModel* model = &bench_.model;
  connect(model, &StageModel::enablingAsked, this, [this](const std::string& id, bool enabled) {
    bench_.attempt([&] { enable(id, enabled); });
  });
  connect(model, &StageModel::movingAsked, this,
          [this](std::size_t from, std::size_t to) { bench_.attempt([&] { move(from, to); }); });
  connect(model, &StageModel::renamingAsked, this,
          [this](const std::string& from, const std::string& to) {
            bench_.attempt([&] {
              change("rename " + from,
                     [&](Pipeline& pipeline) { edit::rename(pipeline, from, to); });
            });
          });
  connect(bench_.form, &Form::textAsked, this, [this] { opening_.editAsText(); });
  connect(bench_.form, &Form::scanAsked, this, [this] { opening_.correctScan(); });
  connect(bench_.form, &Form::fileAsked, this,
          [this](const std::string& name, const std::string& key) {
            askToOpen(&bench_.window, "Choose a file", [=, this](const std::string& path) {
              opening_.locate(path, std::bind_front(&Editing::takeFile, this, name, key));
            });
          });
}

void Editing::addTo(QMenu& menu) {
  QUndoStack& history = bench_.session.document.history;
  const auto editing = [this] { return bench_.isEditing(); };
  const auto onStage = [this] { return place() >= 0; };
  const auto stored = [this] { return bench_.checks.check().kind == Check::Kind::stored; };
  QAction* undo = bench_.add(
      menu, "undo", "&Undo", QKeySequence::Undo, [&] { history.undo(); },
      [=, &history] { return !stored() && history.canUndo(); });
  QAction* redo = bench_.add(
      menu, "redo", "&Redo", {}, [&] { history.redo(); },
      [=, &history] { return !stored() && history.canRedo(); });
  redo->setShortcuts({{"Ctrl+Shift+Z"}, {"Ctrl+Y"}});
  connect(&history, &QUndoStack::indexChanged, this, [=, this, &history] {
    undo->setText("&Undo " + history.undoText());
    redo->setText("&Redo " + history.redoText());
    bench_.updateActions();
  });
  menu.addSeparator();
  bench_.list->addActions({
      bench_.add(
          menu, "add", "&Add a stage…", {"Ctrl+K"},
          [this] {
            askForStage(&bench_.window, [this](const std::string& kind) {
              insert("add", {.name = kind, .declaration = share_stage(kind)});
            });
          },
          editing),
      bench_.add(
          menu, "addInput", "Add an &input", {}, [this] { addInput(); }, editing),
      bench_.add(
          menu, "duplicate", "Dup&licate", {"Ctrl+D"},
          [this] { insert("duplicate", bench_.pipeline().stages[place()]); }, onStage),
      bench_.add(
          menu, "skip", "&Skip, or enable", {"Ctrl+/"},
          [this] { enable(bench_.list->selected(), !bench_.pipeline().stages[place()].enabled); },
          onStage),
      bench_.add(
          menu, "up", "Move u&p", {"Alt+Up"}, [this] { move(place(), place() - 1); },
          [this] { return place() > 0; }),
      bench_.add(
          menu, "down", "Move do&wn", {"Alt+Down"}, [this] { move(place(), place() + 1); },
          [=, this] { return onStage() && place() + 1 < std::ssize(bench_.pipeline().stages); }),
      bench_.add(
          menu, "rename", "Re&name", Qt::Key_F2,
          [this] { bench_.list->edit(bench_.list->currentIndex().siblingAtColumn(0)); }, editing),
      bench_.add(
          menu, "delete", "&Delete", QKeySequence::Delete, [this] { remove(); },
          [=, this] { return onStage() || (editing() && bench_.pipeline().inputs.size() > 1); }),
  });
  bench_.action("delete")->setShortcutContext(Qt::WidgetShortcut);
  menu.addSeparator();
  bench_.add(menu, "addKernel", "Add a &kernel of your own…", {}, [this] {
    askToOpen(
        &bench_.window, "Add a kernel", [this](const std::string& path) { opening_.open({path}); },
        "Kernels (*.cu *.ptx *.cubin *.fatbin)");
  });
  bench_.add(
      menu, "text", "Edit as &text…", {"Ctrl+T"}, [this] { opening_.editAsText(); }, editing);
  bench_.add(menu, "memory", "&Memory for results…", {}, [this] { askForMemory(); });
  connectWidgets();
}

}  // namespace

void addEditing(Workbench& bench, Opening& opening, QMenu& menu) {
  (new Editing(bench, opening))->addTo(menu);
}

}  // namespace lockstep::ui
