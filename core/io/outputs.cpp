#include "core/io/outputs.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "core/io/formats/zarr/store.hpp"
#include "core/io/raw_array.hpp"
#include "core/io/replacing.hpp"
#include "core/io/retype.hpp"
#include "core/io/slices.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const Path& file, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
}

/// Whether the path is a device or a pipe, such as /dev/stdout, which a rename would destroy.
bool is_stream(const Path& file) {
  std::error_code absent;
  return fs::is_other(fs::status(file, absent));
}

Path create_hidden(const Path& file) {
  Path hidden;
  writing(file, [&, target = target_of(file)] { hidden = create_hidden_for(target); });
  return hidden;
}

Path create_hidden_folder(const Path& folder) {
  Path hidden;
  writing(folder, [&, target = target_of(folder)] { hidden = create_hidden_folder_for(target); });
  return hidden;
}

Path create_hidden_store(const Path& store) {
  Path hidden;
  writing(store, [&, target = target_of(store)] { hidden = create_hidden_store_for(target); });
  return hidden;
}

bool names_folder(const Path& file) {
  return !file.empty() && !file.has_filename() && !names_store(file);
}

/// Both paths must be canonical.
bool lies_in(const Path& file, const Path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// Flushes a file or a folder to the disk. Network file systems report a full disk only then.
bool flush_to_disk(const Path& file) {
  const Descriptor written(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return written &&
         (fs::is_directory(file) ? syncfs(written.get()) : fdatasync(written.get())) == 0;
}

/// Lists the slices of an earlier output in a folder. Other TIFF files there are refused, since
/// they would be read as slices too.
std::vector<Path> slices_in(const Path& folder) {
  std::vector<Path> slices;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(target_of(folder), absent)) {
    const std::string name = entry.path().filename();
    if (fnmatch("slice_[0-9]*[0-9].tif", name.c_str(), 0) == 0 && !entry.is_directory()) {
      slices.push_back(entry.path());
    } else if (format_for(name) == format_for(".tif") && !name.starts_with('.')) {
      refuse(folder, fmt::format("it holds {}, which would be mixed up with the slices", name));
    }
  }
  return slices;
}

}  // namespace

Path target_of(const Path& file) {
  std::error_code error;
  Path target = fs::weakly_canonical(fs::absolute(file), error);
  // weakly_canonical does not follow a link whose target does not exist yet.
  for (std::error_code absent; !error && fs::is_symlink(target, absent);)
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), error);
  if (error) refuse(file, error.message());
  return target.has_filename() ? target : target.parent_path();
}

bool grows_in_place(const Path& file, const ArraySpec& spec) {
  if (names_folder(file) || is_stream(file) || spec.size() == 0) return false;
  const Format& format = format_to_write(file);
  // An image format reorders axes beyond three, and every format puts colours last.
  return format.write_header && !spec.find_axis(colour_axis) &&
         (!format.is_image || spec.rank() <= 3) &&
         (!format.holds || format.holds(spec) == spec.dtype ||
          (format.holds_any_type && spec.dtype == DType::float64));
}

const Format& format_to_write(const Path& file) {
  const Path name = file.has_filename() ? file : file.parent_path();
  const Format* format = format_for(names_folder(file) ? "slice.tif" : name);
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

void Outputs::protect(const std::vector<Path>& inputs) {
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const PendingFile& file : pending_) {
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
  for (Path above = target.parent_path(); above.has_relative_path(); above = above.parent_path()) {
    const auto is_above = [&](const Path& input) {
      std::error_code absent;
      return fs::equivalent(input, above, absent);
    };
    if (zarr::has_metadata(above) && std::ranges::any_of(inputs_, is_above))
      refuse(file, fmt::format("it is inside {}, which is an input", above.string()));
  }
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code closed;
    if (fs::equivalent(stream, target, closed)) refuse(file, "this program's messages go there");
  }
  if (std::ranges::count(reserved_, target) > 0) refuse(file, "it is named for two outputs");
  for (const Path& other : reserved_) {
    if ((names_store(other) && lies_in(target, other)) ||
        (names_store(file) && lies_in(other, target)))
      refuse(file, "one output would be inside another");
  }
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0) refuse(file, system_message());
  fs::remove(names_store(file)    ? create_hidden_store(file)
             : names_folder(file) ? create_hidden_folder(file)
                                  : create_hidden(file));
  reserved_.push_back(target);
}

