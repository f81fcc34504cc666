#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/pipeline/plan.hpp"

// Making small arrays, and running one stage on them. Offsets and values are those of a complex
// array's parts.
namespace lockstep::test {

Array array_from(const ArraySpec& spec, const std::function<double(Index offset)>& value);
Array array_of(const Shape& shape, const std::vector<double>& values, DType dtype = DType::float32);

/// Uniform from `low` to `high`.
Array random_array(const ArraySpec& spec, std::uint64_t seed, double low = 0, double high = 1);

/// A copy with some elements changed.
Array with_values(const Array& array, const std::map<Index, double>& changes);

std::vector<double> values_of(const Array& array);

ArraySpec image_spec(const Shape& shape, DType dtype = DType::float32);
ArraySpec scan_spec(const std::vector<double>& degrees, Index rows, Index columns);

/// `count` angles from 0 in steps of `span` / `count`, in degrees.
std::vector<double> even_angles(Index count, double span = 180);

struct Disc {
  double x, y, radius, mu;
};

/// The exact line integrals of discs about an axis at column `center`, the same in every row.
Array project_discs(const ArraySpec& scan, double center, const std::vector<Disc>& discs);

/// ||a - b|| / ||b|| within `radius` of each image's middle.
double relative_error_within(const Array& a, const Array& b, double radius);

using ParameterValues = std::map<std::string, ParameterValue>;

HostResult run_stage(Backend& backend, const std::string& kind, const Arrays& inputs,
                     const ParameterValues& parameters = {});

/// The first output, for a stage of one input.
Array apply_stage(Backend& backend, const std::string& kind, const Array& input,
                  const ParameterValues& parameters = {});

Plan plan_of_one_stage(const std::string& kind, const Arrays& inputs,
                       const ParameterValues& parameters = {});

/// `keys` are those of its [[stage]]; its file is "test.toml", in the current folder.
Plan plan_of_text(const std::string& keys, const Arrays& inputs);

}  // namespace lockstep::test
