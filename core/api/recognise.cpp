#include "core/api/recognise.hpp"

#include "core/api/inputs/open.hpp"
#include "core/api/tap_folder.hpp"
#include "core/backend/user/code.hpp"
#include "core/io/folder/frame_names.hpp"
#include "core/verify/baseline/file.hpp"
#include "core/verify/capture/capture.hpp"

namespace lockstep::api {

Path capture_folder(const Path& path) {
  const Path folder =
      path.filename() == "capture.json" ? std::filesystem::absolute(path).parent_path() : path;
  return !folder.empty() && capture::is_capture(folder) ? folder : Path();
}

FileKind kind_of_file(const Path& path) {
  if (!capture_folder(path).empty()) return FileKind::capture;
  if (user::kernel_form(path)) return FileKind::kernel;
  if (io::is_baseline(path)) return FileKind::baseline;
  std::error_code absent;
  const bool unmarked = !path.has_extension() && std::filesystem::is_regular_file(path, absent) &&
                        !io::format_inside(path);
  return unmarked || lower_case(path.extension()) == ".toml" ? FileKind::pipeline : FileKind::data;
}

bool is_pair_to_diff(const Names& paths) {
  const auto is_capture = [](const Path& path) { return !capture_folder(path).empty(); };
  return paths.size() == 2 &&
         (std::ranges::any_of(paths, is_capture) || std::ranges::all_of(paths, is_for_taps) ||
          std::ranges::all_of(paths, io::is_baseline));
}

std::vector<InputDefinition> guess_scan_parts(const Names& paths) {
  const std::vector<std::pair<std::string, Names>> clues{
      {"flats", {"flat", "white", "bright"}}, {"darks", {"dark"}}, {"angles", {"angle", "theta"}}};
  std::vector<InputDefinition> inputs{{.name = "scan"}};
  for (const std::string& path : paths) {
    const std::string name = lower_case(Path(path).filename());
    const io::FrameRole named = io::role_in(io::words_in_name(Path(path).stem()));
    std::string part = named.alone && !named.part.empty() ? named.part : "scan";
    for (const auto& [role, words] : clues) {
      if (std::ranges::any_of(words,
                              [&](const auto& word) { return name.find(word) != name.npos; }))
        part = role;
    }
    if (!find_named(inputs, part)) inputs.push_back({.name = part});
    std::string& held = find_named(inputs, part)->path;
    held = held.empty() ? path
                        : std::string(held.begin(), std::ranges::mismatch(held, path).in1) + "*" +
                              Path(path).extension().string();
  }
  return inputs;
}

DataFile recognise_data(const std::string& location) {
  const io::FileContents contents = io::open_data(location);
  const bool unclear = contents.arrays.size() > 1 && !find_named(contents.arrays, contents.main);
  const bool scan =
      !contents.parts.empty() || (!unclear && contents.main_array().spec.find_axis("angle"));
  DataFile file{{.name = scan ? "scan" : "data", .path = location}};
  for (std::size_t i = 0; unclear && i < contents.arrays.size(); ++i)
    file.choices.emplace_back(contents.arrays[i].name, contents.arrays[i].spec);
  return file;
}

}  // namespace lockstep::api
