#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"

namespace lockstep {

/// The least of an array that can be read in less time than more of it.
enum class Grain { elements, frames, whole };

/// An array whose header is known and whose elements are read on demand.
struct Source {
  ArraySpec spec;
  std::function<Array(const Box&, const Monitor&)> read_box;
  std::filesystem::path file;                           ///< Empty for simulated data.
  std::vector<std::filesystem::path> other_files = {};  ///< That it is read from too.
  Grain grain = Grain::elements;
  Index buffer = 0;  ///< The bytes that reading any part may take beside it, as to unpack a chunk.

  [[nodiscard]] Array read(const Monitor& monitor) const {
    return read_box(whole_box(spec), monitor);
  }
};

/// By input name; the parts of a scan are "scan.flats" and "scan.darks".
using Sources = std::map<std::string, Source>;

/// A line that changes when the file does; and one for each of a source's files.
std::string file_stamp(const std::filesystem::path& file);
std::string file_stamps(const Source& source);

Source source_of(const Array& array);

Source crop(const Source& source, const Box& box);

/// The same elements under other axes. Nothing unless they differ only in those of length one.
std::optional<Source> with_axes(const Source& source, const std::vector<Axis>& axes);

/// Boxes that tile `whole`, each of about a million elements at most.
std::vector<Box> blocks_of(const Box& whole);

}  // namespace lockstep
