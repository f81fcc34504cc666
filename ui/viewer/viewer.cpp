// This file keeps track of the user's position in the array. viewer_drawing.cpp draws the view.

#include "ui/viewer/viewer.hpp"

#include <QBoxLayout>

#include "core/report/view/overlay.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

Viewer::Viewer(const QString& name, const WorkerOptions& workers)
    : volume_(new VolumeView(workers)) {
  setObjectName(name);
  auto* row = new QHBoxLayout(pictures_);
  row->setContentsMargins({});
  row->setSpacing(2);
  for (Pane& pane : panes_) {
    row->addWidget(pane.canvas);
    connectPane(pane);
  }
  number_->setAlignment(Qt::AlignCenter);
  QFont large = font();
  large.setPointSizeF(large.pointSizeF() * 1.8);
  number_->setFont(large);
  table_->setModel(rows_);
  table_->setAccessibleName("Table");
  table_->setTabKeyNavigation(false);
  for (QWidget* page : std::initializer_list<QWidget*>{number_, pictures_, volume_, curve_, table_})
    pages_->addWidget(page);
  auto* shown = new QVBoxLayout(figure_);
  shown->setContentsMargins({});
  shown->addWidget(pages_, 3);
  shown->addWidget(lower_, 1);

  auto* controls = new QHBoxLayout;
  controls->addWidget(slicer_, 1);
  controls->addWidget(histogram_, 1);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(3);
  column->addWidget(bar);
  column->addWidget(figure_, 1);
  column->addLayout(controls);
  column->addWidget(reading_);
  column->addWidget(statistics_);
  reading_->setWordWrap(false);
  setFocusProxy(panes_[1].canvas);

  waited_.setSingleShot(true);
  waited_.setInterval(200);
  connect(&waited_, &QTimer::timeout, this, [this] {
    explainAbsence("Waiting for the result…");
    for (const Pane& pane : panes_) pane.canvas->setStale(true);
    for (QWidget* page : std::initializer_list<QWidget*>{number_, curve_, table_, lower_})
      page->setEnabled(false);
  });
  connect(slicer_, &Slicer::slid, this, &Viewer::slide);
  connect(slicer_, &Slicer::turned, this, [this](int down, int across) {
    state_ = {{down, across, state_.cut.at}, {}, state_.probed, {}, true};
    refresh();
  });
  connect(histogram_, &Histogram::adjusted, this, [this](view::Levels levels) {
    shading_.levels = levels;
    if (blendedAxis() >= 0 && ready_) channelLevels_.at(cut().at[blendedAxis()]) = levels;
    levelsByHand_ = true;
    drawShading();
  });
  connect(volume_, &VolumeView::levelsFound, this, [this](view::Levels levels) {
    if (!levelsByHand_) shading_.levels = levels;
    drawShading();
  });
  volume_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(volume_, &QWidget::customContextMenuRequested, this,
          [this](QPoint at) { Q_EMIT menuAsked(volume_->mapToGlobal(at)); });
  connectBar();
  showNothing();
}

void Viewer::connectBar() {
  const auto on = [this](QAction* action, const std::function<void()>& work) {
    connect(action, &QAction::triggered, this, work);
  };
  const auto relevel = [this] {
    levelsByHand_ = scaledToWorst_ = false;
    levelsDue_ = true;
    refresh();
  };
  connect(bar, &ViewBar::valuesChanged, this, relevel);
  connect(bar, &ViewBar::lookChanged, this, &Viewer::refresh);
  on(bar->automatic, relevel);
  on(bar->fit, [this] {
    state_.viewport = {};
    volume_->setViewport({});
    shareViewport();
    Q_EMIT moved();
  });
  on(bar->zoomIn, [this] { frontCanvas().zoomBy(1.5); });
  on(bar->zoomOut, [this] { frontCanvas().zoomBy(1 / 1.5); });
  on(bar->next, [this] { slicer_->step(1); });
  on(bar->previous, [this] { slicer_->step(-1); });
  on(bar->worst, [this] { goToWorst(true); });
  on(bar->nextBad, [this] { goToBadPlace(badPlace_ + 1); });
  on(bar->flicker, [this] {
    flickered_ = !flickered_;
    bar->difference->setChecked(false);
    refresh();
  });
  for (QAction* tool : {bar->line, bar->region}) {
    on(tool, [this] {
      for (const Pane& pane : panes_) pane.canvas->tool = bar->tool();
      clearMark();
    });
  }
}

