// OME-TIFF: XML that gives each image's sizes, and which page of which file is each of its planes.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"
#include "core/io/source.hpp"

namespace lockstep::io::tiff {
namespace {

/// Whatever their namespace's prefix.
std::vector<pugi::xml_node> elements(const pugi::xml_node& parent, const std::string& name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent) {
    if (split(child.name(), ':').back() == name) found.push_back(child);
  }
  return found;
}

class OmeSet {
 public:
  OmeSet(const Path& file, const Pages& pages, std::string uuid, std::vector<Path>& other_files)
      : file_(file), own_(pages), uuid_(std::move(uuid)), other_files_(other_files) {}

  StoredArray image(const pugi::xml_node& pixels) {
    const ArraySpec grid = planes_of(pixels);
    std::map<Index, StoredArray> planes;
    std::vector<pugi::xml_node> entries = elements(pixels, "TiffData");
    if (entries.empty()) entries.emplace_back();
    for (const pugi::xml_node& entry : entries) {
      const std::vector<StoredArray>& pages = pages_of(entry);
      Index plane = 0;
      for (int axis = 0; axis < grid.rank(); ++axis) {
        const Index first =
            entry
                .attribute(
                    fmt::format("First{}", static_cast<char>(std::toupper(grid.axes[axis].name[0])))
                        .c_str())
                .as_llong();
        if (first < 0 || first >= grid.extent(axis))
          throw InputError("its OME description places a plane outside its image");
        plane += first * grid.stride(axis);
      }
      const Index page = entry.attribute("IFD").as_llong();
      const Index count = entry.attribute("PlaneCount")
                              .as_llong(entry.attribute("IFD").empty() ? std::ssize(pages) : 1);
      for (Index i = 0;
           page >= 0 && i < std::min({count, grid.size() - plane, std::ssize(pages) - page}); ++i)
        planes[plane + i] = pages[page + i];
    }
    if (std::ssize(planes) != grid.size())
      throw InputError(fmt::format("it is cut short: its OME description has {}, and {} are there",
                                   counted(grid.size(), "plane"), planes.size()));
    std::vector<StoredArray> ordered;
    ordered.reserve(planes.size());
    for (auto& [index, plane] : planes) ordered.push_back(std::move(plane));
    std::vector<Axis> leading = grid.axes;
    std::erase_if(leading, [](const Axis& axis) { return axis.size == 1; });
    StoredArray array = stack_pages(ordered, leading);
    for (Axis& axis : array.spec.axes) {
      const std::string key =
          fmt::format("PhysicalSize{}", static_cast<char>(std::toupper(axis.name[0])));
      const double size =
          parse_number(pixels.attribute(key.c_str()).value()).value_or(0) *
          millimetres_in(pixels.attribute((key + "Unit").c_str()).as_string("um")).value_or(0);
      if (std::isfinite(size) && size > 0) axis.spacing = size;
    }
    return array;
  }

 private:
  [[nodiscard]] static ArraySpec planes_of(const pugi::xml_node& pixels) {
    const std::string order = pixels.attribute("DimensionOrder").value();
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string("XYZCT")))
      throw InputError(fmt::format("its OME description has the dimension order '{}'", order));
    const std::vector<pugi::xml_node> channels = elements(pixels, "Channel");
    const Index samples =
        std::max(1LL, channels.empty() ? 1 : channels[0].attribute("SamplesPerPixel").as_llong());
    ArraySpec grid;
    for (const char letter : {order[4], order[3], order[2]}) {
      const Index size = pixels.attribute(fmt::format("Size{}", letter).c_str()).as_llong() /
                         (letter == 'C' ? samples : 1);
      if (size < 1) throw InputError(fmt::format("its OME description has no Size{}", letter));
      grid.axes.push_back({lower_case({letter}), size});
    }
    claimed_spec(DType::uint8, grid.shape());
    return grid;
  }

  /// A file knows itself by its UUID, so it may have been renamed.
  const std::vector<StoredArray>& pages_of(const pugi::xml_node& entry) {
    const std::vector<pugi::xml_node> ids = elements(entry, "UUID");
    const Path name = Path(ids.empty() ? "" : ids[0].attribute("FileName").value()).filename();
    if (name.empty() || name == file_.filename() ||
        (!uuid_.empty() && ids[0].child_value() == uuid_))
      return own_.images;
    if (!others_.contains(name)) {
      const Path other = other_files_.emplace_back(file_.parent_path() / name);
      others_[name] = naming(name, [&] { return open_pages(other).images; });
    }
    return others_[name];
  }

  const Path& file_;
  const Pages& own_;
  std::string uuid_;
  std::vector<Path>& other_files_;
  std::map<Path, std::vector<StoredArray>> others_;
};

}  // namespace

std::vector<StoredArray> ome_images(const Path& file, const Pages& pages,
                                    std::vector<Path>& other_files) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_string(pages.description.c_str());
      !parsed)
    throw InputError(fmt::format("its OME description is malformed: {}", parsed.description()));
  const pugi::xml_node root = document.document_element();
  OmeSet set(file, pages, root.attribute("UUID").value(), other_files);
  std::vector<StoredArray> images;
  for (const pugi::xml_node& image : elements(root, "Image")) {
    for (const pugi::xml_node& pixels : elements(image, "Pixels")) {
      images.push_back(set.image(pixels));
      images.back().name = fmt::format("image{}", images.size() - 1);
    }
  }
  if (images.size() == 1) images[0].name.clear();
  return images;
}

}  // namespace lockstep::io::tiff
