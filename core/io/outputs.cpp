#include "core/io/outputs.hpp"

#include <algorithm>
#include <cerrno>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/json_documents.hpp"

namespace lockstep::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const Path& file, const std::string& cause) {
  throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
}

/// A link is written through, not replaced.
Path target_of(const Path& file) {
  std::error_code error;
  const Path target = fs::weakly_canonical(fs::absolute(file), error);
  if (error) refuse(file, error.message());
  return target;
}

/// A device or a pipe, such as /dev/stdout, which a rename would destroy.
bool is_stream(const Path& file) {
  std::error_code absent;
  return fs::is_other(fs::status(file, absent));
}

Path create_hidden(const Path& file) {
  Path hidden =
      target_of(file).parent_path() / fmt::format(".lockstep-{:08x}.part", std::random_device()());
  if (!Descriptor(open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    refuse(file, system_message());
  }
  return hidden;
}

const Format& format_to_write(const Path& file) {
  const Format* format = format_for(file);
  if (!format) refuse(file, "its name must end in one of " + known_endings());
  return *format;
}

Path sidecar_of(const Path& file) { return file.string() + ".json"; }

}  // namespace

void writing(const Path& file, const std::function<void()>& work) {
  try {
    errno = 0;
    work();
  } catch (const InputError& error) {
    refuse(file, error.what());
  }
}

void Outputs::protect(const Pipeline& pipeline, const Sources& inputs) {
  protect(pipeline.file);
  for (const auto& [name, source] : inputs) protect(source.file);
  for (const std::string& file : pipeline.code_files()) protect(file);
  for (const InputDefinition& input : pipeline.inputs) protect(input.folder / input.path);
}

Outputs::~Outputs() {
  for (const Pending& file : pending_) unlink(file.hidden.c_str());
}

void Outputs::reserve(const Path& file) {
  if (is_stream(file)) return;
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
  if (fs::is_directory(target)) refuse(file, "it is a folder");
  if (fs::exists(target) && access(target.c_str(), W_OK) != 0) refuse(file, system_message());
  fs::remove(create_hidden(file));
  reserved_.push_back(target);
}

void Outputs::reserve_array(const Path& file) {
  const Format& format = format_to_write(file);
  reserve(file);
  if (!format.keeps_attributes) reserve(sidecar_of(file));
}

Path Outputs::begin(const Path& file) {
  if (is_stream(file)) return file;
  return pending_.emplace_back(Pending{create_hidden(file), target_of(file), file}).hidden;
}

void Outputs::write(const Path& file, const std::function<void(const Path&)>& writer) {
  const Path path = begin(file);
  writing(file, [&] { writer(path); });
}

void Outputs::write(const Path& file, const Array& array, const Monitor& monitor) {
  const Format& format = format_to_write(file);
  write(file, [&](const Path& path) { format.write(path, array, monitor); });
  if (!format.keeps_attributes) write(sidecar_of(file), spec_json(array.spec()) + "\n");
}

void Outputs::write(const Path& file, const std::string& text) {
  write(file, [&](const Path& path) { write_file(path, text); });
}

void Outputs::commit(const Monitor& monitor) {
  for (const Pending& file : pending_) {
    // Network file systems report a full disk only now.
    const int fd = open(file.hidden.c_str(), O_WRONLY | O_CLOEXEC);
    const Descriptor written(fd);
    if (fd < 0 || fdatasync(fd) != 0) refuse(file.shown, system_message());
  }
  monitor.check();
  for (; !pending_.empty(); pending_.pop_back()) {
    const auto& [hidden, target, shown] = pending_.back();
    if (std::rename(hidden.c_str(), target.c_str()) != 0) refuse(shown, system_message());
  }
}

}  // namespace lockstep::io
