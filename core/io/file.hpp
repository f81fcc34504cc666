#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/array/source.hpp"
#include "core/array/sparse.hpp"
#include "core/base/text.hpp"

namespace lockstep::io {

using Path = std::filesystem::path;

/// The name of the axis of an image's colour channels, which comes last in files.
constexpr const char* colour_axis = "sample";

/// An array in a file, of which only the header has been read.
struct StoredArray {
  std::string name;
  ArraySpec spec;
  std::function<Array(const Box&, const Monitor&)> read;

  /// Reads a box into the caller's memory. It is empty if the format cannot do that.
  std::function<void(const Box&, const Array& into, const Monitor&)> fill;

  /// This is set only if the file stores a sparse matrix.
  std::function<SparseMatrix(const Monitor&)> read_sparse;
  Names warnings;
  ReadUnit read_unit = ReadUnit::elements;
  Index buffer = 0;  ///< See Source::buffer.
  /// The order in which stages should get the axes, if the format stores them in another order.
  std::vector<int> stage_order;
  std::string gap;  ///< For a series of files, a description of those that seem missing.
  const void* on_device = nullptr;  ///< See Source::on_device.
  /// The number of leading axes of which one index can be read without reading its neighbours.
  int separable_axes = 0;
};

/// The arrays in a file or a series of files, and their roles if they form a scan.
struct FileContents {
  std::string format;
  Path file;                      ///< The path is empty for simulated data.
  std::vector<Path> other_files;  ///< Further files that hold the arrays' values.
  std::vector<StoredArray> arrays;
  std::string main;  ///< The name of the array to use by default; empty if that is unclear.

  /// The array that has each role: "flats", "darks" and "angles", and "scan" if `main` mixes all
  /// frames.
  std::map<std::string, std::string> parts;

  /// The reason why a part or a series cannot be read, by its name.
  std::map<std::string, std::string> problems;

  /// If the file mixes a scan's views with other frames, this marks the frames that are views.
  std::vector<bool> is_view;

  /// This is set if the scan's views are mirrored or moved as they are read. Other "flats" or
  /// "darks" lie as the stored views do, so it gives the scan with those applied first.
  std::function<StoredArray(const Sources& frames)> scan_with_frames;

  /// Sets `main`, unless it is set, to the array of that name, or for an empty name to the only
  /// array.
  void choose(const std::string& name);

  /// Throws InputError, listing the arrays, if no main array was chosen.
  [[nodiscard]] const StoredArray& main_array() const;

  /// The array that has a role. Returns null if there is none, or if it has no frames, which is how
  /// beamlines write "none". Throws InputError if it cannot be read.
  [[nodiscard]] const StoredArray* part(const std::string& role) const;
};

/// Runs `work`, and turns the message of any InputError into one line that begins with the file's
/// name.
template <class Work>
auto naming(const Path& file, const Work& work) {
  try {
    return work();
  } catch (const InputChanged&) {
    throw;
  } catch (const InputError& error) {
    const std::string cause = join(split(error.what(), '\n'), " ");
    throw InputError(cause.starts_with(file.string() + ": ") ? cause
                                                             : file.string() + ": " + cause);
  }
}

}  // namespace lockstep::io
