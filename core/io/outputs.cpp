#include "core/io/outputs.hpp"

#include <algorithm>
#include <cerrno>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "core/io/retype.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const Path& file, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
}

/// A device or a pipe, such as /dev/stdout, which a rename would destroy.
bool is_stream(const Path& file) {
  std::error_code absent;
  return fs::is_other(fs::status(file, absent));
}

Path hidden_beside(const Path& file) {
  return target_of(file).parent_path() /
         fmt::format(".lockstep-{:08x}.part", std::random_device()());
}

Path create_hidden(const Path& file) {
  Path hidden = hidden_beside(file);
  if (!Descriptor(open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    refuse(file, system_message());
  }
  return hidden;
}

bool names_folder(const Path& file) { return !file.empty() && !file.has_filename(); }

/// Network file systems report a full disk only now.
bool reach_disk(const Path& file) {
  const Descriptor written(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return written &&
         (fs::is_directory(file) ? syncfs(written.get()) : fdatasync(written.get())) == 0;
}

/// A folder that holds anything cannot be renamed over.
bool move_into_place(const Path& hidden, const Path& target) {
  if (!fs::is_directory(target)) return std::rename(hidden.c_str(), target.c_str()) == 0;
  const Path earlier = hidden_beside(target);
  if (std::rename(target.c_str(), earlier.c_str()) != 0) return false;
  const bool moved = std::rename(hidden.c_str(), target.c_str()) == 0;
  std::error_code ignored;
  moved ? void(fs::remove_all(earlier, ignored)) : fs::rename(earlier, target, ignored);
  return moved;
}

}  // namespace

Path target_of(const Path& file) {
  std::error_code error;
  const Path target = fs::weakly_canonical(fs::absolute(file), error);
  if (error) refuse(file, error.message());
  return target.has_filename() ? target : target.parent_path();
}

bool grows_in_place(const Path& file, const ArraySpec& spec) {
  if (names_folder(file) || is_stream(file) || spec.size() == 0) return false;
  const Format& format = format_to_write(file);
  // An image format has its own order for further axes, and all put colours last.
  return format.lay_out && !spec.find_axis(colour_axis) && (!format.is_image || spec.rank() <= 3) &&
         (!format.holds || format.holds(spec) == spec.dtype);
}

const Format& format_to_write(const Path& file) {
  const Format* format = format_for(names_folder(file) ? "slice.tif" : file);
  if (!format || !format->write)
    refuse(file, fmt::format("its name must end in one of {}, or in / for a folder of slices",
                             known_endings(true)));
  return *format;
}

void writing(const Path& file, const std::function<void()>& work) {
  try {
    errno = 0;
    work();
  } catch (const InputError& error) {
    refuse(file, error.what());
  }
}

void Outputs::protect(const Source& input) {
  protect(input.file);
  inputs_.insert(inputs_.end(), input.other_files.begin(), input.other_files.end());
}

void Outputs::protect(const FileContents& input) {
  protect(input.file);
  inputs_.insert(inputs_.end(), input.other_files.begin(), input.other_files.end());
}

void Outputs::protect(const Pipeline& pipeline, const Sources& inputs) {
  protect(pipeline.file);
  for (const auto& [name, source] : inputs) protect(source);
  for (const std::string& file : pipeline.code_files()) protect(file);
  for (const InputDefinition& input : pipeline.inputs) protect(input.folder / input.path);
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const Pending& file : pending_) {
    if (!file.adopted) fs::remove_all(file.hidden, ignored);
  }
}

void Outputs::reserve(const Path& file) {
  if (is_stream(file)) return;
  if (names_folder(file) || fs::is_directory(target_of(file))) refuse(file, "it is a folder");
  reserve_target(file);
}

void Outputs::reserve_target(const Path& file) {
  const Path target = target_of(file);
  for (const Path& input : inputs_) {
    std::error_code absent;
    if (fs::equivalent(input, target, absent)) refuse(file, "it is an input");
  }
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code closed;
    if (fs::equivalent(stream, target, closed)) refuse(file, "this program's messages go there");
  }
  if (std::ranges::count(reserved_, target) > 0) refuse(file, "it is named for two outputs");
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0) refuse(file, system_message());
  fs::remove(create_hidden(file));
  reserved_.push_back(target);
}

