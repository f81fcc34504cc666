#pragma once

#include "core/io/format.hpp"

namespace lockstep::io::tiff {

/// One page of a TIFF file, which the standard calls an image file directory.
struct Directory {
  StoredArray image;
  std::string problem;   ///< Why the page has no image. Only a thumbnail may lack one.
  bool reduced = false;  ///< The page is marked as a thumbnail, a pyramid level or a mask.
  std::string description;
  double per_unit_x = 0;  ///< Pixels per unit of length; 0 if unknown.
  double per_unit_y = 0;
  bool in_centimetres = false;
  /// The file offset of the pixels, if they are uncompressed and contiguous.
  std::optional<Index> offset;
  bool swapped = false;
  bool inverted = false;  ///< The value 0 is white.
};
using Pages = std::vector<Directory>;

/// Reads every page's header. A thumbnail that has the full image as a SubIFD, as in TIFF/EP, is
/// replaced by that image.
Pages open_pages(const Path& file);

/// Groups the pages into arrays, following ImageJ's, OME's or tifffile's description.
FileContents assemble(const Path& file, const Pages& pages, const std::string& dataset);

/// Sets the spacing of y and x from a page's resolution. The units are given in millimetres.
void set_pixel_size(ArraySpec& spec, const Directory& page, double x_unit, double y_unit);

/// Reshapes the array to the axes that a description gives, if they fit it.
void apply_shape(StoredArray& array, const Pages& pages, std::optional<ArraySpec> spec);

StoredArray imagej_stack(const Path& file, const Pages& pages);

std::vector<StoredArray> images_of(const Pages& pages);

/// Stacks pages along the given leading axes. Throws InputError unless they are all alike.
StoredArray stack_pages(const std::vector<StoredArray>& images, const std::vector<Axis>& leading);

/// Opens an OME-TIFF file. The result is empty if its description has no image.
FileContents open_ome(const Path& file, const Pages& pages);

/// The nearest type that ImageJ opens, or `dtype` itself if there is none.
DType imagej_type(DType dtype);

/// See Format::write_header. The array must have at most three axes, which keep their order.
Index write_hyperstack_header(const Path& file, const ArraySpec& spec, const Extras& extras);

void write_hyperstack(const Path& file, const Array& array, const Extras& extras,
                      const Monitor& monitor);

}  // namespace lockstep::io::tiff
