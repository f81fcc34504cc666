#include "core/io/formats/dicom_tags.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <fmt/format.h>

#include "core/io/formats/dicom_dictionary.hpp"

namespace lockstep::io::dicom {

void require_good(const OFCondition& status) {
  if (status.bad())
    throw InputError(
        fmt::format("it is damaged or cut short, or no DICOM file; DCMTK says: {}", status.text()));
}

namespace {

/// DCMTK has one dictionary for the whole process.
Path& own_dictionary() {
  static Path file;
  return file;
}

}  // namespace

void use_dictionary(const Path& file) { own_dictionary() = file; }

std::unique_ptr<DcmFileFormat> load(const Path& file, OFCondition* status) {
  [[maybe_unused]] static const bool prepared = [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    if (!own_dictionary().empty()) {
      dcmDataDict.wrlock().loadDictionary(own_dictionary().c_str());
      dcmDataDict.wrunlock();
    }

    dcmEnableUnknownVRConversion.set(OFTrue);  // Archives leave tags that they do not know as UN.
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    return true;
  }();
  auto loaded = std::make_unique<DcmFileFormat>();
  const OFCondition outcome = loaded->loadFile(file.c_str());
  if (status) {
    *status = outcome;
  } else {
    require_good(outcome);
  }
  return loaded;
}

DcmElement& pixels_of(DcmDataset& data) {
  for (const DcmTagKey& tag : {DCM_PixelData, DCM_FloatPixelData, DCM_DoubleFloatPixelData}) {
    if (DcmElement* pixels = nullptr; data.findAndGetElement(tag, pixels).good()) return *pixels;
  }
  throw InputError("it is cut short: it describes an image, but has no pixel data");
}

std::vector<DcmItem*> items_of(DcmItem& holder, const DcmTagKey& sequence) {
  std::vector<DcmItem*> items;
  DcmSequenceOfItems* found = nullptr;
  if (holder.findAndGetSequence(sequence, found).bad() || !found) return items;
  for (DcmObject* item = nullptr; (item = found->nextInContainer(item)) != nullptr;)
    items.push_back(dynamic_cast<DcmItem*>(item));
  return items;
}

Tags::Tags(DcmItem& item, DcmItem* own_groups) {
  DcmItem* shared = nullptr;
  item.findAndGetSequenceItem(DCM_SharedFunctionalGroupsSequence, shared, 0);
  for (DcmItem* groups : {own_groups, shared}) {
    if (!groups) continue;
    places_.push_back(groups);
    for (DcmObject* member = nullptr; (member = groups->nextInContainer(member)) != nullptr;) {
      // A vendor's private group may repeat the standard's tags with other meanings.
      auto* group =
          member->getTag().isPrivate() ? nullptr : dynamic_cast<DcmSequenceOfItems*>(member);
      if (group && group->card() > 0) places_.push_back(group->getItem(0));
    }
  }
  places_.push_back(&item);
  // A SPECT volume's position and orientation are its detector's.
  if (DcmItem* detector = nullptr;
      item.tagExists(DCM_SliceVector) &&
      item.findAndGetSequenceItem(DCM_DetectorInformationSequence, detector, 0).good())
    places_.push_back(detector);
}

DcmItem* Tags::holder_of(const DcmTagKey& tag) const {
  const auto place =
      std::ranges::find_if(places_, [&](DcmItem* one) { return one->tagExistsWithValue(tag); });
  return place == places_.end() ? nullptr : *place;
}

std::string Tags::text(const DcmTagKey& tag, Index index) const {
  OFString found;
  if (DcmItem* holder = holder_of(tag)) holder->findAndGetOFString(tag, found, index);
  return found.c_str();
}

std::string Tags::texts(const DcmTagKey& tag) const {
  OFString found;
  if (DcmItem* holder = holder_of(tag)) holder->findAndGetOFStringArray(tag, found);
  return found.c_str();
}

double Tags::number(const DcmTagKey& tag, double otherwise, Index index) const {
  const std::string written = text(tag, index);
  const double value = parse_number(written.substr(written.starts_with('+') ? 1 : 0)).value_or(NAN);
  return std::isfinite(value) ? value : otherwise;
}

double Tags::strict_number(const DcmTagKey& tag, double otherwise) const {
  const double value = number(tag, NAN);
  if (std::isfinite(value) || text(tag).empty()) return std::isfinite(value) ? value : otherwise;
  throw InputError(
      fmt::format("its {}, '{}', is not a number", DcmTag(tag).getTagName(), text(tag)));
}

Index Tags::count(const DcmTagKey& tag, Index otherwise) const {
  return static_cast<Index>(std::clamp(number(tag, static_cast<double>(otherwise)), 0.0, 1e9));
}

ValueMap lookup_table(DcmItem& holder, const DcmTagKey& descriptor, const DcmTagKey& data,
                      bool is_signed) {
  const auto word = [&](Index i) {
    return static_cast<std::uint16_t>(std::lround(Tags(holder).number(descriptor, 0, i)));
  };
  const std::size_t entries = word(0) == 0 ? 65536 : word(0);
  const Uint16* words = nullptr;
  unsigned long count = 0;
  holder.findAndGetUint16Array(data, words, &count);
  const bool packed = word(2) <= 8 && count < entries;  // Two entries to a word.
  if (!words || (packed ? 2 * count : count) < entries)
    throw InputError(
        fmt::format("its {} lacks some of its {} entries", DcmTag(data).getTagName(), entries));
  Numbers table(entries);
  for (std::size_t i = 0; i < entries; ++i)
    table[i] = packed ? (words[i / 2] >> (i % 2 * 8)) & 255 : words[i];
  return {.table = std::make_shared<Numbers>(std::move(table)),
          .first = is_signed ? Index{static_cast<std::int16_t>(word(1))} : Index{word(1)}};
}

}  // namespace lockstep::io::dicom
