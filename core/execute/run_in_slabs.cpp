#include "core/execute/run_in_slabs.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"
#include "core/execute/streamed_step.hpp"
#include "core/execute/workspace.hpp"
#include "core/io/raw_array.hpp"

namespace lockstep::execute {

std::string identity_of(const JobRequest& request, const BackendInfo& backend) {
  Names lines{"Lockstep " + version(), "backend " + split(backend.name, ':').front(),
              fmt::format("precision {}", static_cast<int>(backend.precision)),
              request.extras.pipeline};
  for (std::size_t i = 0; i < request.files.size(); ++i)
    lines.push_back(request.plan.targets[i] + " to " + io::target_of(request.files[i]).string());
  for (auto [key, source] : request.plan.sources) {
    // Its images have stamps of their own, and a folder's changes with any log or output in it.
    if (!source.other_files.empty() && std::filesystem::is_directory(source.file))
      source.file.clear();
    lines.push_back(file_stamps(source));
  }
  for (const Step& step : request.plan.steps) {
    const auto program =
        step.declaration->derive(request.plan.inputs_of(step), step.parameters).program;
    if (program) lines.push_back(file_stamp(program->code.file));
  }
  return join(lines, "\n");
}

namespace {

class SlabRun {
 public:
  SlabRun(const JobRequest& request, const std::vector<Pass>& passes, const WorkerPool& pool,
          const Observer& observer)
      : request_(request),
        passes_(passes),
        pool_(pool),
        ranks_(pool.ranks),
        observer_(observer),
        job_(request.plan, pool.info().precision),
        sources_(request.plan.sources),
        temporary_(request.files.empty() ? std::make_shared<TemporaryFolder>(pool.limit.scratch)
                                         : nullptr),
        workspace_(std::make_shared<Workspace>(temporary_ ? temporary_->path()
                                                          : unfinished_folder(request.files[0]))) {
    for (const auto& worker : pool.workers) slots_.push_back({*worker});
  }

  JobResult run(const Budget& budget, io::Outputs& outputs) {
    const Monitor monitor = observer_.begin(0, "starting");
    try {
      if (ranks_.leads()) claim_folders(monitor);
      if (ranks_.leads()) require_space();
      for (const auto& [key, source] : request_.plan.sources) learn(key);
      for (Pass& pass : passes_) run_or_stream(pass = refitted(job_, budget, pass), budget);
      if (ranks_.leads()) deliver(outputs);
    } catch (const InputChanged&) {
      remover()();  // The finished slabs came from data that has since changed.
      throw;
    } catch (...) {
      const bool worth_keeping = !temporary_ && (progressed_ || request_.resume || ranks_.size > 1);
      if (!worth_keeping) remover()();
      if (worth_keeping && progressed_ && monitor.on_print)
        monitor.on_print(fmt::format("notice: the finished slabs are in {}; --resume continues\n",
                                     workspace_->folder().string()));
      throw;
    }
    if (ranks_.leads()) result_.clear_up = remover();
    return result_;
  }

 private:
  /// The first output's folder has the scratch and the journals, and each has its own result.
  void claim_folders(const Monitor& monitor) {
    const std::string identity = identity_of(request_, pool_.info());
    std::vector<std::shared_ptr<Workspace>> wanted{workspace_};
    for (std::size_t i = 1; i < request_.files.size(); ++i)
      wanted.push_back(std::make_shared<Workspace>(unfinished_folder(request_.files[i])));
    for (const auto& workspace : wanted) {
      workspace->claim(identity, request_.resume, monitor);
      claimed_.push_back(workspace);
    }
  }

  [[nodiscard]] std::function<void()> remover() const {
    return [held = claimed_, own = temporary_] {
      std::error_code ignored;
      for (const auto& workspace : held) std::filesystem::remove_all(workspace->folder(), ignored);
    };
  }

  static Path partial(const Path& output) { return unfinished_folder(output) / "result.part"; }

  /// The outputs that it is to become, or none for scratch.
  [[nodiscard]] std::vector<Path> outputs_of(const std::string& name) const {
    std::vector<Path> files;
    for (std::size_t i = 0; i < request_.files.size(); ++i) {
      if (request_.plan.targets[i] == name) files.push_back(request_.files[i]);
    }
    return files;
  }

