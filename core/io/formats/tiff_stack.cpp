// The axes and the pixel size that a TIFF file's first description gives its pages.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"
#include "core/json_documents.hpp"

namespace lockstep::io::tiff {
namespace {

using Keys = std::map<std::string, std::string>;

Keys imagej_keys(const std::string& description) {
  Keys keys;
  for (const std::string& line : split(description, '\n')) {
    if (const std::size_t equals = line.find('='); equals != std::string::npos)
      keys[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return keys;
}

void set_spacing(ArraySpec& spec, const char* name, double millimetres) {
  const auto axis = spec.find_axis(name);
  if (axis && std::isfinite(millimetres) && millimetres > 0) spec.axes[*axis].spacing = millimetres;
}

void set_pixel_size(ArraySpec& spec, const Pages& pages, double unit, double y_unit) {
  if (pages.per_unit_x > 0) set_spacing(spec, "x", unit / pages.per_unit_x);
  if (pages.per_unit_y > 0) set_spacing(spec, "y", y_unit / pages.per_unit_y);
}

StoredArray imagej_stack(const Path& file, const Pages& pages, Keys keys) {
  const auto count = [&](const char* key, Index otherwise) {
    const Index value = keys.contains(key) ? parse_integer(keys[key]).value_or(0) : otherwise;
    if (value < 1)
      throw InputError(fmt::format("its ImageJ description has {}={}", key, keys[key]));
    return value;
  };
  const Index images = count("images", std::ssize(pages.images));
  std::vector<Axis> leading{
      {"t", count("frames", 1)}, {"z", count("slices", 1)}, {"c", count("channels", 1)}};
  if (claimed_spec(DType::uint8, ArraySpec{.axes = leading}.shape()).size() != images)
    leading = {{"z", images}};
  std::erase_if(leading, [](const Axis& axis) { return axis.size == 1; });

  StoredArray array;
  if (images > 1 && pages.images.size() == 1 && pages.first_offset) {
    // Past 4 GB only the first image has a page, and the others follow it.
    ArraySpec spec = pages.images[0].spec;
    spec.axes.insert(spec.axes.begin(), leading.begin(), leading.end());
    claimed_spec(spec.dtype, spec.shape());
    array =
        laid_out([file] { return plain_bytes(file); }, {spec, *pages.first_offset, pages.swapped});
  } else if (images > std::ssize(pages.images)) {
    throw InputError(
        fmt::format("it is cut short: it is an ImageJ stack of {} images, with pages for {}",
                    images, pages.images.size()));
  } else {
    array = stack_pages(pages.images, images == std::ssize(pages.images)
                                          ? leading
                                          : std::vector<Axis>{{"z", std::ssize(pages.images)}});
  }
  const auto unit_along = [&](const char* key) {
    const std::string& name = keys[keys.contains(key) ? key : "unit"];
    return millimetres_in(name == "\\u00B5m" ? "um" : name).value_or(0);
  };
  set_pixel_size(array.spec, pages, unit_along("unit"), unit_along("yunit"));
  set_spacing(array.spec, "z", unit_along("zunit") * parse_number(keys["spacing"]).value_or(1));
  return array;
}

/// The same elements in the shape that a description gives, if they fit it.
void apply_shape(StoredArray& array, const Pages& pages, std::optional<ArraySpec> spec) {
  if (!spec) return;
  spec->dtype = claimed_spec(array.spec.dtype, spec->shape()).dtype;
  const ArraySpec& page = pages.images[0].spec;
  const Index leading = spec->rank() - page.rank();
  const bool colour = page.rank() == 3 && leading >= 0 && spec->extent(-1) == page.extent(-1);
  if (colour && spec->axes.back().name == "x") name_as_image(*spec, colour);
  if (const auto same = with_axes({array.spec, array.read, {}}, spec->axes)) {
    if (spec->shape() != array.spec.shape()) array = StoredArray{"", *spec, same->read_box};
  } else if (leading > 0 && spec->size() == array.spec.size() &&
             std::ranges::equal(std::span(spec->axes).subspan(leading), page.axes, {}, &Axis::size,
                                &Axis::size) &&
             std::ssize(pages.images) * page.size() == spec->size()) {
    array = stack_pages(pages.images, {spec->axes.begin(), spec->axes.begin() + leading});
  } else {
    return;
  }
  array.spec = *spec;
}

}  // namespace

StoredArray stack_pages(const std::vector<StoredArray>& images, const std::vector<Axis>& leading) {
  for (std::size_t i = 1; i < images.size(); ++i) {
    if (images[i].spec == images[0].spec) continue;
    throw InputError(fmt::format("page {} is {}, but the first is {}", i + 1,
                                 describe(images[i].spec), describe(images[0].spec)));
  }
  return images.size() == 1 && leading.empty() ? images[0] : stacked(images, leading);
}

FileContents assemble(const Path& file, const Pages& pages) {
  const std::string& description = pages.description;
  if (description.starts_with("ImageJ=")) {
    Keys keys = imagej_keys(description);
    StoredArray array = imagej_stack(file, pages, keys);
    apply_shape(array, pages, parse_spec_json(keys["lockstep"]));
    return {.format = "TIFF, ImageJ", .arrays = {array}};
  }
  if (description.starts_with('<') && description.find("OME") != std::string::npos) {
    FileContents contents{.format = "OME-TIFF"};
    contents.arrays = ome_images(file, pages, contents.other_files);
    if (!contents.arrays.empty()) return contents;
  }
  const Index count = std::ssize(pages.images);
  StoredArray array =
      stack_pages(pages.images, count > 1 ? std::vector<Axis>{{"z", count}} : std::vector<Axis>());
  const std::optional<ArraySpec> described = parse_spec_json(description);
  if (described && count == 1 && pages.first_offset &&
      description.find("\"truncated\": true") != std::string::npos) {
    // As in ImageJ's large files, the other images follow the first.
    array = laid_out(
        [file] { return plain_bytes(file); },
        {claimed_spec(array.spec.dtype, described->shape()), *pages.first_offset, pages.swapped});
  }
  apply_shape(array, pages, described);
  // A resolution in inches is nearly always a printer's, such as 72.
  if (pages.in_centimetres) set_pixel_size(array.spec, pages, 10, 10);
  return {.format = "TIFF", .arrays = {array}};
}

}  // namespace lockstep::io::tiff
