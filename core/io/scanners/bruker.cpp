// A Bruker SkyScan scan is a .log file beside one TIFF file for each view. The scanner has already
// corrected the views by the flats and darks, undone its random movement, and joined the images of
// an offset camera. NRecon appends its settings to the log, and copies that beside its slices.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/scanner_attributes.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/scanners/scanner_scan.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/io/scanners/settings.hpp"
#include "core/io/scanners/view_files.hpp"

namespace lockstep::io {
namespace {

/// The parts of a connected scan have prefixes that end in ~00, ~01 and so on.
std::optional<Index> part_number(const std::string& prefix) {
  const std::size_t tilde = prefix.rfind('~');
  if (tilde == std::string::npos || tilde + 3 != prefix.size()) return std::nullopt;
  return parse_integer(prefix.substr(tilde + 1));
}

class SkyScanLog {
 public:
  explicit SkyScanLog(const Path& file)
      : file_(file),
        settings_(file, {"System", "Acquisition"}, "a Bruker SkyScan log"),
        shape_{settings_.count("Acquisition/Number of Files", most_views),
               settings_.count("Acquisition/Number of Rows", most_pixels),
               settings_.count("Acquisition/Number of Columns", most_pixels)} {}

  [[nodiscard]] std::string prefix() const {
    const std::string stated = settings_.text("Acquisition/Filename Prefix");
    return stated.empty() ? file_.stem().string() : stated;
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The number of parts, whose views lie in one folder.
  [[nodiscard]] Index parts() const {
    const std::string key = "Acquisition/Number of connected scans";
    return part_number(prefix()) && value("Number of connected scans") > 1
               ? settings_.count(key, std::min<Index>(100, most_views / shape_[0]))
               : 1;
  }

  /// The views of one part, or else those that the log names.
  [[nodiscard]] ViewNames view_names(std::optional<Index> part) const {
    // The file's own name serves if the scan was renamed, or if its prefix is not UTF-8.
    ViewNames names{.folders = {file_.parent_path()}, .prefixes = {prefix(), file_.stem()}};
    if (std::string& stem = names.prefixes.back(); lower_case(stem).ends_with("_rec")) {
      stem.resize(stem.size() - 4);
      names.folders.push_back(file_.parent_path() / "..");
    }
    for (std::string& name : names.prefixes) {
      if (part)
        name = fmt::format("{}~{:02}", name.substr(0, name.size() - (part_number(name) ? 3 : 0)),
                           *part);
    }
    return names;
  }

  [[nodiscard]] ScannerScan scan_of(const ViewFiles& opened, std::optional<Index> part) const {
    const std::string path = settings_.text("Acquisition/Scanning Trajectory");
    if (!path.empty() && lower_case(path) != "round") {
      throw InputError(fmt::format(
          "its trajectory is {}, and only a round one is read; give its projections as a glob, and "
          "their geometry as the input vectors",
          excerpt(path)));
    }
    // Lines count from the bottom of the image, as NRecon's slices do.
    ScannerScan scan{.views = opened.views, .mirror_rows = true};
    const double source = settings_.length("Acquisition/Object to Source (mm)");
    const double detector = value("Camera to Source (mm)").value_or(source);
    scan.set_cone(source, detector);
    // The size at the axis is calibrated, and NRecon's cone angles follow from it alone. The
    // camera's nominal pixel can be some percent off.
    scan.pixel = scan.pixel_height =
        settings_.length("Acquisition/Image Pixel Size (um)") / 1000 * detector / source;
    if (const auto line = value("Optical Axis (line)"))
      scan.attributes.set(attribute::center_row, *line);
    if (const auto shift = settings_.number(
            part ? fmt::format("Reconstruction/Sub-scan post alignment [{}]", *part)
                 : "Reconstruction/Postalignment"))
      scan.attributes.set(attribute::post_alignment, *shift);

    const double sense = settings_.says("Acquisition/Rotation Direction", "CW") ? -1 : 1;
    const double start = value("Scanning Start Angle").value_or(0);
    const double step = value("Rotation Step (deg)").value_or(0);
    for (Index i = 0; step != 0 && i < scan.views.spec.extent(0); ++i)
      scan.degrees.push_back(sense * (start + step * static_cast<double>(i)));
    set_white_level(scan);
    return scan;
  }

  /// Shifts the views by the table of thermal drift that NRecon measured, and returns its file if
  /// so. The table's units and signs are those of TIGRE's Bruker loader.
  Path undo_drift(ScannerScan& scan, const ViewNames& names, const Path& folder) const {
    if (!settings_.text("Acquisition/TS modified at").empty()) return {};
    const auto file_ending = [&](const std::string& ending) {
      return first_file_named(folder, {names.prefixes[0] + ending, names.prefixes[1] + ending});
    };
    Path table = file_ending("_TS.csv");
    if (table.empty()) {
      if (const Path curve = file_ending("_TS.crv"); !curve.empty())
        scan.warnings.push_back(fmt::format(
            "the thermal drift in {} is not undone, as that format is not published; a _TS.csv "
            "file from NRecon's X/Y alignment is",
            curve.filename().string()));
      return {};
    }
    const std::vector<Numbers> rows = numbers_by_view(table, ",", 2);
    const Index views = scan.views.spec.extent(0);
    if (std::ssize(rows) < views || std::ssize(rows) > views + 1) {
      throw InputError(
          fmt::format("{} ends in {} for {} projections; mend it, or remove it to leave the drift",
                      table.string(), counted(std::ssize(rows), "shift"), views));
    }
    const std::string binning =
        split(lower_case(settings_.text("Acquisition/Camera binning")), 'x').front();
    const double binned = std::max(1.0, parse_setting(binning).value_or(1));
    for (Index i = 0; i < views; ++i)
      scan.correction.maps.push_back(Homography::shift(rows[i][0] / binned, -rows[i][1] / binned));
    return table;
  }

 private:
  [[nodiscard]] std::optional<double> value(const std::string& key) const {
    return settings_.number("Acquisition/" + key);
  }

  void set_white_level(ScannerScan& scan) const {
    if (settings_.says("Acquisition/Flat Field Correction", "OFF")) return;
    scan.white_level = value("Reference Intensity");
    if (scan.white_level > 0) return;
    // Older logs have no level. It is somewhat under the full scale, and find_beam_decay measures
    // the rest in the air beside the object.
    scan.white_level = std::exp2(std::clamp(value("Depth (bits)").value_or(16), 8.0, 32.0)) - 1;
  }

  Path file_;
  ScannerSettings settings_;
  Shape shape_;
};

FileContents open_bruker(const Path& file, const std::string& dataset) {
  const SkyScanLog log(file);
  const Index parts = log.parts();
  const auto name_of_part = [&](Index part) {
    return parts == 1 ? "scan" : fmt::format("part{:02}", part);
  };
  std::string wanted = dataset;
  if (const auto own = parts == 1 ? 0 : part_number(file.stem()); own && wanted.empty())
    wanted = name_of_part(*own);

  FileContents contents{.format = "Bruker SkyScan", .file = file};
  for (Index i = 0; i < parts; ++i) {
    const std::string name = name_of_part(i);
    if (parts > 1 && wanted.starts_with("part") && wanted != name) continue;
    std::optional<Index> part;
    if (parts != 1) part = i;
    const ViewNames names = log.view_names(part);
    // Some scanners count their preview, PREFIX_arc.tif, among the files.
    const ViewFiles opened = open_views(names, log.shape(), 1);
    contents.other_files.insert(contents.other_files.end(), opened.files.begin(),
                                opened.files.end());
    ScannerScan scan = log.scan_of(opened, part);
    if (!opened.problem.empty()) {
      contents.problems.emplace("scan", opened.problem);
    } else if (const Path table = log.undo_drift(scan, names, opened.files[0].parent_path());
               !table.empty()) {
      contents.other_files.push_back(table);
    }
    add_scan(contents, name, scan, name == wanted);
    if (name == wanted) contents.main = name;
  }
  if (contents.arrays.empty())
    throw InputError(
        fmt::format("it has {} parts, from part00 on, so no {}", parts, excerpt(wanted)));
  if (wanted.empty()) {
    contents.problems.emplace(
        "scan", fmt::format("it is in {} connected parts, each of which is a scan of its own; name "
                            "one, as in {}",
                            parts, shell_word(file.string() + ":part00")));
  }
  return contents;
}

}  // namespace

Format bruker_format() { return {"Bruker SkyScan", {".log"}, {}, open_bruker}; }

NamedViews bruker_views(const Path& file) {
  const SkyScanLog log(file);
  return {log.prefix(), !log.view_names({}).find().empty()};
}

}  // namespace lockstep::io
