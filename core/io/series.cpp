#include "core/io/series.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "core/io/format.hpp"
#include "core/io/views.hpp"
#include "core/parallel.hpp"

namespace lockstep::io {
namespace {

/// The length of the number that a text begins with, such as 12, or -2.5 if it may be that.
std::size_t number_length(std::string_view text, bool may_be_signed, bool may_be_decimal) {
  const auto digits_end = [&](std::size_t from) {
    return std::min(text.size(), text.find_first_not_of("0123456789", from));
  };
  const std::size_t first = may_be_signed && text.starts_with('-') ? 1 : 0;
  const std::size_t end = digits_end(first);
  if (end == first) return 0;
  return may_be_decimal && text.substr(end).starts_with('.') && digits_end(end + 1) > end + 1
             ? digits_end(end + 1)
             : end;
}

struct Member {
  explicit Member(Path path, bool decimals = false) : file(std::move(path)) {
    const std::string stem = file.stem();
    for (std::size_t at = 0; at < stem.size();) {
      const std::size_t length = number_length(std::string_view(stem).substr(at),
                                               at == 0 || stem[at - 1] == '_', decimals);
      if (length == 0) {
        order.emplace_back(std::tolower(static_cast<unsigned char>(stem[at])), 0);
        pattern += stem[at++];
        continue;
      }
      numbers.push_back(parse_number(stem.substr(at, length)).value_or(0));
      order.emplace_back('0', numbers.back());
      pattern += '*';
      at += length;
    }
  }

  Path file;
  std::string pattern;  ///< Its name without the ending, and with * for each number.
  std::vector<double> numbers;
  std::vector<std::pair<int, double>> order;
};

/// A point between digits is a decimal one, unless it then makes two names equal, as 1.1 and 1.10.
std::vector<Member> in_order(const std::vector<Path>& files, bool decimals = true) {
  std::vector<Member> members;
  members.reserve(files.size());
  for (const Path& file : files) members.emplace_back(file, decimals);
  std::ranges::sort(members, {},
                    [](const Member& member) { return std::tie(member.order, member.file); });
  return decimals && std::ranges::adjacent_find(members, {}, &Member::order) != members.end()
             ? in_order(files, false)
             : members;
}

/// DICOM files often have no ending, so one that lost its mark would pass for some other file.
void refuse_damaged_slices(const std::vector<Path>& slices, const std::vector<Path>& unknown) {
  const auto pattern_of = [](const Path& file) {
    return Member(file.filename().string() + ".").pattern;
  };
  for (const Path& file : unknown) {
    if (pattern_of(file) == pattern_of(slices[0]))
      throw InputError(file.filename().string() +
                       " is named like its slices, but is empty, cut short or no DICOM file");
  }
}

/// Each file of an OME set describes the whole of it.
bool is_one_set(const FileContents& first, const std::vector<Path>& files) {
  const std::set<Path> others(first.other_files.begin(), first.other_files.end());
  return first.format == "OME-TIFF" && files.size() > 1 &&
         std::all_of(files.begin() + 1, files.end(),
                     [&](const Path& file) { return others.contains(file); });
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

/// The files of the format that most of the images have.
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
                          : "the folder holds no TIFF, PNG, JPEG or DICOM images");
  // Text that a wide glob happens to match is no rival to images.
  const auto& most = *std::ranges::max_element(found, {}, [](const auto& group) {
    return std::pair(group.first->is_image, group.second.size());
  });
  if (most.first->name == "DICOM") refuse_damaged_slices(most.second, unknown);
  return most;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.code().message());
}

