// This file reads and writes NIfTI-1 and NIfTI-2. It uses the NIfTI library only for headers and
// their byte order, because the library's own I/O prints its errors and pads a short file with
// zeros.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nifti2_io.h>

#include "core/array/placement.hpp"
#include "core/io/format.hpp"
#include "core/io/formats/nifti_geometry.hpp"
#include "core/io/layout.hpp"
#include "core/io/stamp.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// The list is in the order of DType.
constexpr std::array<short, 12> nifti_types{DT_INT8,    DT_UINT8,   DT_INT16,     DT_UINT16,
                                            DT_INT32,   DT_UINT32,  DT_INT64,     DT_UINT64,
                                            DT_FLOAT32, DT_FLOAT64, DT_COMPLEX64, DT_COMPLEX128};

template <class Header>
ArraySpec nifti_spec(const Header& header, bool colour) {
  const auto* type = std::ranges::find(nifti_types, colour ? DT_UINT8 : header.datatype);
  if (type == nifti_types.end())
    throw InputError(
        fmt::format("its type, {}, cannot be read", nifti_datatype_string(header.datatype)));
  const auto rank = static_cast<Index>(header.dim[0]);
  if (rank < 1 || rank > 7) throw InputError(fmt::format("its header claims {} dimensions", rank));
  Shape shape(std::reverse_iterator(&header.dim[1] + rank), std::reverse_iterator(&header.dim[1]));
  if (colour) shape.push_back(header.datatype == DT_RGB24 ? 3 : 4);
  ArraySpec spec = claimed_spec(static_cast<DType>(type - nifti_types.begin()), shape);
  name_as_image(spec, colour);
  if (rank == 5) spec.axes[0].name = "c";
  nifti_2_header geometry{};
  nifti::copy_geometry(header, geometry);
  // An Analyze header has no magic string, and holds other fields where NIfTI has its transforms.
  if (header.magic[0] != 'n') geometry.qform_code = geometry.sform_code = geometry.xyzt_units = 0;
  nifti::read_geometry(geometry, spec);
  return spec;
}

template <class Header>
FileContents open_with(std::string_view bytes, bool swapped, int version, const Path& file) {
  auto header = number_at<Header>(bytes, 0);
  if (swapped) swap_nifti_header(&header, version);
  const bool paired = header.magic[1] != '+';
  const Path data = paired ? Path(file).replace_extension(".img") : file;
  const auto offset = static_cast<double>(header.vox_offset);
  if (!(offset >= 0 && offset < 1e15)) throw InputError("its header has an impossible offset");
  const bool colour = header.datatype == DT_RGB24 || header.datatype == DT_RGBA32;
  const auto open = [=] {
    return paired ? naming(data.filename(), [&] { return open_bytes(data); }) : open_bytes(data);
  };
  StoredArray array = laid_out(
      open, {nifti_spec(header, colour),
             std::max<Index>(static_cast<Index>(offset), paired ? 0 : sizeof header + 4), swapped});
  const double slope = header.scl_slope;
  const double intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
  watch(array, {FileStamp(data)});
  if (!colour && std::isfinite(slope) && slope != 0 && (slope != 1 || intercept != 0))
    array = scaled(array, slope, intercept);
  return {
      .format = fmt::format("NIfTI-{}", version), .other_files = {file, data}, .arrays = {array}};
}

FileContents open_nifti(const Path& named, const std::string& /*dataset*/) {
  const Path file = named.extension() == ".img" ? Path(named).replace_extension(".hdr") : named;
  if (std::error_code unreadable; !std::filesystem::exists(file, unreadable))
    throw InputError(fmt::format(
        "{} is not beside it; if it is bare numbers, describe them as in FILE:uint16,480x640",
        file.filename().string()));
  const std::string bytes = open_bytes(file).text(0, sizeof(nifti_2_header));
  for (const bool swapped : {false, true}) {
    const auto size = number_at<std::uint32_t>(bytes, 0, swapped);
    if (size == sizeof(nifti_1_header)) return open_with<nifti_1_header>(bytes, swapped, 1, file);
    if (size == sizeof(nifti_2_header)) return open_with<nifti_2_header>(bytes, swapped, 2, file);
  }
  throw InputError("it is not a NIfTI file");
}

