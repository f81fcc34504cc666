#include "core/api/batch/record.hpp"

#include <algorithm>

#include <fnmatch.h>

#include "core/api/batch/wire_format.hpp"
#include "core/array/checksum.hpp"
#include "core/array/make.hpp"

namespace lockstep::batch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint, settings, data, watched, watched_stamps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, claimed, done, name_template, pipeline, input, table,
                                   made_from, output_stamps, outcome)

std::string digest_of(const std::string& text) {
  const Index size = std::ssize(text) + 1;
  return checksum(Array(image_spec({size}, DType::uint8), Memory::borrowed(text.c_str(), size)));
}

Path record_file(const Path& output) {
  // It lacks the output's name, so that a search for such files does not find it.
  const Path target = resolved(output);
  return target.parent_path() / records_folder / digest_of(target.filename());
}

std::optional<Record> read_record(const Path& output) {
  const Path file = record_file(output);
  std::error_code absent;
  if (!std::filesystem::exists(file, absent)) return std::nullopt;
  try {
    return unpacked<Record>(read_file(file));
  } catch (const nlohmann::json::exception&) {
    return Record();
  }
}

std::string record_text(const Record& record) { return packed(record); }

Record claim_for(const BatchRequest& request, const Item& item, std::size_t output) {
  const bool from_table = request.inputs.empty() && request.list.empty();
  return {.name_template = NameTemplate(request.outputs[output].name_template).last_part(),
          .pipeline = request.pipeline.file.filename(),
          .input = item.input.starts_with("sample:") ? Path(item.input) : entry_of(item.input),
          .table = from_table ? resolved(request.table) : Path()};
}

std::vector<Path> with_sidecar(const Path& file) try {
  const io::Format* format = io::format_for(file);
  if (!format || !format->sidecar) return {file};
  return {file, format->sidecar(file, image_spec({1}), {}).file};
} catch (const InputError&) {
  return {file};  // It is itself the sidecar.
}

std::vector<Path> files_of_output(const Path& output) {
  namespace fs = std::filesystem;
  std::vector<Path> files;
  std::error_code absent;
  const Path target = resolved(output);
  if (!fs::is_directory(target, absent)) {
    files = with_sidecar(output);
    std::ranges::transform(files, files.begin(), resolved);
    std::erase_if(files, [&](const Path& file) { return !fs::exists(file, absent); });
    return files;
  }
  // A folder of slices may hold a user's other files, and a format that is a folder holds none.
  const bool slices = io::format_for(target) == nullptr;
  for (fs::recursive_directory_iterator entry(target, absent), end; entry != end;
       entry.increment(absent)) {
    const std::string name = entry->path().filename();
    if (slices || name.starts_with('.')) entry.disable_recursion_pending();
    if (!entry->is_directory(absent) &&
        fnmatch(slices ? "slice_[0-9]*.tif" : "*", name.c_str(), FNM_PERIOD) == 0)
      files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

std::string output_stamps(const Path& output) {
  // The folder is left out, so that it can be moved.
  const std::size_t folder = resolved(output).parent_path().string().size();
  std::string stamps;
  for (const Path& file : files_of_output(output)) stamps += file_stamp(file).erase(0, folder);
  return digest_of(stamps);
}

bool has_changed(const Path& output) {
  const std::optional<Record> record = read_record(output);
  return record && record->done && record->output_stamps != output_stamps(output) &&
         !files_of_output(output).empty();
}

}  // namespace lockstep::batch
