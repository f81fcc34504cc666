#pragma once

#include "gpu/stages/images/kernels.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> geometry_stages();
std::vector<Implementation> intensity_stages();
std::vector<Implementation> measure_stages();

/// The least and the greatest finite value of an input, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(Task& task, const std::string& name = "input");

void to_grey(Task& task);
void repair_pixels(Task& task);
void remove_background(Task& task);
void fill_holes(Task& task);
void distance(Task& task);
void watershed(Task& task);
void select_objects(Task& task);
void find_scaling(Task& task);
void regions(Task& task);

inline Elements elements_of(Task& task, const std::string& name, DType type) {
  return {task.input_as(name, type), type, task.spec(name).size()};
}

/// Nothing unless the call is to go frame by frame.
std::optional<CallResult> run_by_frame(Backend& backend, const Call& call, const Handles& inputs,
                                       const Monitor& monitor);

}  // namespace lockstep::gpu
