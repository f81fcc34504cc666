#pragma once

#include <QStackedWidget>
#include <QTableView>
#include <QTimer>
#include <array>
#include <map>

#include "ui/theme.hpp"
#include "ui/viewer/histogram.hpp"
#include "ui/viewer/plot.hpp"
#include "ui/viewer/readings.hpp"
#include "ui/viewer/slicer.hpp"
#include "ui/viewer/view_bar.hpp"
#include "ui/viewer/volume_view.hpp"

namespace lockstep::ui {

/// Shows an array as pictures, a curve, a table or a number, alone or beside a reference. The
/// previous view stays until the requested elements arrive.
class Viewer : public QWidget {
  Q_OBJECT

 public:
  /// The 3-D view starts a worker with those options, on the backend that is set.
  Viewer(const QString& name, const WorkerOptions& workers);
  void setBackend(const std::string& name) { volume_->setBackend(name); }

  void show(ViewItem item);
  void showNothing();

  /// Shows a message in place of the array, but only while there is no earlier picture.
  void explainAbsence(const QString& text);

  /// Asks again for elements that did not arrive.
  void retry();

  /// Copies the plane and the zoom of a viewer whose array has the same shape.
  void follow(const Viewer& other);

  void slide(int axis, Index index);
  void goToWorst(bool closely);

  /// Goes to one of the item's bad places, or to its worst element if it has none.
  void goToBadPlace(std::size_t number);

  /// Outlines the object with that label, and brings the element at `place` into view.
  void pickLabel(Index label, const Shape& place);

  /// The axis is drawn on planes of a scan that have its columns across.
  void setRotationAxis(std::optional<RotationAxis> axis);

  [[nodiscard]] const ViewItem& item() const { return item_; }
  [[nodiscard]] const view::PlaneCut& cut() const { return state_.cut; }
  [[nodiscard]] const view::Shading& shading() const { return shading_; }
  [[nodiscard]] bool hasRegion() const { return ready_ && state_.mark.kind == Mark::Kind::region; }
  /// Whether the shading is that of the image beneath the item's labels.
  [[nodiscard]] bool showsLabels() const { return frame_.beneath && bar->labels->isChecked(); }
  void clearMark();
  [[nodiscard]] bool isReady() const { return ready_; }

  /// cutFor gives the plane that the user last saw in an array of that shape. regionFor gives the
  /// marked region of that plane, or else its visible part.
  [[nodiscard]] view::PlaneCut cutFor(const ArraySpec& spec) const { return stateFor(spec).cut; }
  [[nodiscard]] Box regionFor(const ArraySpec& spec) const;

  /// Renders the view without its controls, at twice the screen's resolution.
  [[nodiscard]] QImage figure();

  ViewBar* const bar = new ViewBar;

 Q_SIGNALS:
  void moved();
  void drawn();
  void markChanged();
  void labelPicked(Index label);
  void axisMoved(double column);
  void menuAsked(QPoint onScreen);

 private:
  enum class Layer { reference, result, difference };

  /// A shape, and whether its first axis is a series of versions, such as a sweep.
  using ArrayKind = std::pair<Shape, bool>;

  /// The user's plane, zoom and marks, which are remembered for each kind of array.
  struct ViewState {
    view::PlaneCut cut;
    Viewport viewport;
    bool probed = false;  ///< `cut.at` is an element that the user chose.
    Mark mark;
    bool turned = false;  ///< The user chose the plane's axes.
  };

  struct Pane {
    Canvas* canvas = new Canvas;
    Layer layer = Layer::result;
    int down = -1;
    int across = -1;
  };

  void connectBar();
  [[nodiscard]] Canvas& frontCanvas() const { return isSolid() ? *volume_ : *panes_[1].canvas; }
  void connectPane(Pane& pane);
  [[nodiscard]] ViewState stateFor(const ArraySpec& spec, bool series = false) const;
  void adopt(const ArraySpec& spec, bool series = false);
  [[nodiscard]] int thirdAxis() const;
  [[nodiscard]] bool isOrthogonal() const;
  [[nodiscard]] bool isSolid() const;
  [[nodiscard]] bool isTable() const;
  [[nodiscard]] Box needed() const;
  [[nodiscard]] view::Part part() const;
  [[nodiscard]] view::Plane planeOf(Layer layer, const view::PlaneCut& cut) const;
  [[nodiscard]] QString titleOf(Layer layer) const;
  [[nodiscard]] view::Shading differenceShading(const view::Plane& plane) const;
  [[nodiscard]] Chart chartOf(
      const std::function<std::vector<double>(const view::Plane&)>& read) const;
  /// The axis of the channels that are blended, or -1.
  [[nodiscard]] int blendedAxis() const;
  [[nodiscard]] view::Plane imagePlane(Layer layer, const view::PlaneCut& cut) const;
  [[nodiscard]] Canvas::Picture pictureOf(const Pane& pane) const;

  /// A pane's zoom over the main pane's, when they show lengths at one scale.
  [[nodiscard]] double zoomFactor(const Pane& pane) const;
  void takeViewport(const Pane& pane);
  void shareViewport();
  void chooseLevels(const view::Plane& plane, const std::vector<double>& values);
  void pickAtProbe();
  void stepProbe(const Pane& pane, QPoint step, bool extending);
  void refresh();
  void draw();
  void drawPictures();
  void drawVolume();
  void drawCurves();
  void drawShading();
  void drawMarks();

  ViewItem item_;
  Frame frame_;
  bool hasFrame_ = false;
  bool ready_ = false;
  bool blank_ = true;
  ViewState state_;
  ArrayKind kind_;
  std::map<ArrayKind, ViewState> states_;
  view::Shading shading_;
  std::vector<view::Levels> channelLevels_;
  std::optional<RotationAxis> axis_;
  Index pickedLabel_ = 0;
  std::size_t badPlace_ = 0;
  bool revealDue_ = false;
  bool levelsByHand_ = false;
  bool levelsDue_ = true;
  bool flickered_ = false;
  bool closeUpDue_ = false;
  bool scaledToWorst_ = false;  ///< The worst error relative to its limit need not be the largest.
  int request_ = 0;
  QTimer waited_;

  QWidget* figure_ = new QWidget;
  QStackedWidget* pages_ = new QStackedWidget;
  QWidget* pictures_ = new QWidget;
  std::array<Pane, 3> panes_;
  VolumeView* volume_;
  Plot* curve_ = new Plot("curve");
  Plot* lower_ = new Plot("profile");
  QLabel* number_ = plainLabel("number");
  QTableView* table_ = new QTableView;
  ArrayTable* rows_ = new ArrayTable(this);
  Slicer* slicer_ = new Slicer;
  Histogram* histogram_ = new Histogram;
  QLabel* reading_ = plainLabel("reading");
  QLabel* statistics_ = plainLabel("statistics");
};

}  // namespace lockstep::ui
