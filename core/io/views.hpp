#pragma once

#include "core/io/file.hpp"

// These functions make stored arrays from other arrays or from functions. All are read on demand.
namespace lockstep::io {

/// Makes a stored array from a function that reads a box into given memory.
StoredArray filled_by(const ArraySpec& spec, const decltype(StoredArray::fill)& fill);

/// Makes a stored array for a format that can only be read whole.
StoredArray read_whole(const ArraySpec& spec, const std::function<Array(const Monitor&)>& read);

/// Makes a stored array from a function that reads a sparse matrix.
StoredArray from_entries(const ArraySpec& spec, const decltype(StoredArray::read_sparse)& read);

/// Makes the errors of the array's reads name the file.
void name_errors(StoredArray& array, const Path& file);

/// Throws InputError, naming the file, if a frame differs in type or shape from most others.
void require_alike(const std::vector<StoredArray>& frames, const std::vector<Path>& files);

/// The spec as a matrix; a 1-D array is one column. Throws InputError if more than two axes are
/// longer than one.
ArraySpec as_matrix(const ArraySpec& spec, const std::string& format);

/// Axis i of the result is axis order[i] of the argument.
StoredArray transposed(const StoredArray& array, const std::vector<int>& order);

/// Reverses the axes, for an array that was opened as row-major but is stored column-major.
StoredArray column_major(const StoredArray& array);

/// Multiplies each value by `slope` and adds `intercept`, in a float type wide enough for the
/// input.
StoredArray scaled(const StoredArray& array, double slope, double intercept);

/// Maps integers through a lookup table whose first entry is for `first`. Values outside it are
/// clamped.
StoredArray looked_up(const StoredArray& array, Index first, const Numbers& table, DType type);

StoredArray flipped(const StoredArray& array, int axis);

/// Wraps an array that is already in memory.
StoredArray in_memory(const Array& array);

/// Reads a box into the caller's memory.
void read_into(const StoredArray& array, const Box& box, const Memory& memory,
               const Monitor& monitor);

/// Stacks arrays of one shape and type along new leading axes.
StoredArray stacked(const std::vector<StoredArray>& arrays, const std::vector<Axis>& leading);

/// Selects some indices of the first axis.
StoredArray frames_of(const StoredArray& array, const std::vector<Index>& indices);

std::vector<Index> indices_of(const std::vector<bool>& chosen);

/// The order of axes that puts colours last or, without `last`, puts colours and channels before
/// the spatial axes.
std::vector<int> colour_order(const ArraySpec& spec, bool last);

/// Names the axes with the last ones of (t, z, y, x), followed by the colour axis if there is one.
void name_as_image(ArraySpec& spec, bool colour);

}  // namespace lockstep::io
