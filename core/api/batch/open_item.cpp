#include "core/api/batch/open_item.hpp"

#include <limits>

#include "core/api/batch/fingerprint.hpp"

namespace lockstep::batch {

OpenItem::OpenItem(const BatchRequest& request, const Item& item, const execute::Budget& budget,
                   Precision precision) {
  try {
    const auto opened = std::filesystem::file_time_type::clock::now();
    planned_ = plan_item(request, item);
    made_from = fingerprint_of(request, planned_, opened);
    const execute::Job job(planned_.plan, precision);
    const execute::MemoryEstimate estimate = estimate_memory(job, whole_slab_plan(job));
    Index beside = 0;
    for (const std::string& key : job.plan.used_sources())
      beside = std::max(beside, job.plan.sources.at(key).buffer);
    // A format that is written all at once reorders and converts its array.
    for (std::size_t i = 0; i < item.outputs.size(); ++i) {
      const ArraySpec& spec = job.plan.specs.at(job.plan.targets[i]);
      if (!io::grows_in_place(item.outputs[i], spec)) beside += 2 * spec.bytes();
    }
    in_memory_ = budget.holds(estimate, false) &&
                 !gains_from_slabs(job, budget, std::numeric_limits<Index>::max());
    need_ = std::min(budget.host, beside + budget.host_bytes(estimate, !in_memory_));
    if (planned_.plan.series) need_ = budget.host;
    in_memory_ = in_memory_ && need_ < budget.host;
  } catch (const std::exception&) {
    error_ = std::current_exception();
  }
}

void OpenItem::read_ahead(MemoryShare& memory, const std::stop_token& stop) {
  if (error_ || !in_memory_) return;
  Plan& plan = planned_.plan;
  // An array is held twice while its axes are put in order.
  Index bytes = 0;
  Index most = 0;
  for (const std::string& key : plan.used_sources()) {
    const Source& source = plan.sources.at(key);
    bytes += source.spec.bytes();
    most = std::max(most, source.spec.bytes() + source.buffer);
  }
  reading_ = memory.try_take(bytes + most);
  if (!reading_) return;
  reading_bytes_ = bytes + most;
  const Monitor monitor{stop, {}, [this](const std::string& text) { printed += text; }};
  try {
    for (const std::string& key : plan.used_sources()) {
      Source& source = plan.sources.at(key);
      (*read_)[key] = source.read(monitor);
      // The array is handed over once, so that it is freed when it would be in `run`.
      source.read_box = [key, read = read_, whole = whole_box(source.spec),
                         from_file = source.read_box](const Box& box, const Monitor& own) {
        const auto held = read->extract(key);
        return held && box == whole ? held.mapped() : from_file(box, own);
      };
    }
  } catch (const OutOfMemory&) {
    return;  // The rest is read in its turn.
  } catch (const std::exception&) {
    error_ = std::current_exception();
  }
}

const api::PlannedPipeline& OpenItem::admit(MemoryShare& memory, const std::stop_token& stop) {
  if (error_) std::rethrow_exception(error_);
  running_ = memory.try_take(std::max<Index>(0, need_ - reading_bytes_));
  if (running_) return planned_;
  // Items that kept their arrays while they wait could wait for each other.
  read_->clear();
  reading_.reset();
  running_ = memory.take(need_, stop);
  return planned_;
}

}  // namespace lockstep::batch
