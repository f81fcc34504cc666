#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "core/api/local/lent.hpp"

namespace lockstep::python {

namespace nb = nanobind;

/// An array that Python lends, by DLPack or the buffer protocol.
struct Operand {
  std::vector<nb::ndarray<nb::ro>> buffers;  ///< They keep its memory alive, and that of its parts.
  api::LentInput input;

  /// Throws InputError if it is on a GPU.
  [[nodiscard]] Array on_host() const;
};

using Operands = std::map<std::string, Operand>;

api::LentInputs lent_inputs(const Operands& operands);

/// The memory of an array that is to take a result.
void* destination_in(nb::handle array, const ArraySpec& spec, const api::Venue& venue);

/// A writable NumPy array of its own, and the spec.
nb::tuple to_python(const Array& array);

/// An object that offers memory on a GPU by DLPack.
nb::object device_array(const std::shared_ptr<void>& memory, const ArraySpec& spec, int gpu);

/// Text that may hold a file's name, whose bytes need not be UTF-8.
nb::str to_python(const std::string& text);

void bind_arrays(nb::module_& module);

}  // namespace lockstep::python
