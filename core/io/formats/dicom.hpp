#pragma once

#include <array>
#include <memory>

#include "core/array/vec.hpp"
#include "core/io/format.hpp"
#include "core/io/stamp.hpp"

// DICOM is read through DCMTK. Every frame of every file is a slice, and a series is an ordered
// stack of slices.
namespace lockstep::io::dicom {

/// The map from stored values to the modality's values (PS3.3 C.11.1): linear, or a lookup table.
struct ValueMap {
  double slope = 1;
  double intercept = 0;
  std::shared_ptr<const Numbers> table;
  Index first = 0;  ///< The stored value of the table's first entry.

  [[nodiscard]] bool is_identity() const { return slope == 1 && intercept == 0 && !table; }
};

/// A frame's position in DICOM's patient coordinates: millimetres towards the left, the back and
/// the head.
struct ImagePlane {
  Vec corner;  ///< The centre of the first pixel.
  Vec across;  ///< `across` is the direction along a row, and `down` along a column.
  Vec down;

  [[nodiscard]] Vec normal() const { return across.cross(down); }
};

/// What a file's header says about one frame.
struct DicomFrame {
  std::shared_ptr<const FileStamp> file;
  Index index = 0;
  ArraySpec spec;  ///< The frame as it is decoded, before `values` is applied.
  ValueMap values;
  std::optional<ImagePlane> plane;
  double thickness = 0;
  bool localizer = false;
  /// The number of tiles along each side of a mosaic, in which this frame is tile `index`.
  Index tiles = 1;
  /// The size of all the file's pixels, if they can be decompressed only together.
  Index inflated = 0;
  std::string contrast;           ///< The frame's echo, and whether it is a magnitude or a phase.
  std::array<double, 5> order{};  ///< The sort key among frames at one position.
  /// The frame's time in seconds by three clocks: the cardiac cycle, the series and the time of
  /// day. A time that is not stated is NaN.
  std::array<double, 3> times{};
  double period = 0;  ///< The stated seconds from one frame to the next, or 0.
};

/// One DICOM file and its frames. A file that is not an image, such as a report or a directory, has
/// none.
struct Instance {
  std::string series;
  std::string series_name;
  std::string uid;
  std::vector<DicomFrame> frames;
  std::string problem;  ///< The reason why its frames cannot be read, if any.
};

/// Reads a file's header. Throws InputError if it is too damaged to show its series.
Instance open_instance(const Path& file);

/// Decodes frames of one file, given in ascending order, and parses the file's header only once.
void decode_frames(const std::vector<const DicomFrame*>& frames,
                   const std::function<void(std::size_t, const Array&)>& take);

/// Splits a Siemens mosaic into slices, given its private image header and the distance between
/// slices.
std::vector<DicomFrame> slices_of_mosaic(const DicomFrame& mosaic, std::string_view header,
                                         double distance);

/// Stacks frames of one orientation into an image, a volume, or a time series of either.
StoredArray stack_frames(std::vector<DicomFrame> frames);

}  // namespace lockstep::io::dicom
