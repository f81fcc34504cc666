#pragma once

#include <map>

#include "core/io/file.hpp"

namespace lockstep::batch {

using io::Path;
using Fields = std::map<std::string, std::string>;

/// A path with fields in braces, as in out/{name}.h5. Doubled braces stand for themselves.
class NameTemplate {
 public:
  /// Throws InputError if a brace is unmatched or a field has no name.
  explicit NameTemplate(std::string text);

  /// The names of its fields, in lower case.
  [[nodiscard]] const Names& fields() const { return fields_; }

  /// Throws InputError if one of its fields is unknown or empty.
  [[nodiscard]] std::string fill(const Fields& values) const;

  /// What follows the last slash, or the one before it for DIR/.
  [[nodiscard]] std::string last_part() const;

  /// The resolved folder that comes before the first field. It is empty if {folder} comes first.
  [[nodiscard]] Path fixed_folder() const;

  /// Whether some values of the fields give this resolved path.
  [[nodiscard]] bool could_give(const Path& path) const;

 private:
  std::string text_;
  Names literals_;  ///< One comes before each field, and one after the last.
  Names fields_;
};

/// The absolute path without links, as far as it exists, and without a final slash.
Path resolved(const Path& path);

/// Resolves only the path's folder, so two links to one file stay apart.
Path entry_of(const Path& path);

}  // namespace lockstep::batch
