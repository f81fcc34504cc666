// DICOM through DCMTK. Every frame of every file is a slice, and a series is its slices in order.

#include <algorithm>
#include <cmath>

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

void require_good(const OFCondition& status) {
  if (status.bad())
    throw InputError(
        fmt::format("it is damaged or cut short, or no DICOM file; DCMTK says: {}", status.text()));
}

/// The pixels stay in the file until they are asked for.
std::unique_ptr<DcmFileFormat> load_dicom(const Path& file) {
  [[maybe_unused]] static const bool prepared = [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    // The tarball brings the dictionary of tags with it.
    if (const Path own = program_folder() / "../share/lockstep/dicom.dic";
        std::filesystem::exists(own))
      setenv("DCMDICTPATH", own.c_str(), 0);
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    return true;
  }();
  auto loaded = std::make_unique<DcmFileFormat>();
  require_good(loaded->loadFile(file.c_str()));
  return loaded;
}

/// Where a frame's tags may be: among its own, those that all frames share, or the file's.
class FrameTags {
 public:
  FrameTags(DcmDataset& data, Index frame) : places_{nullptr, nullptr, &data} {
    data.findAndGetSequenceItem(DCM_PerFrameFunctionalGroupsSequence, places_[0], frame);
    data.findAndGetSequenceItem(DCM_SharedFunctionalGroupsSequence, places_[1], 0);
  }

  [[nodiscard]] std::string text(const DcmTagKey& tag, Index index = 0) const {
    OFString found;
    for (DcmItem* place : places_) {
      if (place && place->findAndGetOFString(tag, found, index, place != places_[2]).good()) break;
    }
    return found.c_str();
  }

  [[nodiscard]] double number(const DcmTagKey& tag, double otherwise, Index index = 0) const {
    const std::string written = text(tag, index);
    const double value =
        parse_number(written.substr(written.starts_with('+') ? 1 : 0)).value_or(NAN);
    return std::isfinite(value) ? value : otherwise;
  }

  [[nodiscard]] Index count(const DcmTagKey& tag, Index otherwise) const {
    return static_cast<Index>(std::clamp(number(tag, static_cast<double>(otherwise)), 0.0, 1e9));
  }

  /// Along the normal of its plane; NaN if it has none.
  [[nodiscard]] double position() const {
    const auto along = [&](Index i) { return number(DCM_ImageOrientationPatient, NAN, i); };
    double sum = 0;
    for (Index i = 0; i < 3; ++i) {
      const Index j = (i + 1) % 3;
      const Index k = (i + 2) % 3;
      sum += number(DCM_ImagePositionPatient, NAN, i) *
             (along(j) * along(3 + k) - along(k) * along(3 + j));
    }
    return sum;
  }

 private:
  std::array<DcmItem*, 3> places_;
};

DcmPixelData& pixels_of(DcmDataset& data) {
  DcmElement* element = nullptr;
  auto* pixels = data.findAndGetElement(DCM_PixelData, element).good()
                     ? dynamic_cast<DcmPixelData*>(element)
                     : nullptr;
  if (!pixels) throw InputError("it is cut short: it describes an image, but has no pixel data");
  return *pixels;
}

Array read_frame(const Path& file, Index frame, const ArraySpec& spec) {
  const auto loaded = load_dicom(file);
  DcmDataset& data = *loaded->getDataset();
  const FrameTags tags(data, frame);
  const bool planar = spec.rank() == 3 && tags.count(DCM_PlanarConfiguration, 0) == 1;
  const Memory even(spec.bytes() + spec.bytes() % 2);
  Uint32 fragment = 0;
  OFString colours;
  require_good(pixels_of(data).getUncompressedFrame(&data, frame, fragment, even.bytes().data(),
                                                    even.bytes().size(), colours));
  Array image(planar ? transpose(spec, {2, 0, 1}) : spec, even.slice(0, spec.bytes()));
  // The bits above those that are stored may hold an overlay, or not repeat the sign.
  const Index spare = 8 * size_of(spec.dtype) - tags.count(DCM_BitsStored, 0);
  with_type(spec.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      if (spare <= 0 || spare >= 8 * size_of(spec.dtype)) return;
      for (T& value : image.writable<T>())
        value = static_cast<T>(static_cast<T>(value << spare) >> spare);
    }
  });
  return planar ? transpose(image, {1, 2, 0}) : image;
}

