// A Zeiss Xradia file is an OLE compound file with a stream for each image and for each setting. A
// .txrm file holds a scan, a .txm file a volume and a .xrm file one image.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/layout.hpp"
#include "core/io/scanners/compound_file.hpp"
#include "core/io/scanners/scanner_scan.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

class XradiaFile {
 public:
  explicit XradiaFile(const Path& file) : streams_(file) {}

  [[nodiscard]] bool has(const std::string& path) const {
    return streams_.stream(path).has_value();
  }

  [[nodiscard]] std::optional<Index> integer(const std::string& path) const {
    const auto stream = streams_.stream(path);
    if (!stream || stream->size < 4) return std::nullopt;
    return number_at<std::int32_t>(stream->text(0, 4), 0);
  }

  /// The first `count` numbers of a stream, or none if it is absent or empty. A single number
  /// stands for them all.
  [[nodiscard]] Numbers reals(const std::string& path, Index count) const {
    const auto stream = streams_.stream(path);
    const std::string bytes = stream ? stream->text(0, 4 * count) : "";
    if (bytes.empty()) return {};
    if (bytes.size() != 4 && std::ssize(bytes) < 4 * count)
      throw InputError(fmt::format("its {} has {} for {} images", path,
                                   counted(std::ssize(bytes) / 4, "number"), count));
    Numbers values(count);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = number_at<float>(bytes, 4 * i % bytes.size());
      if (!(std::abs(values[i]) < 1e9))
        throw InputError(fmt::format("its {} holds {}", path, values[i]));
    }
    return values;
  }

  /// The number in a stream, or 0 if it is absent.
  [[nodiscard]] double real(const std::string& path) const {
    const Numbers values = reals(path, 1);
    return values.empty() ? 0 : values[0];
  }

  /// Stacks `count` images, whose type is in the storage `described`.
  [[nodiscard]] StoredArray images(const std::string& described, Index count,
                                   const std::function<std::string(Index)>& path_of) const {
    const std::map<Index, DType> types{{3, DType::uint8}, {5, DType::uint16}, {10, DType::float32}};
    const Index type = integer(described + "/DataType").value_or(0);
    if (!types.contains(type))
      throw InputError(fmt::format("its {} has the unknown data type {}", described, type));
    const ArraySpec spec =
        claimed_spec(types.at(type), {integer("ImageInfo/ImageHeight").value_or(0),
                                      integer("ImageInfo/ImageWidth").value_or(0)});
    std::vector<StoredArray> frames;
    for (Index i = 0; i < count; ++i) {
      const auto stream = streams_.stream(path_of(i));
      if (!stream) throw InputError(fmt::format("its {} is missing", path_of(i)));
      if (spec.size() == 0 || stream->size != spec.bytes())
        throw InputError(fmt::format("its {} has {}, which does not fit {}", path_of(i),
                                     counted(stream->size, "byte"), describe(spec)));
      frames.push_back(laid_out([bytes = *stream] { return bytes; }, {spec}));
    }
    return stacked(frames, {{"z", count}});
  }

 private:
  CompoundFile streams_;
};

std::string xradia_image_path(Index image) {
  return fmt::format("ImageData{}/Image{}", image / 100 + 1, image + 1);
}

/// Finds the reference images, and the gains that make up for the views' other exposures.
void set_xradia_flats(ViewCorrection& correction, const XradiaFile& file, Index views) {
  if (file.integer("ImageInfo/OriginalDataRefCorrected") == 1) return;
  const Index several = file.has("MultiReferenceData/Image1")
                            ? file.integer("MultiReferenceData/TotalRefImages").value_or(0)
                            : 0;
  const std::string storage = several > 0 ? "MultiReferenceData" : "ReferenceData";
  if (several > 0 || file.has("ReferenceData/Image")) {
    correction.flats = file.images(storage, std::max<Index>(several, 1), [&](Index i) {
      return several > 0 ? fmt::format("{}/Image{}", storage, i + 1) : storage + "/Image";
    });
    correction.flats_span_scan = true;
  }
  const Numbers seconds = file.reals("ImageInfo/ExpTimes", views);
  if (seconds.empty() || std::ranges::min(seconds) <= 0) return;
  double reference = file.real(storage + "/ImageInfo/ExpTimes");
  if (reference <= 0) reference = file.real(storage + "/ExpTime");
  if (reference <= 0 || !correction.flats) reference = std::ranges::min(seconds);
  for (const double own : seconds) correction.gains.push_back(reference / own);
}

/// A distance from the axis in mm, or 0 if it is not stated. Its sign only tells the side.
double xradia_distance(const XradiaFile& file, const std::string& path, Index views) {
  const Numbers distances = file.reals(path, views);
  if (distances.empty()) return 0;
  const auto [least, most] = std::ranges::minmax(distances);
  if (most - least > 0.01 * std::abs(most))
    throw InputError(fmt::format(
        "its {} changes from {:g} to {:g} mm; give FILE:data as the scan, and its geometry as the "
        "input vectors",
        path, least, most));
  return std::abs(distances[0]);
}

