// This file draws a viewer's elements, once those at the user's position have arrived.

#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/report/view/overlay.hpp"
#include "core/verify/compare/envelope.hpp"
#include "ui/strings.hpp"
#include "ui/viewer/viewer.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

std::vector<double> firstRow(const view::Plane& plane) {
  std::vector<double> values(plane.width);
  for (Index x = 0; x < plane.width; x += view::Plane::longest_run)
    plane.read(0, x,
               std::span(values).subspan(x, std::min(view::Plane::longest_run, plane.width - x)));
  return values;
}

/// The letters of the anatomical directions at an axis's first and last index, if they are known.
QString directionsOf(const ArraySpec& spec, const Axis& axis) {
  const std::optional<Vec> way = direction_of(spec, axis.name);
  if (!way || spec.attributes[attribute::space].empty()) return {};
  const std::array<double, 3> parts{way->x, way->y, way->z};
  const auto most = std::ranges::max_element(parts, {}, [](double part) { return std::abs(part); });
  QString letters = QString("LRPAIS").mid(2 * (most - parts.begin()), 2);
  if (*most < 0) std::ranges::reverse(letters);
  return letters;
}

}  // namespace

view::Part Viewer::part() const {
  return is_complex(item_.spec.dtype) ? bar->part() : view::Part::real;
}

view::Plane Viewer::planeOf(Layer layer, const view::PlaneCut& cut) const {
  if (layer == Layer::result || !frame_.reference) return plane_of(frame_.result, cut, part());
  if (layer == Layer::reference) return plane_of(*frame_.reference, cut, part());
  return difference_of(frame_.result, *frame_.reference, frame_.limit, cut, part(), bar->gap());
}

view::Plane Viewer::imagePlane(Layer layer, const view::PlaneCut& cut) const {
  if (!frame_.beneath || !showsLabels()) return planeOf(layer, cut);
  return plane_of(
      *frame_.beneath, cut,
      is_complex(frame_.beneath->whole.dtype) ? view::Part::magnitude : view::Part::real);
}

Canvas::Picture Viewer::pictureOf(const Pane& pane) const {
  const ArraySpec& spec = item_.spec;
  const Axis& rows = spec.axes[pane.down];
  const Axis& columns = spec.axes[pane.across];
  view::PlaneCut own{pane.down, pane.across, cut().at};
  Canvas::Picture picture{
      .title =
          titleOf(pane.layer) + (isOrthogonal() ? qt(": " + rows.name + ", " + columns.name) : ""),
      .plane = imagePlane(pane.layer, own),
      .spacingDown = rows.spacing,
      .spacingAcross = columns.spacing,
      .axes = {qt(rows.name), qt(columns.name)},
      .directions = {directionsOf(spec, rows), directionsOf(spec, columns)}};
  if (showsLabels()) picture.labels.emplace(planeOf(pane.layer, own)).peaks = true;
  for (Index channel = 0; blendedAxis() >= 0 && channel < spec.extent(blendedAxis()); ++channel) {
    own.at[blendedAxis()] = channel;
    picture.channels.emplace_back(planeOf(pane.layer, own), view::channel_colour(spec, channel));
  }
  return picture;
}

/// Each channel has its own levels, but the colours of a photograph share theirs.
void Viewer::chooseLevels(const view::Plane& plane, const std::vector<double>& values) {
  const auto& channels = panes_[1].canvas->picture().channels;
  if (std::exchange(levelsDue_, false) || channelLevels_.size() != channels.size()) {
    shading_.levels = part() == view::Part::phase
                          ? view::Levels{-std::numbers::pi, std::numbers::pi}
                          : robust_levels(plane, values, shading_.logarithmic);
    channelLevels_.clear();
    view::Levels all = shading_.levels;
    for (const auto& [channel, colour] : channels) {
      const view::Levels& own = channelLevels_.emplace_back(
          robust_levels(channel, sample(channel), shading_.logarithmic));
      if (colour != 0) all = {std::min(all.low, own.low), std::max(all.high, own.high)};
    }
    if (item_.spec.find_axis("sample")) std::ranges::fill(channelLevels_, all);
  }
  if (!channels.empty()) shading_.levels = channelLevels_[cut().at[blendedAxis()]];
}

QString Viewer::titleOf(Layer layer) const {
  if (layer != Layer::difference)
    return qt(layer == Layer::result ? item_.title : item_.referenceTitle);
  if (bar->gap() == view::DifferenceMode::in_envelopes)
    return QString("In envelopes (the limit is %1)").arg(envelope_factor);
  return bar->gap() == view::DifferenceMode::absolute ? "Absolute difference" : "Difference";
}

