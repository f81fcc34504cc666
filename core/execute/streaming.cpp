#include "core/execute/streaming.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/execute/workspace.hpp"
#include "core/io/raw_array.hpp"

namespace lockstep::io {
namespace {

using stream::Pass;

/// All that decides the result's bits, but the hardware; a line for each fact.
std::string identity_of(const Order& order, const BackendInfo& backend) {
  Names lines{"Lockstep " + version(), "backend " + split(backend.name, ':').front(),
              fmt::format("precision {}", static_cast<int>(backend.precision)),
              order.extras.pipeline};
  for (std::size_t i = 0; i < order.files.size(); ++i)
    lines.push_back(order.plan.targets[i] + " to " + target_of(order.files[i]).string());
  for (auto [key, source] : order.plan.sources) {
    // Its images have stamps of their own, and a folder's changes with any log or output in it.
    if (!source.other_files.empty() && std::filesystem::is_directory(source.file))
      source.file.clear();
    lines.push_back(file_stamps(source));
  }
  for (const Step& step : order.plan.steps) {
    const auto program =
        step.declaration->derive(order.plan.inputs_of(step), step.parameters).program;
    if (program) lines.push_back(file_stamp(user::plugin_path(program->code.file)));
  }
  return join(lines, "\n");
}

class SlabRun {
 public:
  SlabRun(const Order& order, const std::vector<Pass>& passes, const stream::WorkerPool& pool,
          const Observer& observer)
      : order_(order),
        passes_(passes),
        pool_(pool),
        ranks_(pool.ranks),
        observer_(observer),
        job_(order.plan, pool.info().precision),
        sources_(order.plan.sources),
        temporary_(order.files.empty() ? std::make_shared<TemporaryFolder>() : nullptr),
        workspace_(std::make_shared<Workspace>(temporary_ ? temporary_->path()
                                                          : unfinished_folder(order.files[0]))) {
    for (const auto& worker : pool.workers) lanes_.push_back({*worker});
  }

  Delivery run(const stream::Budget& budget, Outputs& outputs) {
    const Monitor monitor = observer_.begin(0, "starting");
    try {
      if (ranks_.leads()) claim_folders(monitor);
      if (ranks_.leads()) require_space();
      for (const auto& [key, source] : order_.plan.sources) learn(key);
      for (Pass& pass : passes_) run_pass(pass = refitted(job_, budget, pass));
      if (ranks_.leads()) deliver(outputs);
    } catch (const InputChanged&) {
      remover()();  // Its slabs are of data that has gone.
      throw;
    } catch (...) {
      const bool worth_keeping = !temporary_ && (progressed_ || order_.resume || ranks_.size > 1);
      if (!worth_keeping) remover()();
      if (worth_keeping && progressed_ && monitor.on_print)
        monitor.on_print(fmt::format("notice: the finished slabs are in {}; --resume continues\n",
                                     workspace_->folder().string()));
      throw;
    }
    if (ranks_.leads()) delivery_.clear_up = remover();
    return delivery_;
  }

