#include "core/execute/run_series.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/execute/workspace.hpp"
#include "core/io/raw_array.hpp"

namespace lockstep::execute {
namespace {

constexpr const char* series_journal = "series";

/// A folder of slices gets a file for each volume, which is written all at once.
void require_series_fits(const Path& file, const ArraySpec& spec, Index memory) {
  require_format_fits(file, spec, memory);
  constexpr Index copies = 3;
  const Index volume = copies * spec.bytes() / spec.extent(0);
  if (file.has_filename() || volume <= memory) return;
  throw OutOfMemory(
      fmt::format("{} gets a file for each volume, which needs about {} of memory; .h5 and .npy "
                  "are written slab by slab",
                  file.string(), format_bytes(static_cast<double>(volume))));
}

class SeriesRun {
 public:
  SeriesRun(const JobRequest& request, const Series& series, const WorkerPool& pool,
            const Observer& observer)
      : request_(request),
        series_(series),
        pool_(pool),
        observer_(observer),
        temporary_(request.files.empty() ? std::make_shared<TemporaryFolder>(pool.limit.scratch)
                                         : nullptr) {}

  JobResult run(io::Outputs& outputs, const std::function<void(const StageRun&)>& on_stage) {
    const Monitor monitor = observer_.begin(0, "starting");
    const Index count = series_.times.extent(0);
    Index t = 0;
    try {
      claim_folders(monitor);
      const std::vector<Range> finished = workspaces_[0]->journal(series_journal).finished;
      // The first scan is run even if it is done, since only it shows the results' specs.
      for (; t < count; ++t) {
        if (t == 0 || !resumed_ || std::ranges::count(finished, Range{t, t + 1}) == 0)
          run_one(t, on_stage);
      }
      deliver(outputs);
    } catch (const InputChanged&) {
      remover()();
      throw;
    } catch (...) {
      const bool worth_keeping = !temporary_ && (!result_.volumes.empty() || request_.resume);
      if (!worth_keeping) remover()();
      if (worth_keeping && !result_.volumes.empty() && monitor.on_print)
        monitor.on_print(
            fmt::format("notice: the volumes before t {} are in {}; --resume continues\n", t,
                        workspaces_[0]->folder().string()));
      throw;
    }
    result_.clear_up = remover();
    return result_;
  }

 private:
  void claim_folders(const Monitor& monitor) {
    std::vector<Path> folders(request_.files.size());
    std::ranges::transform(request_.files, folders.begin(), unfinished_folder);
    if (temporary_) folders.push_back(temporary_->path());
    for (const Path& folder : folders) {
      const auto workspace = std::make_shared<Workspace>(folder);
      workspace->claim(identity_of(request_, pool_.info()), request_.resume, monitor);
      workspaces_.push_back(workspace);
    }
    // A scan that exceeds the memory has its scratch beside the result, as a single one has.
    pool_.limit.scratch = folders[0];
  }

  [[nodiscard]] std::function<void()> remover() const {
    return [held = workspaces_, own = temporary_] {
      std::error_code ignored;
      for (const auto& workspace : held) std::filesystem::remove_all(workspace->folder(), ignored);
    };
  }

  /// Each scan reads the same files, so their warnings are given once.
  Observer observer_at(Index t) {
    Observer own{observer_.stop};
    if (observer_.on_activity) {
      own.on_activity = [this, t](const Activity& activity) {
        observer_.on_activity(
            {activity.step,
             fmt::format("volume {} of {}, {}", t + 1, series_.times.extent(0), activity.what),
             activity.fraction});
      };
    }
    if (observer_.on_print) {
      own.on_print = [this](std::size_t step, const std::string& text) {
        const std::scoped_lock lock(printing_);
        if (!text.starts_with("warning: ") || warned_.insert(text).second)
          observer_.on_print(step, text);
      };
    }
    return own;
  }

  void run_one(Index t, const std::function<void(const StageRun&)>& on_stage) {
    const Plan plan = series_.plan_at(t);
    const Observer observer = observer_at(t);
    io::Outputs none;
    const JobResult one =
        run_job({plan, {}, request_.extras, false, request_.inspect, request_.start_cpu}, pool_,
                none, observer, [&](const StageRun& stage) {
                  if (t == 0) on_stage(stage);
                });
    if (t == 0) {
      open_files(one.results);
      result_.stages = one.stages;
      result_.passes = one.passes;
      result_.streamed = one.streamed;
    }
    const Monitor monitor = observer.begin(plan.steps.size() - 1, "writing");
    for (std::size_t i = 0; i < stacks_.size(); ++i) store(one.results[i], stacks_[i], t, monitor);
    workspaces_[0]->note(series_journal, 0, {.finished = {{t, t + 1}}});
    for (std::size_t i = 0; t > 0 && i < one.stages.size(); ++i)
      add_to(result_.stages.at(i), one.stages[i], t, monitor);
    result_.volumes[t] = one.stages;
    one.clear_up();
  }

