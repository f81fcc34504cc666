#include "core/verify/capture/capture.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/array/checksum.hpp"
#include "core/array/make.hpp"
#include "core/base/error.hpp"
#include "core/verify/capture/events.hpp"

namespace lockstep::capture {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

void read_processes(Capture& capture, const json& manifest, bool with_checksums) {
  const auto files =
      manifest.value("files", std::map<std::string, std::pair<Index, std::string>>());
  for (const auto& [name, recorded] : files) {
    const auto& [size, sum] = recorded;
    const Path file = capture.folder / Path(name).filename();
    std::error_code missing;
    const auto now = static_cast<Index>(fs::file_size(file, missing));
    if (missing || now < size) throw InputError(name + (missing ? " is missing" : " is cut short"));
    if (with_checksums && (size < 0 || checksum_of(file, size) != sum))
      throw InputError(name + " has changed");
  }
  const json sites = manifest.value("sites", json::object());
  Index process = 0;
  for (Path file : files_of(capture.folder)) {
    if (file.extension() != ".events" ||
        (manifest.contains("files") && !files.contains(file.filename())))
      continue;
    const std::string events = read_file(file);

    if (!events.empty())
      read_events(capture, process++, events, file.replace_extension(".data"), sites);
  }
  std::ranges::sort(capture.steps, {}, &Step::number);
}

}  // namespace

const Step& Capture::launch(Index number) const {
  const auto found = std::ranges::find(steps, number, &Step::number);
  if (found != steps.end() && found->is_launch()) return *found;
  throw InputError(
      fmt::format("{0} {2} {1}; lockstep info {3} lists its steps", folder.string(), number,
                  found == steps.end() ? "has no step" : "has a copy, not a launch, as step",
                  shell_word(folder)));
}

bool is_capture(const Path& folder) {
  std::error_code absent;
  return fs::is_regular_file(folder / "capture.json", absent);
}

std::vector<Path> files_of(const Path& folder) {
  std::vector<Path> files{fs::directory_iterator(folder), {}};
  std::erase_if(files, [](const Path& file) { return !fs::is_regular_file(file); });
  std::ranges::sort(files);
  return files;
}

std::string checksum_of(const Path& file, Index bytes) {
  std::ifstream stream(file, std::ios::binary);
  const auto read_next = [&stream](const Box& box, const Monitor&) {
    const Array part(image_spec({box[0].to - box[0].from}, DType::uint8));
    stream.read(reinterpret_cast<char*>(part.memory().bytes().data()), part.size());
    return part;
  };
  return checksum(Source{image_spec({bytes}, DType::uint8), read_next}, Index{1} << 18, {});
}

Capture open_capture(const Path& folder, bool with_checksums) {
  if (!is_capture(folder))
    throw InputError(folder.string() + " is not a capture, since it has no capture.json");
  const auto damaged = [&](const std::string& cause) {
    return InputError(fmt::format("the capture {} is damaged: {}", folder.string(), cause));
  };
  const json manifest = json::parse(read_file(folder / "capture.json"), nullptr, false);
  if (!manifest.is_object() || !manifest.value("format", json()).is_number_integer())
    throw damaged("capture.json is not what Lockstep wrote");
  if (manifest.at("format") != format_version) {
    throw InputError(fmt::format("the capture {} has format {}, and this Lockstep reads format {}",
                                 folder.string(), manifest.at("format").dump(), format_version));
  }
  try {
    Capture capture{folder,
                    {manifest.at("check"), manifest.at("jit"), manifest.at("all"),
                     manifest.at("timeout"), manifest.at("max_size"), manifest.at("keep")},
                    manifest.at("command"),
                    manifest.at("directory").get<std::string>(),
                    manifest.at("variables"),
                    manifest.at("environment")};
    if (capture.command.empty()) throw InputError("it has no command");
    if (manifest.contains("status"))
      capture.ending = {manifest.at("status"), manifest.at("ending")};
    if (manifest.value("outlived", false))
      capture.gap = "a process was still using the GPU when the program ended";
    read_processes(capture, manifest, with_checksums);
    return capture;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw damaged(error.what());
  }
}

}  // namespace lockstep::capture