view::Shading Viewer::differenceShading(const view::Plane& plane) const {
  using view::ColourMap;
  if (bar->gap() == view::DifferenceMode::in_envelopes)
    return {{envelope_factor / 100, envelope_factor * 100}, ColourMap::heat, true};
  double span = shading_.levels.high - shading_.levels.low;
  if (!bar->sameScale->isChecked() && part() != view::Part::phase) {
    double largest = std::isnan(item_.largestError) ? peak(plane) : item_.largestError;
    if (scaledToWorst_ && item_.worst)
      largest = std::min(largest, std::abs(item_.worst->tested - item_.worst->reference));
    if (largest > 0) span = std::min(span, largest);
  }
  const bool hasSign =
      bar->gap() == view::DifferenceMode::with_sign && part() != view::Part::magnitude;
  return {{hasSign ? -span : 0, span}, hasSign ? ColourMap::diverging : ColourMap::heat};
}

Chart Viewer::chartOf(const std::function<std::vector<double>(const view::Plane&)>& read) const {
  Chart chart{.curves = {{titleOf(Layer::result), read(planeOf(Layer::result, cut()))}},
              .logarithmic = bar->logarithmic->isChecked()};
  if (frame_.reference)
    chart.curves.push_back({titleOf(Layer::reference), read(planeOf(Layer::reference, cut()))});
  return chart;
}

void Viewer::draw() {
  waited_.stop();
  blank_ = false;
  for (QWidget* page : std::initializer_list<QWidget*>{number_, curve_, table_, lower_})
    page->setEnabled(true);
  const ArraySpec& spec = item_.spec;
  const bool plain = !isTable() && spec.size() > 0;
  const bool picture = plain && cut().down >= 0;
  const bool curve = plain && !picture && cut().across >= 0;
  bar->offer(
      {.picture = picture,
       .curve = curve,
       .volume = picture && thirdAxis() >= 0,
       .complex = is_complex(spec.dtype),
       .compared = frame_.reference.has_value(),
       .channels = picture && view::channel_axis(spec) >= 0 && !frame_.reference && !frame_.beneath,
       .labels = picture && frame_.beneath,
       .worst = item_.worst && spec.rank() > 0,
       .badPlaces = item_.badPlaces.size() > 1,
       .solid = picture && isSolid()});
  histogram_->setVisible(picture);
  if (!isSolid()) volume_->clear();
  if (picture) {
    isSolid() ? drawVolume() : drawPictures();
  } else if (curve) {
    drawCurves();
  } else if (isTable()) {
    rows_->show(frame_);
    table_->resizeColumnsToContents();
    table_->selectRow(state_.probed ? static_cast<int>(cut().at.front()) : -1);
    pages_->setCurrentWidget(table_);
  } else {
    QString text = plain ? qt(readingAt(item_, frame_, cut().at)) : "no elements";
    if (!frame_.reference) text.prepend(qt(item_.title) + "\n");
    number_->setText(text.replace("   ", "\n"));
    pages_->setCurrentWidget(number_);
  }
  drawMarks();
  Q_EMIT drawn();
}

void Viewer::drawPictures() {
  const bool compared = frame_.reference.has_value();
  Layer front = compared && flickered_ ? Layer::reference : Layer::result;
  if (compared && bar->difference->isChecked()) front = Layer::difference;
  const int down = cut().down;
  const int across = cut().across;
  const std::array<std::tuple<Layer, int, int>, 3> arrangement =
      isOrthogonal()
          ? std::array{std::tuple(front, thirdAxis(), across), std::tuple(front, down, across),
                       std::tuple(front, down, thirdAxis())}
          : std::array{std::tuple(flickered_ ? Layer::result : Layer::reference, down, across),
                       std::tuple(front, down, across),
                       std::tuple(Layer::difference, down, across)};
  const bool three = isOrthogonal() || (compared && !bar->single->isChecked());
  for (std::size_t i = 0; i < panes_.size(); ++i) {
    Pane& pane = panes_[i];
    std::tie(pane.layer, pane.down, pane.across) = arrangement[i];
    pane.canvas->setVisible(three || i == 1);
    pane.canvas->setStale(false);
    pane.canvas->setPicture(pane.canvas->isHidden() ? Canvas::Picture() : pictureOf(pane));
  }
  shareViewport();
  const view::Plane plane = imagePlane(Layer::result, cut());
  std::vector<double> values = sample(plane);
  const bool phase = part() == view::Part::phase;
  shading_.map = phase ? view::ColourMap::cyclic : bar->map();
  shading_.logarithmic = bar->logarithmic->isChecked() && !phase;
  chooseLevels(plane, values);
  histogram_->setSample(std::move(values));
  drawShading();
  pages_->setCurrentWidget(pictures_);
  const bool closely = std::exchange(closeUpDue_, false);
  if (std::exchange(revealDue_, false) || closely)
    panes_[1].canvas->reveal({cut().at[down], cut().at[across]}, closely);
}

