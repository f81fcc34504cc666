#pragma once

#include "core/api/context.hpp"

namespace lockstep::api {

/// An array with such parts as a scan's "flats" and "darks". Its angles are among its attributes.
struct Dataset {
  Array values;
  Arrays parts;
};

/// The name by which read_dataset's overrides know the array.
inline constexpr const char* dataset_input = "data";

/// Reads a location as a pipeline's input is read, with its axes in the order that stages take.
Dataset read_dataset(const Context& context, const std::string& location,
                     const Overrides& overrides);

/// Writes it as `run` writes a result, with the parts if the format has a place for them.
void write_dataset(const Context& context, const Path& file, const Dataset& dataset);

}  // namespace lockstep::api
