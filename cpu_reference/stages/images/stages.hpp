#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> geometry_stages();
std::vector<Implementation> intensity_stages();
std::vector<Implementation> measure_stages();

/// The least and the greatest finite value, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(const Array& array, const Monitor& monitor = {});

void to_grey(HostTask& task);
void repair_pixels(HostTask& task);
void remove_background(HostTask& task);
void fill_holes(HostTask& task);
void distance(HostTask& task);
void watershed(HostTask& task);
void select_objects(HostTask& task);
void find_scaling(HostTask& task);
void regions(HostTask& task);

/// Runs a stage on each frame by itself if its call asks for that, and otherwise once.
void run_by_frame(HostTask& task, const std::function<void(HostTask&)>& stage);

}  // namespace lockstep::cpu
