#pragma once

#include <optional>

#include "core/io/layout.hpp"

// Sections are those of the FITS Standard 4.0.
namespace lockstep::io::fits {

/// A header, and the place of its data in the file.
struct Unit {
  std::map<std::string, std::string> keys;
  Range data;

  /// The result is empty if the key is absent.
  [[nodiscard]] std::string text(const std::string& key) const;
  /// These throw InputError if the key has another kind of value, and `count` also if it is absent
  /// and has no default.
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] Index count(const std::string& key, std::optional<Index> usual = {}) const;

  /// The stored type and the shape from BITPIX and NAXIS, or with the prefix Z those of a
  /// compressed image.
  [[nodiscard]] ArraySpec spec(const std::string& prefix) const;
};

/// Opens an image that is stored as a table of compressed tiles (section 10), without BSCALE and
/// BZERO.
StoredArray tiled_image(const Path& file, const Unit& unit);

/// Decodes `count` integers of `width` bytes from Rice's code (section 10.4.1), as big-endian
/// bytes.
std::string rice_decoded(std::string_view code, Index count, Index width, Index block);

}  // namespace lockstep::io::fits
