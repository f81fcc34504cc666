// This file converts a frame's stored bytes to grey values, or to red, green and blue (PS3.3
// C.7.6.3).

#include <algorithm>
#include <cmath>

#include <dcmtk/dcmdata/dcfcache.h>
#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/formats/dicom_tags.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::dicom {
namespace {

ArraySpec stored_spec(DcmDataset& data) {
  const Tags tags(data);
  const Index bits = tags.count(DCM_BitsAllocated, 0);
  const char integer = tags.count(DCM_PixelRepresentation, 0) == 1 ? 'i' : 'u';
  const auto dtype =
      find_dtype(pixels_of(data).getTag() == DCM_PixelData ? integer : 'f', bits / 8);
  if (!dtype || bits % 8 != 0)
    throw InputError(fmt::format("its pixels, of {} bits, cannot be read", bits));
  Shape shape{tags.count(DCM_Rows, 0), tags.count(DCM_Columns, 0)};
  if (const Index samples = tags.count(DCM_SamplesPerPixel, 1); samples > 1)
    shape.push_back(samples);
  ArraySpec spec = claimed_spec(*dtype, shape);
  if (spec.size() == 0) throw InputError("it is cut short, or its image has no size");
  name_as_image(spec, shape.size() == 3);
  return spec;
}

/// Keeps only the stored bits of each value. The others may hold an overlay, or not extend the
/// sign.
void keep_stored_bits(Array& image, const Tags& tags) {
  const Index width = 8 * size_of(image.spec().dtype);
  const Index stored = tags.count(DCM_BitsStored, width);
  const Index high = tags.count(DCM_HighBit, stored - 1);
  if (stored < 1 || stored >= width) return;
  const Index above = width - 1 - (high >= stored && high < width ? high : stored - 1);
  with_type(image.spec().dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      for (T& value : image.writable<T>())
        value = static_cast<T>(static_cast<T>(value << above) >> (width - stored));
    }
  });
}

/// The inverse of the standard's equations for YBR_FULL, which are those of JPEG.
Array rgb_from_ybr(const Array& image, Index bits) {
  const double top = std::exp2(bits) - 1;
  constexpr std::array<std::array<double, 2>, 3> weights{
      {{0, 1.402}, {-0.344136, -0.714136}, {1.772, 0}}};
  return array_from(image.spec(), [&](Index i) {
    const auto chroma = [&](Index k) {
      return weights.at(i % 3).at(k) * (image.at(i - i % 3 + 1 + k) - (top + 1) / 2);
    };
    return std::clamp(std::round(image.at(i - i % 3) + chroma(0) + chroma(1)), 0.0, top);
  });
}

class Decoder {
 public:
  explicit Decoder(DcmDataset& data)
      : data_(data), tags_(data), stored_(stored_spec(data)), decoded_(frame_spec(data)) {
    if (decoded_.rank() == stored_.rank()) return;
    for (Uint16 colour = 0; colour < 3; ++colour) {
      palette_.push_back(lookup_table(data, DcmTagKey(0x0028, 0x1101 + colour),
                                      DcmTagKey(0x0028, 0x1201 + colour),
                                      kind_of(stored_.dtype) == 'i'));
    }
  }

  Array read(Index frame) {
    std::string colours = tags_.text(DCM_PhotometricInterpretation);
    Array image = DcmXfer(data_.getOriginalXfer()).isEncapsulated() ? unpack(frame, colours)
                                                                    : read_plain(frame, colours);
    keep_stored_bits(image, tags_);
    if (colours.starts_with("YBR_FULL") && stored_.rank() == 3 && stored_.extent(2) == 3)
      return rgb_from_ybr(image,
                          std::min(tags_.count(DCM_BitsStored, 8), 8 * size_of(stored_.dtype)));
    if (palette_.empty()) return image;
    return array_from(decoded_, [&](Index i) {
      const ValueMap& map = palette_[i % 3];
      return (*map.table)[std::clamp<Index>(std::llround(image.at(i / 3)) - map.first, 0,
                                            std::ssize(*map.table) - 1)];
    });
  }