struct Slice {
  StoredArray image;
  Path file;
  std::string series;
  std::string series_name;
  double position;
  std::pair<Index, Index> order;
  double slope;
  double intercept;
};

ArraySpec frame_spec(const FrameTags& tags) {
  const Index bits = tags.count(DCM_BitsAllocated, 0);
  const auto dtype = find_dtype(tags.count(DCM_PixelRepresentation, 0) == 1 ? 'i' : 'u', bits / 8);
  if (!dtype || bits % 8 != 0)
    throw InputError(fmt::format("its pixels, of {} bits, cannot be read", bits));
  Shape shape{tags.count(DCM_Rows, 0), tags.count(DCM_Columns, 0)};
  if (const Index samples = tags.count(DCM_SamplesPerPixel, 1); samples > 1)
    shape.push_back(samples);
  ArraySpec spec = claimed_spec(*dtype, shape);
  if (spec.size() == 0) throw InputError("it is cut short, or its image has no size");
  name_as_image(spec, shape.size() == 3);
  for (int axis = 0; axis < 2; ++axis)
    spec.axes[axis].spacing =
        std::abs(tags.number(DCM_PixelSpacing, tags.number(DCM_ImagerPixelSpacing, 0, axis), axis));
  return spec;
}

/// None if it is no image, as reports and directories are not.
std::vector<Slice> slices_in(const Path& file) {
  const auto loaded = load_dicom(file);
  DcmDataset& data = *loaded->getDataset();
  if (!data.tagExists(DCM_Rows)) {
    const char* kind = nullptr;
    loaded->getMetaInfo()->findAndGetString(DCM_MediaStorageSOPClassUID, kind);
    if (kind && dcmIsImageStorageSOPClassUID(kind))
      throw InputError("it is cut short: it is an image, but has no rows");
    return {};
  }
  const ArraySpec spec = frame_spec({data, 0});
  const Index frames = std::max<Index>(1, FrameTags(data, 0).count(DCM_NumberOfFrames, 1));
  const DcmXfer syntax(data.getOriginalXfer());
  DcmPixelData& pixels = pixels_of(data);
  if (!pixels.canChooseRepresentation(EXS_LittleEndianExplicit, nullptr))
    throw InputError(fmt::format("DCMTK cannot undo its compression, {}; gdcmconv --raw can",
                                 syntax.getXferName()));
  const Index size = plain_bytes(file).size;
  if (syntax.isEncapsulated() && frames > size / 8)
    throw InputError(fmt::format("it is too small for its {} frames", frames));
  constexpr Index best_ratio = 4096;
  const ArraySpec all = claimed_spec(spec.dtype, {frames, spec.extent(0), spec.stride(0)});
  require_room(all, all.bytes(), syntax.isEncapsulated() ? size : pixels.getLength(),
               syntax.isEncapsulated() ? best_ratio : 1);
  std::vector<Slice> slices;
  for (Index frame = 0; frame < frames; ++frame) {
    const FrameTags tags(data, frame);
    const double slope = tags.number(DCM_RescaleSlope, tags.number(DCM_DoseGridScaling, 1));
    slices.push_back(
        {read_whole(spec, [=](const Monitor&) { return read_frame(file, frame, spec); }),
         file,
         tags.text(DCM_SeriesInstanceUID),
         "series" + tags.text(DCM_SeriesNumber),
         tags.position(),
         {tags.count(DCM_InstanceNumber, 0), frame},
         slope == 0 ? 1 : slope,
         tags.number(DCM_RescaleIntercept, 0)});
  }
  return slices;
}

