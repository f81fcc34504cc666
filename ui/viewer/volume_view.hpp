#pragma once

#include "core/report/view/ray_casting.hpp"
#include "ui/viewer/canvas.hpp"
#include "ui/work/jobs.hpp"

namespace lockstep::ui {

/// Shows a volume that a drag or the arrows turn. Each change is drawn coarsely at once, and then
/// finely, on a thread of its own.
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

  VolumeView();

  void showVolume(const Subject& subject);
  /// Lets go of the volume.
  void clear();
  void shadeWith(const view::Shading& shading);
  void suggestLevels();
  void turn(double rightwards, double downwards);

  [[nodiscard]] bool isBusy() const { return jobs_.isBusy(); }

 Q_SIGNALS:
  void levelsFound(view::Levels levels);
  void rendered();

 private:
  void render();
  void present(const Array& image);

  Subject subject_;
  std::optional<Array> coarse_;
  std::optional<Array> fine_;
  view::Camera camera_ = view::Camera().turned(0.5, 0.35);
  Jobs jobs_;
};

}  // namespace lockstep::ui
