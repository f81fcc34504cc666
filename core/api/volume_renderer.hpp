#pragma once

#include "core/backend/worker/client.hpp"
#include "core/report/view/voxels.hpp"
#include "core/stages/images/render_volume.hpp"

namespace lockstep::api {

/// Draws one volume again and again, by the stage render_volume, in a worker that keeps the voxels.
/// One thread at a time may use it.
class VolumeRenderer {
 public:
  static constexpr Index fine_side = 768;

  /// A draft is a picture for a volume that is turning. Only a GPU draws it finely.
  enum class Quality { draft, fine };

  struct Request {
    std::string backend;  ///< Empty for cuda where that works, and otherwise cpu.
    images::Camera camera;
    /// A shaded picture is clear at the low level and dense at the high one.
    view::Levels levels;
    Quality quality = Quality::fine;
  };

  explicit VolumeRenderer(WorkerOptions options) : options_(std::move(options)) {}

  /// Takes a volume as view::voxels_of does, and returns levels that suit it.
  view::Levels load(const Piece& piece, const view::PlaneCut& cut, int depth, view::Part part,
                    view::Rendering rendering, const Monitor& monitor);

  /// A square picture of the loaded volume, whose side divides fine_side. The values of a shaded
  /// one run from the low level to the high one as it gets brighter.
  Array draw(const Request& request, const Monitor& monitor);

  /// Lets go of the volume, and ends the worker.
  void clear();

 private:
  struct Voxels {
    Array array;
    Handle handle;  ///< Null until the worker has them.
  };

  /// Starts a worker, unless one of that name is running.
  void use(const std::string& backend);
  void stop_worker();

  WorkerOptions options_;
  std::unique_ptr<Backend> backend_;
  // These are declared after the backend, which their handles must not outlive.
  Voxels fine_;
  Voxels coarse_;
  double least_ = 0;
  view::Rendering rendering_ = view::Rendering::maximum;
};

}  // namespace lockstep::api