void Viewer::drawVolume() {
  const bool shaded = bar->shaded->isChecked();
  for (const Pane& pane : panes_) pane.canvas->setPicture({});
  volume_->showVolume({item_.subject + item_.version,
                       titleOf(Layer::result) + (shaded ? ", shaded" : ", maximum intensity"),
                       frame_.result, cut(), thirdAxis(), part(),
                       shaded ? view::Rendering::shaded : view::Rendering::maximum});
  shading_ = {shading_.levels, bar->map()};
  histogram_->setSample(sample(planeOf(Layer::result, cut())));
  if (std::exchange(levelsDue_, false)) volume_->suggestLevels();
  drawShading();
  pages_->setCurrentWidget(volume_);
}

void Viewer::drawShading() {
  histogram_->setShading(shading_);
  volume_->shadeWith(shading_);
  std::vector<view::Shading> channels(channelLevels_.size(), shading_);
  for (std::size_t i = 0; i < channels.size(); ++i) channels[i].levels = channelLevels_[i];
  for (const Pane& pane : panes_) {
    const view::Plane& plane = pane.canvas->picture().plane;
    if (plane.read)
      pane.canvas->setShading(pane.layer == Layer::difference ? differenceShading(plane) : shading_,
                              channels);
  }
}

void Viewer::drawCurves() {
  Chart chart = chartOf(firstRow);
  chart.along = qt(item_.spec.axes[cut().across].name);
  chart.grid = grid_of(item_.spec);
  if (state_.probed) chart.marked = cut().at[cut().across];
  if (cut().across == 0) {
    for (const std::string& label : item_.labels) chart.ticks << qt(label);
  }
  curve_->setChart(chart);
  pages_->setCurrentWidget(curve_);
  if (!frame_.reference) return;
  chart.curves = {{titleOf(Layer::difference), firstRow(planeOf(Layer::difference, cut()))}};
  chart.logarithmic = chart.logarithmic && bar->gap() != view::DifferenceMode::with_sign;
  lower_->setChart(chart);
}

void Viewer::drawMarks() {
  if (!ready_) return;
  const bool picture = pages_->currentWidget() == pictures_;
  const Mark mark = picture ? state_.mark : Mark();
  for (const Pane& pane : panes_) {
    if (!picture) break;
    const view::Point probe{cut().at[pane.down], cut().at[pane.across]};
    const bool main = pane.down == cut().down && pane.across == cut().across;
    std::optional<RotationAxis> axis =
        item_.spec.axes[pane.across].name == "column" ? axis_ : std::nullopt;
    if (axis && item_.spec.axes[pane.down].name != "row") {
      // A sinogram is of one row.
      axis->column +=
          std::exchange(axis->slope, 0) *
          (static_cast<double>(cut().at[1]) - static_cast<double>(item_.spec.extent(1) - 1) / 2);
    }
    pane.canvas->setOverlay({state_.probed || isOrthogonal() ? std::optional(probe) : std::nullopt,
                             isOrthogonal(), main ? mark : Mark(), axis, pickedLabel_});
  }
  reading_->setText(state_.probed ? qt(readingAt(item_, frame_, cut().at)) : " ");
  lower_->setVisible(mark.kind == Mark::Kind::line ||
                     (pages_->currentWidget() == curve_ && frame_.reference));
  if (mark.kind == Mark::Kind::line) {
    Chart chart =
        chartOf([&](const view::Plane& plane) { return profile(plane, mark.from, mark.to); });
    chart.along = "pixels along the line";
    lower_->setChart(chart);
  }
  Names lines;
  for (const Layer layer : {Layer::reference, Layer::result}) {
    if (mark.kind != Mark::Kind::region || (layer == Layer::reference && !frame_.reference))
      continue;
    lines.push_back(fmt::format(
        "{}: {}", titleOf(layer).toStdString(),
        statisticsText(statistics(planeOf(layer, cut()), mark.rows(), mark.columns()))));
  }
  showText(statistics_, withFewDigits(join(lines, "\n")));
  Q_EMIT markChanged();
}

}  // namespace lockstep::ui
