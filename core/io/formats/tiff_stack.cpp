// This file groups the pages of a TIFF file into arrays.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/array/spec_json.hpp"
#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::tiff {
namespace {

/// Converts tifffile's axis letters to names. The result is empty unless every letter is known.
Names axes_by_letter(const std::string& letters) {
  Names names;
  for (const char letter : letters) {
    if (std::string_view("TZCYXS").find(letter) == std::string::npos ||
        std::ranges::count(letters, letter) > 1)
      return {};
    names.push_back(letter == 'S' ? colour_axis : lower_case({letter}));
  }
  return names;
}

/// Stacks pages that are alike, and applies the JSON description that tifffile or Lockstep gave
/// them, if any.
StoredArray plain_series(const Path& file, const Pages& pages) {
  const Directory& first = pages[0];
  const Index count = std::ssize(pages);
  StoredArray array = stack_pages(
      images_of(pages), count > 1 ? std::vector<Axis>{{"z", count}} : std::vector<Axis>());
  std::optional<ArraySpec> described = parse_spec_json(first.description);
  const auto keys = described ? nlohmann::json::parse(first.description) : nlohmann::json::object();
  const auto text = [&](const char* key) {
    return keys.contains(key) && keys[key].is_string() ? keys[key].get<std::string>() : "";
  };
  if (described && count == 1 && first.offset && keys.contains("truncated") &&
      keys["truncated"] == true) {
    // As in ImageJ's large files, the other images follow the first.
    array = laid_out(
        [file] { return plain_bytes(file); },
        {claimed_spec(array.spec.dtype, described->shape()), *first.offset, first.swapped});
  }
  if (const Names names = axes_by_letter(text("axes"));
      described && std::ssize(names) == described->rank())
    rename_axes(*described, names);
  apply_shape(array, pages, described);
  // A resolution in inches is nearly always a printing default, such as 72, and is ignored.
  if (first.in_centimetres && !keys.contains("spacing_mm"))
    set_pixel_size(array.spec, first, 10, 10);
  array.name = text("name");
  return array;
}

/// Splits pages into series. A description with a shape begins one; otherwise like pages form one.
std::vector<Pages> series_in(const Pages& pages) {
  std::vector<Pages> series;
  bool described = false;
  for (const Directory& page : pages) {
    const bool begins = parse_spec_json(page.description).has_value();
    auto own = std::find_if(series.end() - (described ? 1 : std::ssize(series)), series.end(),
                            [&](const Pages& one) { return one[0].image.spec == page.image.spec; });
    (begins || own == series.end() ? series.emplace_back() : *own).push_back(page);
    described = described || begins;
  }
  return series;
}

/// Recognises a thumbnail by its size, since not every program marks its thumbnails.
bool is_preview_of(const Pages& small, const Pages& large) {
  constexpr Index longest_side = 512;
  const auto is_small = [&](int axis) {
    return small[0].image.spec.extent(axis) <=
           std::min(longest_side, large[0].image.spec.extent(axis) / 2);
  };
  return small.size() == 1 && !parse_spec_json(small[0].description) && is_small(0) && is_small(1);
}

FileContents plain_contents(const Path& file, const Pages& pages, const std::string& dataset) {
  std::vector<Pages> series = series_in(pages);
  const auto is_like_the_first = [&](const Directory& page) {
    return page.image.spec == pages[0].image.spec && page.description == pages[0].description;
  };
  FileContents contents{.format = "TIFF"};
  if (dataset.empty() && pages.size() > 1 && series.size() == pages.size() &&
      std::ranges::all_of(pages, is_like_the_first)) {
    // A program that appends frames through tifffile gives each frame its own description.
    series = {pages};
    series[0][0].description.clear();
  }
  for (std::size_t i = 0; i < series.size(); ++i) {
    StoredArray array = plain_series(file, series[i]);
    const std::string numbered = fmt::format("series{}", i);
    if (array.name.empty() || dataset == numbered || find_named(contents.arrays, array.name))
      array.name = numbered;
    const Index previews = std::ranges::count_if(
        series, [&](const Pages& other) { return is_preview_of(other, series[i]); });
    if (dataset.empty() && previews + 1 == std::ssize(series)) {
      if (previews > 0)
        array.warnings.push_back(
            fmt::format("{} taken for a thumbnail, and left out",
                        previews == 1 ? "a small page is" : "each small page is"));
      contents.main = array.name = previews > 0 ? array.name : "";
    }
    contents.arrays.push_back(array);
  }
  return contents;
}

}  // namespace