void Viewer::connectPane(Pane& pane) {
  const auto isMain = [this, &pane] {
    return pane.down == cut().down && pane.across == cut().across;
  };
  const auto indexOf = [this, &pane](view::Point element) {
    Shape index = cut().at;
    index[pane.down] = element.y;
    index[pane.across] = element.x;
    return index;
  };
  connect(pane.canvas, &Canvas::moved, this, [this, &pane] {
    takeViewport(pane);
    shareViewport();
    Q_EMIT moved();
  });
  connect(pane.canvas, &Canvas::axisMoved, this, [this, &pane](double column) {
    const bool sinogram = item_.spec.axes[pane.down].name != "row";
    const double row =
        static_cast<double>(cut().at[1]) - static_cast<double>(item_.spec.extent(1) - 1) / 2;
    Q_EMIT axisMoved(column - (sinogram && axis_ ? axis_->slope * row : 0));
  });
  pane.canvas->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(pane.canvas, &QWidget::customContextMenuRequested, this,
          [this, &pane](QPoint at) { Q_EMIT menuAsked(pane.canvas->mapToGlobal(at)); });
  pane.canvas->sharedFit = [this, &pane] {
    double zoom = pane.canvas->zoomToFit();
    for (const Pane& other : panes_) {
      if (other.canvas->picture().plane.read)
        zoom = std::min(zoom, other.canvas->zoomToFit() / zoomFactor(other) * zoomFactor(pane));
    }
    return zoom;
  };
  connect(pane.canvas, &Canvas::hovered, this, [=, this](std::optional<view::Point> element) {
    if (!ready_) return;
    reading_->setText(element || state_.probed
                          ? qt(readingAt(item_, frame_, element ? indexOf(*element) : cut().at))
                          : " ");
  });
  connect(pane.canvas, &Canvas::clicked, this, [=, this](view::Point element) {
    if (!ready_) return;
    state_ = {
        {cut().down, cut().across, indexOf(element)}, state_.viewport, true, {}, state_.turned};
    pickAtProbe();
    refresh();
  });
  connect(pane.canvas, &Canvas::marked, this, [=, this](const Mark& mark) {
    if (!ready_ || !isMain()) return;
    state_.mark = mark;
    drawMarks();
  });
  connect(pane.canvas, &Canvas::stepped, this,
          [this, &pane](QPoint step, bool extending) { stepProbe(pane, step, extending); });
}

double Viewer::zoomFactor(const Pane& pane) const {
  const double own = pane.canvas->picture().spacingAcross;
  const double main = panes_[1].canvas->picture().spacingAcross;
  return own > 0 && main > 0 ? own / main : 1;
}

/// A plane at right angles gives its zoom, and its place along the axis that it shares.
void Viewer::takeViewport(const Pane& pane) {
  const Viewport& own = pane.canvas->viewport();
  const QPointF centre = panes_[1].canvas->actual().centre;
  state_.viewport = own.zoom == 0
                        ? Viewport()
                        : Viewport{own.zoom / zoomFactor(pane),
                                   {pane.across == cut().across ? own.centre.x() : centre.x(),
                                    pane.down == cut().down ? own.centre.y() : centre.y()}};
}

void Viewer::shareViewport() {
  for (const Pane& pane : panes_) {
    if (!pane.canvas->picture().plane.read ||
        std::max(pane.down, pane.across) >= std::ssize(cut().at))
      continue;
    Viewport own = state_.viewport;
    own.zoom *= zoomFactor(pane);
    if (pane.across != cut().across)
      own.centre.setX(static_cast<double>(cut().at[pane.across]) + 0.5);
    if (pane.down != cut().down) own.centre.setY(static_cast<double>(cut().at[pane.down]) + 0.5);
    pane.canvas->setViewport(own.zoom == 0 ? Viewport() : own);
  }
}

void Viewer::pickAtProbe() {
  if (!frame_.beneath || !frame_.result.covers(view::PlaneCut{.at = cut().at}.box(item_.spec)))
    return;
  pickedLabel_ = std::lround(plane_of(frame_.result, {.at = cut().at}, view::Part::real).at(0, 0));
  Q_EMIT labelPicked(pickedLabel_);
}

