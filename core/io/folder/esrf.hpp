#pragma once

#include "core/io/folder/scan_files.hpp"
#include "core/io/formats/edf.hpp"

// These functions follow the conventions of ESRF's scans in EDF files (docs/files.md).
namespace lockstep::io::esrf {

/// Reads the .info file that describes the views, and adds it to `read`. The result is empty if
/// there is none.
EdfHeader read_info(const ScanFiles& files, std::vector<Path>& read);

/// Drops the flats and darks that repeat others: refHST is the median of the ref files, and dark
/// the mean of darkend.
void drop_repeats(ScanFiles& files);

/// The number of views before a flat, if its name gives that, as ref0001_0900 and refHST0900 do.
std::optional<double> views_before(const NumberedFile& flat);

/// Whether a file is named as a sum of darks.
bool is_summed_dark(const Path& file);

/// Divides sums of darks by their number of exposures, which the header or a .info file beside it
/// gives. Throws InputError if neither does.
StoredArray mean_dark(const StoredArray& sums, const Path& file);

struct Rotation {
  Index views = 0;  ///< Frames beyond these were taken on the way back, to check for drift.
  Numbers degrees;  ///< This is empty if the angles are not known.
  std::string problem;
};

/// Works out the views among that many frames, and their angles.
Rotation rotation_of(const ScanFiles& files, const EdfHeader& info, Index frames);

/// Sets the pixel size, the energy and the propagation distance.
void describe_beam(const EdfHeader& info, ArraySpec& scan);

}  // namespace lockstep::io::esrf