std::vector<StoredArray> images_of(const Pages& pages) {
  std::vector<StoredArray> images(pages.size());
  std::ranges::transform(pages, images.begin(), &Directory::image);
  return images;
}

void set_pixel_size(ArraySpec& spec, const Directory& page, double x_unit, double y_unit) {
  for (const auto& [name, size] :
       {std::pair("x", x_unit / page.per_unit_x), {"y", y_unit / page.per_unit_y}}) {
    if (Axis* axis = find_named(spec.axes, name); axis && std::isfinite(size) && size > 0)
      axis->spacing = size;
  }
}

void apply_shape(StoredArray& array, const Pages& pages, std::optional<ArraySpec> spec) {
  if (!spec) return;
  spec->dtype = claimed_spec(array.spec.dtype, spec->shape()).dtype;
  const ArraySpec& page = pages[0].image.spec;
  const Index leading = spec->rank() - page.rank();
  const bool colour = page.rank() == 3 && leading >= 0 && spec->extent(-1) == page.extent(-1);
  if (colour && spec->axes.back().name == "x") name_as_image(*spec, colour);
  if (const auto same = with_axes({array.spec, array.read, {}}, spec->axes)) {
    if (spec->shape() != array.spec.shape()) array = StoredArray{"", *spec, same->read_box};
  } else if (leading > 0 && spec->size() == array.spec.size() &&
             std::ranges::equal(std::span(spec->axes).subspan(leading), page.axes, {}, &Axis::size,
                                &Axis::size) &&
             std::ssize(pages) * page.size() == spec->size()) {
    array = stack_pages(images_of(pages), {spec->axes.begin(), spec->axes.begin() + leading});
  } else {
    return;
  }
  array.spec = *spec;
  array = transposed(array, colour_order(array.spec, true));
}

StoredArray stack_pages(const std::vector<StoredArray>& images, const std::vector<Axis>& leading) {
  for (std::size_t i = 1; i < images.size(); ++i) {
    if (images[i].spec == images[0].spec) continue;
    throw InputError(fmt::format("page {} is {}, but the first is {}", i + 1,
                                 describe(images[i].spec), describe(images[0].spec)));
  }
  return images.size() == 1 && leading.empty() ? images[0] : stacked(images, leading);
}

FileContents assemble(const Path& file, const Pages& pages, const std::string& dataset) {
  if (const std::string& text = pages[0].description;
      text.starts_with('<') && text.find("OME") != std::string::npos) {
    FileContents contents = open_ome(file, pages);
    if (contents.arrays.empty() && !contents.problems.empty())
      throw InputError(contents.problems.begin()->second);
    if (!contents.arrays.empty()) return contents;
  }
  Pages full = pages;
  std::erase_if(full, std::mem_fn(&Directory::reduced));
  if (dataset == "thumbnail" && full.size() < pages.size()) {
    Directory page = *std::ranges::find_if(pages, &Directory::reduced);
    if (!page.problem.empty()) throw InputError(page.problem);
    page.image.name = dataset;
    return {.format = "TIFF", .arrays = {page.image}};
  }
  if (full.empty())
    throw InputError(
        "its pages are all marked as reduced copies of an image that is not in it; FILE:thumbnail "
        "reads the first");
  if (full[0].description.empty() && pages[0].description.starts_with("ImageJ="))
    full[0].description = pages[0].description;
  if (!full[0].description.starts_with("ImageJ=")) return plain_contents(file, full, dataset);
  return {.format = "TIFF, ImageJ", .arrays = {imagej_stack(file, full)}};
}

}  // namespace lockstep::io::tiff
