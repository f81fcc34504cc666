#include "core/report/summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/array/spec_json.hpp"
#include "core/io/angles.hpp"
#include "core/report/json_documents.hpp"

namespace lockstep::io {
namespace {

struct ArraySummary {
  ArraySummary(const FileContents& contents, const StoredArray& array)
      : spec(array.spec), warnings(array.warnings) {
    if (array.name == contents.main && !contents.parts.empty() && !contents.parts.contains("scan"))
      role = "scan";
    for (const auto& [part, name] : contents.parts) {
      if (name == array.name) role = part;
    }
    if (role != "angles") return;
    try {
      spec.attributes = {{attribute::angles.name, read_angles(array, "")}};
    } catch (const InputError& error) {
      warnings.emplace_back(error.what());
    }
  }

  ArraySpec spec;
  Names warnings;
  std::string role;
};

/// The size of a fan's or a cone's pixel where the axis is, or 0.
double pixel_at_axis(const ArraySpec& scan) {
  const auto columns = scan.find_axis("column");
  const double detector = scan.attributes[attribute::detector_distance].value_or(0);
  if (!columns || detector <= 0) return 0;
  return scan.axes[*columns].spacing * scan.attributes[attribute::source_distance].value_or(0) /
         detector;
}

}  // namespace

std::string summarize(const FileContents& contents) {
  std::string text = "format: " + contents.format + "\n";
  // A beamline's file has hundreds of settings beside its scan.
  constexpr std::size_t most_listed = 30;
  Index left_out = 0;
  for (const StoredArray& array : contents.arrays) {
    const ArraySummary described(contents, array);
    if (contents.arrays.size() > most_listed && array.spec.size() <= 1 &&
        array.name != contents.main) {
      ++left_out;
      continue;
    }
    std::vector<Names> details = describe_attributes(described.spec);
    if (const double voxel = pixel_at_axis(array.spec); voxel > 0)
      details.push_back({"voxel", fmt::format("{:.8g} mm, a pixel at the axis", voxel)});
    for (const std::string& warning : described.warnings) details.push_back({"problem", warning});
    text += fmt::format(
        "{}{}: {}, {}\n{}", array.name.empty() ? "array" : array.name,
        described.role.empty() || described.role == array.name ? "" : " [" + described.role + "]",
        describe(array.spec),
        array.read_sparse ? "sparse" : format_bytes(static_cast<double>(array.spec.bytes())),
        format_table(details, "  "));
  }
  for (const auto& [part, cause] : contents.problems)
    text += fmt::format("its {} cannot be read: {}\n", part, cause);
  if (left_out > 0)
    text += fmt::format("and {}, which --json lists\n", counted(left_out, "single number"));
  return text;
}

std::string summary_json(const FileContents& contents) {
  using Json = nlohmann::ordered_json;
  Json document{{"format", 1},
                {"file", contents.file.string()},
                {"file_format", contents.format},
                {"main", find_named(contents.arrays, contents.main) ? Json(contents.main) : Json()},
                {"problems", contents.problems}};
  for (const StoredArray& array : contents.arrays) {
    const ArraySummary described(contents, array);
    Json entry{{"name", array.name},
               {"role", described.role.empty() ? Json() : Json(described.role)},
               {"sparse", array.read_sparse != nullptr},
               {"warnings", described.warnings}};
    entry.update(Json::parse(spec_json(described.spec)));
    document["arrays"].push_back(entry);
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep::io
