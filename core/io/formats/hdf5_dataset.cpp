// This file reads one dataset's elements, and checks its storage for faults.

#include <algorithm>
#include <climits>
#include <cstdlib>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/io/formats/hdf5.hpp"
#include "core/io/layout.hpp"
#include "core/io/stamp.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

void read_dataset(const Path& file, const std::string& name, const ArraySpec& spec, const Box& box,
                  const Array& into, const Monitor& monitor) {
  const Object root = open_for_reading(file);
  bool filtered = false;
  {
    const Object dataset = root.open(name);
    const Object type(H5Dget_type(dataset.id()), "reading a type");
    const haddr_t offset = H5Dget_offset(dataset.id());
    // Contiguous data is read directly on all cores, which the library's lock would prevent.
    if (offset != HADDR_UNDEF && H5Dget_storage_size(dataset.id()) > 0 &&
        H5Tequal(type.id(), native_type(spec.dtype, dataset).id()) > 0)
      return laid_out([own = dataset.file()] { return plain_bytes(own); },
                      {spec, static_cast<Index>(offset)})
          .fill(box, into, monitor);
    filtered = H5Pget_nfilters(layout_of(dataset).id()) > 0;
  }
  parallel_ranges(
      std::ssize(into.memory().bytes()), Index{1} << 22, {monitor.stop},
      [&](Range bytes) { into.memory().slice(bytes.from, bytes.size()).prepare_for_writing(); });
  // With no cache, only the wanted part of an uncompressed chunk is read.
  const auto tune = [&](hid_t access) {
    if (!filtered) H5Pset_chunk_cache(access, 0, 0, 0);
  };
  transfer(root.open(name, tune), box, into, false, monitor);
}

void require_filters(const Object& layout) {
  for (int i = 0; i < H5Pget_nfilters(layout.id()); ++i) {
    std::array<char, 80> title{};
    const H5Z_filter_t filter = H5Pget_filter2(layout.id(), i, nullptr, nullptr, nullptr,
                                               title.size() - 1, title.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    const std::map<int, std::string> known{
        {307, "bzip2"}, {32001, "Blosc"},     {32004, "LZ4"},   {32008, "bitshuffle"},
        {32013, "ZFP"}, {32015, "Zstandard"}, {32026, "Blosc2"}};
    throw InputError(fmt::format(
        "it needs the HDF5 filter {} ({}); name the folder of that plugin in HDF5_PLUGIN_PATH",
        filter, known.contains(filter) ? known.at(filter) : title.data()));
  }
}

/// A run of a dataset's bytes in an external raw file.
struct ExternalSegment {
  Path file;
  Index offset;
  Index size;
};

/// Finds an external file. The library would look only in the current folder, where an unrelated
/// file may have that name.
Path external_file(const std::string& name, const Path& holder) {
  std::error_code absent;
  const char* prefix = std::getenv("HDF5_EXTFILE_PREFIX");
  for (const Path& file :
       {Path(prefix ? prefix : holder.parent_path()) / name, holder.parent_path() / name,
        std::filesystem::canonical(holder, absent).parent_path() / name, Path(name),
        holder.parent_path() / Path(name).filename()}) {
    if (std::filesystem::is_regular_file(file, absent)) return file;
  }
  throw InputError(fmt::format("its values are in the file {}, which is missing", name));
}

std::vector<ExternalSegment> external_segments(const Object& dataset, const Object& layout,
                                               Index bytes) {
  std::vector<ExternalSegment> segments;
  for (int i = 0; i < H5Pget_external_count(layout.id()) && bytes > 0; ++i) {
    std::array<char, PATH_MAX> name{};
    off_t offset = 0;
    hsize_t size = 0;
    check(H5Pget_external(layout.id(), i, name.size() - 1, name.data(), &offset, &size),
          "listing its storage");
    const ExternalSegment& segment =
        segments.emplace_back(ExternalSegment{external_file(name.data(), dataset.file()), offset,
                                              static_cast<Index>(std::min<hsize_t>(size, bytes))});
    const Index held = naming(segment.file, [&] { return plain_bytes(segment.file).size; });
    if (offset < 0 || held - offset < segment.size)
      throw InputError(fmt::format("its values are in the file {}, which is cut short: it has {}",
                                   segment.file.string(), counted(held, "byte")));
    bytes -= segment.size;
  }
  return segments;
}

Index read_segments(const std::vector<ExternalSegment>& segments, Index offset,
                    std::span<std::byte> out) {
  Index done = 0;
  for (const ExternalSegment& segment : segments) {
    const Index count = std::min(segment.size - offset, std::ssize(out) - done);
    if (count > 0)
      plain_bytes(segment.file).read(segment.offset + offset, out.subspan(done, count));
    done += std::max<Index>(0, count);
    offset = std::max<Index>(0, offset - segment.size);
  }
  return done;
}

/// Makes the array read its external files directly, as the library would read zeros past the end
/// of a short file.
void inspect_external(const Object& dataset, const Object& layout, StoredArray& array,
                      const DatasetInspection& inspection) {
  const Object type(H5Dget_type(dataset.id()), "reading a type");
  const Object native = native_type(array.spec.dtype, dataset);
  const bool swapped = H5Tget_order(type.id()) == H5T_ORDER_BE;
  const bool half = H5Tget_class(type.id()) == H5T_FLOAT && H5Tget_size(type.id()) == 2;
  if (swapped) H5Tset_order(native.id(), H5T_ORDER_BE);
  if (!half && H5Tget_class(type.id()) != H5T_ENUM && H5Tequal(type.id(), native.id()) <= 0)
    throw InputError(
        "its values are in other files, in a type that cannot be read; h5repack -l CONTI brings "
        "them in");
  const Index bytes = array.spec.size() * static_cast<Index>(H5Tget_size(type.id()));
  const std::vector<ExternalSegment> segments = external_segments(dataset, layout, bytes);
  const StoredArray stored =
      laid_out([=] { return Bytes{std::bind_front(read_segments, segments), bytes}; },
               {array.spec, 0, swapped, half});
  array.read = stored.read;
  array.fill = stored.fill;
  std::vector<FileStamp> stamps;
  stamps.reserve(segments.size());
  for (const ExternalSegment& segment : segments)
    stamps.emplace_back(inspection.files.emplace_back(segment.file));
  watch(array, stamps);
}

}  // namespace

