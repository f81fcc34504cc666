#pragma once

#include <optional>

#include "core/io/bytes.hpp"

namespace lockstep::io {

/// The streams of an OLE compound file, as Microsoft's [MS-CFB] specifies it. Only its tables are
/// read when it is opened.
class CompoundFile {
 public:
  /// Throws InputError if the file is not one, or is damaged.
  explicit CompoundFile(const Path& file);

  /// Finds a stream by a path such as "ImageInfo/Angles", in any letter case.
  [[nodiscard]] std::optional<Bytes> stream(const std::string& path) const;

 private:
  Bytes bytes_;
  std::map<std::string, std::vector<Range>> streams_;  ///< The runs of the file that hold each.
};

}  // namespace lockstep::io