/// With both axes mirrored, the recorded angles hold and a volume has the handedness of Zeiss's
/// own.
ScannerScan xradia_scan(const XradiaFile& file, const StoredArray& images, double voxel) {
  const Index views = images.spec.extent(0);
  ScannerScan scan{.views = images,
                   .mirror_rows = true,
                   .mirror_columns = true,
                   .degrees = file.reals("ImageInfo/Angles", views),
                   .pixel = voxel};
  set_xradia_flats(scan.correction, file, views);

  // Each stored image is to be moved towards later columns and rows by its shifts.
  Numbers across = file.reals("Alignment/X-Shifts", views);
  Numbers down = file.reals("Alignment/Y-Shifts", views);
  across.resize(views);
  down.resize(views);
  const bool moved = across != Numbers(views) || down != Numbers(views);
  for (Index i = 0; moved && i < views; ++i)
    scan.correction.maps.push_back(Homography::shift(-across[i], -down[i]));

  // The centre shift adds to those shifts. It is 0 until a reconstruction is set up, and its place
  // depends on the software's version.
  double shift = file.real("AutoRecon/CenterShift");
  if (shift == 0) shift = file.real("ReconSettings/CenterShift");
  if (shift != 0)
    scan.attributes.set(attribute::center,
                        static_cast<double>(images.spec.extent(2) - 1) / 2 + shift);

  if (file.integer("ImageInfo/XrayGeometry").value_or(1) != 1) {
    scan.attributes.set(attribute::geometry, "parallel");
  } else {
    const double source = xradia_distance(file, "ImageInfo/StoRADistance", views);
    const double beyond = xradia_distance(file, "ImageInfo/DtoRADistance", views);
    // Both read 1 where the instrument does not know them.
    if (source > 1e-3 && (source != 1 || beyond != 1)) {
      scan.set_cone(source, source + beyond);
      scan.pixel *= (source + beyond) / source;
    }
  }
  scan.pixel_height = scan.pixel;
  return scan;
}

FileContents open_zeiss(const Path& path, const std::string& dataset) {
  const XradiaFile file(path);
  const Index planned = file.integer("ImageInfo/NoOfImages").value_or(0);
  if (planned < 1) throw InputError("it has no images, or is not a Zeiss Xradia file");
  const Index taken = file.integer("ImageInfo/ImagesTaken").value_or(0);
  const Index count =
      taken > 0 && taken < planned && !file.has(xradia_image_path(taken)) ? taken : planned;
  StoredArray images = file.images("ImageInfo", count, xradia_image_path);
  if (count < planned)
    images.warnings.push_back(
        fmt::format("it was stopped after {} of its {} images", count, planned));
  const double voxel = std::max(0.0, file.real("ImageInfo/PixelSize") / 1000);

  const std::string ending = lower_case(path.extension());
  const bool is_scan = ending == ".txrm" && file.has("ImageInfo/Angles") &&
                       file.integer("ImageInfo/AcquisitionMode").value_or(0) == 0;
  StoredArray data = images;
  data.spec.axes[1].spacing = data.spec.axes[2].spacing = voxel;
  if (ending == ".txm") data.spec.axes[0].spacing = voxel;
  if (ending == ".xrm" && count == 1) {
    data = filled_by({data.spec.dtype, {data.spec.axes[1], data.spec.axes[2]}},
                     [images](const Box& box, const Array& into, const Monitor& monitor) {
                       read_into(images, {{0, 1}, box[0], box[1]}, into.memory(), monitor);
                     });
  }
  data.name = "data";
  FileContents contents{.format = "Zeiss Xradia", .file = path, .arrays = {data}};
  if (dataset.empty()) contents.main = "data";
  if (!is_scan) return contents;

  rename_axes(contents.arrays[0].spec, {"angle", "row", "column"});
  if (dataset == "data") return contents;
  ScannerScan scan = xradia_scan(file, images, voxel);
  scan.warnings = images.warnings;
  if (scan.correction.flats) {
    contents.arrays.push_back(*scan.correction.flats);
    contents.arrays.back().name = "reference";
    rename_axes(contents.arrays.back().spec, {"frame", "row", "column"});
  }
  const bool use = dataset.empty() || dataset == "scan";
  add_scan(contents, "scan", scan, use);
  if (use) contents.parts["scan"] = "scan";
  return contents;
}

}  // namespace

Format zeiss_format() { return {"Zeiss Xradia", {".txrm", ".txm", ".xrm"}, {}, open_zeiss}; }

}  // namespace lockstep::io
