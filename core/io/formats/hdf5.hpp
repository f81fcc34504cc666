#pragma once

#include <set>

#include "core/io/format.hpp"
#include "core/io/hdf5_object.hpp"

namespace lockstep::io::hdf5 {

/// Returns nothing unless the object is a dataset of numbers. Until `inspect` has checked the
/// array, it may read missing data as 0.
std::optional<StoredArray> open_dataset(const Path& file, const Object& dataset,
                                        const std::string& name);

/// The dataset has a shape, but no values were ever stored in it.
struct NeverWritten : InputError {
  using InputError::InputError;
};

/// The state of a check of one array, as it follows the datasets and files that hold its values.
struct DatasetInspection {
  std::vector<Path>& files;  ///< Every file that is visited is added here.
  bool fill_gaps = false;    ///< The user accepts the fill value for missing data, even if it is 0.
  Names chain = {};          ///< The virtual datasets that led to this one.
};

/// Checks for a missing filter, source or chunk, which would make a dataset unreadable or read as
/// zeros. Throws InputError, or makes reading the array safe.
void inspect(const Object& dataset, StoredArray& array, const DatasetInspection& inspection);

/// Makes the array of a virtual dataset read its sources directly, not through the library.
void inspect_virtual(const Object& dataset, StoredArray& array,
                     const DatasetInspection& inspection);

/// Protects an array that has gaps. `present` counts the elements of a box that exist. The array
/// gets a warning, and a read that would put zeros in the gaps is refused (docs/files.md).
void guard_gaps(const Object& dataset, StoredArray& array, const std::string& cause,
                const std::function<Index(const Box&)>& present,
                const DatasetInspection& inspection);
void find_missing_chunks(const Object& dataset, StoredArray& array,
                         const DatasetInspection& inspection);

void read_attributes(const Object& dataset, ArraySpec& spec);
void write_attributes(const Object& dataset, const ArraySpec& spec);

/// The datasets of a file, and of those that it links to.
class Listing {
 public:
  /// The dataset `wanted` is opened even if it lies beyond the limits on depth and number of links.
  Listing(const Path& file, const std::string& wanted, bool fill_gaps);

  [[nodiscard]] const Object& root() const { return root_; }
  [[nodiscard]] const StoredArray* find(const std::string& name) const {
    return find_named(contents.arrays, name);
  }
  [[nodiscard]] bool has(const std::string& name) const {
    return find(name) || unopened_.contains(name);
  }

  /// Throws InputError if the name is that of a broken link or a damaged object.
  void require_open(const std::string& name) const;
  void require_all_open() const;
  /// Returns the named array once `inspect` has checked it. Throws InputError.
  const StoredArray& require_sound(const std::string& name);

  /// Reads a setting: the one finite number that a dataset holds, either once or for every frame.
  std::optional<double> number(const std::string& name);
  /// Reads the first of the settings that is above 0 and has a unit that `factor` knows, and
  /// multiplies it by that unit's factor.
  std::optional<double> quantity(
      const Names& names, const std::function<std::optional<double>(const std::string&)>& factor);

  /// Adds an array as one of the scan's parts.
  void add_part(const std::string& role, StoredArray array);

  FileContents contents{.format = "HDF5"};

 private:
  void add_dataset(const Object& object, const std::string& name);
  void add_group(const Object& group, const std::string& prefix);

  Path file_;
  Object root_;
  bool fill_gaps_;
  std::map<std::string, std::string> unopened_;
  std::set<std::string> inspected_;
  std::vector<std::array<unsigned long, 3>> above_;
  Index links_ = 0;
};

/// Finds the flats, darks and angles beside a main array that is named `data`.
void find_exchange_scan(Listing& listing);

/// Adds the arrays scan, flats, darks and angles, if `wanted` identifies exactly one NeXus scan. It
/// may be the frames' dataset, a group above that, one of those four names, or empty.
bool find_nexus_scan(Listing& listing, const std::string& wanted);

/// Gives the frames the pixel size, energy and distance that their NeXus entry states.
void read_nexus_beam(Listing& listing, const std::string& entry, const std::string& detector,
                     ArraySpec& frames);
/// Undoes the flips of the frames' detector. Throws InputError for a rotation that is not a flip.
StoredArray upright_nexus_frames(Listing& listing, const std::string& entry,
                                 const std::string& detector, StoredArray frames);

Index write_exchange_header(const Path& file, const ArraySpec& spec, const Extras& extras);
void write_exchange(const Path& file, const Array& array, const Extras& extras,
                    const Monitor& monitor);

}  // namespace lockstep::io::hdf5