void Outputs::reserve_folder(const Path& folder) {
  const Path target = target_of(folder);
  if (fs::exists(target) && !fs::is_directory(target)) refuse(folder, "it is a file");
  reserve_target(folder);
  const std::vector<Path> slices = slices_in(folder);
  const std::set<Path> replaced(slices.begin(), slices.end());
  for (const Path& input : inputs_) {
    std::error_code absent;
    if (replaced.contains(fs::weakly_canonical(fs::absolute(input, absent), absent)))
      refuse(folder, "it holds an input");
  }
}

void Outputs::reserve_store(const Path& store) {
  const Path target = target_of(store);
  reserve_target(store);
  for (const Path& input : inputs_) {
    std::error_code absent;
    if (!input.empty() &&
        lies_in(fs::weakly_canonical(fs::absolute(input, absent), absent), target))
      refuse(store, "it holds an input");
  }
  writing(store, [&] { zarr::require_replaceable(target); });
}

DType Outputs::reserve_array(const Path& file, const ArraySpec& spec) {
  const Format& format = format_to_write(file);
  const ArraySpec stored = transpose(spec, colour_order(spec, true));
  DType type = spec.dtype;
  Path sidecar;
  writing(file, [&] {
    if (format.holds) type = format.holds(stored);
    if (format.sidecar) sidecar = format.sidecar(file, stored, {}).file;
  });
  if (format.write_store) {
    reserve_store(file);
  } else {
    names_folder(file) ? reserve_folder(file) : reserve(file);
  }
  if (!sidecar.empty()) reserve(sidecar);
  return type;
}

Path Outputs::begin(const Path& file) {
  if (is_stream(file)) return file;
  return pending_.emplace_back(PendingFile{create_hidden(file), target_of(file), file}).hidden;
}

void Outputs::write(const Path& file, const std::function<void(const Path&)>& writer) {
  const Path path = begin(file);
  writing(file, [&] { writer(path); });
}

void Outputs::write_store(const Path& store, const Source& array, const Monitor& monitor,
                          const Extras& extras) {
  const Path hidden = create_hidden_store(store);
  pending_.push_back(
      {.hidden = hidden, .target = target_of(store), .shown = store, .is_store = true});
  format_to_write(store).write_store(hidden, store, array, extras, monitor);
}

void Outputs::write_slices(const Path& folder, const Source& array, bool exact,
                           const Monitor& monitor) {
  const Path hidden =
      pending_.emplace_back(PendingFile{create_hidden_folder(folder), target_of(folder), folder})
          .hidden;
  const bool stack = array.spec.rank() > (array.spec.find_axis(colour_axis) ? 3 : 2);
  const Index count = stack ? array.spec.extent(0) : 1;
  const Format& format = format_to_write(folder);
  // All slices must have one type, and only the whole array could show that its values fit a
  // smaller one.
  const DType own = array.spec.dtype;
  const DType type = exact || size_of(own) > 1 ? own : format.holds(array.spec);
  const bool plain = !exact && type != format.holds(array.spec);
  for (Index i = 0; i < count; ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(count));
    const std::string name = fmt::format(
        "slice_{:0{}}.tif", i, std::max<std::size_t>(4, std::to_string(count - 1).size()));
    Box box = whole_box(array.spec);
    if (stack) box[0] = {i, i + 1};
    const Retyped values = retyped({stack ? slice_spec(array.spec, i) : array.spec,
                                    array.read_box(box, {monitor.stop}).memory()},
                                   type, true);
    writing(folder / name, [&] { format.write(hidden / name, values.array, {}, {}); });
  }
  if (plain) monitor.warn(fmt::format("{}: {}", folder.string(), plain_tiff_warning(own)));
}

