#include "core/api/scan_review.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/array/make.hpp"
#include "core/io/folder/scan_files.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/stages/ct/scan_spec.hpp"

namespace lockstep::api {
namespace {

Path pattern_of(const std::vector<io::NumberedFile>& members) {
  const io::NumberedFile& first = members.front();
  return members.size() == 1
             ? first.file
             : first.file.parent_path() / (first.pattern + first.file.extension().string());
}

std::string part_named_by(const Path& file, const Path& folder) {
  for (const Path& name : {file.stem(), file.parent_path().lexically_relative(folder)}) {
    const io::FrameRole role = io::role_in(io::words_in_name(name));
    if (!role.part.empty() && (role.alone || role.plain)) return role.part;
  }
  return "scan";
}

/// The files that are a folder's views, flats, darks and angles.
std::map<std::string, std::string> parts_in(const Path& folder) try {
  if (const Path own = io::scanner_file_in(folder); !own.empty()) return {{"scan", own.filename()}};
  const auto files = io::find_scan_files(folder, io::files_two_deep(folder), "");
  if (!files) return {};
  std::map<std::string, std::string> found;
  const auto add = [&](const std::string& part, const Path& file) {
    found[part] += (found[part].empty() ? "" : ", ") + file.lexically_relative(folder).string();
  };
  add("scan", pattern_of(files->views.members));
  for (const io::FileGroup& group : files->flats) add("flats", pattern_of(group.members));
  for (const io::FileGroup& group : files->darks) add("darks", pattern_of(group.members));
  for (const Path& list : files->angles) add("angles", list);
  return found;
} catch (const InputError&) {
  return {};
}

std::string summary_of(const execute::PartialPlan& planned,
                       const std::map<std::string, std::string>& found) {
  const std::string& name = planned.pipeline.inputs.front().name;
  const auto from = [&](const std::string& part) -> std::string {
    if (const InputDefinition* given = find_named(planned.pipeline.inputs, part);
        given && !(part == name && found.contains("scan")))
      return given->path.empty() ? "" : " (" + Path(given->path).filename().string() + ")";
    return found.contains(part) ? " (" + found.at(part) + ")" : "";
  };
  const ArraySpec& scan = planned.plan.specs.at(name);
  Names parts{counted(scan.extent(scan.find_axis("angle").value_or(0)), "view") + from("scan")};
  if (const auto t = scan.find_axis("t"))
    parts[0] = counted(scan.extent(*t), "scan") + " of " + parts[0];
  for (const std::string noun : {"flat", "dark"}) {
    const auto frames = planned.plan.sources.find(fmt::format("{}.{}s", name, noun));
    if (frames == planned.plan.sources.end()) {
      parts.push_back("no " + noun + "s");
    } else if (const ArraySpec& spec = frames->second.spec;
               spec.attributes[attribute::unit] == ct::open_beam_unit) {
      parts.emplace_back("its edges for a flat");
    } else {
      parts.push_back(counted(spec.rank() < 3 ? 1 : spec.extent(-3), noun) + from(noun + "s"));
    }
  }
  const Numbers& angles = scan.attributes[attribute::angles];
  const auto degrees = [](double angle) { return std::round(100 * angle / degree) / 100 + 0.0; };
  const std::string& beam = scan.attributes[attribute::geometry];
  return fmt::format("A {}scan: {}, and {}.", beam.empty() ? "" : beam + "-beam ", join(parts),
                     angles.empty()
                         ? "no angles"
                         : fmt::format("angles from {:g}° to {:g}°{}", degrees(angles.front()),
                                       degrees(angles.back()), from("angles")));
}

/// The sum over a view's middle rows, scaled to a sum of 1, so that the beam's drift cancels.
Numbers view_profile(const Source& scan, int axis, Index view) {
  Box box = whole_box(scan.spec);
  for (int i = 0; i < axis; ++i) box[i] = {0, 1};
  box[axis] = {view, view + 1};
  if (const auto row = scan.spec.find_axis("row")) {
    const Index rows = scan.spec.extent(*row);
    box[*row] = {std::max<Index>(0, rows / 2 - 16), std::min(rows, rows / 2 + 16)};
  }
  const Numbers values = values_of(scan.read_box(box, Monitor().quiet()));
  Numbers profile(scan.spec.extent(-1));
  for (std::size_t i = 0; i < values.size(); ++i)
    profile[i % profile.size()] += std::isfinite(values[i]) ? values[i] : 0;
  const double sum = std::accumulate(profile.begin(), profile.end(), 0.0);
  for (double& value : profile) value /= sum;
  return profile;
}

/// Noise adds the same to each squared difference, so that of two neighbouring views is taken off.
bool ends_as_it_began(const Source& scan, int axis) {
  const Index views = scan.spec.extent(axis);
  if (views < 8) return false;
  const Numbers first = view_profile(scan, axis, 0);
  const auto change = [&](Index view) {
    const Numbers other = view_profile(scan, axis, view);
    return std::transform_reduce(first.begin(), first.end(), other.begin(), 0.0, std::plus(),
                                 [](double a, double b) { return (a - b) * (a - b); });
  };
  const double noise = change(1);
  return change(views - 1) - noise < 0.1 * (std::max(change(views / 2), change(views / 4)) - noise);
}

/// The decimals of the step with which that many steps span the degrees, or 9 if there are more.
int decimals_of_step(Index degrees, Index steps) {
  int decimals = 0;
  for (; decimals < 9 && steps > 0 && degrees % steps != 0; degrees *= 10) ++decimals;
  return decimals;
}

/// People choose a round step, which shows whether the last view lies at the end of the range.
InputDefinition likeliest_angles(const Source& scan, int axis) {
  const Index views = scan.spec.extent(axis);
  const Index span = ends_as_it_began(scan, axis) ? 360 : 180;
  const int closed = decimals_of_step(span, views - 1);
  const int open = decimals_of_step(span, views);
  return {.name = "angles",
          .start = 0,
          .stop = span,
          .endpoint = closed == open ? views % 2 == 1 : closed < open};
}

}  // namespace

std::vector<PartCandidate> part_candidates(const Path& folder) {
  std::vector<PartCandidate> all;
  const auto add = [&](const Path& location, const std::string& part, Index files) {
    const std::string name = location.lexically_relative(folder);
    all.push_back(
        {location, files > 1 ? name + " (" + counted(files, "file") + ")" : name, part, files});
  };
  std::map<Path, std::vector<Path>> images;
  bool described = false;
  for (const Path& file : io::files_two_deep(folder)) {
    const io::Format* format = io::format_for(file);
    if (!format) continue;
    if (format->is_image) {
      images[file.parent_path() / file.extension()].push_back(file);
    } else if (std::ranges::count(Names{".xtekct", ".log", ".txrm"},
                                  lower_case(file.extension()))) {
      add(file, "scan", 1);
      described = described || lower_case(file.extension()) != ".log";
    } else if (io::names_angles(io::words_in_name(file.filename()))) {
      add(file, "angles", 1);
    }
  }
  // The views of a scanner's file would lose their geometry if they were opened by themselves.
  if (described) return all;
  for (const auto& [place, files] : images) {
    std::map<std::string, std::vector<io::NumberedFile>> series;
    for (const io::NumberedFile& member : io::in_natural_order(files))
      series[member.pattern].push_back(member);
    for (const auto& [pattern, members] : series)
      add(pattern_of(members), part_named_by(members.front().file, folder), std::ssize(members));
  }
  std::ranges::stable_sort(all, std::greater(), &PartCandidate::files);
  return all;
}

bool is_ambiguity(const std::string& message) {
  return message.find("it holds several ") != std::string::npos;
}

std::vector<InputDefinition> likeliest_parts(const std::vector<PartCandidate>& candidates) {
  std::vector<InputDefinition> inputs{{.name = "scan"}};
  const auto views = std::ranges::find(candidates, "scan", &PartCandidate::part);
  if (views == candidates.end()) return inputs;
  inputs[0].path = views->location;
  if (views->files == 1) return inputs;
  for (const std::string& part : scan_parts()) {
    // Of several sets, a guess could give one scan another's flats.
    if (std::ranges::count(candidates, part, &PartCandidate::part) != 1) continue;
    inputs.push_back({.name = part,
                      .path = std::ranges::find(candidates, part, &PartCandidate::part)->location});
  }
  if (std::ranges::any_of(candidates, [](const PartCandidate& one) { return one.part != "scan"; }))
    inputs[0].axes = ct::scan_axes(3);
  return inputs;
}

ScanReview review_scan(const execute::PartialPlan& planned) {
  ScanReview review;
  if (planned.pipeline.inputs.empty()) return review;
  const InputDefinition& input = planned.pipeline.inputs.front();
  const Path location = input.folder / input.path;
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(location, absent);
  const auto scan = planned.plan.sources.find(input.name);
  const bool opened = scan != planned.plan.sources.end();
  const auto axis = opened ? scan->second.spec.find_axis("angle") : std::nullopt;
  if (opened ? !axis : input.name != "scan") return review;
  if (is_folder) review.found = parts_in(location);
  if (is_folder || location.filename().string().find('*') != std::string::npos)
    review.candidates = part_candidates(is_folder ? location : location.parent_path());
  if (!axis) {
    review.problem = planned.problem;
    return review;
  }
  review.summary = summary_of(planned, review.found);
  if (!scan->second.spec.attributes.has("angles"))
    review.suggested_angles = likeliest_angles(scan->second, *axis);
  return review;
}

Pipeline with_first_scan(Pipeline pipeline) {
  const auto scan = std::ranges::find(pipeline.inputs, "scan", &InputDefinition::name);
  if (scan == pipeline.inputs.end()) return pipeline;
  std::optional<io::InputSeries> series;
  try {
    io::open_inputs_or_series(pipeline, &series);
  } catch (const InputError&) {
    return pipeline;  // Planning it reports the cause.
  }
  if (!series || series->times.size() == 1) return pipeline;
  Index first = 0;
  for (std::vector<Selection>* selections : {&scan->select, &pipeline.select}) {
    for (const Selection& selection : *selections)
      first = selection.axis == "t" ? selection.from : first;
    std::erase_if(*selections, [](const Selection& selection) { return selection.axis == "t"; });
  }
  scan->select.push_back({"t", first, first + 1});
  return pipeline;
}

}  // namespace lockstep::api
