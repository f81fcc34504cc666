#pragma once

#include "core/io/file.hpp"

// Stored arrays made from others, still read on demand.
namespace lockstep::io {

StoredArray filled_by(const ArraySpec& spec, const decltype(StoredArray::fill)& fill);

/// For a format that can be read only whole.
StoredArray read_whole(const ArraySpec& spec, const std::function<Array(const Monitor&)>& read);

StoredArray from_entries(const ArraySpec& spec, const decltype(StoredArray::read_sparse)& read);

/// Makes the errors of its reading name the file.
void name_errors(StoredArray& array, const Path& file);

/// Throws InputError, naming the file of a frame that is unlike most.
void require_alike(const std::vector<StoredArray>& frames, const std::vector<Path>& files);

/// With two axes; a list is one column. Throws InputError if it has more that are longer than one.
ArraySpec as_matrix(const ArraySpec& spec, const std::string& format);

/// Axis i of the result is axis order[i] of the argument.
StoredArray transposed(const StoredArray& array, const std::vector<int>& order);

/// From the array as memory has it to the one whose first index runs fastest there.
StoredArray column_major(const StoredArray& array);

/// Each value times `slope`, plus `intercept`, in a float type that loses nothing of note.
StoredArray scaled(const StoredArray& array, double slope, double intercept);

/// Each integer as the table has it, whose first entry is for `first`. Its ends stand for all
/// beyond.
StoredArray looked_up(const StoredArray& array, Index first, const Numbers& table, DType type);

StoredArray flipped(const StoredArray& array, int axis);

/// An array that is in memory.
StoredArray held(const Array& array);

/// Reads a box into memory that is given.
void read_into(const StoredArray& array, const Box& box, const Memory& memory,
               const Monitor& monitor);

/// Arrays of one shape and type, laid out in turn along further leading axes.
StoredArray stacked(const std::vector<StoredArray>& arrays, const std::vector<Axis>& leading);

/// Some indices of the first axis.
StoredArray frames_of(const StoredArray& array, const std::vector<Index>& indices);

std::vector<Index> indices_of(const std::vector<bool>& chosen);

/// The order that makes the colour axis the last, or else puts colours and channels before space.
std::vector<int> colour_order(const ArraySpec& spec, bool last);

/// Gives an array's axes the names of (t, z, y, x), and its last the colours'.
void name_as_image(ArraySpec& spec, bool colour);

}  // namespace lockstep::io