void Outputs::write(const Path& file, const Array& array, const Monitor& monitor,
                    const Extras& extras) {
  const Format& format = format_to_write(file);
  if (format.write_store) return write_store(file, source_of(array), monitor, extras);
  Retyped stored{transpose(array, colour_order(array.spec(), true)), ""};
  if (format.holds && !extras.exact)
    writing(file, [&] {
      stored = retyped(stored.array, format.holds(stored.array.spec()), format.holds_any_type);
    });
  if (!stored.loss.empty()) monitor.warn(fmt::format("{}: {}", file.string(), stored.loss));
  if (names_folder(file)) return write_slices(file, source_of(stored.array), true, monitor);
  write(file, [&](const Path& path) { format.write(path, stored.array, extras, monitor); });
  write_sidecar(file, stored.array.spec());
}

void Outputs::write(const Path& file, const Source& array, const Monitor& monitor,
                    const Extras& extras) {
  if (names_store(file)) return write_store(file, array, monitor, extras);
  if (names_folder(file) && !array.spec.find_axis(colour_axis))
    return write_slices(file, array, extras.exact, monitor);
  constexpr Index portion = Index{1} << 24;
  if (array.spec.bytes() <= portion || !extras.parts.empty() || !grows_in_place(file, array.spec))
    return write(file, array.read({monitor.stop}), monitor, extras);
  if (const Format& format = format_to_write(file);
      format.holds && format.holds(array.spec) != array.spec.dtype)
    monitor.warn(fmt::format("{}: {}", file.string(), plain_tiff_warning(array.spec.dtype)));
  RawArray stored{begin(file), array.spec};
  stored.offset = stored.create(file, extras);
  const std::vector<Box> boxes = consecutive_boxes(array.spec, portion);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(boxes.size()));
    stored.write(boxes[i], portions_of(array.read_box(boxes[i], {monitor.stop})));
  }
  write_sidecar(file, array.spec);
}

void Outputs::adopt(const Path& file, const Path& complete, const ArraySpec& spec) {
  pending_.push_back({complete, target_of(file), file, true});
  write_sidecar(file, spec);
}

void Outputs::write_sidecar(const Path& file, const ArraySpec& spec) {
  const Format& format = format_to_write(file);
  if (!format.sidecar) return;
  const bool streamed = is_stream(file);
  const auto [sidecar, text] =
      format.sidecar(file, spec, streamed ? Path() : pending_.back().hidden);
  write(sidecar, text);
  // A sidecar reveals much about its array, so a new one gets the same permissions.
  if (!streamed && !is_stream(sidecar)) take_permissions(pending_.back().hidden, target_of(file));
}

void Outputs::write(const Path& file, const std::string& text) {
  write(file, [&](const Path& path) { write_file(path, text); });
}

void Outputs::commit(const Monitor& monitor) {
  for (const PendingFile& file : pending_) {
    if (!flush_to_disk(file.hidden)) refuse(file.shown, system_message());
    if (file.is_store) writing(file.shown, [&] { zarr::require_replaceable(file.target); });
  }
  monitor.check();
  for (; !pending_.empty(); pending_.pop_back()) {
    const Path& shown = pending_.back().shown;
    const std::vector<Path> outdated = names_folder(shown) ? slices_in(shown) : std::vector<Path>();
    writing(shown, [&, &file = pending_.back()] {
      if (file.is_store) return replace_store(file.hidden, file.target);
      names_folder(file.shown) ? replace_files(file.hidden, file.target, outdated)
                               : replace_file(file.hidden, file.target);
    });
  }
}

}  // namespace lockstep::io
