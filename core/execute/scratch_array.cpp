#include "core/execute/scratch_array.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"
#include "core/io/layout.hpp"

namespace lockstep::execute {
namespace {

[[noreturn]] void refuse_scratch(const std::string& place, const std::string& cause) {
  throw OutOfMemory(
      fmt::format("the results exceed the memory limit, and {} cannot take them: {}; TMPDIR names "
                  "the folder for scratch",
                  place, cause));
}

}  // namespace

ScratchArray::ScratchArray(ArraySpec spec, const std::optional<std::filesystem::path>& folder)
    : spec_(std::move(spec)), place_("memory") {
  if (folder) {
    place_ = folder->empty() ? std::filesystem::temp_directory_path() : *folder;
    std::string name = place_ + "/.lockstep-XXXXXX";
    file_ = std::make_shared<Descriptor>(mkostemp(name.data(), O_CLOEXEC));
    if (*file_) unlink(name.c_str());
  } else {
    file_ = std::make_shared<Descriptor>(memfd_create("lockstep", MFD_CLOEXEC));
  }
  if (!*file_ || ftruncate(file_->get(), spec_.bytes()) != 0)
    refuse_scratch(place_, system_message());
}

void ScratchArray::write(const Box& box, const Array& values) {
  const Array typed = convert(values, spec_.dtype);
  const Index width = size_of(spec_.dtype);
  try {
    io::for_each_run(spec_, box, {0, typed.size()}, [&](Index in_whole, Range run) {
      io::write_at(*file_, in_whole * width,
                   typed.memory().bytes().subspan(run.from * width, run.size() * width));
    });
  } catch (const InputError& error) {
    refuse_scratch(place_, error.what());
  }
  written_ += typed.size();
}

Source ScratchArray::source() const {
  const auto open = [file = file_] {
    return io::plain_bytes(fmt::format("/proc/self/fd/{}", file->get()));
  };
  return {spec_, [open, spec = spec_](const Box& box, const Monitor& monitor) {
            return io::laid_out(open, {spec}).read(box, monitor);
          }};
}

Array ScratchArray::mapped() const {
  if (spec_.size() == 0) return Array(spec_);
  return {spec_, Memory(Descriptor(fcntl(file_->get(), F_DUPFD_CLOEXEC, 0)), spec_.bytes())};
}

}  // namespace lockstep::execute
