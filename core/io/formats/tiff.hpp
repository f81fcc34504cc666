#pragma once

#include "core/io/format.hpp"

namespace lockstep::io::tiff {

struct Pages {
  std::vector<StoredArray> images;  ///< Without thumbnails.
  std::string description;          ///< These are of the first.
  double per_unit_x = 0;            ///< Pixels in a unit of length; 0 if unknown.
  double per_unit_y = 0;
  bool in_centimetres = false;
  std::optional<Index> first_offset;  ///< Where its pixels begin, if they lie there plainly.
  bool swapped = false;
};

/// Reads every page's header.
Pages open_pages(const Path& file);

/// What the pages make up, by ImageJ's, OME's or tifffile's description.
FileContents assemble(const Path& file, const Pages& pages);

/// Pages as an array with those leading axes. Throws InputError unless they are all alike.
StoredArray stack_pages(const std::vector<StoredArray>& images, const std::vector<Axis>& leading);

std::vector<StoredArray> ome_images(const Path& file, const Pages& pages,
                                    std::vector<Path>& other_files);

/// For at most three axes, which keep their order.
Index lay_out_hyperstack(const Path& file, const ArraySpec& spec, const Extras& extras);

void write_hyperstack(const Path& file, const Array& array, const Extras& extras,
                      const Monitor& monitor);

}  // namespace lockstep::io::tiff
