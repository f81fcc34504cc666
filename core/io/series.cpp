#include "core/io/series.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "core/io/folder/frame_stack.hpp"
#include "core/io/folder/scan_files.hpp"
#include "core/io/folder/scan_folder.hpp"
#include "core/io/format.hpp"
#include "core/io/numbering.hpp"
#include "core/io/slices.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// DICOM files often have no ending, so one that lost its signature would silently be skipped.
void refuse_damaged_slices(const std::vector<Path>& slices, const std::vector<Path>& unknown) {
  const auto pattern_of = [](const Path& file) {
    return NumberedFile(file.filename().string() + ".").pattern;
  };
  for (const Path& file : unknown) {
    if (pattern_of(file) == pattern_of(slices[0]))
      throw InputError(file.filename().string() +
                       " is named like its slices, but is empty, cut short or no DICOM file");
  }
}

void name_stack(ArraySpec& spec) {
  if (spec.find_axis("c") && !spec.find_axis("t")) {
    spec.axes[0].name = spec.find_axis("z") ? "t" : "z";
  } else {
    name_as_image(spec, spec.axes.back().name == colour_axis);
  }
}

bool matches(const Path& glob, const Path& file) {
  const auto plain = [](Path name) { return name.replace_extension(lower_case(name.extension())); };
  return fnmatch(plain(glob.filename()).c_str(), plain(file.filename()).c_str(), 0) == 0 ||
         fnmatch(glob.filename().c_str(), file.filename().c_str(), 0) == 0;
}

/// Finds the format that most images in a folder or a glob have, and the files of that format.
std::pair<const Format*, std::vector<Path>> images_in(const Path& path, bool glob) try {
  std::map<const Format*, std::vector<Path>> found;
  std::vector<Path> unknown;
  const Path folder = glob ? path.parent_path() : path;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder)) {
    const Path file = folder / entry.path().filename();
    const std::string name = file.filename();
    if (name.starts_with('.') || name == "DICOMDIR" || entry.is_directory() ||
        (glob && !matches(path, file)))
      continue;
    const Format* format = format_for(file);
    if (!format && access(file.c_str(), R_OK) == 0 && entry.is_regular_file()) {
      format = format_inside(file);  // Scanners give DICOM files no ending.
      if (!format || format->name != "DICOM") unknown.push_back(file);
      if (format && format->name != "DICOM") continue;
    }
    if (format && (format->is_image || glob)) found[format].push_back(file);
  }
  if (found.empty())
    throw InputError(glob ? "no image matches it"
                          : "the folder holds no TIFF, EDF, FITS, PNG, JPEG or DICOM images");
  // Images take priority over any text files that a wide glob happens to match.
  const auto& most = *std::ranges::max_element(found, {}, [](const auto& group) {
    return std::pair(group.first->is_image, group.second.size());
  });
  if (most.first->name == "DICOM") refuse_damaged_slices(most.second, unknown);
  return most;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.code().message());
}

/// Flats and darks often share a folder with the scan, and must not be stacked with it.
void keep_one_series(std::vector<NumberedFile>& members, const Path& folder, Names& warnings) {
  std::map<std::string, Index> counts;
  for (const NumberedFile& member : members) ++counts[lower_case(member.pattern)];
  const auto most =
      *std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  if (counts.size() == 1 || most.second == 1) return;
  Names candidates;
  for (const auto& [pattern, count] : counts) {
    const NumberedFile& one = *std::ranges::find(
        members, pattern, [](const NumberedFile& member) { return lower_case(member.pattern); });
    if (!one.numbers.empty())
      candidates.push_back(
          fmt::format("{} ({})", shell_word(folder / (one.pattern + one.file.extension().string())),
                      counted(count, "file")));
  }
  if (candidates.size() > 1)
    throw InputError("it holds several series of images; name one, from " + join(candidates));
  std::erase_if(members, [&](const NumberedFile& member) {
    if (member.numbers.empty())
      warnings.push_back(member.file.filename().string() + " has no number, and is left out");
    return member.numbers.empty();
  });
}

}  // namespace

bool is_glob(const Path& path) {
  return path.filename().string().find_first_of("*?[") != std::string::npos;
}

bool holds_images(const Path& folder) {
  try {
    return images_in(folder, false).first != nullptr;
  } catch (const InputError&) {
    return holds_scan(folder);
  }
}

FileContents open_series(const Path& path, const std::string& named) {
  std::error_code unreadable;
  const bool glob = !std::filesystem::is_directory(path, unreadable);
  if (auto scan = glob ? std::nullopt : open_scan_folder(path, path, files_two_deep(path), named))
    return *scan;
  const auto [format, found] = naming(path, [&] { return images_in(path, glob); });
  if (auto scan = glob ? open_scan_folder(path, path.parent_path(), found, named) : std::nullopt)
    return *scan;
  std::vector<NumberedFile> members = in_natural_order(found);
  Names warnings;
  if (!glob && format->name != "DICOM")
    naming(path, [&] { keep_one_series(members, path, warnings); });
  const std::optional<Index> by =
      named.starts_with("by=") ? parse_integer(named.substr(3)) : std::nullopt;
  const std::string dataset = by ? "" : named;
  if (format->name != "DICOM")
    naming(path, [&] { by ? sort_by_number(members, *by) : require_plain_order(members, path); });
  std::vector<Path> files(members.size());
  std::ranges::transform(members, files.begin(), &NumberedFile::file);

  FileContents contents{
      .format = fmt::format("{}, {}", format->name, counted(std::ssize(files), "file"))};
  if (format->name == "DICOM") {
    const std::string counted_format = contents.format;
    contents = open_dicom_series(files, dataset);
    contents.format = counted_format;
    naming(path, [&] { contents.choose(dataset); });
  } else if (FileContents first = open_file(files[0], dataset); is_one_set(first, files)) {
    contents = std::move(first);
  } else {
    const std::string gap = find_gap(members);
    if (!gap.empty()) warnings.push_back(gap);
    const OpenedFiles opened = open_each(files, dataset);
    const std::vector<StoredArray>& frames = opened.arrays;
    require_alike(frames, files);
    contents.other_files = opened.other_files;
    warnings.insert(warnings.end(), opened.warnings.begin(), opened.warnings.end());
    StoredArray& stack = contents.arrays.emplace_back(stacked(frames, {{"", std::ssize(frames)}}));
    name_stack(stack.spec);
    describe_stack(stack.spec, frames);
    stack.warnings = warnings;
    stack.gap = gap;
  }
  contents.file = path;
  contents.other_files.insert(contents.other_files.end(), files.begin(), files.end());
  return contents;
}

}  // namespace lockstep::io
