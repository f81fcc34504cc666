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

/// The axis of an image's colours, which files have last.
constexpr const char* colour_axis = "sample";

/// An array in a file, of which only the header has been read.
struct StoredArray {
  std::string name;
  ArraySpec spec;
  std::function<Array(const Box&, const Monitor&)> read;

  /// Where the format can, it reads into memory that is given.
  std::function<void(const Box&, const Array& into, const Monitor&)> fill;

  std::function<SparseMatrix(const Monitor&)> read_sparse;  ///< Only if it is stored so.
  Names warnings;
  Grain grain = Grain::elements;
  Index buffer = 0;  ///< As a Source's.
  /// The order in which stages get its axes, if the format fixes their meaning in another.
  std::vector<int> stage_order;
  std::string gap;  ///< Of a series of files, where some seem to be missing, in words.
};

struct FileContents {
  std::string format;
  Path file;                      ///< Empty for simulated data.
  std::vector<Path> other_files;  ///< That its arrays are in.
  std::vector<StoredArray> arrays;
  std::string main;  ///< The array that is meant, unless that is unclear.

  /// The names of its "flats", "darks" and "angles"; and of the "scan", if `main` holds all frames.
  std::map<std::string, std::string> parts;

  std::map<std::string, std::string> problems;  ///< Why a part or a series cannot be read.

  /// Where a scan's frames are mixed with others, which of them all are the scan's.
  std::vector<bool> is_view;

  /// Unless there is a main array, makes it the one of that name; with no name, the only one.
  void choose(const std::string& name);

  /// Throws InputError, listing the arrays, if it is unclear.
  [[nodiscard]] const StoredArray& main_array() const;

  /// Null if it has none, or one with no frames, as beamlines write for "none". Throws
  /// InputError if it cannot be read.
  [[nodiscard]] const StoredArray* part(const std::string& role) const;
};

/// Puts the file's name before the message of an InputError, which is one line.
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