std::optional<StoredArray> open_dataset(const Path& file, const Object& dataset,
                                        const std::string& name) {
  if (H5Iget_type(dataset.id()) != H5I_DATASET) return std::nullopt;
  const Object space(H5Dget_space(dataset.id()), "reading the shape of " + name);
  const auto dtype = dtype_of(dataset);
  if (!dtype || H5Sget_simple_extent_type(space.id()) == H5S_NULL) return std::nullopt;
  ArraySpec spec = claimed_spec(*dtype, shape_of(dataset));
  read_attributes(dataset, spec);
  StoredArray array =
      filled_by(spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
        read_dataset(file, name, spec, box, into, monitor);
      });
  array.name = name;
  return array;
}

void inspect(const Object& dataset, StoredArray& array, const DatasetInspection& inspection) {
  const FileStamp stamp(inspection.files.emplace_back(dataset.file()));
  const Object layout = layout_of(dataset);
  const H5D_layout_t kind = H5Pget_layout(layout.id());
  if (kind == H5D_VIRTUAL) {
    array.separable_axes = std::min(1, array.spec.rank());
    inspect_virtual(dataset, array, inspection);
  } else if (array.spec.size() == 0) {
    return;
  } else if (H5Pget_external_count(layout.id()) > 0) {
    inspect_external(dataset, layout, array, inspection);
  } else {
    require_filters(layout);
    const auto stored = static_cast<Index>(H5Dget_storage_size(dataset.id()));
    const auto width =
        static_cast<Index>(H5Tget_size(Object(H5Dget_type(dataset.id()), "reading a type").id()));
    if (stored == 0)
      throw NeverWritten(fmt::format("it has the shape of {}, but no data was ever written to it",
                                     describe(array.spec)));
    array.separable_axes = array.spec.rank();
    if (kind == H5D_CHUNKED) {
      find_missing_chunks(dataset, array, inspection);
    } else {
      require_room(array.spec, array.spec.size() * width,
                   std::min(stored, plain_bytes(dataset.file()).size));
    }
  }
  watch(array, {stamp});
}

}  // namespace lockstep::io::hdf5
