#include "core/api/batch/fingerprint.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/api/run.hpp"

namespace lockstep::batch {
namespace {

std::string settings_digest(const BatchRequest& request, Pipeline pipeline) {
  // Paths are resolved, so that the batch may be started from another folder.
  for (InputDefinition& input : pipeline.inputs) {
    if (input.path.empty() || input.path.starts_with("sample:")) continue;
    input.path =
        parse_number(input.path) ? "/" + input.path : resolved(input.folder / input.path).string();
  }
  std::string text = version() + "\n" + pipeline_text(pipeline);
  for (const api::BatchOutput& output : request.outputs) text += "\n" + output.target.source;
  if (const auto& [bits, percentiles, low, high] = request.storage; bits > 0)
    text += fmt::format("\n{} {} {} {}", bits, percentiles, low, high);
  return digest_of(text);
}

std::string stamps_digest(const Names& files) {
  std::string stamps;
  for (const std::string& file : files) stamps += file_stamp(file);
  return digest_of(stamps);
}

/// A backend's name without its GPU's number.
std::string kind_of(const std::string& backend) {
  return backend.starts_with("cuda") ? split(backend, ':').front() : backend;
}

bool could_run_on(const BatchRequest& request, const std::string& backend) {
  const Names wanted = request.backends.empty() ? Names{"cuda", "cpu"} : request.backends;
  return std::ranges::count(wanted, kind_of(backend), kind_of) > 0;
}

bool has_same_data(const BatchRequest& request, const Item& item, const Pipeline& pipeline,
                   const Fingerprint& before) try {
  // The headers that a kernel includes are known only once it is planned.
  if (pipeline.code_files().empty() && stamps_digest(before.watched) == before.watched_stamps)
    return true;
  return fingerprint_of(request, plan_item(request, item), {}).data == before.data;
} catch (const std::exception&) {
  return false;
}

}  // namespace

Fingerprint fingerprint_of(const BatchRequest& request, const api::PlannedPipeline& planned,
                           std::filesystem::file_time_type opened) {
  const auto& [pipeline, plan] = planned;
  std::set<std::string> files;
  std::set<std::string> watched;
  std::set<Path> stores;  // The date of a folder of chunks does not change with them.
  for (const auto& [key, source] : plan.sources) {
    std::ranges::copy_if(source.other_files, std::inserter(stores, stores.end()),
                         [](const Path& file) {
                           std::error_code absent;
                           return std::filesystem::is_directory(file, absent);
                         });
    std::vector<Path> read = source.other_files;
    read.push_back(source.file);
    for (const Path& file : read) {
      if (file.empty()) continue;
      std::error_code absent;
      const Path whole = entry_of(file);
      if (std::filesystem::is_regular_file(whole, absent)) files.insert(whole);
      for (const Path& part : with_sidecar(whole)) watched.insert(part);
      // An input of several files may gain one, which changes their folder.
      if (std::ranges::count(with_sidecar(source.file), file) == 0)
        watched.insert(whole.parent_path());
    }
  }
  for (const std::string& file : pipeline.code_files()) files.insert(file);
  std::string data = stamps_digest({files.begin(), files.end()});
  for (const Path& store : stores) data += digest_of(folder_stamp(resolved(store)));
  for (const Step& step : plan.steps) {
    if (!step.declaration->reference_spec) continue;
    if (const auto program =
            step.declaration->derive(plan.inputs_of(step), step.parameters).program)
      data += digest_of(program->code.content);
  }
  const Names listed(watched.begin(), watched.end());
  // A folder's date may already be that of a file which came too late to be read. Some file
  // systems round dates to two seconds.
  const bool settled =
      stores.empty() && std::ranges::none_of(listed, [&](const std::string& path) {
        std::error_code absent;
        return std::filesystem::is_directory(path, absent) &&
               std::filesystem::last_write_time(path, absent) + std::chrono::seconds(2) > opened;
      });
  return {settings_digest(request, pipeline), data, listed, settled ? stamps_digest(listed) : ""};
}

std::string why_outdated(const BatchRequest& request, const Item& item, const Record& record) {
  if (!record.done) return "it was not finished";
  if (request.redo) return "--redo was given";
  const Pipeline pipeline = with_overrides(request.pipeline, item.overrides);
  if (settings_digest(request, pipeline) != record.made_from.settings)
    return "its pipeline or settings changed";
  if (!could_run_on(request, record.outcome.backend))
    return "it was run on " + record.outcome.backend;
  if (std::ranges::any_of(item.outputs, has_changed)) return "its output changed";
  const auto is_missing = [](const Path& output) { return files_of_output(output).empty(); };
  if (std::ranges::any_of(item.outputs, is_missing)) return "its output is missing";
  return has_same_data(request, item, pipeline, record.made_from) ? "" : "its input changed";
}

api::PlannedPipeline plan_item(const BatchRequest& request, const Item& item) {
  return api::plan_run(with_overrides(request.pipeline, item.overrides), targets_of(request));
}

}  // namespace lockstep::batch
