#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"

namespace lockstep {

/// The smallest part of an array that a format can read without reading more.
enum class ReadUnit { elements, frames, whole };

/// An array whose header is known and whose elements are read on demand.
struct Source {
  ArraySpec spec;
  std::function<Array(const Box&, const Monitor&)> read_box;
  std::filesystem::path file;                           ///< The path is empty for simulated data.
  std::vector<std::filesystem::path> other_files = {};  ///< Further files that it reads.
  ReadUnit read_unit = ReadUnit::elements;
  Index buffer = 0;  ///< The extra bytes that any read may need, such as to decompress a chunk.
  /// Where all the elements lie on a GPU, in the order of `spec`, if a caller lent them.
  const void* on_device = nullptr;

  [[nodiscard]] Array read(const Monitor& monitor) const {
    return read_box(whole_box(spec), monitor);
  }
};

/// Sources by input name. The flats and darks of an input "scan" are "scan.flats" and "scan.darks".
using Sources = std::map<std::string, Source>;

/// A stamp is a line with a file's path, size and modification time, so it changes with the file.
std::string file_stamp(const std::filesystem::path& file);

/// The same for all the files below a folder, whose own time does not change with them.
std::string folder_stamp(const std::filesystem::path& folder);
std::string file_stamps(const Source& source);

/// Wraps an array that is already in memory.
Source source_of(const Array& array);

Source crop(const Source& source, const Box& box);

/// Gives a source other axes. Returns nothing unless the shapes differ only in axes of length one.
std::optional<Source> with_axes(const Source& source, const std::vector<Axis>& axes);

/// Tiles `whole` with boxes of at most about a million elements each.
std::vector<Box> blocks_of(const Box& whole);

/// Boxes of at most that many bytes, each of which follows the last in row-major order.
std::vector<Box> consecutive_boxes(const ArraySpec& spec, Index bytes);

}  // namespace lockstep