 private:
  /// The first output's folder has the scratch and the journals, and each has its own result.
  void claim_folders(const Monitor& monitor) {
    const std::string identity = identity_of(order_, pool_.info());
    std::vector<std::shared_ptr<Workspace>> wanted{workspace_};
    for (std::size_t i = 1; i < order_.files.size(); ++i)
      wanted.push_back(std::make_shared<Workspace>(unfinished_folder(order_.files[i])));
    for (const auto& workspace : wanted) {
      workspace->claim(identity, order_.resume, monitor);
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
    for (std::size_t i = 0; i < order_.files.size(); ++i) {
      if (order_.plan.targets[i] == name) files.push_back(order_.files[i]);
    }
    return files;
  }

  void require_space() const {
    Index bytes = 0;
    for (const Pass& pass : passes_) {
      for (const std::string& name : pass.kept) {
        const ArraySpec spec = pass.spec_of(job_, name);
        const std::vector<Path> files = outputs_of(name);
        if (!files.empty() && files[0] != order_.files[0]) continue;
        bytes += spec.bytes() * (files.empty() || grows_in_place(files[0], spec) ? 1 : 2);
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
  struct Place {
    RawArray array;
    Path output;
    std::size_t index;
  };

  [[nodiscard]] std::vector<Place> places_of(const Pass& pass) const {
    std::vector<Place> places;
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
  Journal open_files(const Pass& pass, const std::vector<Place>& places) {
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
    for (const Place& place : places)
      journal.offsets.push_back(place.array.create(place.output, order_.extras));
    workspace_->note(name, ranks_.rank, journal);
    return journal;
  }

  void run_pass(const Pass& pass) {
    std::vector<Place> places = places_of(pass);
    Journal before;
    before.read(
        ranks_.gather(ranks_.leads() && !places.empty() ? open_files(pass, places).text() : "")[0]);
    for (std::size_t i = 0; i < places.size(); ++i) places[i].array.offset = before.offsets.at(i);
    const std::vector<Range> left = stream::remainder(pass.length(job_), before.finished);
    progressed_ = progressed_ || !before.finished.empty();

    Journal own;
    std::mutex adding;
    const auto keep = [&](Range range, const std::vector<Portions>& arrays,
                          const stream::Efforts& efforts) {
      for (const auto& [array, output, index] : places)
        array.write(pass.place_of(array.spec, range), arrays[index]);
      const Journal news{.finished = {range}, .efforts = efforts};
      if (!places.empty()) workspace_->note(pass.kept.front(), ranks_.rank, news);
      const std::scoped_lock lock(adding);
      own.read(news.text());
      progressed_ = true;
    };
    const auto prepare = [&](Range range) {
      for (const Place& place : places) place.array.prepare(pass.place_of(place.array.spec, range));
    };
    const std::unique_ptr<Backend> cpu =
        pass.input == Pass::Input::mapped && ranks_.leads() ? order_.start_cpu() : nullptr;
    stream::run_pass(
        job_, pass, stream::share_of(left, ranks_.rank, ranks_.size),
        cpu ? std::vector<stream::WorkerSlot>{{*cpu}} : lanes_,
        {sources_, keep, order_.inspect, prepare},
        observer_.begin(pass.steps.empty() ? 0 : pass.steps.back(),
                        fmt::format("pass {} of {}", &pass - passes_.data() + 1, passes_.size())));

    delivery_.passes.push_back(describe_pass(pass, before));
    for (const auto& [id, effort] : before.efforts) delivery_.resumed.push_back(id);
    before.read(join(ranks_.gather(own.text()), ""));
    if (!stream::remainder(pass.length(job_), before.finished).empty())
      throw std::logic_error("a pass left slabs undone");
    for (const auto& [id, effort] : before.efforts) {
      // The picked slabs of a stage are among those of its later pass, if it has one.
      const double earlier = efforts_[id].seconds;
      (efforts_[id] = effort).seconds += earlier;
    }
    for (const auto& [array, output, index] : places) {
      const std::string& name = pass.kept[index];
      const bool copy = index == 0 && name != pass.key;
      sources_[name] = copy ? source_of(array.mapped()) : array.source();
      if (!output.empty()) results_[output] = array;
      learn(name);
    }
  }

  void learn(const std::string& key) {
    for (const Step& step : order_.plan.steps) {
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
    } else {
      text += pass.input == Pass::Input::mapped ? ": whole, on the CPU" : ": whole";
    }
    Index done = 0;
    for (const Range& range : before.finished) done += range.size();
    if (done > 0) text += done == length ? "; done before" : fmt::format("; {} done before", done);
    return text;
  }

  void deliver(Outputs& outputs) {
    for (const Step& step : job_.plan.steps) {
      const stream::Effort& effort = efforts_[step.name];
      std::vector<ArraySpec> specs;
      for (const std::string& key : step.outputs) specs.push_back(job_.plan.specs.at(key));
      delivery_.stages.push_back(account_of(
          step, job_.plan.inputs_of(step), job_.parameters(step), specs,
          {effort.counts, effort.seconds, {}, effort.compiler}, [&](std::size_t output) {
            const auto kept = sources_.find(step.outputs[output]);
            return kept == sources_.end() ? std::nullopt : std::optional(kept->second.read({}));
          }));
    }
    for (const Path& file : order_.files) {
      const RawArray& result = results_.at(file);
      delivery_.results.push_back(result.spec);
      if (grows_in_place(file, result.spec)) {
        outputs.adopt(file, result.file, result.spec);
      } else {
        outputs.write(file, result.source(),
                      observer_.begin(job_.plan.steps.size() - 1, "writing " + file.string()),
                      order_.extras);
      }
    }
  }

  const Order& order_;
  std::vector<Pass> passes_;
  const stream::WorkerPool& pool_;
  const stream::Communicator& ranks_;
  const Observer& observer_;
  std::vector<stream::WorkerSlot> lanes_;
  stream::Job job_;
  Sources sources_;
  std::shared_ptr<TemporaryFolder> temporary_;
  std::shared_ptr<Workspace> workspace_;
  std::vector<std::shared_ptr<Workspace>> claimed_;
  std::map<Path, RawArray> results_;
  stream::Efforts efforts_;
  bool progressed_ = false;
  Delivery delivery_;
};

}  // namespace

Delivery run_in_slabs(const Order& order, const std::vector<stream::Pass>& passes,
                      const stream::WorkerPool& pool, const stream::Budget& budget,
                      Outputs& outputs, const Observer& observer) {
  return SlabRun(order, passes, pool, observer).run(budget, outputs);
}

void require_formats_fit(const Order& order, const stream::Job& job, const stream::Budget& budget) {
  constexpr Index copies = 3;  // As it is read, reordered and converted.
  for (std::size_t i = 0; i < order.files.size(); ++i) {
    const Path& file = order.files[i];
    const ArraySpec& spec = job.plan.specs.at(job.plan.targets[i]);
    if (grows_in_place(file, spec) || !file.has_filename() || copies * spec.bytes() <= budget.host)
      continue;
    throw OutOfMemory(fmt::format(
        "{} is written all at once, which needs about {} of memory; .h5, .npy, DIR/ and a plain "
        "stack as .tif are written slab by slab",
        file.string(), format_bytes(static_cast<double>(copies * spec.bytes()))));
  }
}

}  // namespace lockstep::io