template <class Header>
std::string nifti_header(Header* made, const ArraySpec& spec) {
  const std::unique_ptr<Header, void (*)(void*)> header(made, std::free);
  if (!header) throw std::bad_alloc();
  header->vox_offset = sizeof(Header) + 4;
  for (int i = spec.rank() + 1; i < 8; ++i) header->dim[i] = 1;
  nifti::copy_geometry(nifti::geometry_of(spec), *header);
  if (const auto step = spec.attributes[attribute::value_step]) {
    using Number = decltype(header->scl_slope);
    header->scl_slope = static_cast<Number>(*step);
    header->scl_inter = static_cast<Number>(spec.attributes[attribute::value_offset].value_or(0));
  }
  return std::string(reinterpret_cast<const char*>(header.get()), sizeof(Header)) +
         std::string(4, '\0');
}

/// NIfTI identifies an axis by its position, so time and channels go before z, which may have
/// length 1.
Array in_nifti_order(const Array& array) {
  const ArraySpec& spec = array.spec();
  ArraySpec placed{spec.dtype, {}, spec.attributes};
  std::vector<int> order;
  for (const char* name : {spec.find_axis("c") ? "c" : colour_axis, "t", "z", "y", "x"}) {
    const auto axis = spec.find_axis(name);
    if (axis) order.push_back(*axis);
    if (!order.empty()) placed.axes.push_back(axis ? spec.axes[*axis] : Axis{name});
  }
  return std::ssize(order) == spec.rank() ? Array(placed, transpose(array, order).memory()) : array;
}

/// Drops the axes of length one from an array that came from BART, which has up to 16 axes.
ArraySpec without_idle_axes(ArraySpec spec) {
  if (!spec.attributes.has(attribute::bart_dimensions.name)) return spec;
  std::erase_if(spec.axes, [](const Axis& axis) {
    return axis.size == 1 && std::ranges::count(Names{"z", "y", "x"}, axis.name) == 0;
  });
  if (Axis* coils = find_named(spec.axes, "coil"); coils && spec.find_axis("t")) coils->name = "c";
  return spec;
}

template <bool Packed>
void write_nifti(const Path& file, const Array& given, const Extras& /*extras*/,
                 const Monitor& monitor) {
  const Array array = in_nifti_order({without_idle_axes(given.spec()), given.memory()});
  ArraySpec spec = array.spec();
  if (spec.rank() == 0) spec.axes.push_back({"x", 1});
  std::array<std::int64_t, 8> dimensions{spec.rank()};
  for (int i = 1; i <= spec.rank(); ++i) dimensions.at(i) = spec.extent(-i);
  const int type = nifti_types.at(static_cast<std::size_t>(spec.dtype));
  FileWriter writer(file, Packed);
  writer.write(std::ranges::max(dimensions) <= std::numeric_limits<short>::max()
                   ? nifti_header(nifti_make_new_n1_header(dimensions.data(), type), spec)
                   : nifti_header(nifti_make_new_n2_header(dimensions.data(), type), spec));
  writer.write(array.memory().bytes(), monitor);
  writer.close();
}

DType nifti_holds(const ArraySpec& spec) {
  if (without_idle_axes(spec).rank() > 7 || spec.size() == 0)
    throw InputError("NIfTI holds up to 7 axes, and none that is empty");
  require_even(spec, "NIfTI");
  return spec.dtype;
}

}  // namespace

std::vector<Format> nifti_formats() {
  return {{"NIfTI",
           {".nii"},
           {{344, {"n+1\0", 4}}, {4, {"n+2\0", 4}}},
           open_nifti,
           write_nifti<false>,
           nifti_holds},
          {"NIfTI", {".nii.gz"}, {}, open_nifti, write_nifti<true>, nifti_holds},
          {"NIfTI", {".img"}, {}, open_nifti}};
}

}  // namespace lockstep::io