  static void add_to(StageRun& total, const StageRun& stage, Index t, const Monitor& monitor) {
    total.seconds += stage.seconds;
    for (const std::string& warning : stage.warnings) {
      if (std::ranges::count(total.warnings, warning) > 0) continue;
      total.warnings.push_back(warning);
      monitor.warn(fmt::format("{}, at t {}: {}", stage.id, t, warning));
    }
  }

  /// Takes over the files of an earlier run if they are all there, and otherwise makes new ones.
  void open_files(const std::vector<Source>& first) {
    Journal journal = workspaces_[0]->journal(series_journal);
    resumed_ = journal.offsets.size() == first.size();
    for (std::size_t i = 0; i < first.size(); ++i) {
      const Path file =
          workspaces_[temporary_ ? 0 : i]->folder() / fmt::format("series-{}.part", i);
      const io::RawArray& stack = stacks_.emplace_back(io::RawArray{
          file, series_spec(series_, first[i].spec), resumed_ ? journal.offsets[i] : 0});
      std::error_code absent;
      resumed_ = resumed_ && static_cast<Index>(std::filesystem::file_size(file, absent)) >=
                                 stack.offset + stack.spec.bytes();
    }
    if (resumed_) return;
    workspaces_[0]->forget(series_journal);
    journal = {};
    for (std::size_t i = 0; i < stacks_.size(); ++i) {
      const Path output = temporary_ ? Path() : request_.files[i];
      const ArraySpec& spec = stacks_[i].spec;
      const Workspace& workspace = *workspaces_[temporary_ ? 0 : i];
      if (const Index bytes =
              spec.bytes() * (output.empty() || io::grows_in_place(output, spec) ? 1 : 2);
          bytes > workspace.room()) {
        throw InputError(fmt::format("cannot write {}: the series takes {}, and {} is free",
                                     workspace.folder().string(),
                                     format_bytes(static_cast<double>(bytes)),
                                     format_bytes(static_cast<double>(workspace.room()))));
      }
      journal.offsets.push_back(stacks_[i].offset = stacks_[i].create(output, request_.extras));
    }
    workspaces_[0]->note(series_journal, 0, journal);
  }

  void store(const Source& result, const io::RawArray& stack, Index t,
             const Monitor& monitor) const {
    if (series_spec(series_, result.spec).shape() != stack.spec.shape())
      throw InputError(
          fmt::format("its result, {}, does not fit the series, {}; set the centre or the size",
                      describe(result.spec), describe(stack.spec)));
    constexpr Index portion = Index{1} << 24;
    for (Box box : consecutive_boxes(result.spec, portion)) {
      const Array values = result.read_box(box, {monitor.stop});
      box.insert(box.begin(), {t, t + 1});
      stack.write(box, portions_of(values));
    }
  }

  void deliver(io::Outputs& outputs) {
    for (const io::RawArray& stack : stacks_) result_.results.push_back(stack.source());
    for (std::size_t i = 0; i < request_.files.size(); ++i) {
      const Path& file = request_.files[i];
      if (io::grows_in_place(file, stacks_[i].spec)) {
        outputs.adopt(file, stacks_[i].file, stacks_[i].spec);
      } else {
        outputs.write(file, stacks_[i].source(),
                      observer_.begin(request_.plan.steps.size() - 1, "writing " + file.string()),
                      request_.extras);
      }
    }
  }

  const JobRequest& request_;
  const Series& series_;
  WorkerPool pool_;
  const Observer& observer_;
  std::shared_ptr<TemporaryFolder> temporary_;
  std::vector<std::shared_ptr<Workspace>> workspaces_;
  std::vector<io::RawArray> stacks_;
  bool resumed_ = false;
  std::mutex printing_;
  std::set<std::string> warned_;
  JobResult result_;
};

}  // namespace

ArraySpec series_spec(const Series& series, ArraySpec first) {
  first.axes.insert(first.axes.begin(), series.times.axes[0]);
  // Each scan has its own axis of rotation and its own place among the flats.
  for (const auto key :
       {attribute::center.name, attribute::tilt.name, attribute::views_before.name})
    first.attributes.erase(key);
  if (!series.shares_angles) first.attributes.erase(attribute::angles);
  for (const auto& [name, value] : series.times.attributes.entries())
    first.attributes.set(name, value);
  drop_misfit_lists(first);
  return first;
}

JobResult run_series(const JobRequest& request, const Series& series, const WorkerPool& pool,
                     io::Outputs& outputs, const Observer& observer,
                     const std::function<void(const StageRun&)>& on_stage) {
  if (pool.ranks.size > 1)
    throw InputError(
        "a series of scans runs in one process; give each host its own part with --select "
        "t=FROM:TO");
  if (request.inspect && series.times.extent(0) > 1)
    throw InputError("a check is of one scan of a series; take one with --select t=0:1");
  for (std::size_t i = 0; i < request.files.size(); ++i)
    require_series_fits(request.files[i],
                        series_spec(series, request.plan.specs.at(request.plan.targets[i])),
                        pool.budget.host);
  return SeriesRun(request, series, pool, observer).run(outputs, on_stage);
}

}  // namespace lockstep::execute
