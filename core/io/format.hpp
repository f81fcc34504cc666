#pragma once

#include <string_view>

#include "core/base/system.hpp"
#include "core/io/file.hpp"

namespace lockstep::io {

/// What a format may keep beside an array.
struct Extras {
  std::string pipeline;
  Environment environment;
  Arrays parts;        ///< A scan's "flats" and "darks".
  bool exact = false;  ///< The array already has the type that it is to be stored in.
};

/// A file format. Its functions throw InputError with the cause alone; callers add the path.
struct Format {
  struct Magic {
    std::size_t offset;
    std::string_view bytes;
  };

  /// A second file that goes with what is written.
  struct Companion {
    Path file;
    std::string text;
  };

  std::string name;
  Names endings;
  std::vector<Magic> magic;  ///< Any one of them marks a file as this.
  FileContents (*open)(const Path& file, const std::string& dataset);
  void (*write)(const Path& file, const Array& array, const Extras& extras,
                const Monitor& monitor) = nullptr;

  /// The type that it stores such an array as, if not always its own. Throws if it cannot store it.
  DType (*holds)(const ArraySpec& spec) = nullptr;

  void (*write_sparse)(const Path& file, const SparseMatrix& matrix,
                       const Monitor& monitor) = nullptr;
  /// `written` is where the array's file lies for now; it is empty before there is one.
  Companion (*companion)(const Path& file, ArraySpec spec, const Path& written) = nullptr;

  /// Writes all of a file but the elements, and returns where those go, in one run.
  Index (*lay_out)(const Path& file, const ArraySpec& spec, const Extras& extras) = nullptr;

  bool is_image = false;  ///< A folder of them is a stack.
  bool keeps_parts = false;
  bool holds_any_type = false;  ///< `holds` is then the type that its usual readers open.
};

const std::vector<Format>& formats();

/// By the file's ending, in any letter case; null if it has none that we know.
const Format* format_for(const Path& file);

/// By the file's first bytes; null if they are of no format that we know.
const Format* format_inside(const Path& file);

/// ".npy, .tif, ..."
std::string known_endings(bool to_write);

/// Opens one file by its format. Errors, also those in reading it, name the file.
FileContents open_file(const Path& file, const std::string& dataset);

// Each is in formats/.
std::vector<Format> numpy_formats();
std::vector<Format> nifti_formats();
std::vector<Format> matrix_market_formats();
std::vector<Format> table_formats();
Format tiff_format();
Format hdf5_format();
Format matlab_format();
Format bart_format();
Format mrc_format();
Format dicom_format();
Format png_format();
Format jpeg_format();
Format raw_format();

/// MATLAB's version 7.3, which is HDF5.
FileContents open_matlab_73(const Path& file, const std::string& dataset);

/// Whether a dataset's name is really a raw file's description, as in "uint16,480x640".
bool describes_raw(const std::string& dataset);

/// The files of each series among them as one array, in the order of their positions.
FileContents open_dicom_series(const std::vector<Path>& files, const std::string& dataset);

}  // namespace lockstep::io
