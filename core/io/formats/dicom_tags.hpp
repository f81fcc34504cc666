#pragma once

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcsequen.h>

#include "core/io/formats/dicom.hpp"

namespace lockstep::io::dicom {

void require_good(const OFCondition& status);

/// Loads a file's tags, and leaves the pixels in the file until they are needed. With a `status` to
/// set, it returns what it could read of a damaged file.
std::unique_ptr<DcmFileFormat> load(const Path& file, OFCondition* status = nullptr);

/// The element that holds integer or float pixels. Throws InputError if there is neither.
DcmElement& pixels_of(DcmDataset& data);

/// Lists a sequence's items in linear time. Asking DCMTK for each by number would take quadratic
/// time.
std::vector<DcmItem*> items_of(DcmItem& holder, const DcmTagKey& sequence);

/// Looks a frame's tags up in its own functional groups, in those that all frames share, and in the
/// item itself.
class Tags {
 public:
  explicit Tags(DcmItem& item, DcmItem* own_groups = nullptr);

  /// The item that holds the tag, or null if the tag is absent or empty.
  [[nodiscard]] DcmItem* holder_of(const DcmTagKey& tag) const;
  [[nodiscard]] std::string text(const DcmTagKey& tag, Index index = 0) const;
  /// All of the tag's values, with backslashes between them.
  [[nodiscard]] std::string texts(const DcmTagKey& tag) const;
  [[nodiscard]] double number(const DcmTagKey& tag, double otherwise, Index index = 0) const;
  /// Like `number`, but throws InputError if the tag is present and holds no number.
  [[nodiscard]] double strict_number(const DcmTagKey& tag, double otherwise) const;
  [[nodiscard]] Index count(const DcmTagKey& tag, Index otherwise) const;

 private:
  std::vector<DcmItem*> places_;
};

/// Reads the lookup table of a modality or a palette (PS3.3 C.11.1.1). The result's slope is
/// unused.
ValueMap lookup_table(DcmItem& holder, const DcmTagKey& descriptor, const DcmTagKey& data,
                      bool is_signed);

/// The size and type of a frame as decode_frames gives it.
ArraySpec frame_spec(DcmDataset& data);

}  // namespace lockstep::io::dicom
