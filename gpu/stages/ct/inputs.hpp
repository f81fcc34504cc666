#pragma once

#include "core/stages/ct/definitions.hpp"
#include "gpu/operators/projector.hpp"
#include "gpu/stage/task.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

inline Scan scan_of(Task& task) {
  return {task.input<float>(), task.spec().extent(0), task.spec().extent(1), task.spec().extent(2)};
}

/// Makes the output the input, in float32.
inline void copy_input(Task& task) {
  copy_on_device(task.output<float>(), task.input<float>(), task.call().outputs[0].bytes());
}

inline ct::ProjectionGeometry projection_geometry(Task& task, const ArraySpec& scan,
                                                  const ArraySpec& volume) {
  return ct::projection_geometry(
      scan, volume, task.parameters(),
      task.has("vectors") ? fetch(task.input<double>("vectors"), task.spec("vectors").size())
                          : std::vector<double>());
}

inline LinearOperator<float> prepared_projector(Task& task, const ArraySpec& scan,
                                                const ArraySpec& volume) {
  return operators::projector(
      task.prepared([&] { return UploadedGeometry(projection_geometry(task, scan, volume)); }),
      task.launch_progress(1));
}

}  // namespace lockstep::gpu
