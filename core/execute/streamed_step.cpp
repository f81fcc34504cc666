#include "core/execute/streamed_step.hpp"

#include <algorithm>
#include <mutex>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/stopwatch.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::execute {
namespace {

/// The arrays that a streamed step keeps: in memory while they fit, and then in nameless files.
class KeptArrays {
 public:
  KeptArrays(Index memory, std::filesystem::path folder)
      : left_(memory), folder_(std::move(folder)) {}

  Array allocate(const ArraySpec& spec) {
    const std::scoped_lock lock(mutex_);
    if (spec.bytes() > left_) return {spec, mapped_.emplace_back(map_file(spec.bytes()))};
    left_ -= spec.bytes();
    return Array(spec);
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    for (const Memory& block : mapped_)
      madvise(block.bytes().data(), block.bytes().size(), MADV_DONTNEED);
  }

 private:
  /// The disk's blocks are taken now, since a mapped page that finds none ends the process.
  [[nodiscard]] Memory map_file(Index bytes) const {
    std::string name = folder_ / ".lockstep-XXXXXX";
    Descriptor file(mkostemp(name.data(), O_CLOEXEC));
    if (file) unlink(name.c_str());
    if (const int error = file ? posix_fallocate(file.get(), 0, bytes) : errno; error != 0) {
      throw InputError(fmt::format(
          "its arrays exceed the memory limit, and {} cannot take {} more: {}", folder_.string(),
          format_bytes(static_cast<double>(bytes)), std::generic_category().message(error)));
    }
    Memory block(std::move(file), bytes);
    block.allow_writing();
    return block;
  }

  std::mutex mutex_;
  Index left_;
  std::filesystem::path folder_;
  std::vector<Memory> mapped_;
};

void run_with_room(const StreamSetting& setting, Index room, Index least,
                   const std::function<void(StreamedCall&)>& method) {
  const auto& [job, step, budget, slots, sources, scratch, monitor] = setting;
  // What passes to a GPU through its staging buffers takes none of the host's room.
  const Index host_room = budget.on_host ? room : std::clamp(budget.host / 8, least, room);
  const Index width = least_bytes(job, step, 1);
  KeptArrays kept((budget.host - host_room) * std::ssize(slots), scratch);
  std::mutex reading;
  StreamedCall stream{.stage = *step.declaration,
                      .inputs = job.plan.inputs_of(step),
                      .parameters = job.parameters(step),
                      .outputs = job.derive(step).outputs,
                      .precision = job.precision_of(step),
                      .monitor = monitor,
                      .room = room / width,
                      .host_room = host_room / width,
                      .allocate = std::bind_front(&KeptArrays::allocate, &kept),
                      .release = std::bind_front(&KeptArrays::release, &kept)};
  stream.read = [&](const std::string& port, const Box& box) {
    const std::scoped_lock lock(reading);
    const Source& source = setting.sources.at(setting.step.inputs.at(port));
    return Array(crop(stream.inputs.at(port), box),
                 source.read_box(box, {stream.monitor.stop, {}, stream.monitor.on_print}).memory());
  };
  for (const WorkerSlot& slot : slots)
    stream.workers.push_back({slot.worker, slot.upload.get(), slot.download.get()});
  method(stream);
}

void run_method(const StreamSetting& setting, Index least_room,
                const std::function<void(StreamedCall&)>& method) {
  const Budget& budget = setting.budget;
  const Index least = least_bytes(setting.job, setting.step, least_room);
  const auto is_alive = [](const WorkerSlot& slot) { return slot.worker.is_alive(); };
  Index room =
      std::max(least, budget.on_host ? budget.room_for_parts() : budget.device.value_or(0));
  in_stage(setting.step, setting.slots.front().worker.info().name, [&] {
    for (;; room = std::max(least, room / 2)) {
      try {
        return run_with_room(setting, room, least, method);
      } catch (const OutOfMemory&) {
        if (!budget.device || room == least || !std::ranges::all_of(setting.slots, is_alive)) throw;
      }
    }
  });
}

}  // namespace

Index least_bytes(const Job& job, const Step& step, Index least_room) {
  return least_room * (job.precision_of(step) == Precision::float32 ? 1 : 2);
}

ParameterValues survey_step(const StreamSetting& setting) {
  const std::optional<Survey> survey = setting.job.derive(setting.step).survey;
  ParameterValues found;
  if (survey)
    run_method(setting, survey->least_room,
               [&](StreamedCall& stream) { found = survey->measure(stream); });
  return found;
}

StageTotals stream_step(const StreamSetting& setting,
                        const std::function<void(std::size_t, const Box&, const Array&)>& write) {
  const std::optional<Streaming> streaming = setting.job.derive(setting.step).streaming;
  if (!streaming) throw std::logic_error(setting.step.name + " cannot be streamed");
  const Stopwatch stopwatch;
  Counts counts;
  run_method(setting, streaming->least_room, [&](StreamedCall& stream) {
    stream.write = write;
    streaming->run(stream);
    counts = stream.counts;
  });
  return {stopwatch.seconds(), counts, {}};
}

}  // namespace lockstep::execute
