#include <fmt/format.h>

#include "core/pipeline/edit.hpp"
#include "ui/commands/commands.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"
#include "ui/viewer/legends.hpp"

namespace lockstep::ui {
namespace {

/// Versions of one plane, of which the user can take one into the pipeline.
struct Series {
  ViewItem item;
  std::string prompt;
  std::vector<std::function<void(Pipeline&)>> changes;
};

Series seriesOf(const char* subject, const std::string& key, const Names& labels) {
  Series series;
  series.item.subject = subject;
  series.item.title = split(key, '.').front();
  series.item.labels = labels;
  return series;
}

Thumbnail thumbnailOf(const view::Plane& plane, const view::PlaneCut& cut, const Box& region,
                      const std::string& label, std::optional<view::Levels> levels) {
  if (cut.down < 0)
    return {{}, cut.across < 0 ? fmt::format("{}: {:.7g}", label, plane.at(0, 0)) : label};
  const Range rows = region[cut.down];
  const Range columns = region[cut.across];
  const view::Plane part{rows.size(), columns.size(), false,
                         [&](Index y, Index x, std::span<double> out) {
                           plane.read(rows.from + y, columns.from + x, out);
                         }};
  return {
      thumbnail(plane, rows, columns, {levels ? *levels : robust_levels(part, sample(part), false)},
                Results::thumbnailSize),
      label};
}

view::Part usualPart(const ArraySpec& spec) {
  return is_complex(spec.dtype) ? view::Part::magnitude : view::Part::real;
}

class Tracing : public QObject {
 public:
  explicit Tracing(Workbench& bench) : QObject(&bench), bench_(bench) {}

  void addTo(QMenu& menu);

 private:
  /// The plane of a key that the user looks at, or would see first, and their region in it.
  struct Focus {
    view::PlaneCut cut;
    Box region;
    Names slices;  ///< The other axes, as `--slice` has them.
  };

  [[nodiscard]] Focus focusOn(const std::string& key) const;
  [[nodiscard]] std::string keyOf(const std::string& name) const;
  void askSweep(const std::string& id, const std::string& name);
  void sweep(const execute::Sweep& values, const std::string& key);
  void leaveOut();
  void followRegion();
  void publish(const Task& task, Series series, const Array& stack, const Focus& focus);
  void showSeries(int index);
  void showPin();

