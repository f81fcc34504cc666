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

namespace lockstep::ui {

/// Shows an array as pictures, a curve, a table or a number, alone or beside a reference. The
/// previous view stays until the requested elements arrive.
class Viewer : public QWidget {
  Q_OBJECT

 public:
  explicit Viewer(const QString& name);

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

  [[nodiscard]] const ViewItem& item() const { return item_; }
  [[nodiscard]] const view::PlaneCut& cut() const { return state_.cut; }
  [[nodiscard]] const view::Shading& shading() const { return shading_; }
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
  };

  struct Pane {
    Canvas* canvas = new Canvas;
    Layer layer = Layer::result;
    int down = -1;
    int across = -1;
  };

  void connectBar();
  void connectPane(Pane& pane);
  [[nodiscard]] ViewState stateFor(const ArraySpec& spec, bool series = false) const;
  void adopt(const ArraySpec& spec, bool series = false);
  [[nodiscard]] int thirdAxis() const;
  [[nodiscard]] bool isOrthogonal() const;
  [[nodiscard]] bool isTable() const;
  [[nodiscard]] Box needed() const;
  [[nodiscard]] view::Part part() const;
  [[nodiscard]] view::Plane planeOf(Layer layer, const view::PlaneCut& cut) const;
  [[nodiscard]] QString titleOf(Layer layer) const;
  [[nodiscard]] view::Shading differenceShading(const view::Plane& plane) const;
  [[nodiscard]] Chart chartOf(
      const std::function<std::vector<double>(const view::Plane&)>& read) const;
  void stepProbe(const Pane& pane, QPoint step, bool extending);
  void refresh();
  void draw();
  void drawPictures();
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