  void require_space() const {
    Index bytes = 0;
    for (const Pass& pass : passes_) {
      for (const std::string& name : pass.kept) {
        const ArraySpec spec = pass.spec_of(job_, name);
        const std::vector<Path> files = outputs_of(name);
        if (!files.empty() && files[0] != request_.files[0]) continue;
        bytes += spec.bytes() * (files.empty() || io::grows_in_place(files[0], spec) ? 1 : 2);
      }
    }
    const auto room = static_cast<double>(workspace_->room());
    if (static_cast<double>(bytes) <= room) return;
    throw InputError(
        fmt::format("cannot write {}: the result and its scratch take {}, and {} is free",
                    workspace_->folder().string(), format_bytes(static_cast<double>(bytes)),
                    format_bytes(room)));
  }

  /// A file of the pass, the output that it is to become, and which of the pass's arrays it holds.
  struct PassFile {
    io::RawArray array;
    Path output;
    std::size_t index;
  };

  [[nodiscard]] std::vector<PassFile> files_of(const Pass& pass) const {
    std::vector<PassFile> places;
    for (std::size_t i = 0; i < pass.kept.size(); ++i) {
      const std::string& name = pass.kept[i];
      const ArraySpec spec = pass.spec_of(job_, name);
      for (const Path& file : outputs_of(name)) places.push_back({{partial(file), spec}, file, i});
      if (outputs_of(name).empty())
        places.push_back({{workspace_->folder() / (name + ".scratch"), spec}, {}, i});
    }
    return places;
  }

  /// The journal so far, or new files and a new journal if those are not all there.
  Journal open_files(const Pass& pass, const std::vector<PassFile>& places) {
    const std::string& name = pass.kept.front();
    Journal journal = workspace_->journal(name);
    bool sound = journal.axis == pass.axis.value_or(-1) && journal.offsets.size() == places.size();
    for (std::size_t i = 0; sound && i < places.size(); ++i) {
      std::error_code absent;
      const auto size =
          static_cast<Index>(std::filesystem::file_size(places[i].array.file, absent));
      sound = size >= journal.offsets[i] + places[i].array.spec.bytes();
    }
    if (sound) return journal;
    workspace_->forget(name);
    journal = {pass.axis.value_or(-1)};
    for (const PassFile& place : places)
      journal.offsets.push_back(place.array.create(place.output, request_.extras));
    workspace_->note(name, ranks_.rank, journal);
    return journal;
  }

  /// Only trying shows whether a whole stage fits what other programs have left of a GPU.
  void run_or_stream(Pass& pass, const Budget& budget) {
    if (pass.input == Pass::Input::surveyed) return survey(pass, budget);
    try {
      run_pass(pass, budget);
    } catch (const OutOfMemory&) {
      const auto is_alive = [](const WorkerSlot& slot) { return slot.worker.is_alive(); };
      if (pass.axis || pass.steps.empty() || pass.input != Pass::Input::as_it_is ||
          !budget.device || ranks_.size > 1 || !std::ranges::all_of(slots_, is_alive) ||
          !job_.derive(step_of(pass)).streaming)
        throw;
      pass.input = Pass::Input::streamed;
      run_pass(pass, budget);
    }
  }

  [[nodiscard]] const Step& step_of(const Pass& pass) const {
    return job_.plan.steps[pass.steps.back()];
  }

  [[nodiscard]] Monitor begin(const Pass& pass) const {
    return observer_.begin(
        pass.steps.empty() ? 0 : pass.steps.back(),
        fmt::format("pass {} of {}", &pass - passes_.data() + 1, passes_.size()));
  }

  [[nodiscard]] StreamSetting setting_of(const Pass& pass, const Budget& budget) const {
    return {job_, step_of(pass), budget, slots_, sources_, workspace_->folder(), begin(pass)};
  }

