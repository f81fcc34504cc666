#pragma once

#include <string_view>

#include "core/base/system.hpp"
#include "core/io/file.hpp"

namespace lockstep::io {

/// What a format may store beside an array.
struct Extras {
  std::string pipeline;
  Environment environment;
  Arrays parts;                 ///< A scan's "flats" and "darks".
  bool exact = false;           ///< The array already has the type that it must be stored in.
  Index room = Index{1} << 29;  ///< The bytes of memory that a store's writer may take.
};

/// A file format. Its functions throw InputError with only the cause, and callers add the path.
struct Format {
  struct Magic {
    std::size_t offset;
    std::string_view bytes;
  };

  /// A sidecar file that is written beside the array's file.
  struct Sidecar {
    Path file;
    std::string text;
  };

  std::string name;
  Names endings;
  std::vector<Magic> magic;  ///< Any one of these signatures identifies the format.
  FileContents (*open)(const Path& file, const std::string& dataset);
  void (*write)(const Path& file, const Array& array, const Extras& extras,
                const Monitor& monitor) = nullptr;

  /// The type in which the format stores such an array; null if it keeps every type. Throws
  /// InputError if it cannot store the array.
  DType (*holds)(const ArraySpec& spec) = nullptr;

  void (*write_sparse)(const Path& file, const SparseMatrix& matrix,
                       const Monitor& monitor) = nullptr;
  /// Makes the sidecar. `written` is the temporary path of the array's file, and is empty before
  /// that is written.
  Sidecar (*sidecar)(const Path& file, ArraySpec spec, const Path& written) = nullptr;

  /// Writes all of a file except the elements, and returns the offset at which those go,
  /// contiguously.
  Index (*write_header)(const Path& file, const ArraySpec& spec, const Extras& extras) = nullptr;

  /// This is set for a format whose file is a store: a folder that is written part by part, and
  /// replaced whole. It fills the empty `folder`, and its messages name the store as `shown`.
  void (*write_store)(const Path& folder, const Path& shown, const Source& array,
                      const Extras& extras, const Monitor& monitor) = nullptr;

  bool is_image = false;  ///< A folder of such files is read as a stack.
  bool keeps_parts = false;
  /// `holds` then gives only the type that the format's usual readers can open.
  bool holds_any_type = false;
};

const std::vector<Format>& formats();

/// Finds a format by the file's ending, in any letter case. Returns null for an unknown ending.
const Format* format_for(const Path& file);

/// Whether the name has a store's ending. A shell adds a / to it if the store exists.
bool names_store(const Path& file);

/// Finds a format by the file's first bytes. Returns null if they match none.
const Format* format_inside(const Path& file);

/// Lists an ending for each format, as in ".npy, .tif, ...".
std::string known_endings(bool to_write);

/// Opens one file in its format. Errors name the file, including those of later reads.
FileContents open_file(const Path& file, const std::string& dataset);

// These functions are defined in formats/.
std::vector<Format> numpy_formats();
std::vector<Format> nifti_formats();
std::vector<Format> matrix_market_formats();
std::vector<Format> table_formats();
std::vector<Format> zarr_formats();
Format tiff_format();
Format hdf5_format();
Format ismrmrd_format();
Format matlab_format();
Format bart_format();
Format mrc_format();
Format edf_format();
Format fits_format();
Format dicom_format();
Format png_format();
Format jpeg_format();
Format raw_format();

/// Opens a MATLAB file of version 7.3, which is HDF5.
FileContents open_matlab_73(const Path& file, const std::string& dataset);

/// Whether a dataset's name is really a raw file's description, as in "uint16,480x640".
bool describes_raw(const std::string& dataset);

/// Opens each DICOM series among the files as one array, with its slices in order of position.
FileContents open_dicom_series(const std::vector<Path>& files, const std::string& dataset);

}  // namespace lockstep::io
