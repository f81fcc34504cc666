#pragma once

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcsequen.h>

#include "core/io/formats/dicom.hpp"

namespace lockstep::io::dicom {

void require_good(const OFCondition& status);

/// The pixels stay in the file until they are asked for.
/// With a `status` to set, it gives what it could read of a damaged file.
std::unique_ptr<DcmFileFormat> load(const Path& file, OFCondition* status = nullptr);

/// Integers, or floats. Throws InputError if it has neither.
DcmElement& pixels_of(DcmDataset& data);

/// Of a sequence, in linear time: DCMTK walks from the start for each one that is asked by number.
std::vector<DcmItem*> items_of(DcmItem& holder, const DcmTagKey& sequence);

/// Where a frame's tags may be: in its own functional groups, in those that all frames share, or in
/// the item itself.
class Tags {
 public:
  explicit Tags(DcmItem& item, DcmItem* own_groups = nullptr);

  /// Null if the tag is absent or empty.
  [[nodiscard]] DcmItem* holder_of(const DcmTagKey& tag) const;
  [[nodiscard]] std::string text(const DcmTagKey& tag, Index index = 0) const;
  /// All of its values, with backslashes between them.
  [[nodiscard]] std::string texts(const DcmTagKey& tag) const;
  [[nodiscard]] double number(const DcmTagKey& tag, double otherwise, Index index = 0) const;
  /// Likewise, but throws InputError if the tag is there and holds no number.
  [[nodiscard]] double strict_number(const DcmTagKey& tag, double otherwise) const;
  [[nodiscard]] Index count(const DcmTagKey& tag, Index otherwise) const;

 private:
  std::vector<DcmItem*> places_;
};

/// A lookup table of a modality or a palette (PS3.3 C.11.1.1). Its slope is unused.
ValueMap lookup_table(DcmItem& holder, const DcmTagKey& descriptor, const DcmTagKey& data,
                      bool is_signed);

/// The size and type of a frame as decode_frames gives it.
ArraySpec frame_spec(DcmDataset& data);

}  // namespace lockstep::io::dicom
