#pragma once

#include <array>
#include <memory>

#include "core/array/vec.hpp"
#include "core/io/format.hpp"
#include "core/io/stamp.hpp"

// DICOM through DCMTK. Every frame of every file is a slice, and a series is its slices in order.
namespace lockstep::io::dicom {

/// From stored values to those of the modality (PS3.3 C.11.1): a line, or a table.
struct ValueMap {
  double slope = 1;
  double intercept = 0;
  std::shared_ptr<const Numbers> table;
  Index first = 0;  ///< The stored value that the table begins with.

  [[nodiscard]] bool is_identity() const { return slope == 1 && intercept == 0 && !table; }
};

/// Where a frame lies, in DICOM's coordinates: millimetres to the left, the back and the head.
struct Plane {
  Vec corner;  ///< The middle of its first pixel.
  Vec across;  ///< The directions of a row, and of a column.
  Vec down;

  [[nodiscard]] Vec normal() const { return across.cross(down); }
};

struct Frame {
  std::shared_ptr<const FileStamp> file;
  Index index = 0;
  ArraySpec spec;  ///< As it is decoded, before `values`.
  ValueMap values;
  std::optional<Plane> plane;
  double thickness = 0;
  bool localizer = false;
  Index tiles = 1;       ///< Along each side of a mosaic, of which the frame is tile `index`.
  Index inflated = 0;    ///< The bytes of its file's pixels, if they can be unpacked only together.
  std::string contrast;  ///< Its echo, and whether it is a magnitude or a phase.
  std::array<double, 5> order{};  ///< Among the frames at one place.
  /// Seconds by the heart's cycle, by the series' own clock and by the day's; NaN where not stated.
  std::array<double, 3> times{};
  double period = 0;  ///< The seconds from one frame to the next that it states, or 0.
};

/// A file's frames. It has none if it is no image, as reports and directories are not.
struct Instance {
  std::string series;
  std::string series_name;
  std::string uid;
  std::vector<Frame> frames;
  std::string problem;  ///< Why its frames cannot be read.
};

/// Throws InputError if it is too damaged to say which series it is of.
Instance open_instance(const Path& file);

/// Decodes frames of one file, which are in ascending order, with its header parsed once.
void decode_frames(const std::vector<const Frame*>& frames,
                   const std::function<void(std::size_t, const Array&)>& take);

/// The slices of a Siemens mosaic, given its private image header and the distance between them.
std::vector<Frame> slices_of_mosaic(const Frame& mosaic, std::string_view header, double distance);

/// Frames of one orientation as an image, a volume, or a series of either in time.
StoredArray stack_frames(std::vector<Frame> frames);

}  // namespace lockstep::io::dicom
