#pragma once

#include <QTimer>

#include "core/api/volume_renderer.hpp"
#include "ui/viewer/canvas.hpp"
#include "ui/work/jobs.hpp"

namespace lockstep::ui {

/// Shows a volume that a drag or the arrows turn. It draws on a thread and in a worker of its own,
/// so that a running pipeline does not hold it up. A coarse draft is drawn again finely at rest.
class VolumeView : public Canvas {
  Q_OBJECT

 public:
  struct Subject {
    std::string version;  ///< It differs whenever the values do.
    QString title;
    Piece piece;
    view::PlaneCut cut;
    int depth = 0;
    view::Part part = view::Part::real;
    view::Rendering rendering = view::Rendering::maximum;
  };

  explicit VolumeView(WorkerOptions workers);
  ~VolumeView() override { closing_.request_stop(); }

  /// An empty name is cuda where that works, and otherwise cpu.
  void setBackend(const std::string& name);
  void showVolume(const Subject& subject);
  /// Lets go of the volume.
  void clear();
  void shadeWith(const view::Shading& shading);
  void suggestLevels();
  void turn(double rightwards, double downwards);

  [[nodiscard]] bool isBusy() const { return jobs_.isBusy() || resting_.isActive(); }

 Q_SIGNALS:
  void levelsFound(view::Levels levels);
  void rendered();

 private:
  using Quality = api::VolumeRenderer::Quality;

  void render(Quality quality = Quality::draft);
  void cancel();
  void present(const Array& image);

  Subject subject_;
  std::optional<view::Levels> suitedLevels_;  ///< Present once the renderer has the volume.
  std::string backend_;
  images::Camera camera_ = images::Camera().turned(0.5, 0.35);
  QTimer resting_;
  std::stop_source closing_;
  api::VolumeRenderer renderer_;  ///< Only jobs touch it.
  Jobs jobs_;
};

}  // namespace lockstep::ui
