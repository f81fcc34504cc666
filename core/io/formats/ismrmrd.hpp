#pragma once

#include <array>
#include <complex>
#include <mutex>

#include "core/io/file.hpp"
#include "core/io/hdf5_object.hpp"

// ISMRMRD is an HDF5 group with an XML header and a table of acquisitions, each of which is one
// readout of all coils (Inati et al. 2017, Magn. Reson. Med. 77, 411).
namespace lockstep::io::ismrmrd {

/// An element `encoding` of the header. Its triples go along z, y and x.
struct Encoding {
  std::array<Index, 3> matrix{};
  std::array<Index, 3> wanted_matrix{};
  std::array<double, 3> encoded_field{};  ///< In millimetres, or 0 if it is not known.
  std::array<double, 3> wanted_field{};
  std::array<Index, 2> centre{};  ///< The counters at k = 0, or 0 if they are not stated.
  std::string trajectory;
  bool ramp_sampled = false;
  bool separate_calibration = false;
};

std::vector<Encoding> parse_header(const std::string& xml);

/// The format's flags, by their numbers from 1.
enum class Flag {
  noise = 19,
  calibration = 20,
  calibration_and_imaging = 21,
  reverse = 22,
  navigation = 23,
  phase_correction = 24,
  hp_feedback = 26,
  dummy_scan = 27,
  rt_feedback = 28,
  coil_correction = 29,
  stabilisation_reference = 30,
  stabilisation = 31,
  compressed = 53,  ///< The three flags after it mark other kinds of compression.
};

/// The header of an acquisition.
struct Acquisition {
  Index number;
  std::uint64_t flags;
  std::uint16_t samples, coils, discard_pre, discard_post, centre_sample, encoding, dimensions;
  struct Counters {
    std::uint16_t step_1, step_2, slice, contrast, phase, repetition, set;
  } counters;
  std::array<float, 3> position, slice_direction;

  [[nodiscard]] bool has(Flag flag) const {
    return (flags >> (static_cast<unsigned>(flag) - 1) & 1U) != 0;
  }
  [[nodiscard]] Index kept_samples() const { return samples - discard_pre - discard_post; }
};

using Acquisitions = std::vector<Acquisition>;

/// A thread must hold this while it has a table open. HDF5 shares an open dataset among all who
/// open it, and its lists go through the first one's file handle even after that has been closed.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_tables();

/// The table of a file. Its fields are read by name, since writers pad them in different ways.
struct AcquisitionTable {
  Path file;
  std::string name;

  [[nodiscard]] Acquisitions headers() const;

  /// Gives `take` the place in the list and the values of each acquisition, until it returns false.
  /// The field "data" has a complex number for each coil and sample, and "traj" has each sample's
  /// coordinates.
  void read(const char* field, const Acquisitions& wanted, const Monitor& monitor,
            const std::function<bool(std::size_t, std::span<const float>)>& take) const;
};

/// Acquisitions of one length as they are stored: (line, coil, readout), or their trajectory as
/// (line, readout, dimension).
StoredArray stored_lines(const AcquisitionTable& table, const Acquisitions& lines);
StoredArray stored_trajectory(const AcquisitionTable& table, const Acquisitions& lines);

/// The axes that the counters make, less those of length one, and each readout's place along them.
struct CountedAxes {
  std::vector<Axis> axes;
  std::vector<Shape> places;
};

CountedAxes counted_axes(const Acquisitions& lines);

/// Readouts of one length that are not on a grid, with the counted axes before those of
/// stored_lines and stored_trajectory, and without the samples that are to be discarded.
struct Shots {
  StoredArray samples;
  std::optional<StoredArray> trajectory;
};

Shots shots_of(const AcquisitionTable& table, const Acquisitions& lines, const Encoding& encoding);

/// A readout on a Cartesian grid.
struct GridLine {
  Acquisition head;
  std::array<Index, 3> k;  ///< The steps from k = 0 along z and y, and to its least kx.
  bool reversed;           ///< It was measured from its greatest kx down.
};

struct GridLines {
  std::vector<GridLine> lines;
  bool origin_stated = true;
};

/// Places readouts by their trajectory or else their counters. Returns nothing if they are not on a
/// grid.
std::optional<GridLines> place_lines(const AcquisitionTable& table, const Acquisitions& lines,
                                     const Encoding& encoding);

/// Makes k-space of each group of lines, all on one grid, with the mean of lines that repeat.
/// `navigators` are the lines that measure the ghost of an echo-planar scan.
std::vector<StoredArray> cartesian_kspace(const AcquisitionTable& table,
                                          const std::vector<GridLines>& groups,
                                          const Encoding& encoding, const Acquisitions& navigators);

using Samples = std::vector<std::complex<float>>;

/// The samples of each coil that are not to be discarded, in the order of rising kx.
Samples kept_samples(const Acquisition& head, bool reversed, std::span<const float> data);

/// Removes the Nyquist ghost from reversed lines, by the navigators of their slice before them.
class GhostCorrection {
 public:
  GhostCorrection(const AcquisitionTable& table, const Acquisitions& navigators)
      : table_(table), navigators_(navigators) {}

  void apply(const Acquisition& head, Samples& samples);

 private:
  const AcquisitionTable& table_;
  const Acquisitions& navigators_;
  std::map<Index, Samples> kernels_;  ///< They go by the number of their last navigator.
};

/// Opens the raw data in an HDF5 file. Returns nothing if there is none, or if `wanted` names
/// another of the file's datasets.
std::optional<FileContents> open_raw_data(const Path& file, const std::string& wanted);

}  // namespace lockstep::io::ismrmrd
