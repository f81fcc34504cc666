#pragma once

#include <optional>

#include "core/io/folder/frame_names.hpp"
#include "core/io/format.hpp"
#include "core/io/numbering.hpp"

namespace lockstep::io {

/// The files in one folder whose names differ only in their numbers.
struct FileGroup {
  std::vector<NumberedFile> members;  ///< They are in natural order.
  const Format* format = nullptr;
  std::string subfolder;
  Names words;
  FrameRole role;
  Index frames = 0;  ///< This is an estimate, from the first file.
  ArraySpec frame;   ///< It has no axes if the first file cannot be read.
  bool grey = true;  ///< The first file holds one grey frame or a stack of them.

  /// A glob that matches the files, and their number.
  [[nodiscard]] std::string describe() const;
};

/// The files of a scan's folder, by what they hold.
struct ScanFiles {
  FileGroup views;
  std::vector<FileGroup> flats;
  std::vector<FileGroup> darks;
  std::vector<Path> angles;  ///< These are the lists that are named as angles.
  std::vector<Path> infos;   ///< These are ESRF's .info files.
  Names warnings;
};

/// Sorts the files of a folder and of its subfolders. Returns nothing unless there are views and,
/// beside them, a file of another part. Throws InputError if the views are in doubt.
std::optional<ScanFiles> find_scan_files(const Path& folder, const std::vector<Path>& files,
                                         const std::string& dataset);

/// The files in a folder and in its subfolders, without hidden ones.
std::vector<Path> files_two_deep(const Path& folder);

}  // namespace lockstep::io
