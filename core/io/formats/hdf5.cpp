// This file opens an HDF5 file and decides which of its datasets is the main array.

#include "core/io/formats/hdf5.hpp"

#include "core/io/formats/ismrmrd.hpp"
#include "core/io/source.hpp"

namespace lockstep::io {
namespace hdf5 {
namespace {

/// fastMRI's files hold the 2-D acquisitions of several slices, with coils or without.
void name_fastmri_axes(Listing& listing, const std::string& wanted) {
  StoredArray* kspace = find_named(listing.contents.arrays, "kspace");
  if (!kspace || kspace->spec.rank() < 3 || kspace->spec.rank() > 4 ||
      !has_plain_axes(kspace->spec) ||
      H5Lexists(listing.root().id(), "ismrmrd_header", H5P_DEFAULT) <= 0)
    return;
  name_axes(*kspace,
            kspace->spec.rank() == 4 ? Names{"slice", "coil", "y", "x"} : Names{"slice", "y", "x"});
  if (wanted.empty()) listing.contents.main = "kspace";
}

FileContents open_hdf5(const Path& file, const std::string& dataset) {
  constexpr std::string_view fill = ",fill";
  std::string wanted = Path(dataset).relative_path();
  const bool fill_gaps = wanted.ends_with(fill);
  if (fill_gaps) wanted.resize(wanted.size() - fill.size());
  if (wanted.ends_with('/')) wanted.pop_back();
  if (auto raw_data = ismrmrd::open_raw_data(file, wanted)) return *raw_data;
  Listing listing(file, wanted, fill_gaps);
  FileContents& contents = listing.contents;
  listing.require_open(wanted);

  name_fastmri_axes(listing, wanted);
  for (const std::string& usual :
       wanted.empty() ? Names{"exchange/data", "data"} : Names{wanted + "/data"}) {
    if (contents.main.empty()) listing.require_open(usual);
    if (contents.main.empty() && listing.find(usual)) contents.main = usual;
  }
  if (contents.main != "exchange/data" && find_nexus_scan(listing, wanted)) return contents;
  // If only one array opens, the one that the user wants may be among those that failed.
  if (contents.arrays.size() <= (wanted.empty() && contents.main.empty() ? 1U : 0U))
    listing.require_all_open();
  if (contents.arrays.empty()) return contents;
  contents.choose(wanted);
  if (contents.main.empty()) return contents;
  listing.require_sound(contents.main);
  find_exchange_scan(listing);
  return contents;
}

}  // namespace
}  // namespace hdf5

Format hdf5_format() {
  return {.name = "HDF5",
          .endings = {".h5", ".hdf5", ".hdf", ".nxs", ".nx"},
          .magic = {{0, "\x89HDF\r\n"}},
          .open = hdf5::open_hdf5,
          .write = hdf5::write_exchange,
          .write_header = hdf5::write_exchange_header,
          .keeps_parts = true};
}

}  // namespace lockstep::io