void Viewer::pickLabel(Index label, const Shape& place) {
  if (std::exchange(pickedLabel_, label) == label || place.size() != cut().at.size()) return;
  state_.cut.at = place;
  state_.probed = false;
  revealDue_ = true;
  refresh();
}

void Viewer::setRotationAxis(std::optional<RotationAxis> axis) {
  if (std::exchange(axis_, axis) != axis) drawMarks();
}

void Viewer::clearMark() {
  state_.mark = {};
  drawMarks();
}

void Viewer::stepProbe(const Pane& pane, QPoint step, bool extending) {
  if (!ready_) return;
  Shape& at = state_.cut.at;
  const view::Point from{at[cut().down], at[cut().across]};
  for (const auto& [axis, count] :
       {std::pair(pane.down, step.y()), std::pair(pane.across, step.x())})
    at[axis] = std::clamp<Index>(at[axis] + count, 0, item_.spec.extent(axis) - 1);
  const Mark::Kind kind = bar->line->isChecked() ? Mark::Kind::line : Mark::Kind::region;
  const bool continues = state_.mark.kind == kind && state_.mark.to == from;
  if (extending)
    state_.mark = {kind, continues ? state_.mark.from : from, {at[cut().down], at[cut().across]}};
  state_.probed = true;
  pickAtProbe();
  refresh();
  pane.canvas->reveal({at[pane.down], at[pane.across]}, false);
}

Viewer::ViewState Viewer::stateFor(const ArraySpec& spec, bool series) const {
  if (ArrayKind(spec.shape(), series) == kind_) return state_;
  const auto known = states_.find({spec.shape(), series});
  ViewState state = known == states_.end() ? ViewState{view::usual_cut(spec)} : known->second;
  if (series && state.cut.down == 0) state.cut.down = -1;
  const auto extents = [](const ArraySpec& of, const view::PlaneCut& cut) {
    return cut.down < 0 ? Shape() : Shape{of.extent(cut.down), of.extent(cut.across)};
  };
  if (extents(spec, state.cut) == extents(item_.spec, cut())) {
    state.viewport = state_.viewport;
    state.mark = state_.mark;
  }
  return state;
}

void Viewer::adopt(const ArraySpec& spec, bool series) {
  states_[kind_] = state_;
  state_ = stateFor(spec, series);
  kind_ = {spec.shape(), series};
  item_.spec = spec;
}

void Viewer::show(ViewItem item) {
  const bool sameSubject = item.subject == item_.subject;
  if (sameSubject && item.version == item_.version) return;
  adopt(item.spec, !item.labels.empty());
  std::swap(item, item_);
  if (item_.bySinograms && !state_.turned && cut().down == 1)
    state_ = {{0, 2, cut().at}, {}, state_.probed};

  if (!sameSubject) {
    levelsByHand_ = false;
    const auto isHistory = [](const ViewItem& of) { return of.subject.ends_with(".residuals"); };
    if (isHistory(item) || isHistory(item_)) bar->logarithmic->setChecked(isHistory(item_));
  }
  levelsDue_ = !levelsByHand_;
  hasFrame_ = item_.frame.has_value();
  frame_ = item_.frame.value_or(Frame());
  flickered_ = scaledToWorst_ = false;
  pickedLabel_ = 0;
  badPlace_ = 0;
  ++request_;
  refresh();
}

void Viewer::showNothing() {
  adopt({});
  item_ = {};
  frame_ = {};
  hasFrame_ = ready_ = false;
  blank_ = true;
  ++request_;
  waited_.stop();
  for (const Pane& pane : panes_) pane.canvas->setPicture({});
  volume_->clear();
  pages_->setCurrentWidget(number_);
  number_->clear();
  reading_->setText(" ");
  for (QWidget* part : std::initializer_list<QWidget*>{lower_, histogram_, statistics_})
    part->hide();
  slicer_->show({}, {}, {}, false);
  bar->offer({});
}

void Viewer::explainAbsence(const QString& text) {
  if (!blank_ || item_.subject.empty()) return;
  waited_.stop();
  number_->setText(text);
}

void Viewer::retry() {
  if (!ready_) refresh();
}