void Outputs::reserve_folder(const Path& folder) {
  const Path target = target_of(folder);
  if (fs::exists(target) && !fs::is_directory(target)) refuse(folder, "it is a file");
  reserve_target(folder);
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(target, absent)) {
    const Path name = entry.path().filename();
    if (fnmatch("slice_[0-9]*[0-9].tif", name.c_str(), 0) != 0 || entry.is_directory())
      refuse(folder,
             fmt::format("it holds {}, and only earlier slices are replaced", name.string()));
  }
  for (const Path& input : inputs_) {
    if (fs::equivalent(fs::weakly_canonical(fs::absolute(input, absent), absent).parent_path(),
                       target, absent))
      refuse(folder, "it holds an input");
  }
}

DType Outputs::reserve_array(const Path& file, const ArraySpec& spec) {
  const Format& format = format_to_write(file);
  const ArraySpec stored = transpose(spec, colour_order(spec, true));
  DType type = spec.dtype;
  Path companion;
  writing(file, [&] {
    if (format.holds) type = format.holds(stored);
    if (format.companion) companion = format.companion(file, stored).file;
  });
  names_folder(file) ? reserve_folder(file) : reserve(file);
  if (!companion.empty()) reserve(companion);
  return type;
}

Path Outputs::begin(const Path& file) {
  if (is_stream(file)) return file;
  return pending_.emplace_back(Pending{create_hidden(file), target_of(file), file}).hidden;
}

void Outputs::write(const Path& file, const std::function<void(const Path&)>& writer) {
  const Path path = begin(file);
  writing(file, [&] { writer(path); });
}

void Outputs::write_slices(const Path& folder, const Source& array, const Monitor& monitor) {
  const Path hidden =
      pending_.emplace_back(Pending{hidden_beside(folder), target_of(folder), folder}).hidden;
  if (std::error_code error; !fs::create_directory(hidden, error)) refuse(folder, error.message());
  ArraySpec slice = array.spec;
  const bool stack = slice.rank() > (slice.find_axis(colour_axis) ? 3 : 2);
  const Index count = stack ? slice.extent(0) : 1;
  if (stack) slice.axes.erase(slice.axes.begin());
  if (!slice.find_axis("angle")) slice.attributes.angles.clear();
  for (Index i = 0; i < count; ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(count));
    const std::string name = fmt::format(
        "slice_{:0{}}.tif", i, std::max<std::size_t>(4, std::to_string(count - 1).size()));
    Box box = whole_box(array.spec);
    if (stack) box[0] = {i, i + 1};
    const Array values(slice, array.read_box(box, {monitor.stop}).memory());
    writing(folder / name, [&] { format_to_write(name).write(hidden / name, values, {}, {}); });
  }
}

void Outputs::write(const Path& file, const Array& array, const Monitor& monitor,
                    const Extras& extras) {
  const Format& format = format_to_write(file);
  Retyped stored{transpose(array, colour_order(array.spec(), true)), ""};
  if (names_folder(file)) return write_slices(file, source_of(stored.array), monitor);
  write(file, [&](const Path& path) {
    if (format.holds) stored = retyped(stored.array, format.holds(stored.array.spec()));
    format.write(path, stored.array, extras, monitor);
  });
  if (!stored.loss.empty()) monitor.warn(fmt::format("{}: {}", file.string(), stored.loss));
  write_companion(file, stored.array.spec());
}

void Outputs::write(const Path& file, const Source& array, const Monitor& monitor,
                    const Extras& extras) {
  if (names_folder(file) && !array.spec.find_axis(colour_axis))
    return write_slices(file, array, monitor);
  write(file, array.read({monitor.stop}), monitor, extras);
}

void Outputs::adopt(const Path& file, const Path& complete, const ArraySpec& spec) {
  pending_.push_back({complete, target_of(file), file, true});
  write_companion(file, spec);
}

void Outputs::write_companion(const Path& file, const ArraySpec& spec) {
  const Format& format = format_to_write(file);
  if (!format.companion) return;
  const auto [companion, text] = format.companion(file, spec);
  write(companion, text);
}

void Outputs::write(const Path& file, const std::string& text) {
  write(file, [&](const Path& path) { write_file(path, text); });
}

void Outputs::commit(const Monitor& monitor) {
  for (const Pending& file : pending_) {
    if (!reach_disk(file.hidden)) refuse(file.shown, system_message());
  }
  monitor.check();
  for (; !pending_.empty(); pending_.pop_back()) {
    const auto& [hidden, target, shown, adopted] = pending_.back();
    if (!move_into_place(hidden, target)) refuse(shown, system_message());
  }
}

}  // namespace lockstep::io
