#pragma once

#include "core/array/make.hpp"
#include "core/stages/ct/geometry.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// The rays of a scan through a volume, by the task's parameters and its input "vectors".
inline ct::ProjectionGeometry geometry_of(const HostTask& task, const ArraySpec& scan,
                                          const ArraySpec& volume) {
  return ct::projection_geometry(scan, volume, task.parameters(),
                                 task.inputs.contains("vectors")
                                     ? values_of(task.inputs.at("vectors"))
                                     : std::vector<double>());
}

}  // namespace lockstep::cpu