 private:
  [[nodiscard]] Array interleaved(const Memory& bytes) const {
    const Memory own = bytes.slice(0, stored_.bytes());
    if (stored_.rank() < 3 || tags_.count(DCM_PlanarConfiguration, 0) != 1) return {stored_, own};
    return transpose(Array(transpose(stored_, {2, 0, 1}), own), {1, 2, 0});
  }

  Array read_plain(Index frame, const std::string& colours) {
    const bool halved = colours == "YBR_FULL_422" && stored_.rank() == 3;
    const Index size = halved ? stored_.bytes() / 3 * 2 : stored_.bytes();
    const Memory bytes(size);
    require_good(
        pixels_of(data_).getPartialValue(bytes.bytes().data(), frame * size, size, &cache_));
    if (!halved) return interleaved(bytes);
    // Each pair of pixels is stored as Y1 Y2 Cb Cr.
    const Array packed(image_spec({size / size_of(stored_.dtype)}, stored_.dtype), bytes);
    return array_from(stored_, [&](Index i) {
      return packed.at(
          std::min(packed.size() - 1, i / 6 * 4 + (i % 3 == 0 ? i / 3 % 2 : 1 + i % 3)));
    });
  }

  Array unpack(Index frame, std::string& colours) {
    const Memory even(stored_.bytes() + stored_.bytes() % 2);
    OFString model;
    const auto attempt = [&](Index number) {
      if (std::exchange(next_, number + 1) != number) fragment_ = 0;
      return pixels_of(data_).getUncompressedFrame(&data_, number, fragment_, even.bytes().data(),
                                                   even.bytes().size(), model, &cache_);
    };
    if (attempt(frame).bad()) {
      // Without an offset table, a frame's start is found only by decoding the frames before it.
      for (Index earlier = 0; earlier <= frame; ++earlier) require_good(attempt(earlier));
    }
    colours = model.c_str();
    return interleaved(even);
  }

  DcmDataset& data_;
  Tags tags_;
  ArraySpec stored_;
  ArraySpec decoded_;
  std::vector<ValueMap> palette_;
  DcmFileCache cache_;
  Index next_ = 0;       ///< The frame after the last one that was decompressed.
  Uint32 fragment_ = 0;  ///< The first fragment of frame `next_`.
};

}  // namespace

ArraySpec frame_spec(DcmDataset& data) {
  ArraySpec spec = stored_spec(data);
  const Tags tags(data);
  if (tags.text(DCM_PhotometricInterpretation) != "PALETTE COLOR" || spec.rank() != 2) return spec;
  spec.dtype = tags.number(DCM_RedPaletteColorLookupTableDescriptor, 16, 2) > 8 ? DType::uint16
                                                                                : DType::uint8;
  spec.axes.push_back({colour_axis, 3});
  return spec;
}

void decode_frames(const std::vector<const DicomFrame*>& frames,
                   const std::function<void(std::size_t, const Array&)>& take) {
  const FileStamp& stamp = *frames.front()->file;
  stamp.check();
  guarded(
      [&] {
        const auto loaded = load(stamp.file());
        Decoder decoder(*loaded->getDataset());
        const Index tiles = frames.front()->tiles;
        const Array mosaic = tiles > 1 ? decoder.read(0) : Array();
        for (std::size_t i = 0; i < frames.size(); ++i) {
          const DicomFrame& frame = *frames[i];
          const auto along = [&](int axis, Index tile) {
            return Range{tile * frame.spec.extent(axis), (tile + 1) * frame.spec.extent(axis)};
          };
          take(i, tiles > 1
                      ? crop(mosaic, {along(0, frame.index / tiles), along(1, frame.index % tiles)})
                      : decoder.read(frame.index));
        }
      },
      {&stamp, 1});
}

}  // namespace lockstep::io::dicom