  /// The first rank surveys, and tells the others what it has found.
  void survey(const Pass& pass, const Budget& budget) {
    const Stopwatch stopwatch;
    Names words;
    if (ranks_.leads()) {
      for (const auto& [name, value] : survey_step(setting_of(pass, budget)))
        words.push_back(fmt::format("{}={}", name, std::bit_cast<Index>(std::get<double>(value))));
    }
    ParameterValues found;
    for (const std::string& word : split(ranks_.gather(join(words, " "))[0], ' ')) {
      if (const Names sides = split(word, '='); sides.size() == 2)
        found[sides[0]] = std::bit_cast<double>(parse_integer(sides[1]).value_or(0));
    }
    const Step& step = step_of(pass);
    job_.settle(step, found);
    stage_totals_[step.name].seconds += stopwatch.seconds();
    Names facts;
    for (const auto& [name, value] : found)
      facts.push_back(fmt::format("{} {:.7g}", name, std::get<double>(value)));
    if (!found.empty()) result_.passes.push_back(step.name + ": surveyed for " + join(facts));
  }

  void run_pass(const Pass& pass, const Budget& budget) {
    std::vector<PassFile> places = files_of(pass);
    Journal before;
    before.read(
        ranks_.gather(ranks_.leads() && !places.empty() ? open_files(pass, places).text() : "")[0]);
    for (std::size_t i = 0; i < places.size(); ++i) places[i].array.offset = before.offsets.at(i);
    const std::vector<Range> left = remainder(pass.length(job_), before.finished);
    progressed_ = progressed_ || !before.finished.empty();

    Journal own;
    std::mutex adding;
    const auto note = [&](Range range, const TotalsByStage& stage_totals) {
      const Journal news{.finished = {range}, .stage_totals = stage_totals};
      if (!places.empty()) workspace_->note(pass.kept.front(), ranks_.rank, news);
      const std::scoped_lock lock(adding);
      own.read(news.text());
      progressed_ = true;
    };
    const auto keep = [&](Range range, const std::vector<Portions>& arrays,
                          const TotalsByStage& stage_totals) {
      for (const auto& [array, output, index] : places)
        array.write(pass.place_of(array.spec, range), arrays[index]);
      note(range, stage_totals);
    };
    const auto write = [&](std::size_t index, const Box& box, const Array& values) {
      for (const PassFile& place : places) {
        if (place.index == index) place.array.write(box, portions_of(values));
      }
    };
    const auto prepare = [&](Range range) {
      for (const PassFile& place : places)
        place.array.prepare(pass.place_of(place.array.spec, range));
    };
    const std::unique_ptr<Backend> cpu =
        pass.input == Pass::Input::mapped && ranks_.leads() ? request_.start_cpu() : nullptr;
    const std::vector<Range> share = share_of(left, ranks_.rank, ranks_.size);
    if (pass.input != Pass::Input::streamed) {
      execute::run_pass(job_, pass, share, cpu ? std::vector<WorkerSlot>{{*cpu}} : slots_,
                        {sources_, keep, request_.inspect, prepare}, begin(pass));
    } else if (!share.empty()) {
      note(share[0], {{step_of(pass).name, stream_step(setting_of(pass, budget), write)}});
    }
    if (pass.input == Pass::Input::streamed) result_.streamed.push_back(step_of(pass).name);

    result_.passes.push_back(describe_pass(pass, before));
    for (const auto& [id, totals] : before.stage_totals) result_.resumed.push_back(id);
    before.read(join(ranks_.gather(own.text()), ""));
    if (!remainder(pass.length(job_), before.finished).empty())
      throw std::logic_error("a pass left slabs undone");
    for (const auto& [id, totals] : before.stage_totals) {
      // The picked slabs of a stage are among those of its later pass, if it has one.
      const double earlier = stage_totals_[id].seconds;
      (stage_totals_[id] = totals).seconds += earlier;
    }
    adopt(pass, places);
  }

  /// Makes a finished pass's files the sources of later ones.
  void adopt(const Pass& pass, const std::vector<PassFile>& places) {
    for (const auto& [array, output, index] : places) {
      const std::string& name = pass.kept[index];
      const bool copy = index == 0 && name != pass.key;
      sources_[name] = copy ? source_of(array.mapped()) : array.source();
      if (!output.empty()) results_[output] = array;
      learn(name);
    }
  }

