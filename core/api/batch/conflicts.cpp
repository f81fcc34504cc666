#include "core/api/batch/conflicts.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/api/batch/fingerprint.hpp"
#include "core/api/batch/locations.hpp"
#include "core/api/inputs/open.hpp"
#include "core/io/series.hpp"

namespace lockstep::batch {
namespace {

[[noreturn]] void refuse_output(const Path& file, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
}

/// Two paths to one file have the same key, whether or not it exists yet.
std::string key_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return resolved(path);
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

Names locations_in(const Pipeline& pipeline) {
  Names locations;
  for (const InputDefinition& input : pipeline.inputs) {
    if (!input.path.empty() && !input.path.starts_with("sample:") && !parse_number(input.path))
      locations.push_back(input.folder / input.path);
  }
  return locations;
}

class ConflictFinder {
 public:
  ConflictFinder(const BatchRequest& request, const Monitor& monitor)
      : request_(request), monitor_(monitor) {
    for (const Path& file : {request.pipeline.file, request.list, request.table}) {
      if (!file.empty()) inputs_[key_of(file)] = "this batch";
    }
  }

  void add_inputs(const Item& item) {
    const Pipeline pipeline = with_overrides(request_.pipeline, item.overrides);
    for (const std::string& file : pipeline.code_files()) inputs_[key_of(file)] = item.origin;
    std::string missing;
    for (const std::string& location : locations_in(pipeline)) {
      const Path file = file_at(location);
      for (const Path& part : with_sidecar(file)) inputs_.emplace(key_of(part), item.origin);
      if (io::is_glob(file)) globs_.emplace(resolved(file.parent_path() / "."), file.filename());
      if (!is_there(location)) missing = location;
    }
    if (missing.empty()) some_complete_ = true;
    if (first_missing_.empty()) first_missing_ = missing;
  }

  void require_some_input() const {
    if (!some_complete_)
      throw InputError(first_missing_ + ": there is no such file, and every item lacks an input");
  }

  /// Links in HDF5 and the files of a series are found only by opening an input.
  void add_linked_inputs(const Item& item) {
    for (const std::string& location :
         locations_in(with_overrides(request_.pipeline, item.overrides))) {
      monitor_.check();
      if (!opened_.insert(location).second) continue;
      try {
        for (const Path& file : io::open_data(location).other_files)
          inputs_.emplace(key_of(file), item.origin);
      } catch (const InputError&) {
        continue;  // The item will fail in its turn.
      }
    }
  }

  void add_output(const Path& output, const std::string& origin) {
    for (const Path& file : with_sidecar(output)) {
      const auto [other, added] = outputs_.emplace(io::target_of(file), origin);
      if (added) continue;
      refuse_output(file,
                    other->second == origin
                        ? "it is named for two outputs"
                        : fmt::format("it is named for both {} and {}; a field such as {{name}} "
                                      "or {{parent}} must tell them apart",
                                      other->second, origin));
    }
    require_writable(output);
  }

  void require_no_input(const Path& output) const {
    std::vector<Path> files = files_of_output(output);
    files.push_back(output);
    for (const Path& file : files) {
      if (const auto input = inputs_.find(key_of(file)); input != inputs_.end())
        refuse_output(output, "it is an input of " + input->second);
    }
    const Path target = io::target_of(output);
    for (auto [glob, end] = globs_.equal_range(target.parent_path()); glob != end; ++glob) {
      if (fnmatch(glob->second.c_str(), target.filename().c_str(), 0) == 0)
        refuse_output(output, "it would be read as one of " + glob->second.string());
    }
    const io::Format* format = io::format_for(output);
    if (output.has_filename() && (!format || !format->is_image)) return;
    // A scan's views and flats may lie in subfolders.
    for (Path above = target.parent_path(); above.has_relative_path();
         above = above.parent_path()) {
      const auto input = inputs_.find(key_of(above));
      if (input == inputs_.end()) continue;
      refuse_output(output,
                    fmt::format("it would be mixed up with the images of {}, an input of {}",
                                above.filename().string(), input->second));
    }
  }

 private:
  static void require_writable(const Path& output) {
    namespace fs = std::filesystem;
    std::error_code absent;
    const Path target = io::target_of(output);
    if (fs::is_other(target, absent)) return;
    if (!output.has_filename() && fs::is_regular_file(target, absent))
      refuse_output(output, "it is a file");
    Path folder = target.parent_path();
    while (!fs::exists(folder, absent) && folder.has_relative_path()) folder = folder.parent_path();
    if (!fs::is_directory(folder, absent)) refuse_output(output, folder.string() + " is no folder");
    if (access(folder.c_str(), W_OK | X_OK) != 0) refuse_output(output, system_message());
  }

  const BatchRequest& request_;
  const Monitor& monitor_;
  std::map<std::string, std::string> inputs_;  ///< Whose input each key is.
  std::multimap<Path, Path> globs_;            ///< The patterns that are read in each folder.
  std::set<std::string> opened_;
  std::map<Path, std::string> outputs_;
  bool some_complete_ = false;
  std::string first_missing_;
};

/// Says why the file that is in an output's place is not the batch's to replace; empty if it is.
std::string why_foreign(const BatchRequest& request, const Item& item, std::size_t output) {
  if (files_of_output(item.outputs[output]).empty()) return "";
  const std::optional<Record> record = read_record(item.outputs[output]);
  if (!record || !record->claimed) return "it is there already, and no batch wrote it";
  const Record own = claim_for(request, item, output);
  const bool same = record->input.empty() || record->input == own.input ||
                    (!own.table.empty() && record->table == own.table);
  return same ? "" : "it holds the result for " + record->input;
}

}  // namespace

void refuse_conflicts(const api::Context& context, const BatchRequest& request,
                      const std::vector<Item>& items) {
  const Monitor monitor = context.monitor("checking the names");
  ConflictFinder finder(request, monitor);
  std::vector<Path> outputs;
  std::pair<Path, std::string> foreign;
  for (const Item& item : items) {
    monitor.check();
    finder.add_inputs(item);
    for (std::size_t i = 0; i < item.outputs.size(); ++i) {
      finder.add_output(outputs.emplace_back(item.outputs[i]), item.origin);
      if (foreign.second.empty()) foreign = {item.outputs[i], why_foreign(request, item, i)};
    }
  }
  finder.require_some_input();
  for (const Path& report : {request.json, request.csv}) {
    if (!report.empty()) finder.add_output(outputs.emplace_back(report), "the report");
  }
  for (const Path& output : outputs) finder.require_no_input(output);
  if (foreign.second.empty()) return;
  for (const Item& item : items) finder.add_linked_inputs(item);
  for (const Path& output : outputs) finder.require_no_input(output);
  if (!request.overwrite)
    refuse_output(foreign.first, foreign.second + "; --overwrite replaces such files");
}

}  // namespace lockstep::batch