  Workbench& bench_;
  std::optional<Series> series_;
  Names followed_;  ///< The rows that the thumbnails are of, if they are of no series.
  Workbench::Command take_;
  int serial_ = 0;
};

std::string Tracing::keyOf(const std::string& name) const {
  const Step* step = find_named(bench_.session.partial_plan().plan.steps, name);
  if (step) return step->outputs.front();
  if (!bench_.session.partial_plan().plan.sources.contains(name))
    throw InputError(name + " has no result");
  return name;
}

Tracing::Focus Tracing::focusOn(const std::string& key) const {
  const ArraySpec& spec = bench_.session.partial_plan().plan.specs.at(key);
  if (is_table_of_measures(spec)) throw InputError(key + " is a table, which has no plane to show");
  const view::PlaneCut cut = bench_.view->viewer->cutFor(spec);
  Focus focus{cut, bench_.view->viewer->regionFor(spec)};
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (axis != cut.down && axis != cut.across)
      focus.slices.push_back(fmt::format("{}={}", spec.axes[axis].name, cut.at[axis]));
  }
  return focus;
}

void Tracing::askSweep(const std::string& id, const std::string& name) {
  const ParameterDeclaration& parameter =
      *find_named(bench_.pipeline().stage(id, "sweep").declaration->parameters, name);
  const std::vector<Step>& steps = bench_.session.partial_plan().plan.steps;
  Names outputs;
  bool below = false;
  for (const Step& step : steps) {
    below = below || step.name == id;
    const bool table =
        is_table_of_measures(bench_.session.partial_plan().plan.specs.at(step.outputs.front()));
    if (below && !table) outputs.insert(outputs.begin(), step.name);
  }
  if (outputs.empty()) throw InputError(id + " gives no image, curve or number to sweep");
  const auto held = std::ranges::find(outputs, bench_.view->shown());
  if (bench_.view->hold->isChecked() && held != outputs.end())
    std::iter_swap(outputs.begin(), held);
  askForSweep(&bench_.window, id, parameter, bench_.session.valueOf(id, parameter), outputs,
              [this](const execute::Sweep& values, const std::string& output) {
                for (std::size_t i = 0; i < values.values.size(); ++i) {
                  Pipeline trial = bench_.pipeline();
                  edit::set(trial, values.stage, values.parameter, values.values[i]);
                }
                sweep(values, keyOf(output));
              });
}

void Tracing::sweep(const execute::Sweep& values, const std::string& key) {
  bench_.session.submitRun(Jobs::Queue::check, [=, this, focus = focusOn(key)](const Task& task) {
    const Pipeline& pipeline = task.partial_plan.pipeline;
    const Array stack = run_sweep(task.explorer, task.context.memory_limit(), pipeline, values, key,
                                  focus.slices, task.context.monitor("sweeping"))
                            .read({});
    Series series = seriesOf("sweep", key, values.values);
    series.prompt = fmt::format("A sweep of {}.{}.", values.stage, values.parameter);
    series.item.making = {values.comment() + pipeline_text(pipeline)};
    for (const std::string& value : values.values) {
      series.changes.emplace_back(
          [=](Pipeline& edited) { edit::set(edited, values.stage, values.parameter, value); });
    }
    publish(task, series, stack, focus);
  });
}

void Tracing::leaveOut() {
  const std::string key = bench_.session.partial_plan().result();
  bench_.session.submitRun(Jobs::Queue::check, [=, this, focus = focusOn(key)](const Task& task) {
    const Names ids = api::optional_stages(task.explorer, task.partial_plan, key);
    if (ids.empty())
      throw InputError("no stage can be left out without changing the result's shape or unit");
    Series series = seriesOf("without", key, {"all stages"});
    series.prompt = "The result with each optional stage left out.";
    series.changes = {[](Pipeline&) {}};
    series.item.making = {"# each slice but the first leaves out one of " + join(ids) + "\n" +
                          pipeline_text(task.partial_plan.pipeline)};
    for (const std::string& id : ids) {
      series.item.labels.push_back("without " + id);
      series.changes.emplace_back(
          [id](Pipeline& edited) { edit::set(edited, id, "enabled", "false"); });
    }
    publish(task, series,
            run_without_each(task.explorer, task.context.memory_limit(), task.partial_plan.pipeline,
                             ids, focus.slices, task.context.monitor("leaving stages out"))
                .read({}),
            focus);
  });
}

void Tracing::publish(const Task& task, Series series, const Array& stack, const Focus& focus) {
  ViewItem& item = series.item;
  item.spec = stack.spec();
  item.frame = {piece_of(stack)};
  item.making.environment = task.explorer.backend({task.job.stop}).environment;
  const int rank = stack.spec().rank();
  view::PlaneCut cut{rank > 2 ? 1 : -1, rank > 1 ? rank - 1 : -1, Shape(rank)};
  Box region = whole_box(stack.spec());
  if (rank > 2) region = {{}, focus.region[focus.cut.down], focus.region[focus.cut.across]};
  const auto plane = [&] { return plane_of(piece_of(stack), cut, usualPart(stack.spec())); };
  const view::Levels levels = robust_levels(plane(), sample(plane()), false);
  std::vector<Thumbnail> pictures;
  for (; cut.at[0] < stack.spec().extent(0); ++cut.at[0])
    pictures.push_back(thumbnailOf(plane(), cut, region, item.labels[cut.at[0]], levels));
  task.job.post([=, this] {
    series_ = series;
    series_->item.version = std::to_string(++serial_);
    bench_.results->showThumbnails(pictures);
    showSeries(series.item.subject == "sweep" ? static_cast<int>(pictures.size() / 2) : 0);
    bench_.view->viewer->bar->automatic->trigger();
    bench_.results->thumbnails->setFocus();
  });
}

void Tracing::showSeries(int index) {
  if (!series_) return;
  const auto take = [this, series = *series_] {
    const Index chosen = bench_.view->viewer->cut().at.front();
    bench_.view->closeSeries();
    bench_.session.document.edit("use " + series.item.labels[chosen], series.changes[chosen]);
  };
  if (!bench_.view->showsSeries() || bench_.view->viewer->item().version != series_->item.version) {
    bench_.notices->show({"series",
                          series_->prompt + " Step through it with the slider or the arrow keys.",
                          {},
                          {{"Use this one", take},
                           bench_.button("Export the stack…", "exportData"),
                           {"Back", [this] { bench_.view->closeSeries(); }}}});
    const QSignalBlocker quiet(bench_.view->viewer);
    bench_.view->showSeries(series_->item);
  }
  bench_.view->viewer->slide(0, index);
  bench_.results->thumbnails->setCurrentRow(index);
  take_ = take;
}

void Tracing::followRegion() {
  const std::string key = keyOf(bench_.view->shown());
  bench_.session.submitRun(Jobs::Queue::check, [=, this, focus = focusOn(key)](const Task& task) {
    const auto& specs = task.partial_plan.plan.specs;
    std::vector<Thumbnail> pictures;
    Names rows;
    for (const std::string& other : api::lineage(task.partial_plan, key)) {
      const auto [cut, region] = api::matching_plane(specs.at(key), focus.region, specs.at(other));
      const Piece piece =
          task.explorer.get(task.partial_plan, other, cut.box(specs.at(other)), task.observer());
      if (piece.whole.shape() != specs.at(other).shape()) continue;
      rows.push_back(split(other, '.').front());
      pictures.push_back(
          thumbnailOf(plane_of(piece, cut, usualPart(piece.whole)), cut, region, rows.back(), {}));
    }
    task.job.post([=, this] {
      bench_.view->closeSeries();
      series_.reset();
      followed_ = rows;
      bench_.results->showThumbnails(pictures);
    });
  });
}

void Tracing::showPin() {
  if (!bench_.checks.pinned() || bench_.checks.isCurrent()) return bench_.notices->dismiss("pin");
  bench_.notices->show({"pin",
                        "Results are pinned. Change something, and each stage shows against them.",
                        {},
                        {{"Compare every stage", [this] { bench_.checks.compareWithPin(); }},
                         {"Unpin", [this] { bench_.checks.unpin(); }}}});
}

void Tracing::addTo(QMenu& menu) {
  const auto ready = [this] { return bench_.hasStages(); };
  const auto pinned = [this] { return bench_.isEditing() && bench_.checks.pinned(); };
  Checks& checks = bench_.checks;
  bench_.add(
            menu, "pin", "&Pin the results", Qt::Key_P, [&checks] { checks.pin(); }, ready)
      ->setIconText("Pin");
  bench_.add(
      menu, "comparePin", "&Compare with the pin", {"Shift+P"},
      [&checks] { checks.compareWithPin(); }, pinned);
  bench_.add(menu, "unpin", "&Unpin", {}, [&checks] { checks.unpin(); }, pinned);
  menu.addSeparator();
  bench_.add(
      menu, "follow", "Follow the &region through the stages", Qt::Key_T,
      [this] { followRegion(); }, ready);
  bench_.add(
      menu, "leaveOut", "&Leave out each optional stage", {"Shift+T"}, [this] { leaveOut(); },
      ready);

  connect(&checks, &Checks::changed, this, &Tracing::showPin);
  connect(&bench_.session, &Session::planned, this, &Tracing::showPin);
  connect(bench_.form, &Form::sweepAsked, this,
          [this](const std::string& id, const std::string& name) {
            bench_.attempt([&] { askSweep(id, name); });
          });
  QListWidget* thumbnails = bench_.results->thumbnails;
  const auto pick = [=, this] {
    const int index = thumbnails->currentRow();
    if (index >= 0) series_ ? showSeries(index) : bench_.list->select(followed_[index]);
  };
  connect(thumbnails, &QListWidget::currentRowChanged, this, pick);
  connect(thumbnails, &QListWidget::itemClicked, this, pick);
  connect(thumbnails, &QListWidget::itemActivated, this, [this] {
    if (bench_.view->showsSeries()) bench_.attempt(Workbench::Command(take_));
  });
  connect(bench_.view->viewer, &Viewer::moved, this, [=, this] {
    if (bench_.view->showsSeries())
      thumbnails->setCurrentRow(static_cast<int>(bench_.view->viewer->cut().at.front()));
  });
  connect(bench_.view, &StageView::seriesClosed, this,
          [this] { bench_.notices->dismiss("series"); });
  for (const auto signal : {&Session::planned, &Session::backendChanged}) {
    connect(&bench_.session, signal, this, [this] {
      series_.reset();
      bench_.view->closeSeries();
      bench_.results->showThumbnails({});
    });
  }
}

}  // namespace

void addTracing(Workbench& bench, QMenu& menu) { (new Tracing(bench))->addTo(menu); }

}  // namespace lockstep::ui
