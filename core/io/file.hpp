#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/array/source.hpp"
#include "core/text.hpp"

namespace lockstep::io {

using Path = std::filesystem::path;

/// An array in a file, of which only the header has been read.
struct StoredArray {
  std::string name;
  ArraySpec spec;
  bool named_axes = false;  ///< Whether the file says what its axes are.
  std::function<Array(const Box&, const Monitor&)> read;
};

struct FileContents {
  std::string format;
  Path file;  ///< Empty for simulated data.
  std::vector<StoredArray> arrays;
  std::string main;                          ///< The array that is meant, unless that is unclear.
  std::map<std::string, std::string> parts;  ///< The names of its "flats", "darks" and "angles".

  /// Throws InputError, listing the arrays, if it is unclear.
  [[nodiscard]] const StoredArray& main_array() const;
};

/// Opens FILE, FILE:NAME or sample:NAME, with a relative path taken from `folder`. A path that
/// exists as written wins.
FileContents open_data(const std::string& location, const Path& folder = {},
                       const std::string& dataset = "");

/// The array that a location means, as its file has it.
Source open_array(const std::string& location);

/// A file format. Its functions throw InputError with the cause alone; callers add the path.
struct Format {
  std::string name;
  Names endings;
  FileContents (*open)(const Path& file, const std::string& dataset);
  void (*write)(const Path& file, const Array& array, const Monitor& monitor);
  bool keeps_attributes;
};

/// By the file's ending, in any letter case; null if it has none that we know.
const Format* format_for(const Path& file);

/// ".npy, .tif, ..."
std::string known_endings();

Format npy_format();
Format tiff_format();
Format hdf5_format();

}  // namespace lockstep::io
