#include "ui/viewer/volume_view.hpp"

#include <numbers>
#include <utility>

namespace lockstep::ui {
namespace {

using Queue = Jobs::Queue;

constexpr Index fineSide = api::VolumeRenderer::fine_side;
/// A fine picture on the CPU cannot be cancelled at once, so it waits for a pause of this length.
constexpr int restMilliseconds = 150;

}  // namespace

VolumeView::VolumeView(WorkerOptions workers)
    : renderer_({std::move(workers.installation), workers.timeout, closing_.get_token()}) {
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
  resting_.setSingleShot(true);
  resting_.setInterval(restMilliseconds);
  connect(&resting_, &QTimer::timeout, this, [this] {
    if (!jobs_.isBusy(Queue::view)) render(Quality::fine);
  });
  connect(&jobs_, &Jobs::failed, this, [this](ExitStatus, const std::string& message) {
    setPicture({.title = QString::fromStdString(message)});
  });
}

void VolumeView::setBackend(const std::string& name) {
  if (std::exchange(backend_, name) != name) render();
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
  cancel();
  subject_ = subject;
  setStale(true);
  jobs_.submit(Queue::open, [this, subject](const Job& job) {
    const view::Levels levels = renderer_.load(subject.piece, subject.cut, subject.depth,
                                               subject.part, subject.rendering, {job.stop});
    job.post([=, this] {
      suitedLevels_ = levels;
      suggestLevels();
      render();
    });
  });
}

void VolumeView::clear() {
  if (!subject_.version.empty()) {
    cancel();
    jobs_.submit(Queue::upkeep, [this](const Job&) { renderer_.clear(); });
  }
  subject_ = {};
  setPicture({});
}

void VolumeView::cancel() {
  jobs_.cancel({Queue::open, Queue::view, Queue::before});
  resting_.stop();
  suitedLevels_.reset();
}

void VolumeView::suggestLevels() {
  if (suitedLevels_) Q_EMIT levelsFound(*suitedLevels_);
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

void VolumeView::render(Quality quality) {
  if (!suitedLevels_) return;
  // A draft is always finished, so that a long drag has its frames.
  jobs_.cancel({Queue::before});
  resting_.stop();
  const api::VolumeRenderer::Request request{backend_, camera_, shading().levels, quality};
  jobs_.submit(
      quality == Quality::draft ? Queue::view : Queue::before, [this, request](const Job& job) {
        job.post(std::bind_front(&VolumeView::present, this, renderer_.draw(request, {job.stop})));
      });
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
  if (factor > 1) resting_.start();
  Q_EMIT rendered();
}

}  // namespace lockstep::ui
