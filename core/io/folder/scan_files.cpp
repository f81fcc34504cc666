#include "core/io/folder/scan_files.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

namespace lockstep::io {
namespace {

using FileGroups = std::vector<FileGroup>;

std::string subfolder_of(const Path& file, const Path& folder) {
  return folder / file.filename() == file ? "" : file.parent_path().filename().string();
}

FileGroups groups_of(const Path& folder, const std::vector<Path>& files) {
  std::map<std::pair<std::string, std::string>, std::vector<Path>> places;
  for (const Path& file : files) {
    const Format* format = format_for(file);
    if (format && format->is_image && format->name != "DICOM")
      places[{subfolder_of(file, folder), format->name}].push_back(file);
  }
  FileGroups groups;
  for (const auto& [place, own] : places) {
    std::map<std::string, std::vector<NumberedFile>> patterns;
    for (NumberedFile& member : in_natural_order(own))
      patterns[lower_case(member.pattern)].push_back(std::move(member));
    for (auto& [pattern, members] : patterns) {
      Names words = words_in_name(pattern);
      std::erase(words, "edf");
      std::erase(words, "fits");
      groups.push_back({std::move(members), format_for(own[0]), place.first, words});
    }
  }
  return groups;
}

/// A file's name counts before its folder's. Words that the views have too say nothing.
FrameRole role_of(const FileGroup& group, const Names& common,
                  const std::string& views_folder = "") {
  FrameRole role = role_in(words_beyond(group.words, common));
  if (group.subfolder == views_folder) return role;
  const FrameRole outer =
      role_in(words_beyond(words_in_name(group.subfolder), words_in_name(views_folder)));
  if (role.part.empty() || role.part == outer.part) {
    const FrameRole::Time time = role.time;
    role = outer;
    if (role.time == FrameRole::Time::unknown) role.time = time;
  }
  // UFO keeps the flats from after the scan in flats2.
  if (lower_case(group.subfolder) == "flats2") role.time = FrameRole::Time::after;
  return role;
}

Names words_of_all(const FileGroups& groups) {
  Names common = groups[0].words;
  for (const FileGroup& group : groups)
    std::erase_if(common, [&](const std::string& word) {
      return std::ranges::count(group.words, word) == 0;
    });
  return common;
}

void measure(FileGroup& group, const std::string& dataset) {
  group.frames = std::ssize(group.members);
  try {
    const ArraySpec spec = open_file(group.members[0].file, dataset).main_array().spec;
    if (spec.rank() < 2 || spec.size() == 0) return;
    group.frame = {spec.dtype, unnamed_axes({spec.extent(-2), spec.extent(-1)}), {}};
    group.grey = spec.rank() <= 3 && !spec.find_axis(colour_axis);
    if (group.grey) group.frames *= spec.size() / group.frame.size();
  } catch (const InputError&) {
    return;  // The cause is reported if the file is used.
  }
}

bool is_result(const FileGroup& group) {
  const Names folder = words_in_name(group.subfolder);
  return names_results(folder) || (names_results(group.words) && !names_views(folder));
}

/// Whether a subfolder holds parts beside its views, and so is a scan of its own.
bool is_nested_scan(const std::string& subfolder, const FileGroups& groups) {
  const auto holds = [&](bool part) {
    return std::ranges::any_of(groups, [&](const FileGroup& group) {
      return group.subfolder == subfolder && group.role.part.empty() != part &&
             (part || group.frames > 1);
    });
  };
  return !subfolder.empty() && holds(true) && holds(false);
}

/// Single images with unlike names are one stack, as in any folder that has no numbered series.
void join_single_images(FileGroups& groups) {
  const auto is_single = [](const FileGroup& group) {
    return group.role.part.empty() && group.frames == 1;
  };
  if (std::ranges::any_of(groups, [&](const FileGroup& group) {
        return group.role.part.empty() && !is_single(group);
      }))
    return;
  if (std::ranges::none_of(groups, [](const FileGroup& group) { return group.role.plain; })) return;
  const auto first = std::ranges::find_if(groups, is_single);
  if (first == groups.end()) return;
  FileGroup all = *first;
  std::vector<Path> files;
  std::erase_if(groups, [&](const FileGroup& group) {
    const bool joins =
        is_single(group) && group.subfolder == all.subfolder && group.format == all.format;
    if (joins) files.push_back(group.members[0].file);
    return joins;
  });
  all.members = in_natural_order(files);
  all.frames = std::ssize(files);
  groups.push_back(all);
}

/// Removes the views from the groups, and returns them. A sample may be called "white oak", so a
/// name that has a part's word among others is the views' if no plain series is there.
std::optional<FileGroup> take_views(FileGroups& groups) {
  const auto merit = [&](const FileGroup& group) {
    const bool fits = std::ranges::any_of(groups, [&](const FileGroup& other) {
      return &other != &group && !other.role.part.empty() &&
             other.frame.shape() == group.frame.shape();
    });
    return std::tuple(group.role.part.empty() || !group.role.alone, group.frames > 1,
                      group.role.part.empty(), !is_result(group), fits, group.members.size() > 1,
                      group.frames, group.subfolder.empty());
  };
  const auto best = std::ranges::max_element(groups, {}, merit);
  if (!std::get<0>(merit(*best))) return std::nullopt;
  Index others = 0;
  for (const FileGroup& group : groups) others += &group == &*best ? 0 : group.frames;
  if (!best->role.part.empty() && best->frames <= others) return std::nullopt;
  FileGroup views = *best;
  groups.erase(best);
  return views;
}

/// Whether another series could as well be the views.
bool rivals(const FileGroup& other, const FileGroup& views) {
  const auto in_views_folder = [](const FileGroup& group) {
    return names_views(words_in_name(group.subfolder));
  };
  // A volume from a square detector has the views' size, but is one file of floats.
  const bool volume =
      other.members.size() == 1 && !is_integer(other.frame.dtype) && is_integer(views.frame.dtype);
  if (other.frames < 2 || other.frame.shape() != views.frame.shape() || volume ||
      (is_result(other) && !is_result(views)))
    return false;
  return other.subfolder == views.subfolder || in_views_folder(other) ||
         (!views.subfolder.empty() && !in_views_folder(views));
}

[[noreturn]] void refuse_as_unclear(const std::vector<const FileGroup*>& groups) {
  Names globs;
  for (const FileGroup* group : groups) globs.push_back(group->describe());
  throw InputError(
      "it holds several series of images, and it is unclear which are the views; name one, or give "
      "the inputs scan, flats and darks, from " +
      join(globs));
}

/// Gives each group to its part, or leaves it out.
void share_out(const FileGroups& groups, ScanFiles& scan) {
  const FileGroup& views = scan.views;
  std::vector<const FileGroup*> listed{&views};
  bool unclear = false;
  for (const FileGroup& group : groups) {
    const FrameRole& role = group.role;
    const bool foreign =
        group.subfolder != views.subfolder && is_nested_scan(group.subfolder, groups);
    if (!role.part.empty() && !foreign && group.format == views.format) {
      (role.part == "flats" ? scan.flats : scan.darks).push_back(group);
      // As many frames as there are views may be another channel, or the views themselves.
      unclear = unclear ||
                (group.frames >= views.frames && views.frames > 1 && !(role.plain && role.alone));
      listed.push_back(&group);
    } else if (rivals(group, views)) {
      unclear = true;
      listed.push_back(&group);
    } else if (!is_result(group) && (!role.part.empty() || group.subfolder == views.subfolder) &&
               scan.warnings.size() < 8) {
      scan.warnings.push_back(group.describe() + " is left out");
    }
  }
  if (unclear && (!scan.flats.empty() || !scan.darks.empty())) refuse_as_unclear(listed);
  if (unclear) scan.views.members.clear();
}

/// One image with no number and a name such as "reference" or "bg" may lie beside any stack.
bool shows_scan(const ScanFiles& scan) {
  if (scan.views.members.empty()) return false;
  FileGroups parts = scan.flats;
  parts.insert(parts.end(), scan.darks.begin(), scan.darks.end());
  if (std::ranges::any_of(parts, [](const FileGroup& part) { return part.role.plain; }))
    return true;
  const bool numbered = std::ranges::any_of(parts, [](const FileGroup& part) {
    return part.frames > 1 || !part.members[0].numbers.empty();
  });
  return scan.views.frames > 1 &&
         (numbered || parts.size() > 1 || !scan.angles.empty() || !scan.infos.empty());
}

void find_lists(const Path& folder, const std::vector<Path>& files, ScanFiles& scan) {
  for (const Path& file : files) {
    const std::string subfolder = subfolder_of(file, folder);
    const std::string ending = lower_case(file.extension());
    if (!subfolder.empty() && subfolder != scan.views.subfolder) continue;
    if (ending == ".info" && scan.views.format->name == "EDF") scan.infos.push_back(file);
    if (std::ranges::count(Names{".txt", ".csv", ".tsv", ".dat", ".tlt", ".npy"}, ending) > 0 &&
        names_angles(words_beyond(words_in_name(file.filename()), scan.views.words)))
      scan.angles.push_back(file);
  }
}

}  // namespace

std::string FileGroup::describe() const {
  const NumberedFile& first = members[0];
  if (members.size() == 1) return shell_word(first.file);
  return fmt::format(
      "{} ({})",
      shell_word(first.file.parent_path() / (first.pattern + first.file.extension().string())),
      counted(std::ssize(members), "file"));
}

std::vector<Path> files_two_deep(const Path& folder) {
  namespace fs = std::filesystem;
  std::vector<Path> files;
  std::vector<Path> folders{folder};
  for (std::size_t i = 0; i < folders.size(); ++i) {
    std::error_code unreadable;
    for (fs::directory_iterator entry(folders[i], unreadable), end; entry != end;
         entry.increment(unreadable)) {
      if (entry->path().filename().string().starts_with('.')) continue;
      if (!entry->is_directory(unreadable)) {
        files.push_back(entry->path());
      } else if (i == 0) {
        folders.push_back(entry->path());
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

std::optional<ScanFiles> find_scan_files(const Path& folder, const std::vector<Path>& files,
                                         const std::string& dataset) {
  FileGroups groups = groups_of(folder, files);
  if (groups.empty()) return std::nullopt;
  const Names common = words_of_all(groups);
  for (FileGroup& group : groups) group.role = role_of(group, common);
  // A folder of photographs has a group for each file, which must not all be opened here.
  constexpr std::size_t most_unnamed = 64;
  if (groups.size() > most_unnamed &&
      std::ranges::none_of(groups, [](const FileGroup& group) { return group.role.plain; }))
    return std::nullopt;
  for (FileGroup& group : groups) measure(group, dataset);
  if (std::ranges::any_of(groups, [](const FileGroup& group) {
        return group.subfolder.empty() && group.role.part.empty() && group.members.size() > 1;
      })) {
    const FileGroups all = groups;
    std::erase_if(groups,
                  [&](const FileGroup& group) { return is_nested_scan(group.subfolder, all); });
  }
  join_single_images(groups);
  const std::optional<FileGroup> views = take_views(groups);
  if (!views || !views->grey) return std::nullopt;
  for (FileGroup& group : groups) group.role = role_of(group, views->words, views->subfolder);
  ScanFiles scan{*views};
  share_out(groups, scan);
  find_lists(folder, files, scan);
  return shows_scan(scan) ? std::optional(scan) : std::nullopt;
}

}  // namespace lockstep::io
