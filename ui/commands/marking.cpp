// The commands that change the pipeline by what is marked on the picture, and the picture's menu.

#include <fmt/format.h>

#include "core/api/marks.hpp"
#include "core/pipeline/edit.hpp"
#include "ui/commands/commands.hpp"

namespace lockstep::ui {
namespace {

using RegionChange = std::string (*)(Pipeline&, const api::MarkedRegion&);

/// Whether a region is drawn on an array of the document as that is planned now.
bool hasUsableRegion(const Workbench& bench) {
  const std::string& key = bench.view->key();
  return bench.isEditing() && bench.session.isSurveyed() && bench.view->viewer->hasRegion() &&
         !bench.view->showsSeries() && bench.session.partial_plan().plan.specs.contains(key);
}

void useRegion(Workbench& bench, const char* label, RegionChange change) {
  Viewer& viewer = *bench.view->viewer;
  const execute::PartialPlan& planned = bench.session.partial_plan();
  const api::MarkedRegion region{planned,
                                 bench.view->key(),
                                 viewer.regionFor(viewer.item().spec),
                                 {viewer.cut().down, viewer.cut().across}};
  std::string changed;
  bench.session.document.edit(label,
                              [&](Pipeline& pipeline) { changed = change(pipeline, region); });
  viewer.clearMark();
  viewer.bar->fit->trigger();
  bench.view->hold->setChecked(false);
  bench.list->select(changed);
}

void moveAxis(Workbench& bench, double column) {
  const Step* stage = api::stage_with_axis(bench.session.partial_plan(), bench.view->key());
  if (!stage) return;
  bench.session.document.edit("move the axis", [&](Pipeline& pipeline) {
    edit::set(pipeline, stage->name, "center", fmt::format("{:.2f}", column));
  });
}

void showPictureMenu(Workbench& bench, QPoint onScreen) {
  bench.updateActions();
  auto* menu = new QMenu(&bench.window);
  menu->setObjectName("pictureMenu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const ViewBar& bar = *bench.view->viewer->bar;
  for (QAction* action : {bench.action("cropRegion"), bench.action("airRegion"),
                          bench.action("volumeOfInterest"), bench.action("clearMark")}) {
    if (action->isEnabled()) menu->addAction(action);
  }
  menu->addSeparator();
  menu->addActions({bar.region, bar.line});
  menu->addSeparator();
  menu->addActions({bar.automatic, bar.logarithmic, bar.fit, bar.orthogonal, bar.solid, bar.shaded,
                    bar.blend, bar.labels, bar.worst, bar.nextBad, bar.single, bar.difference});
  menu->addSeparator();
  menu->addActions({bench.action("exportData"), bench.action("exportFigure")});
  menu->popup(onScreen);
}

}  // namespace

void addMarking(Workbench& bench, QMenu& menu) {
  Viewer* viewer = bench.view->viewer;
  const auto suits = [&bench](auto takes) {
    return [&bench, takes] {
      return hasUsableRegion(bench) && takes(bench.session.partial_plan(), bench.view->key());
    };
  };
  menu.addAction(viewer->bar->region);
  bench.add(
      menu, "cropRegion", "&Crop to the region", Qt::Key_X,
      [&bench] { useRegion(bench, "crop to the region", api::crop_to); },
      [&bench] { return hasUsableRegion(bench); });
  bench.add(
      menu, "airRegion", "Take the region for &air", {"Shift+A"},
      [&bench] { useRegion(bench, "take the region for air", api::take_air_from); },
      suits(api::takes_air_region));
  bench.add(
      menu, "volumeOfInterest", "Reconstruct &only the region", Qt::Key_V,
      [&bench] { useRegion(bench, "reconstruct only the region", api::reconstruct_only); },
      suits(api::takes_volume_of_interest));
  bench.add(
      menu, "clearMark", "C&lear the region", {}, [viewer] { viewer->clearMark(); },
      [viewer] { return viewer->hasRegion(); });
  QObject::connect(viewer, &Viewer::markChanged, &bench, &Workbench::updateActions);
  QObject::connect(viewer, &Viewer::axisMoved, &bench,
                   [&bench](double column) { bench.attempt([&] { moveAxis(bench, column); }); });
  QObject::connect(viewer, &Viewer::menuAsked, &bench,
                   [&bench](QPoint onScreen) { showPictureMenu(bench, onScreen); });
}

}  // namespace lockstep::ui