  void learn(const std::string& key) {
    for (const Step& step : request_.plan.steps) {
      for (const auto& [parameter, from] : step.references) {
        if (from == key) return job_.learn(key, sources_.at(key).read({observer_.stop}).at(0));
      }
    }
  }

  [[nodiscard]] std::string describe_pass(const Pass& pass, const Journal& before) const {
    Names ids;
    for (const std::size_t index : pass.steps) ids.push_back(job_.plan.steps[index].name);
    std::string text = ids.empty() ? "copy " + pass.key : join(ids);
    const Index length = pass.length(job_);
    const std::string axis = pass.axis ? job_.plan.specs.at(pass.key).axes[*pass.axis].name : "";
    if (!pass.picks.empty()) {
      text += fmt::format(": {} picked along {}", length, axis);
    } else if (pass.axis) {
      text += fmt::format(": {} along {}, {} to a slab", length, axis, pass.thickness);
    } else if (pass.input == Pass::Input::streamed) {
      text += ": streamed";
    } else {
      text += pass.input == Pass::Input::mapped ? ": whole, on the CPU" : ": whole";
    }
    Index done = 0;
    for (const Range& range : before.finished) done += range.size();
    if (done > 0) text += done == length ? "; done before" : fmt::format("; {} done before", done);
    return text;
  }

  void deliver(io::Outputs& outputs) {
    for (const Step& step : job_.plan.steps) {
      const StageTotals& totals = stage_totals_[step.name];
      std::vector<ArraySpec> specs;
      for (const std::string& key : step.outputs) specs.push_back(job_.plan.specs.at(key));
      result_.stages.push_back(account_of(
          step, job_.plan.inputs_of(step), job_.parameters(step), specs,
          {totals.counts, totals.seconds, {}, totals.compiler}, [&](std::size_t output) {
            const auto kept = sources_.find(step.outputs[output]);
            return kept == sources_.end() ? std::nullopt : std::optional(kept->second.read({}));
          }));
    }
    for (const std::string& key : job_.plan.targets) result_.results.push_back(sources_.at(key));
    for (const Path& file : request_.files) {
      const io::RawArray& result = results_.at(file);

      if (io::grows_in_place(file, result.spec)) {
        outputs.adopt(file, result.file, result.spec);
      } else {
        outputs.write(file, result.source(),
                      observer_.begin(job_.plan.steps.size() - 1, "writing " + file.string()),
                      request_.extras);
      }
    }
  }

  const JobRequest& request_;
  std::vector<Pass> passes_;
  const WorkerPool& pool_;
  const Communicator& ranks_;
  const Observer& observer_;
  std::vector<WorkerSlot> slots_;
  Job job_;
  Sources sources_;
  std::shared_ptr<TemporaryFolder> temporary_;
  std::shared_ptr<Workspace> workspace_;
  std::vector<std::shared_ptr<Workspace>> claimed_;
  std::map<Path, io::RawArray> results_;
  TotalsByStage stage_totals_;
  bool progressed_ = false;
  JobResult result_;
};

}  // namespace

JobResult run_in_slabs(const JobRequest& request, const std::vector<Pass>& passes,
                       const WorkerPool& pool, const Budget& budget, io::Outputs& outputs,
                       const Observer& observer) {
  return SlabRun(request, passes, pool, observer).run(budget, outputs);
}

void require_format_fits(const Path& file, const ArraySpec& spec, Index memory) {
  constexpr Index copies = 3;  // An array is held as it is read, reordered and converted.
  if (io::grows_in_place(file, spec) || !file.has_filename() || io::names_store(file) ||
      copies * spec.bytes() <= memory)
    return;
  throw OutOfMemory(
      fmt::format("{} is written all at once, which needs about {} of memory; .h5, .npy, .zarr, "
                  "DIR/ and a plain stack as .tif are written slab by slab",
                  file.string(), format_bytes(static_cast<double>(copies * spec.bytes()))));
}

}  // namespace lockstep::execute
