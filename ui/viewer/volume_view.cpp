#include "ui/viewer/volume_view.hpp"

#include <numbers>

namespace lockstep::ui {
namespace {

using Queue = Jobs::Queue;

constexpr Index coarseVoxels = 128;
constexpr Index coarseSide = 192;
constexpr Index fineVoxels = 512;
constexpr Index fineSide = 4 * coarseSide;

}  // namespace

VolumeView::VolumeView() {
  setObjectName("volume");
  turns = true;
  connect(this, &Canvas::pulled, this, [this](QPointF by) {
    const double perPoint = std::numbers::pi / std::min(width(), height());
    turn(by.x() * perPoint, by.y() * perPoint);
  });
  connect(this, &Canvas::stepped, this, [this](QPoint step) {
    constexpr double perStep = std::numbers::pi / 60;
    turn(step.x() * perStep, step.y() * perStep);
  });
  connect(&jobs_, &Jobs::failed, this, [this](ExitStatus, const std::string& message) {
    setPicture({.title = QString::fromStdString(message)});
  });
}

void VolumeView::showVolume(const Subject& subject) {
  const auto identity = [](const Subject& of) {
    Shape others = of.cut.at;
    for (const int axis : {of.depth, of.cut.down, of.cut.across}) {
      if (axis >= 0 && axis < std::ssize(others)) others[axis] = 0;
    }
    return std::tuple(of.version, others, of.cut.down, of.cut.across, of.part, of.rendering);
  };
  if (identity(subject) == identity(subject_)) return;
  jobs_.cancel({Queue::open, Queue::view, Queue::before});
  subject_ = subject;
  coarse_ = fine_ = std::nullopt;
  setStale(true);
  jobs_.submit(Queue::open, [this, subject](const Job& job) {
    const Array fine = voxels_of(subject.piece, subject.cut, subject.depth, subject.part,
                                 subject.rendering, fineVoxels, {job.stop});
    const Array coarse = voxels_of(piece_of(fine), {1, 2, {0, 0, 0}}, 0, view::Part::real,
                                   subject.rendering, coarseVoxels, {job.stop});
    job.post([=, this] {
      fine_ = fine;
      coarse_ = coarse;
      suggestLevels();
      render();
    });
  });
}

void VolumeView::clear() {
  jobs_.cancel({Queue::open, Queue::view, Queue::before});
  subject_ = {};
  coarse_ = fine_ = std::nullopt;
  setPicture({});
}

void VolumeView::suggestLevels() {
  if (coarse_) Q_EMIT levelsFound(view::levels_of_voxels(*coarse_));
}

void VolumeView::shadeWith(const view::Shading& shading) {
  const bool sameLevels = shading.levels == this->shading().levels;
  setShading(shading);
  if (!sameLevels && subject_.rendering == view::Rendering::shaded) render();
}

void VolumeView::turn(double rightwards, double downwards) {
  camera_ = camera_.turned(rightwards, downwards);
  render();
}

void VolumeView::render() {
  if (!coarse_ || !fine_) return;
  // A coarse picture is always finished, so that a long drag has its frames.
  jobs_.cancel({Queue::before});
  for (const auto& [queue, voxels, side] : {std::tuple(Queue::view, *coarse_, coarseSide),
                                            std::tuple(Queue::before, *fine_, fineSide)}) {
    jobs_.submit(queue, [this, volume = voxels, pixels = side, rendering = subject_.rendering,
                         camera = camera_, levels = shading().levels](const Job& job) {
      job.post(std::bind_front(&VolumeView::present, this,
                               cast_rays(volume, rendering, camera, levels, pixels, {job.stop})));
    });
  }
}

void VolumeView::present(const Array& image) {
  // Both pictures have the fine one's size, so that they share a zoom.
  const Index factor = fineSide / image.spec().extent(0);
  const view::Plane plane{.height = fineSide,
                          .width = fineSide,
                          .read = [image, factor](Index y, Index x, std::span<double> out) {
                            const auto row =
                                image.values<float>().subspan(y / factor * (fineSide / factor));
                            for (double& value : out) value = row[x++ / factor];
                          }};
  const std::vector<Axis>& axes = subject_.piece.whole.axes;
  const bool spaced = std::min({axes[subject_.depth].spacing, axes[subject_.cut.down].spacing,
                                axes[subject_.cut.across].spacing}) > 0;
  const double spacing = spaced ? image.spec().axes[0].spacing / static_cast<double>(factor) : 0;
  setPicture({subject_.title, plane, spacing, spacing});
  setStale(false);
  Q_EMIT rendered();
}

}  // namespace lockstep::ui
