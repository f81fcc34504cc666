#include "core/io/formats/zarr/metadata_writer.hpp"

#include <fmt/format.h>

#include "core/base/system.hpp"
#include "core/io/formats/zarr/codecs.hpp"

namespace lockstep::io::zarr {
namespace {

void write_json(const Path& file, const Json& object) {
  write_file(file, object.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

Json extension(const char* name, const Json& configuration) {
  return {{"name", name}, {"configuration", configuration}};
}

}  // namespace

void write_array_metadata(int version, const Path& folder, const ArraySpec& spec,
                          const Shape& chunk, Json attributes) {
  const Index width = size_of(spec.dtype);
  Json blosc{{"cname", blosc_compressor}, {"clevel", blosc_level}, {"blocksize", 0}};
  Json metadata{{"zarr_format", version},
                {"shape", spec.shape()},
                {"fill_value", is_complex(spec.dtype) ? Json{0.0, 0.0} : Json(0)}};
  if (version == 2) {
    blosc.update({{"id", "blosc"}, {"shuffle", 1}});
    metadata.update(
        {{"chunks", chunk},
         {"dtype", fmt::format("{}{}{}", width == 1 ? '|' : '<', kind_of(spec.dtype), width)},
         {"order", "C"},
         {"compressor", blosc},
         {"filters", nullptr},
         {"dimension_separator", "/"}});
    attributes["_ARRAY_DIMENSIONS"] = names_of(spec.axes);
    write_json(folder / ".zattrs", attributes);
    return write_json(folder / ".zarray", metadata);
  }
  blosc.update({{"shuffle", "shuffle"}, {"typesize", width}});
  metadata.update({{"node_type", "array"},
                   {"data_type", name_of(spec.dtype)},
                   {"chunk_grid", extension("regular", {{"chunk_shape", chunk}})},
                   {"chunk_key_encoding", extension("default", {{"separator", "/"}})},
                   {"codecs", Json::array({extension("bytes", {{"endian", "little"}}),
                                           extension("blosc", blosc)})},
                   {"dimension_names", names_of(spec.axes)},
                   {"attributes", attributes}});
  write_json(folder / "zarr.json", metadata);
}

void write_image_metadata(int version, const Path& folder, Json multiscale, const Json& omero,
                          Json attributes) {
  Json& ome = version == 2 ? attributes : attributes["ome"];
  (version == 2 ? multiscale : ome)["version"] = version == 2 ? "0.4" : "0.5";
  ome["multiscales"] = Json::array({multiscale});
  ome["omero"] = omero;
  if (version == 3)
    return write_json(folder / "zarr.json",
                      {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
  write_json(folder / ".zattrs", attributes);
  write_json(folder / ".zgroup", {{"zarr_format", 2}});
}

Json multiscale_json(const std::string& name, const OmeLevel& finest,
                     const std::vector<PyramidLevel>& levels, bool labels) {
  Json multiscale{{"name", name},
                  {"type", labels ? "mode" : "mean"},
                  {"metadata",
                   {{"description",
                     labels ? "The most frequent value in each block of the level before"
                            : "The mean of the finite values in each block of the level before"}}}};
  for (const OmeAxis& axis : finest.axes) {
    Json& entry = multiscale["axes"].emplace_back(Json{{"name", axis.name}, {"type", axis.type}});
    if (!axis.unit.empty()) entry["unit"] = axis.unit;
  }
  for (std::size_t level = 0; level < levels.size(); ++level) {
    Numbers scale = finest.scale;
    Numbers translation = finest.translation;
    // A position is that of an element's centre, which for a block is the middle of its elements.
    for (std::size_t axis = 0; axis < scale.size(); ++axis) {
      const auto factor = static_cast<double>(levels[level].factor[axis]);
      translation[axis] += (factor - 1) / 2 * scale[axis];
      scale[axis] *= factor;
    }
    multiscale["datasets"].push_back(
        {{"path", std::to_string(level)},
         {"coordinateTransformations",
          Json::array({Json{{"type", "scale"}, {"scale", scale}},
                       Json{{"type", "translation"}, {"translation", translation}}})}});
  }
  return multiscale;
}

Json omero_json(const std::optional<Axis>& channels, Index depth, const DisplayRanges& ranges,
                bool labels) {
  const Index count = channels ? channels->size : 1;
  const bool rgb = channels && channels->name == colour_axis && count >= 3;
  const Names colours = count == 1 ? Names{"FFFFFF"}
                        : rgb      ? Names{"FF0000", "00FF00", "0000FF", "FFFFFF"}
                              : Names{"00FF00", "FF00FF", "00FFFF", "FFFF00", "FF0000", "0000FF"};
  Json omero{
      {"rdefs",
       {{"defaultT", 0}, {"defaultZ", depth / 2}, {"model", count == 1 ? "greyscale" : "color"}}}};
  for (Index i = 0; i < count; ++i) {
    const auto [min, max, start, end] = ranges.range(i, labels || rgb);
    omero["channels"].push_back(
        {{"label", channels ? fmt::format("{} {}", channels->name, i) : "values"},
         {"active", i < (rgb ? 3 : std::ssize(colours))},
         {"color", colours[i % colours.size()]},
         {"coefficient", 1},
         {"family", "linear"},
         {"inverted", false},
         {"window", {{"min", min}, {"max", max}, {"start", start}, {"end", end}}}});
  }
  return omero;
}

}  // namespace lockstep::io::zarr
