#include "core/io/folder/scan_folder.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/folder/esrf.hpp"
#include "core/io/folder/frame_stack.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// Whether one counter runs through the views, the flats and the darks, and so gives their order.
bool shares_counter(const ScanFiles& files) {
  std::vector<NumberedFile> all = files.views.members;
  for (const auto* groups : {&files.flats, &files.darks}) {
    for (const FileGroup& group : *groups)
      all.insert(all.end(), group.members.begin(), group.members.end());
  }
  std::set<double> numbers;
  for (const NumberedFile& member : all) {
    if (!member.numbers.empty()) numbers.insert(member.numbers.back());
  }
  return numbers.size() == all.size() &&
         *numbers.rbegin() - *numbers.begin() + 1 == static_cast<double>(all.size());
}

/// Two series of flats are one part if their names tell them apart by time. Darks have no time.
void require_one_kind(const std::vector<FileGroup>& groups, const std::string& part) {
  std::set<std::pair<FrameRole::Time, std::string>> seen;
  const bool clear = std::ranges::all_of(groups, [&](const FileGroup& group) {
    return seen.emplace(group.role.time, group.role.alone ? group.subfolder : "").second;
  });
  const auto is_single = [](const FileGroup& group) {
    return group.frames == 1 && group.role.alone;
  };
  if (clear || std::ranges::all_of(groups, is_single)) return;
  Names globs;
  for (const FileGroup& group : groups) globs.push_back(group.describe());
  throw InputError(fmt::format(
      "it holds several series of {0}; choose with --input {0}=GLOB, from {1}", part, join(globs)));
}

/// Opens a table's column of angles, or a plain list.
StoredArray open_angle_list(const Path& file) {
  const StoredArray table = open_file(file, "").main_array();
  Names headings = table.spec.attributes[attribute::columns];
  std::erase_if(headings,
                [](const std::string& heading) { return !names_angles(words_in_name(heading)); });
  return headings.size() == 1 ? open_file(file, headings[0]).main_array() : table;
}

class ScanFolder {
 public:
  ScanFolder(ScanFiles files, std::string dataset)
      : files_(std::move(files)), dataset_(std::move(dataset)) {}

  /// Returns nothing if only a list lies beside the images, and it is not one of their angles.
  std::optional<FileContents> open() {
    esrf::drop_repeats(files_);
    const FrameStack stack = stack_frames(files_.views.members, dataset_, "angle");
    views_ = stack.array;
    contents_.other_files = stack.files;
    std::ranges::copy(files_.warnings, std::back_inserter(views_.warnings));
    if (const Index files = std::ssize(files_.views.members);
        files > 1 && files_.views.frames > files && files_.views.frames == view_count())
      views_.warnings.push_back(
          fmt::format("the frames of its {} files are joined; if each file is a scan, say so with "
                      "--set scan.views_per_volume={}",
                      files, view_count() / files));
    if (!one_counter_) views_.gap = find_gap(files_.views.members);
    if (!views_.gap.empty()) views_.warnings.push_back(views_.gap);
    if (files_.views.format->name == "EDF") follow_esrf();
    if (!files_.angles.empty()) add_part("angles", [&] { return listed_angles(); });
    if (!files_.flats.empty()) add_part("flats", [&] { return flats(); });
    if (!files_.darks.empty()) add_part("darks", [&] { return darks(); });
    if (files_.flats.empty() && files_.darks.empty() && !fits_angles()) return std::nullopt;
    views_.name = contents_.main = "scan";
    contents_.arrays.insert(contents_.arrays.begin(), views_);
    contents_.format = fmt::format("{}, a scan with its views in {}", files_.views.format->name,
                                   files_.views.describe());
    return contents_;
  }

 private:
  /// A fault in a part is only recorded, since it matters only if the part is not replaced.
  void add_part(const std::string& part, const std::function<StoredArray()>& open) {
    std::erase_if(contents_.arrays, [&](const StoredArray& array) { return array.name == part; });
    contents_.problems.erase(part);
    contents_.parts[part] = part;
    try {
      contents_.arrays.emplace_back(open()).name = part;
    } catch (const InputError& error) {
      contents_.problems[part] = error.what();
    }
  }

  [[nodiscard]] Index view_count() const {
    return views_.spec.extent(views_.spec.find_axis("angle").value_or(0));
  }

  /// A stack of sinograms has a line for each angle, so a list that fits the rows too proves
  /// nothing.
  [[nodiscard]] bool fits_angles() const {
    const StoredArray* angles = find_named(contents_.arrays, "angles");
    if (!angles) return false;
    const Index count = angles->spec.size();
    return files_.angles.empty() || (count == view_count() && count != views_.spec.extent(1));
  }

