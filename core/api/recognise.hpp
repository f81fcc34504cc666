#pragma once

#include "core/api/context.hpp"

namespace lockstep::api {

// What the files are that a user opens without saying.

enum class FileKind { kernel, baseline, pipeline, capture, data };

FileKind kind_of_file(const Path& path);

/// The capture whose folder or capture.json that is; empty if it is neither.
Path capture_folder(const Path& path);

/// Whether they are two baselines, captures or folders of taps, which are opened to be compared.
bool is_pair_to_diff(const Names& paths);

/// A scan and its flats, darks and angles, told apart by the files' names. Several files of one
/// part become a pattern, from what their names share.
std::vector<InputDefinition> guess_scan_parts(const Names& paths);

struct DataFile {
  InputDefinition input;  ///< It is named "scan" or "data".
  /// The arrays to choose its dataset from; empty if the file leaves no doubt.
  std::vector<std::pair<std::string, ArraySpec>> choices;
};

DataFile recognise_data(const std::string& location);

}  // namespace lockstep::api
