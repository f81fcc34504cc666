#pragma once

#include "core/io/file.hpp"

// A scanner saves each view as a TIFF file, named by a prefix and the view's number.
namespace lockstep::io {

/// Where a scanner's file says that its views are. The first folder and prefix with any are used.
struct ViewNames {
  std::vector<Path> folders;
  Names prefixes;
  Index first = 0;  ///< The number that the scanner gives its first view.

  /// The files that are there, by number.
  [[nodiscard]] std::map<Index, Path> find() const;
};

struct ViewFiles {
  StoredArray views;  ///< If there is a problem, reading them throws it.
  std::vector<Path> files;
  std::string problem;
};

/// Opens the views of a scan whose file claims the shape (angle, row, column). Later files are left
/// out, and up to `optional` of the last views may be absent.
ViewFiles open_views(const ViewNames& names, const Shape& shape, Index optional = 0);

/// The file with the first of the names that is there, in any letter case, or an empty path.
Path first_file_named(const Path& folder, const Names& names);

/// A folder's plain files, in order and without hidden ones. A folder that cannot be read has none.
std::vector<Path> files_in(const Path& folder);

}  // namespace lockstep::io
