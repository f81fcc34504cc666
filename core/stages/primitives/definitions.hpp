#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

// The operations that users' kernels are usually checked against.
namespace lockstep::primitives {

/// An array seen as (outer, length, inner), with the axis that a stage works along in the middle.
struct AxisLines {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;
};

/// The axis of that name or number. Throws InputError if there is none.
int axis_named(const ArraySpec& spec, const std::string& name);

/// The axis that the parameter `axis` names, or nothing for "all".
std::optional<int> working_axis(const ArraySpec& spec, const Parameters& parameters);
AxisLines lines_of(const ArraySpec& spec, const Parameters& parameters);

/// The permutation that `axes` names: axis i of the result is axis order[i] of the input.
std::vector<int> axis_order(const ArraySpec& spec, const Parameters& parameters);

/// `batch` products of a rows x depth matrix and a depth x columns one.
struct MatmulShape {
  Index batch = 1;
  Index rows = 1;
  Index depth = 1;
  Index columns = 1;
  bool one_right = true;  ///< Whether the same right matrix serves every product.
};

MatmulShape product_of(const ArraySpec& left, const ArraySpec& right);

/// An array seen as a stack of images; a vector is one image of one row.
struct Planes {
  Index count = 1;
  Index height = 1;
  Index width = 1;
};

Planes planes_of(const ArraySpec& spec);

}  // namespace lockstep::primitives
