// This file reads what a DICOM file's header says about each of its frames.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <fmt/format.h>

#include "core/io/formats/dicom_tags.hpp"
#include "core/io/layout.hpp"

namespace lockstep::io::dicom {
namespace {

/// The real-world value mapping, if there is exactly one. It is used when there is no modality
/// transform.
ValueMap real_world_values(const Tags& tags) {
  DcmItem* holder = tags.holder_of(DCM_RealWorldValueMappingSequence);
  const auto items =
      holder ? items_of(*holder, DCM_RealWorldValueMappingSequence) : std::vector<DcmItem*>();
  if (items.size() != 1) return {};
  const Tags mapping(*items[0]);
  const Float64* values = nullptr;
  unsigned long count = 0;
  if (items[0]->findAndGetFloat64Array(DCM_RealWorldValueLUTData, values, &count).good() &&
      count > 0) {
    return {.table = std::make_shared<Numbers>(values, values + count),
            .first = std::llround(mapping.number(DCM_RealWorldValueFirstValueMapped, 0))};
  }
  return {mapping.strict_number(DCM_RealWorldValueSlope, 1),
          mapping.strict_number(DCM_RealWorldValueIntercept, 0)};
}

ValueMap modality_table(DcmDataset& data) {
  const std::vector<DcmItem*> items = items_of(data, DCM_ModalityLUTSequence);
  if (items.empty()) return {};
  return lookup_table(*items[0], DCM_LUTDescriptor, DCM_LUTData,
                      Tags(data).count(DCM_PixelRepresentation, 0) == 1);
}

ValueMap rescaling(const Tags& tags) {
  const double slope =
      tags.strict_number(DCM_RescaleSlope, 1) * tags.strict_number(DCM_DoseGridScaling, 1);
  const ValueMap line{slope == 0 ? 1 : slope, tags.strict_number(DCM_RescaleIntercept, 0)};
  return line.is_identity() ? real_world_values(tags) : line;
}

/// `own_place` says that the frame has its own position, rather than only its file's.
std::optional<ImagePlane> plane_of(const Tags& tags, Index frame, bool own_place) {
  const auto triple = [&](const DcmTagKey& tag, Index first) {
    return Vec{tags.number(tag, NAN, first), tags.number(tag, NAN, first + 1),
               tags.number(tag, NAN, first + 2)};
  };
  ImagePlane plane{triple(DCM_ImagePositionPatient, 0), triple(DCM_ImageOrientationPatient, 0),
                   triple(DCM_ImageOrientationPatient, 3)};
  const Vec normal = plane.normal();
  if (!(plane.corner.dot(plane.corner) < 1e18 && std::abs(normal.dot(normal) - 1) < 0.1))
    return std::nullopt;
  for (Vec* side : {&plane.across, &plane.down}) *side = *side * (1 / std::sqrt(side->dot(*side)));
  // The frames of a radiotherapy dose lie along the normal, at relative or absolute offsets.
  if (!own_place) {
    plane.corner =
        plane.corner + plane.normal() * (tags.number(DCM_GridFrameOffsetVector, 0, frame) -
                                         tags.number(DCM_GridFrameOffsetVector, 0));
  }
  // The frames of a SPECT volume lie along it in even steps, which may be negative (PS3.3
  // C.8.4.15).
  if (!own_place && tags.holder_of(DCM_SliceVector)) {
    const double step = tags.number(DCM_SpacingBetweenSlices, 0);
    if (step == 0) return std::nullopt;
    plane.corner =
        plane.corner + plane.normal() * (step * (tags.number(DCM_SliceVector, 1, frame) - 1));
  }
  return plane;
}

/// Converts a date YYYYMMDD, which may be blank, and a time HHMMSS.FFFFFF to seconds. Returns NaN
/// for an invalid time.
double seconds_of(const std::string& date, const std::string& time) {
  if (time.size() < 6) return NAN;
  const auto digits = [](const std::string& text, std::size_t from, std::size_t count) {
    return static_cast<int>(
        parse_integer(text.substr(std::min(from, text.size()), count)).value_or(1));
  };
  const std::chrono::sys_days day =
      std::chrono::year(digits(date, 0, 4)) / digits(date, 4, 2) / digits(date, 6, 2);
  return 86400.0 * static_cast<double>(day.time_since_epoch().count()) +
         3600.0 * digits(time, 0, 2) + 60.0 * digits(time, 2, 2) +
         parse_number(time.substr(4, time.find_first_of("+-") - 4)).value_or(NAN);
}

void read_times(const Tags& tags, DicomFrame& frame) {
  const double before = frame.times[0];
  const std::string own = tags.text(DCM_FrameAcquisitionDateTime);
  frame.times = {
      1e-3 * tags.number(DCM_NominalCardiacTriggerDelayTime, tags.number(DCM_TriggerTime, NAN)),
      1e-3 * tags.number(DCM_FrameReferenceTime, NAN),
      own.size() > 8 ? seconds_of(own, own.substr(8))
                     : seconds_of(tags.text(DCM_AcquisitionDate), tags.text(DCM_AcquisitionTime))};
  frame.period = 1e-3 * tags.number(DCM_FrameTime, tags.number(DCM_TemporalResolution,
                                                               tags.number(DCM_RepetitionTime, 0)));
  if (const double step = tags.number(DCM_FrameTimeVector, 0, 1); step > 0) {
    frame.period = 1e-3 * step;
    // The vector holds increments, and `frame` arrives with the previous frame's time.
    frame.times[0] = before + 1e-3 * tags.number(DCM_FrameTimeVector, 0, frame.index);
  }
  const auto or_zero = [](double time) { return std::isfinite(time) ? time : 0; };
  frame.order = {
      tags.number(DCM_TemporalPositionIndex, tags.number(DCM_TemporalPositionIdentifier, 0)),
      or_zero(frame.times[0]), tags.number(DCM_InstanceNumber, 0), or_zero(frame.times[2]),
      static_cast<double>(frame.index)};
}

DicomFrame frame_from(const Tags& tags, DicomFrame frame, bool own_place) {
  for (int axis = 0; axis < 2; ++axis)
    frame.spec.axes[axis].spacing = std::abs(tags.number(
        DCM_PixelSpacing, tags.number(DCM_ImagerPixelSpacing, frame.spec.axes[axis].spacing, axis),
        axis));
  if (!frame.values.table && frame.spec.rank() == 2) frame.values = rescaling(tags);
  const std::string kind =
      tags.holder_of(DCM_FrameType) ? tags.texts(DCM_FrameType) : tags.texts(DCM_ImageType);
  frame.localizer = contains_word(kind, "LOCALIZER") || contains_word(kind, "SCOUT");
  frame.plane = plane_of(tags, frame.index, own_place);
  frame.thickness = std::abs(tags.number(DCM_SliceThickness, 0));
  frame.contrast = fmt::format("{:015.4f} {}",
                               tags.number(DCM_EffectiveEchoTime, tags.number(DCM_EchoNumbers, 0)),
                               tags.text(DCM_ComplexImageComponent));
  for (const char* part : {"P", "PHASE", "R", "REAL", "I", "IMAGINARY"}) {
    if (contains_word(kind, part)) frame.contrast += part;
  }
  read_times(tags, frame);
  return frame;
}

void require_readable(DcmDataset& data, const ArraySpec& spec, Index frames, Index file_size) {
  const DcmXfer syntax(data.getOriginalXfer());
  DcmElement& pixels = pixels_of(data);
  auto* integers = dynamic_cast<DcmPixelData*>(&pixels);
  if (integers && !integers->canChooseRepresentation(EXS_LittleEndianExplicit, nullptr))
    throw InputError(fmt::format("DCMTK cannot undo its compression, {}; gdcmconv --raw can",
                                 syntax.getXferName()));
  if (syntax.isEncapsulated() && frames > file_size / 8)
    throw InputError(fmt::format("it is too small for its {} frames", frames));
  constexpr Index best_ratio = 4096;
  const Tags tags(data);
  if (integers && syntax.getByteOrder() == EBO_BigEndian && size_of(spec.dtype) > 2)
    throw InputError(
        "programs disagree on the order of big-endian pixels of over 16 bits; export it as "
        "little-endian");
  const Index samples = tags.text(DCM_PhotometricInterpretation) == "YBR_FULL_422"
                            ? 2
                            : std::max<Index>(1, tags.count(DCM_SamplesPerPixel, 1));
  const Index bytes = claimed_spec(DType::uint8, {frames, spec.extent(0), spec.extent(1), samples,
                                                  tags.count(DCM_BitsAllocated, 8) / 8})
                          .bytes();
  ArraySpec all = spec;
  if (frames > 1) all.axes.insert(all.axes.begin(), {"z", frames});
  require_room(all, bytes, syntax.isEncapsulated() ? file_size : pixels.getLength(),
               syntax.isEncapsulated() ? best_ratio : 1);
}

/// Takes the pixel size from an ultrasound image's regions, if they all state the same size in
/// centimetres (PS3.3 C.8.5.5).
void read_ultrasound_pixel(DcmDataset& data, ArraySpec& spec) {
  constexpr Index centimetres = 3;
  std::set<std::pair<double, double>> sizes;
  for (DcmItem* item : items_of(data, DCM_SequenceOfUltrasoundRegions)) {
    const Tags region(*item);
    if (region.count(DCM_PhysicalUnitsXDirection, 0) != centimetres ||
        region.count(DCM_PhysicalUnitsYDirection, 0) != centimetres)
      return;
    sizes.emplace(10 * region.number(DCM_PhysicalDeltaY, 0),
                  10 * region.number(DCM_PhysicalDeltaX, 0));
  }
  if (sizes.size() == 1) std::tie(spec.axes[0].spacing, spec.axes[1].spacing) = *sizes.begin();
}

/// Finds Siemens' CSA image header. The result is empty if the file has none.
std::string_view image_header_of(DcmDataset& data) {
  for (Uint16 block = 0x10; block <= 0xff; ++block) {
    if (Tags(data).text(DcmTagKey(0x0029, block)) != "SIEMENS CSA HEADER") continue;
    const Uint8* bytes = nullptr;
    unsigned long count = 0;
    if (data.findAndGetUint8Array(DcmTagKey(0x0029, block * 0x100 + 0x10), bytes, &count).good())
      return {reinterpret_cast<const char*>(bytes), count};
  }
  return {};
}

std::vector<DicomFrame> frames_in(DcmFileFormat& loaded, const FileStamp& stamp) {
  DcmDataset& data = *loaded.getDataset();
  if (!data.tagExists(DCM_Rows)) {
    const char* kind = nullptr;
    loaded.getMetaInfo()->findAndGetString(DCM_MediaStorageSOPClassUID, kind);
    if (kind && dcmIsImageStorageSOPClassUID(kind))
      throw InputError("it is cut short: it is an image, but has no rows");
    return {};
  }
  DicomFrame common{std::make_shared<FileStamp>(stamp), 0, frame_spec(data), modality_table(data)};
  const Index count = std::max<Index>(1, Tags(data).count(DCM_NumberOfFrames, 1));
  require_readable(data, common.spec, count, plain_bytes(stamp.file()).size);
  const std::vector<DcmItem*> groups = items_of(data, DCM_PerFrameFunctionalGroupsSequence);
  if (!groups.empty() && std::ssize(groups) < count)
    throw InputError(fmt::format("it describes {} of its {} frames", groups.size(), count));
  std::vector<DicomFrame> frames;
  if (DcmXfer(data.getOriginalXfer()).getStreamCompression() != ESC_none)
    common.inflated = count * common.spec.bytes();
  read_ultrasound_pixel(data, common.spec);
  for (; common.index < count; ++common.index) {
    frames.push_back(frame_from(Tags(data, groups.empty() ? nullptr : groups[common.index]), common,
                                !groups.empty()));
    common.times = frames.back().times;
  }
  const Tags tags(data);
  if (count > 1 || !contains_word(tags.texts(DCM_ImageType), "MOSAIC")) return frames;
  return slices_of_mosaic(frames[0], image_header_of(data),
                          tags.number(DCM_SpacingBetweenSlices, frames[0].thickness));
}

}  // namespace

Instance open_instance(const Path& file) {
  const FileStamp stamp(file);
  OFCondition status;
  const auto loaded = load(file, &status);
  const Tags tags(*loaded->getDataset());
  Instance instance{tags.text(DCM_SeriesInstanceUID), "series" + tags.text(DCM_SeriesNumber),
                    tags.text(DCM_SOPInstanceUID)};
  if (!tags.holder_of(DCM_Rows)) require_good(status);  // The series' name may be cut short too.
  try {
    require_good(status);
    instance.frames = frames_in(*loaded, stamp);
  } catch (const InputError& error) {
    if (instance.series.empty()) throw;
    instance.problem = error.what();
  }
  return instance;
}

}  // namespace lockstep::io::dicom
