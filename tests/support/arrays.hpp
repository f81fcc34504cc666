#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/array/make.hpp"
#include "core/base/system.hpp"
#include "core/pipeline/plan.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

// Making small arrays, and running one stage on them. Offsets and values are those of a complex
// array's parts.
namespace lockstep::test {

Array array_of(const Shape& shape, const std::vector<double>& values, DType dtype = DType::float32);

/// A copy with some elements changed.
Array with_values(const Array& array, const std::map<Index, double>& changes);

using ct::Disc;
using ct::even_angles;
using ct::project_discs;
using ct::scan_spec;
/// ||a - b|| / ||b|| within `radius` of each image's middle.
double relative_error_within(const Array& a, const Array& b, double radius);

HostResult run_stage(Backend& backend, const std::string& kind, const Arrays& inputs,
                     const ParameterValues& parameters = {});

/// The first output, for a stage of one input.
Array apply_stage(Backend& backend, const std::string& kind, const Array& input,
                  const ParameterValues& parameters = {});

/// `keys` are those of its [[stage]]; its file is "test.toml", in the current folder.
Plan plan_of_text(const std::string& keys, const Arrays& inputs);

inline Installation installation() { return Installation::of_this_program(); }

}  // namespace lockstep::test