void Viewer::follow(const Viewer& other) {
  if (other.kind_ != kind_) return;
  const bool samePlane = cut().box(item_.spec) == other.cut().box(item_.spec);
  state_ = other.state_;
  const QSignalBlocker quiet(this);
  if (!samePlane) return refresh();
  shareViewport();
  drawMarks();
}

void Viewer::slide(int axis, Index index) {
  if (std::exchange(state_.cut.at.at(axis), index) != index) refresh();
}

void Viewer::goToWorst(bool closely) {
  if (!item_.worst || item_.worst->index.size() != cut().at.size()) return;
  state_.cut.at = item_.worst->index;
  state_.probed = true;
  closeUpDue_ = scaledToWorst_ = closely;
  refresh();
}

void Viewer::goToBadPlace(std::size_t number) {
  if (item_.badPlaces.empty()) return goToWorst(false);
  badPlace_ = number % item_.badPlaces.size();
  state_.cut.at = item_.badPlaces[badPlace_];
  state_.probed = revealDue_ = true;
  levelsDue_ = !levelsByHand_;
  scaledToWorst_ = false;
  refresh();
}

int Viewer::blendedAxis() const {
  const int axis = view::channel_axis(item_.spec);
  const bool alone = item_.referenceTitle.empty() && !frame_.beneath && !isSolid();
  return bar->blend->isChecked() && alone && cut().down >= 0 && axis != cut().down &&
                 axis != cut().across
             ? axis
             : -1;
}

int Viewer::thirdAxis() const {
  for (int axis = item_.spec.rank() - 1; axis >= 0 && item_.labels.empty(); --axis) {
    if (axis != cut().down && axis != cut().across && item_.spec.extent(axis) > 1 &&
        axis != view::channel_axis(item_.spec))
      return axis;
  }
  return -1;
}

bool Viewer::isOrthogonal() const {
  return bar->orthogonal->isChecked() && thirdAxis() >= 0 && !isSolid();
}

bool Viewer::isSolid() const {
  return bar->solid->isChecked() && cut().down >= 0 && thirdAxis() >= 0 &&
         item_.referenceTitle.empty() && !isTable();
}

bool Viewer::isTable() const { return is_table_of_measures(item_.spec); }

Box Viewer::needed() const {
  if (isTable() || item_.spec.size() == 0) return whole_box(item_.spec);
  Box box = cut().box(item_.spec);
  if (isOrthogonal() || isSolid()) box[thirdAxis()] = {0, item_.spec.extent(thirdAxis())};
  if (blendedAxis() >= 0) box[blendedAxis()] = {0, item_.spec.extent(blendedAxis())};
  return box;
}

Box Viewer::regionFor(const ArraySpec& spec) const {
  ViewState state = stateFor(spec);
  const bool zoomed =
      ready_ && pages_->currentWidget() == pictures_ && ArrayKind(spec.shape(), false) == kind_;
  if (state.mark.kind != Mark::Kind::region && zoomed) state.mark = panes_[1].canvas->inSight();
  Box box = state.cut.box(spec);
  if (state.mark.kind != Mark::Kind::region) return box;
  box[state.cut.down] = state.mark.rows();
  box[state.cut.across] = state.mark.columns();
  return box;
}

void Viewer::refresh() {
  if (item_.subject.empty()) return;
  slicer_->show(isTable() ? ArraySpec() : item_.spec, cut(), item_.labels, isOrthogonal());
  ready_ = hasFrame_ && frame_.result.covers(needed()) &&
           (!frame_.beneath || frame_.beneath->covers(needed()));
  if (ready_) {
    draw();
  } else {
    if (!waited_.isActive()) waited_.start();
    item_.fetch(needed(), [this, request = request_](const Frame& frame) {
      if (request != request_) return;
      frame_ = frame;
      hasFrame_ = true;
      adopt(frame.result.whole);
      if (frame.result.covers(needed()) && (!frame.beneath || frame.beneath->covers(needed())))
        refresh();
    });
  }
  Q_EMIT moved();
}

QImage Viewer::figure() {
  QImage image(figure_->size() * 2, QImage::Format_RGB32);
  image.setDevicePixelRatio(2);
  image.fill(palette().window().color());
  QWidget* focused = focusWidget();
  if (focused) focused->clearFocus();
  figure_->render(&image);
  if (focused) focused->setFocus();
  return image;
}

}  // namespace lockstep::ui
