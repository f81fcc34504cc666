#pragma once

#include "core/io/format.hpp"

namespace lockstep::io::tiff {

/// One image file directory.
struct Directory {
  StoredArray image;
  std::string problem;   ///< Why it has no image; only a thumbnail may have none.
  bool reduced = false;  ///< It is marked as a thumbnail, a pyramid's level or a mask.
  std::string description;
  double per_unit_x = 0;  ///< Pixels in a unit of length; 0 if unknown.
  double per_unit_y = 0;
  bool in_centimetres = false;
  std::optional<Index> offset;  ///< Where its pixels begin, if they lie there plainly.
  bool swapped = false;
  bool inverted = false;  ///< 0 is white.
};
using Pages = std::vector<Directory>;

/// Reads every page's header. A thumbnail that has its image below it, as in TIFF/EP, gives way to
/// that.
Pages open_pages(const Path& file);

/// What the pages make up, by ImageJ's, OME's or tifffile's description.
FileContents assemble(const Path& file, const Pages& pages, const std::string& dataset);

/// Gives the axes y and x the first page's resolution, in units of that many millimetres.
void set_pixel_size(ArraySpec& spec, const Directory& page, double x_unit, double y_unit);

/// The same elements with the axes that a description gives, if they fit it.
void apply_shape(StoredArray& array, const Pages& pages, std::optional<ArraySpec> spec);

StoredArray imagej_stack(const Path& file, const Pages& pages);

std::vector<StoredArray> images_of(const Pages& pages);

/// Pages as an array with those leading axes. Throws InputError unless they are all alike.
StoredArray stack_pages(const std::vector<StoredArray>& images, const std::vector<Axis>& leading);

/// It has no arrays and no problems if the description has no image.
FileContents open_ome(const Path& file, const Pages& pages);

/// The nearest type that ImageJ opens, or its own if there is none.
DType imagej_type(DType dtype);

/// For at most three axes, which keep their order.
Index lay_out_hyperstack(const Path& file, const ArraySpec& spec, const Extras& extras);

void write_hyperstack(const Path& file, const Array& array, const Extras& extras,
                      const Monitor& monitor);

}  // namespace lockstep::io::tiff
