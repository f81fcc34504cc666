#include "core/api/batch/own_files.hpp"

#include <algorithm>

#include "core/api/batch/record.hpp"

namespace lockstep::batch {

OwnFiles::OwnFiles(const BatchRequest& request, const std::set<Path>& inputs)
    : pipeline_(request.pipeline.file.filename()), inputs_(inputs) {
  for (const api::BatchOutput& output : request.outputs)
    templates_.emplace_back(output.name_template);
  for (const Path& file :
       {request.pipeline.file, request.list, request.table, request.json, request.csv}) {
    // A report that is named like data may be an input by mistake, which is refused later.
    const io::Format* format = io::format_for(file);
    if (!file.empty() && (!format || format->name == "text")) named_.insert(resolved(file));
  }
}

bool OwnFiles::holds(const Path& path) const {
  if (path.empty()) return false;
  const Path whole = resolved(path);
  if (named_.contains(whole) || is_output(whole)) return true;
  const Path stem = whole.parent_path() / whole.stem();
  if (whole.extension() == ".unfinished") return is_output(stem);
  for (const Path& output : {stem, Path(stem) += ".cfl"}) {
    if (with_sidecar(output).back() == whole && is_output(output)) return true;
  }
  return is_output_folder(whole);
}

bool OwnFiles::is_output(const Path& path) const {
  const std::optional<Record> record = read_record(path);
  if (!record || !record->claimed) return false;
  if (record->pipeline == pipeline_ && inputs_.contains(record->input)) return true;
  return std::ranges::any_of(templates_, [&](const NameTemplate& output) {
    return (record->name_template.empty() || record->name_template == output.last_part()) &&
           output.could_give(path);
  });
}

bool OwnFiles::is_output_folder(const Path& folder) const {
  namespace fs = std::filesystem;
  std::error_code unreadable;
  if (!fs::is_directory(folder, unreadable)) return false;
  bool marked = fs::exists(folder / records_folder, unreadable) ||
                std::ranges::count(templates_, folder, &NameTemplate::fixed_folder) > 0;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_symlink() || !holds(entry.path())) return false;
    marked = true;
  }
  return marked;
}

}  // namespace lockstep::batch
