// A Nikon scan is a .xtekct file beside one TIFF file for each view. The views are already
// corrected by the flats and darks, and show the sample as it is seen from the detector.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/formats/lines.hpp"
#include "core/io/scanners/nikon_axis.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/io/scanners/view_files.hpp"
#include "core/io/units.hpp"

namespace lockstep::io {
namespace {

ScannerSettings nikon_settings(const Path& file) {
  return {file, {"XTekCT"}, "a Nikon scan's file"};
}

/// The names that the scan's files may begin with. The last is for a scan that was renamed.
Names nikon_names(const Path& file, const ScannerSettings& settings) {
  Names names{settings.text("XTekCT/InputName"), settings.text("XTekCT/Name"), file.stem()};
  std::erase(names, "");
  return names;
}

ViewNames nikon_view_names(const Path& file, const ScannerSettings& settings) {
  std::string inner = settings.text("XTekCT/InputFolderName");
  std::ranges::replace(inner, '\\', '/');
  ViewNames names{.folders = {file.parent_path() / Path(inner).relative_path(), file.parent_path()},
                  .first = 1};
  const std::string separator = settings.text("XTekCT/InputSeparator");
  for (const std::string& name : nikon_names(file, settings)) {
    names.prefixes.push_back(name + (separator.empty() ? "_" : separator));
    if (separator.empty()) names.prefixes.push_back(name);
  }
  return names;
}

Path nikon_angle_file(const Path& file, const ScannerSettings& settings) {
  if (settings.says("CTPro/AngleFile_Use", "False")) return {};
  Names wanted;
  for (const char* ending : {".ang", "_ctdata.txt"}) {
    for (const std::string& name : nikon_names(file, settings)) wanted.push_back(name + ending);
  }
  wanted.emplace_back("_ctdata.txt");
  return first_file_named(file.parent_path(), wanted);
}

/// Angle files count from the first view, may wrap at 360 degrees, and differ in their sense. So
/// the angles take their start from `nominal`, and the sense that is nearer to its steps.
Numbers measured_angles(const Path& file, const Numbers& nominal) {
  const std::vector<Numbers> rows = numbers_by_view(file, ":", 1);
  if (rows.size() < nominal.size()) {
    throw InputError(fmt::format(
        "{} ends in {} for {} projections; mend it, or remove it to use evenly spaced angles",
        file.string(), counted(std::ssize(rows), "angle"), nominal.size()));
  }
  const auto in_sense = [&](double sense) {
    Numbers angles = nominal;
    double misfit = 0;
    for (std::size_t i = 1; i < angles.size(); ++i) {
      const double step = nominal[i] - nominal[i - 1];
      const double excess = std::remainder(sense * (rows[i][0] - rows[i - 1][0]) - step, 360);
      angles[i] = angles[i - 1] + step + excess;
      misfit += std::abs(excess);
    }
    return std::pair(misfit, angles);
  };
  const auto forward = in_sense(1);
  const auto reversed = in_sense(-1);
  return reversed.first < forward.first ? reversed.second : forward.second;
}

FileContents open_nikon(const Path& file, const std::string& dataset) {
  const ScannerSettings settings = nikon_settings(file);
  const std::string unit_name = settings.text("XTekCT/Units");
  const auto unit = unit_name.empty() ? 1 : millimetres_in(unit_name);
  if (!unit)
    throw InputError(fmt::format("its unit of length, {}, is unknown", excerpt(unit_name)));
  const Index count = settings.count("XTekCT/Projections", most_views);
  const ViewFiles opened = open_views(nikon_view_names(file, settings),
                                      {count, settings.count("XTekCT/DetectorPixelsY", most_pixels),
                                       settings.count("XTekCT/DetectorPixelsX", most_pixels)});
  FileContents contents{.format = "Nikon", .file = file, .other_files = opened.files};
  if (!opened.problem.empty()) contents.problems["scan"] = opened.problem;

  ScannerScan scan{.views = opened.views,
                   .mirror_columns = true,
                   .white_level = settings.number("XTekCT/WhiteLevel"),
                   .pixel = *unit * settings.length("XTekCT/DetectorPixelSizeX"),
                   .pixel_height = *unit * settings.length("XTekCT/DetectorPixelSizeY")};
  if (scan.white_level <= 0) scan.white_level.reset();
  set_nikon_axis(scan, settings, *unit);

  const double start = settings.number("XTekCT/InitialAngle").value_or(0);
  const double step = settings.number("XTekCT/AngularStep").value_or(0);
  for (Index i = 0; i < count; ++i) scan.degrees.push_back(start + step * static_cast<double>(i));
  if (const Path angles = nikon_angle_file(file, settings); !angles.empty()) {
    scan.degrees = measured_angles(angles, scan.degrees);
    contents.other_files.push_back(angles);
  } else if (step == 0) {
    scan.degrees.clear();
  }
  const bool use = dataset.empty() || dataset == "scan";
  add_scan(contents, "scan", scan, use);
  if (use) contents.main = "scan";
  return contents;
}

}  // namespace

Format nikon_format() { return {"Nikon", {".xtekct"}, {}, open_nikon}; }

NamedViews nikon_views(const Path& file) {
  const ScannerSettings settings = nikon_settings(file);
  const auto files = static_cast<double>(nikon_view_names(file, settings).find().size());
  // A copy of the file lies beside each reconstruction's slices, which are named as views are.
  const bool slices = files == settings.number("XTekCT/VoxelsZ") &&
                      std::abs(files - settings.number("XTekCT/Projections").value_or(0)) > 1;
  return {nikon_names(file, settings).front(), files > 0 && !slices};
}

}  // namespace lockstep::io