  void follow_esrf() {
    const EdfHeader info = esrf::read_info(files_, contents_.other_files);
    const Index frames = views_.spec.extent(0);
    const esrf::Rotation rotation = esrf::rotation_of(files_, info, frames);
    if (rotation.views < frames) {
      contents_.is_view.assign(rotation.views, true);
      contents_.is_view.resize(frames);
      const std::string gap = views_.gap;
      views_ = frames_of(views_, indices_of(contents_.is_view));
      views_.gap = gap;
      if (info.entries.empty())
        views_.warnings.push_back(fmt::format(
            "the last {} taken for views of the way back, and left out",
            frames - rotation.views == 1 ? "frame is"
                                         : fmt::format("{} frames are", frames - rotation.views)));
    }
    if (const double count = info.number("tomo_n").value_or(0);
        static_cast<double>(rotation.views) < count)
      views_.warnings.push_back(fmt::format(
          "it has only {} of the {:g} views that its .info file gives", rotation.views, count));
    esrf::describe_beam(info, views_.spec);
    if (rotation.degrees.empty() && rotation.problem.empty()) return;
    add_part("angles", [&] {
      if (!rotation.problem.empty()) throw InputError(rotation.problem);
      return in_memory(
          array_from({DType::float64, {{"x", rotation.views}}, {{attribute::unit.name, "degrees"}}},
                     [&](Index i) { return rotation.degrees[i]; }));
    });
  }

  StoredArray listed_angles() {
    Names names;
    for (const Path& file : files_.angles)
      names.push_back(shell_word(contents_.other_files.emplace_back(file)));
    if (names.size() > 1)
      throw InputError("it holds several lists of angles; choose with --input angles=FILE, from " +
                       join(names));
    return open_angle_list(files_.angles[0]);
  }

  FrameStack stack_of(const std::vector<NumberedFile>& members) {
    FrameStack stack = stack_frames(members, dataset_, "frame");
    contents_.other_files.insert(contents_.other_files.end(), stack.files.begin(),
                                 stack.files.end());
    return stack;
  }

  [[nodiscard]] double views_before(const FileGroup& group, const NumberedFile& flat) const {
    if (const auto named = esrf::views_before(flat)) return *named;
    const std::vector<NumberedFile>& views = files_.views.members;
    if (one_counter_ && std::ssize(views) == view_count())
      return static_cast<double>(std::ranges::count_if(views, [&](const NumberedFile& view) {
        return view.numbers.back() < flat.numbers.back();
      }));
    return group.role.time == FrameRole::Time::after ? static_cast<double>(view_count()) : 0;
  }

  StoredArray flats() {
    require_one_kind(files_.flats, "flats");
    std::multimap<double, NumberedFile> by_time;
    for (const FileGroup& group : files_.flats) {
      for (const NumberedFile& flat : group.members)
        by_time.emplace(views_before(group, flat), flat);
    }
    Numbers times;
    std::vector<NumberedFile> members;
    for (const auto& [time, flat] : by_time) {
      times.push_back(time);
      members.push_back(flat);
    }
    FrameStack stack = stack_of(members);
    if (times.front() == times.back()) return stack.array;
    Numbers of_frames;
    for (const std::size_t member : stack.members) of_frames.push_back(times[member]);
    stack.array.spec.attributes.set(attribute::views_before, of_frames);
    Numbers of_views(view_count());
    std::iota(of_views.begin(), of_views.end(), 0.0);
    views_.spec.attributes.set(attribute::views_before, of_views);
    return stack.array;
  }

  StoredArray darks() {
    require_one_kind(files_.darks, "darks");
    std::vector<NumberedFile> members;
    for (const FileGroup& group : files_.darks)
      members.insert(members.end(), group.members.begin(), group.members.end());
    const StoredArray frames = stack_of(members).array;
    return esrf::is_summed_dark(members[0].file) ? esrf::mean_dark(frames, members[0].file)
                                                 : frames;
  }

  ScanFiles files_;
  std::string dataset_;
  bool one_counter_ = shares_counter(files_);
  StoredArray views_;
  FileContents contents_;
};

}  // namespace

bool holds_scan(const Path& folder) try {
  return find_scan_files(folder, files_two_deep(folder), "").has_value();
} catch (const InputError&) {
  return true;
}

std::optional<FileContents> open_scan_folder(const Path& path, const Path& folder,
                                             const std::vector<Path>& files,
                                             const std::string& named) {
  const bool names_part = std::ranges::count(Names{"scan", "flats", "darks", "angles"}, named) > 0;
  const std::optional<Index> by =
      named.starts_with("by=") ? parse_integer(named.substr(3)) : std::nullopt;
  const std::string dataset = names_part || by ? "" : named;
  std::optional<ScanFiles> found =
      naming(path, [&] { return find_scan_files(folder, files, dataset); });
  if (!found) return std::nullopt;
  naming(path, [&] {
    by ? sort_by_number(found->views.members, *by)
       : require_plain_order(found->views.members, path);
  });
  const bool has_frames = !found->flats.empty() || !found->darks.empty();
  std::optional<FileContents> contents;
  try {
    contents = naming(path, [&] { return ScanFolder(*found, dataset).open(); });
  } catch (const InputError&) {
    if (has_frames || !found->infos.empty())
      throw;  // Images that are no frames may still be a stack.
  }
  if (!contents) return contents;
  contents->file = path;
  if (!names_part || named == "scan") return contents;
  if (!contents->part(named))
    throw InputError(fmt::format("{}: its scan has no {}", path.string(), named));
  contents->main = named;
  contents->parts.clear();
  contents->problems.clear();
  return contents;
}

}  // namespace lockstep::io
