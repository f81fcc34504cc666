#include "core/io/format.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "core/io/formats/zarr/store.hpp"
#include "core/io/layout.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/io/stamp.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

bool has_ending(const Path& file, const Names& endings) {
  return std::ranges::any_of(endings,
                             [name = lower_case(file.filename())](const std::string& ending) {
                               return name.ends_with(ending);
                             });
}

const Format& format_to_open(const Path& file, const std::string& dataset) {
  if (access(file.c_str(), R_OK) != 0) throw InputError(system_message());
  if (zarr::is_store(file)) return *format_for("any.zarr");
  if (!std::filesystem::is_regular_file(file)) throw InputError("it is not a plain file");
  if (std::filesystem::file_size(file) == 0) throw InputError("the file is empty");
  if (describes_raw(dataset)) return *format_for("any.raw");
  if (has_ending(file, {".czi", ".nd2", ".lif", ".lof", ".oib", ".oif", ".oir", ".vsi", ".zvi"})) {
    throw InputError(fmt::format(
        "this is a microscope vendor's format; Bio-Formats turns it into OME-TIFF: bfconvert {} {}",
        shell_word(file), shell_word(Path(file).replace_extension(".ome.tif"))));
  }
  const Format* named = format_for(file);
  const Format* inside = format_inside(file);
  // A file of a format that has no signature may begin with any bytes.
  const bool marked = named && (!named->magic.empty() || named->name == "text");
  if (marked && inside && inside->name != named->name) {
    throw InputError(fmt::format("it is named as {}, but holds {}; give it the ending {}",
                                 named->name, inside->name, inside->endings.front()));
  }
  if (named || inside) return named ? *named : *inside;
  if (zarr::has_metadata(file.parent_path()))
    throw InputError(
        "its format is unknown; to open the Zarr store that it is in, name the folder");
  throw InputError(fmt::format(
      "its format is unknown. Lockstep reads {}, and bare numbers as FILE:uint16,480x640",
      known_endings(false)));
}

}  // namespace

const std::vector<Format>& formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> list{matlab_format(), hdf5_format(),    tiff_format(), png_format(),
                             jpeg_format(),   dicom_format(),   mrc_format(),  bart_format(),
                             raw_format(),    ismrmrd_format(), edf_format(),  fits_format(),
                             nikon_format(),  bruker_format(),  zeiss_format()};
    for (const auto family : {numpy_formats, nifti_formats, matrix_market_formats, table_formats})
      std::ranges::move(family(), std::back_inserter(list));
    std::ranges::move(zarr_formats(), std::back_inserter(list));
    return list;
  }();
  return all;
}

const Format* format_for(const Path& file) {
  const auto found = std::ranges::find_if(
      formats(), [&](const Format& format) { return has_ending(file, format.endings); });
  return found == formats().end() ? nullptr : &*found;
}

bool names_store(const Path& file) {
  const Format* format = format_for(file.has_filename() ? file : file.parent_path());
  return format && format->write_store;
}

const Format* format_inside(const Path& file) {
  const std::string start = plain_bytes(file).text(0, 512);
  const Format* found = nullptr;
  for (const Format& format : formats()) {
    for (const auto& [offset, bytes] : format.magic) {
      // A DICOM file may begin as a TIFF file does.
      if (offset < start.size() && std::string_view(start).substr(offset).starts_with(bytes) &&
          (!found || bytes == "DICM"))
        found = &format;
    }
  }
  return found;
}

std::string known_endings(bool to_write) {
  Names all;
  for (const Format& format : formats()) {
    if (format.write || !to_write) all.push_back(format.endings.front());
  }
  return join(all);
}

FileContents open_file(const Path& file, const std::string& dataset) {
  const FileStamp stamp(file);
  FileContents contents = naming(file, [&] {
    const Format& format = format_to_open(file, dataset);
    FileContents opened = format.open(file, dataset);
    if (opened.arrays.empty()) throw InputError("it holds no array of numbers");
    if (!describes_raw(dataset) && !format.write_store) opened.choose(dataset);
    return opened;
  });
  contents.file = file;
  for (StoredArray& array : contents.arrays) {
    if (const auto step = array.spec.attributes[attribute::value_step];
        step && is_integer(array.spec.dtype))
      array = scaled(array, *step, array.spec.attributes[attribute::value_offset].value_or(0));
    array.spec.attributes.erase("value");
    name_errors(array, file);
    watch(array, {stamp});
  }
  return contents;
}

}  // namespace lockstep::io
