#pragma once

#include <set>

#include "core/io/format.hpp"
#include "core/io/hdf5_object.hpp"

namespace lockstep::io::hdf5 {

/// Nothing if it is not a dataset of numbers. Until it is inspected, it may read absent data as 0.
std::optional<StoredArray> open_dataset(const Path& file, const Object& dataset,
                                        const std::string& name);

/// The dataset has a shape, but no values were ever stored in it.
struct NeverWritten : InputError {
  using InputError::InputError;
};

/// One array's way through the datasets and files that hold its values.
struct Inspection {
  std::vector<Path>& files;  ///< It gets every one of those files.
  bool fill_gaps = false;    ///< The user takes the fill value for what is absent, even if it is 0.
  Names chain = {};          ///< The virtual datasets that have led here.
};

/// Looks for what would make a dataset unreadable, or read as zeros: a missing filter, source or
/// chunk. Throws InputError, or makes the array's reading safe.
void inspect(const Object& dataset, StoredArray& array, const Inspection& inspection);

/// Makes the array read its sources itself.
void inspect_virtual(const Object& dataset, StoredArray& array, const Inspection& inspection);

/// For an array with gaps, of which `present` counts the elements of a box that are there. It is
/// given a warning, and a reading that would put zeros in their place is refused (docs/files.md).
void guard_gaps(const Object& dataset, StoredArray& array, const std::string& cause,
                const std::function<Index(const Box&)>& present, const Inspection& inspection);
void find_missing_chunks(const Object& dataset, StoredArray& array, const Inspection& inspection);

void read_attributes(const Object& dataset, ArraySpec& spec);
void write_attributes(const Object& dataset, const ArraySpec& spec);

/// The datasets of a file, and of those that it links to.
class Listing {
 public:
  /// `wanted` is looked for also where it lies past the limits.
  Listing(const Path& file, const std::string& wanted, bool fill_gaps);

  [[nodiscard]] const Object& root() const { return root_; }
  [[nodiscard]] const StoredArray* find(const std::string& name) const {
    return find_named(contents.arrays, name);
  }
  [[nodiscard]] bool has(const std::string& name) const {
    return find(name) || unopened_.contains(name);
  }

  /// Throws InputError if that name is a link that leads nowhere, or something damaged.
  void require_open(const std::string& name) const;
  void require_all_open() const;
  /// Inspects it.
  const StoredArray& require_sound(const std::string& name);

  /// A setting: the one finite number that a dataset holds, once or for every frame.
  std::optional<double> number(const std::string& name);
  /// The first of those that is above 0 and in a unit that `factor` knows, times that.
  std::optional<double> quantity(
      const Names& names, const std::function<std::optional<double>(const std::string&)>& factor);

  /// Makes a new array one of the scan's parts.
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

/// Adds the arrays scan, flats, darks and angles, if there is one NeXus scan that `wanted` could
/// mean: the frames' dataset, a group above it, one of those four names, or nothing.
bool find_nexus_scan(Listing& listing, const std::string& wanted);

/// Gives frames the pixel size, energy and distance that their entry states.
void read_nexus_beam(Listing& listing, const std::string& entry, const std::string& detector,
                     ArraySpec& frames);
/// Undoes the flips of their detector. Throws InputError for a turn that is no flip.
StoredArray upright_nexus_frames(Listing& listing, const std::string& entry,
                                 const std::string& detector, StoredArray frames);

Index lay_out_exchange(const Path& file, const ArraySpec& spec, const Extras& extras);
void write_exchange(const Path& file, const Array& array, const Extras& extras,
                    const Monitor& monitor);

}  // namespace lockstep::io::hdf5