/// Flats and darks often share a folder with the scan, and must not be stacked with it.
void keep_one_series(std::vector<Member>& members, const Path& folder, Names& warnings) {
  std::map<std::string, Index> counts;
  for (const Member& member : members) ++counts[lower_case(member.pattern)];
  const auto most =
      *std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  if (counts.size() == 1 || most.second == 1) return;
  Names rivals;
  for (const auto& [pattern, count] : counts) {
    const Member& one = *std::ranges::find(
        members, pattern, [](const Member& member) { return lower_case(member.pattern); });
    if (!one.numbers.empty())
      rivals.push_back(
          fmt::format("{} ({})", shell_word(folder / (one.pattern + one.file.extension().string())),
                      counted(count, "file")));
  }
  if (rivals.size() > 1)
    throw InputError("it holds several series of images; name one, from " + join(rivals));
  std::erase_if(members, [&](const Member& member) {
    if (member.numbers.empty())
      warnings.push_back(member.file.filename().string() + " has no number, and is left out");
    return member.numbers.empty();
  });
}

/// Looks at the first number that varies, unless it repeats while a later one varies.
void warn_of_gaps(const std::vector<Member>& members, Names& warnings) {
  const std::vector<double>& first = members.front().numbers;
  std::set<std::size_t> places;
  for (const Member& member : members) {
    if (member.numbers.size() != first.size()) return;
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (member.numbers[i] != first[i]) places.insert(i);
    }
  }
  if (places.empty()) return;
  const auto number = [at = *places.begin()](const Member& member) { return member.numbers[at]; };
  if (places.size() > 1 && std::ranges::adjacent_find(members, {}, number) != members.end()) return;
  const auto step_to = [&](std::size_t i) {
    return std::round(1e6 * (number(members[i]) - number(members[i - 1])));
  };
  std::map<double, Index> steps;
  for (std::size_t i = 1; i < members.size(); ++i) ++steps[step_to(i)];
  const auto usual = *std::ranges::max_element(
      steps, {}, [](const auto& step) { return step.first > 0 ? step.second : 0; });
  for (std::size_t i = 1; i < members.size(); ++i) {
    if (step_to(i) == usual.first) continue;
    const Index others = std::ssize(members) - 2 - usual.second;
    return warnings.push_back(
        fmt::format("the numbering {} between {} and {}{}",
                    step_to(i) > usual.first ? "has a gap" : "is uneven",
                    members[i - 1].file.filename().string(), members[i].file.filename().string(),
                    others > 0 ? ", and in " + counted(others, "more place") : ""));
  }
}

}  // namespace

bool is_glob(const Path& path) {
  return path.filename().string().find_first_of("*?[") != std::string::npos;
}

bool holds_images(const Path& folder) try {
  return images_in(folder, false).first != nullptr;
} catch (const InputError&) {
  return false;
}

FileContents open_series(const Path& path, const std::string& dataset) {
  const bool glob = !std::filesystem::is_directory(path);
  const auto [format, found] = naming(path, [&] { return images_in(path, glob); });
  std::vector<Member> members = in_order(found);
  Names warnings;
  if (!glob && format->name != "DICOM")
    naming(path, [&] { keep_one_series(members, path, warnings); });
  std::vector<Path> files(members.size());
  std::ranges::transform(members, files.begin(), &Member::file);

  FileContents contents{
      .format = fmt::format("{}, {}", format->name, counted(std::ssize(files), "file"))};
  if (format->name == "DICOM") {
    contents.arrays = open_dicom_series(files);
    naming(path, [&] { contents.choose(dataset); });
  } else if (FileContents first = open_file(files[0], dataset); is_one_set(first, files)) {
    contents = std::move(first);
  } else {
    warn_of_gaps(members, warnings);
    std::vector<StoredArray> frames(files.size());
    parallel_for(std::ssize(files), {},
                 [&](Index i) { frames[i] = open_file(files[i], dataset).main_array(); });
    require_alike(frames, files);
    StoredArray& stack = contents.arrays.emplace_back(stacked(frames, {{"", std::ssize(frames)}}));
    name_stack(stack.spec);
    stack.spec.attributes.angles.clear();
    stack.warnings = warnings;
  }
  contents.file = path;
  contents.other_files = files;
  return contents;
}

}  // namespace lockstep::io
