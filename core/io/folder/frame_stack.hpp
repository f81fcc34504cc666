#pragma once

#include "core/io/numbering.hpp"

namespace lockstep::io {

/// The arrays of several files, with up to eight of their warnings and every file that they read.
struct OpenedFiles {
  std::vector<Path> files;
  std::vector<StoredArray> arrays;
  Names warnings;
  std::vector<Path> other_files;
};

OpenedFiles open_each(const std::vector<Path>& files, const std::string& dataset);

/// Whether the files are one OME-TIFF set, each file of which describes all of it.
bool is_one_set(const FileContents& first, const std::vector<Path>& files);

/// The frames of several files, one after the other, and the file that each is from.
struct FrameStack {
  StoredArray array;
  std::vector<std::size_t> members;  ///< These are indices into the list of files.
  std::vector<Path> files;
};

/// Joins files that hold one frame or several. The axes are (`axis`, row, column), unless Lockstep
/// wrote the files as slices of a scan.
FrameStack stack_frames(const std::vector<NumberedFile>& members, const std::string& dataset,
                        const std::string& axis);

}  // namespace lockstep::io
