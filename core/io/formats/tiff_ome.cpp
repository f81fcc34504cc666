// An OME-TIFF file has XML that gives each image's sizes, and the file and page of each of its
// planes.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "core/io/formats/ome_optics.hpp"
#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"
#include "core/io/source.hpp"
#include "core/io/stamp.hpp"
#include "core/io/xml.hpp"

namespace lockstep::io::tiff {
namespace {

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
      const Pages& pages = pages_of(entry);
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
           page >= 0 && i < std::min({count, grid.size() - plane, std::ssize(pages) - page}); ++i) {
        if (pages[page + i].problem.empty()) planes[plane + i] = pages[page + i].image;
      }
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
    require_size(pixels, array.spec);
    const double step =
        pixels.attribute("TimeIncrement").as_double() *
        seconds_in(pixels.attribute("TimeIncrementUnit").as_string("s")).value_or(0);
    if (step > 0 && array.spec.find_axis("t")) {
      array.spec.attributes.set(attribute::time_step, step);
      array.spec.attributes.set(attribute::time_unit, "s");
    }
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
  /// A page of another size is a thumbnail, or belongs to another image.
  static void require_size(const pugi::xml_node& pixels, const ArraySpec& spec) {
    for (const auto& [key, name] : {std::pair("SizeX", "x"), {"SizeY", "y"}}) {
      const Index size = find_named(spec.axes, name)->size;
      if (pixels.attribute(key).as_llong(size) != size)
        throw InputError(fmt::format("its OME description has {}={}, but its pages make {}", key,
                                     pixels.attribute(key).value(), describe(spec)));
    }
  }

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

  /// The pages of the file that an entry names. A file recognises itself by its UUID, so it may
  /// have been renamed.
  const Pages& pages_of(const pugi::xml_node& entry) {
    const std::vector<pugi::xml_node> ids = elements(entry, "UUID");
    const Path name = Path(ids.empty() ? "" : ids[0].attribute("FileName").value()).filename();
    if (name.empty() || name == file_.filename() ||
        (!uuid_.empty() && ids[0].child_value() == uuid_))
      return own_;
    if (!others_.contains(name)) {
      const Path other = other_files_.emplace_back(file_.parent_path() / name);
      const FileStamp stamp(other);
      others_[name] = naming(name, [&] { return open_pages(other); });
      for (Directory& page : others_[name]) watch(page.image, {stamp});
    }
    return others_[name];
  }

  const Path& file_;
  const Pages& own_;
  std::string uuid_;
  std::vector<Path>& other_files_;
  std::map<Path, Pages> others_;
};

void load_xml(pugi::xml_document& document, const std::string& text) {
  if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size()); !parsed)
    throw InputError(fmt::format("its OME description is malformed: {}", parsed.description()));
}

}  // namespace

FileContents open_ome(const Path& file, const Pages& pages) {
  FileContents contents{.format = "OME-TIFF"};
  pugi::xml_document document;
  load_xml(document, pages[0].description);
  OmeSet set(file, pages, document.document_element().attribute("UUID").value(),
             contents.other_files);
  // A set may keep its description in one of its files, or in a companion that is only XML.
  if (const auto pointers = elements(document.document_element(), "BinaryOnly");
      !pointers.empty()) {
    const Path other = contents.other_files.emplace_back(
        file.parent_path() / Path(pointers[0].attribute("MetadataFile").value()).filename());
    load_xml(document, naming(other.filename(), [&] {
               return format_inside(other) ? open_pages(other)[0].description : read_file(other);
             }));
  }
  for (const pugi::xml_node& image : elements(document.document_element(), "Image")) {
    for (const pugi::xml_node& pixels : elements(image, "Pixels")) {
      const std::string name =
          fmt::format("image{}", contents.arrays.size() + contents.problems.size());
      try {
        StoredArray& array = contents.arrays.emplace_back(set.image(pixels));
        array.name = name;
        read_ome_optics(image, array.spec);
      } catch (const InputError& error) {
        contents.problems[name] = error.what();
      }
    }
  }
  if (contents.arrays.size() == 1 && contents.problems.empty()) contents.arrays[0].name.clear();
  return contents;
}

}  // namespace lockstep::io::tiff
