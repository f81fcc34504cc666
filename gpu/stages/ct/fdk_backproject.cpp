#include "gpu/stages/ct/fdk_backproject.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void fdk_backproject(Task& task) {
  const auto* scan = task.input<float>();

  const ct::ProjectionGeometry geometry =
      projection_geometry(task, task.spec(), task.call().outputs[0]);
  const UploadedGeometry uploaded(geometry);
  auto* volume = task.output<float>();
  Tally* not_finite = task.tally("not_finite");
  if (!geometry.planar && !geometry.is_curved())
    return backproject_fdk(uploaded.device, scan, volume, not_finite, task.launch_progress(1));
  keep_finite(scan, task.spec().size(), nullptr, not_finite);
  if (geometry.is_curved())
    return backproject_fdk_arc(uploaded.device, scan, volume, task.launch_progress(1));
  backproject_slices(uploaded.device, false, scan, volume, task.launch_progress(1));
}

}  // namespace lockstep::gpu