/// Sorts the slices, and gives the axes that they lie along: z, or t and z if places repeat.
std::vector<Axis> arrange(std::vector<Slice>& slices, Names& warnings) {
  const Index count = std::ssize(slices);
  std::ranges::stable_sort(slices, {}, &Slice::order);
  if (count == 1) return {};
  if (!std::ranges::all_of(slices,
                           [](const Slice& slice) { return std::abs(slice.position) < 1e9; }))
    return {{"z", count}};
  const auto place = [](const Slice& slice) { return std::llround(slice.position * 1e4); };
  std::map<Index, std::vector<Slice>> places;
  for (const Slice& slice : slices) places[place(slice)].push_back(slice);
  const Index depth = std::ssize(places);
  std::vector<double> steps;
  Index z = 0;
  for (const auto& [position, here] : places) {
    if (std::ssize(here) * depth != count)
      throw InputError(
          fmt::format("{}: its position has {}, but the series has {} at {}; is a file missing, or "
                      "there twice?",
                      here[0].file.string(), counted(std::ssize(here), "image"), count,
                      counted(depth, "position")));
    for (Index t = 0; t < std::ssize(here); ++t) slices[t * depth + z] = here[t];
    if (z++ > 0) steps.push_back(here[0].position - slices[z - 2].position);
  }
  if (depth == 1) return {{"t", count}};
  std::ranges::sort(steps);
  const double usual = steps[(steps.size() - 1) / 2];
  if (steps.back() - steps.front() > 0.05 * usual)
    warnings.push_back(fmt::format("its slices are from {:g} to {:g} mm apart; is one missing?",
                                   steps.front(), steps.back()));
  if (depth == count) return {{"z", depth, usual}};
  return {{"t", count / depth}, {"z", depth, usual}};
}

StoredArray series_of(std::vector<Slice> slices, bool name_files) {
  Names warnings;
  const std::vector<Axis> leading = arrange(slices, warnings);
  const bool rescaled = std::ranges::any_of(
      slices, [](const Slice& slice) { return slice.slope != 1 || slice.intercept != 0; });
  std::vector<StoredArray> images;
  std::vector<Path> files;
  for (const Slice& slice : slices) {
    images.push_back(rescaled ? scaled(slice.image, slice.slope, slice.intercept) : slice.image);
    files.push_back(slice.file);
    if (name_files) name_errors(images.back(), slice.file);
  }
  require_alike(images, files);
  StoredArray series = leading.empty() ? images[0] : stacked(images, leading);
  series.warnings = warnings;
  return series;
}

FileContents open_dicom(const Path& file, const std::string& /*dataset*/) {
  std::vector<Slice> slices = slices_in(file);
  if (slices.empty()) throw InputError("it holds no image, or is cut short");
  return {.format = "DICOM", .arrays = {series_of(std::move(slices), false)}};
}

}  // namespace

std::vector<StoredArray> open_dicom_series(const std::vector<Path>& files) {
  std::map<std::string, std::vector<Slice>> series;
  for (const Path& file : files) {
    for (Slice& slice : naming(file, [&] { return slices_in(file); }))
      series[slice.series].push_back(std::move(slice));
  }
  if (series.empty())
    throw InputError(files[0].string() + ": it holds no image, and nor do the files beside it");
  std::vector<StoredArray> arrays;
  for (const auto& [id, slices] : series) {
    std::string name = series.size() > 1 ? slices[0].series_name : "";
    if (find_named(arrays, name)) name = id;
    arrays.emplace_back(series_of(slices, true)).name = name;
  }
  return arrays;
}

Format dicom_format() {
  return {.name = "DICOM",
          .endings = {".dcm", ".dicom", ".ima"},
          .magic = {{128, "DICM"}},
          .open = open_dicom,
          .is_image = true};
}

}  // namespace lockstep::io
