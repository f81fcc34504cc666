#include "core/execute/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/execute/streamed_step.hpp"

namespace lockstep::execute {
namespace {

using Keys = std::set<std::string>;

Box box_along(const ArraySpec& spec, int axis, Range range) {
  Box box = whole_box(spec);
  box[axis] = range;
  return box;
}

/// Whether reading such boxes would unpack the same bytes again and again. A single stream is only
/// ever copied, from front to back, as the slabs of stages may overlap.
bool better_copied(const Source& source, const Box& box, const Pass& pass) {
  if (source.read_unit == ReadUnit::elements || box == whole_box(source.spec)) return false;
  return box[0].size() == source.spec.extent(0) ||
         (source.read_unit == ReadUnit::whole && !pass.steps.empty());
}

/// A pass that might be chosen, and the arrays that it must find stored.
struct Option {
  Pass pass;
  Keys reads;
  MemoryEstimate need;  ///< The memory that its thinnest slab takes.
};

class Scheduler {
 public:
  Scheduler(Job job, const Budget& budget)
      : job_(std::move(job)), plan_(job_.plan), budget_(budget) {
    stored_.insert(plan_.targets.begin(), plan_.targets.end());
    for (const Step& step : plan_.steps) {
      for (const auto& [parameter, key] : step.references) stored_.insert(key);
      // Neighbouring bands overlap widely, so what leads up to them would be done many times.
      if (job_.derive(step).band && !plan_.sources.contains(step.inputs.at("input")))
        stored_.insert(step.inputs.at("input"));
    }
  }

  /// A pass may have to store what another has already taken in, so it goes round until that ends.
  std::vector<Pass> passes() {
    for (std::size_t index = 0; index < plan_.steps.size(); ++index) consider_survey(index);
    for (std::size_t count = stored_.size();; count = stored_.size()) {
      backwards_.clear();
      for (std::size_t index = plan_.steps.size(); index-- > 0;) {
        add_step(index);
        if (surveyed_.contains(index)) add(in_parts(index, Pass::Input::surveyed));
      }
      for (const auto& [key, source] : plan_.sources) {
        if (stored_.contains(key)) add(best_of(key, copies(key, {.key = key, .kept = {key}})));
      }
      if (stored_.size() == count) return {backwards_.rbegin(), backwards_.rend()};
    }
  }

  [[nodiscard]] Pass refitted(const Pass& pass) const {
    if (!pass.axis ||
        budget_.holds(most_needed(pass, std::min(pass.thickness, pass.length(job_))), true))
      return pass;
    return best_of(pass.key, {measured(pass)}).pass;
  }

 private:
  void add(const Option& option) {
    backwards_.push_back(option.pass);
    stored_.insert(option.reads.begin(), option.reads.end());
  }

  /// Checks of a single stage take it as it is, so that they run the kernels that they judge.
  [[nodiscard]] bool may_take_parts() const { return budget_.copies == 1; }

  [[nodiscard]] bool has_room(const Step& step, Index least_room) const {
    return least_bytes(job_, step, least_room) <= budget_.room_for_parts();
  }

  [[nodiscard]] Option whole_step(std::size_t index) const {
    const Step& step = plan_.steps[index];
    return measured({step.outputs.front(), step.outputs, {index}});
  }

  /// A survey costs a pass, so a step gets one only if it has a use for the splits.
  void consider_survey(std::size_t index) {
    const Step& step = plan_.steps[index];
    const std::optional<Survey> survey = job_.derive(step).survey;
    const auto is_needed = [&](const std::string& key) {
      return stored_.contains(key) || plan_.needed_after(index, key);
    };
    if (!survey || !may_take_parts() || !has_room(step, survey->least_room) ||
        std::any_of(step.outputs.begin() + 1, step.outputs.end(), is_needed))
      return;
    if (budget_.workers == 1 && !budget_.crowded && !budget_.checks_slabs &&
        budget_.holds(whole_step(index).need, false))
      return;
    job_.settle(step, survey->assumed);
    surveyed_.insert(index);
  }

  /// The pass of a step that reads boxes of its own choice.
  [[nodiscard]] Option in_parts(std::size_t index, Pass::Input input) const {
    const Step& step = plan_.steps[index];
    Option option{{.key = step.outputs.front(),
                   .kept = input == Pass::Input::streamed ? step.outputs : Names(),
                   .steps = {index},
                   .input = input}};
    for (const auto& [port, key] : step.inputs) {
      const auto source = plan_.sources.find(key);
      if (source == plan_.sources.end() || source->second.read_unit != ReadUnit::elements)
        option.reads.insert(key);
    }
    return option;
  }

  /// Adds the best of the options. If none fits, the step is streamed if it can be.
  void add_best(std::size_t index, const std::vector<Option>& options) {
    const Step& step = plan_.steps[index];
    const std::string subject = "stage '" + step.name + "'";
    const bool cut = options.front().pass.axis.has_value();
    const std::optional<Streaming> streaming = job_.derive(step).streaming;
    if (!streaming || !may_take_parts() || std::ranges::any_of(options, [&](const Option& option) {
          return budget_.holds(option.need, cut);
        }))
      return add(best_of(subject, options));
    if (has_room(step, streaming->least_room)) return add(in_parts(index, Pass::Input::streamed));
    const Index least = least_bytes(job_, step, streaming->least_room);
    const MemoryEstimate need{.moved = 2 * least, .working = least};
    const MemoryEstimate& otherwise = options.front().need;
    // A refusal names the lesser of the two needs.
    if (budget_.on_host ? budget_.host_bytes(otherwise, cut) <= need.moved
                        : otherwise.working <= least)
      return add(best_of(subject, options));
    refuse(subject + " needs, for its smallest part,", need, false);
  }

  void add_step(std::size_t index) {
    const Step& step = plan_.steps[index];
    const auto is_stored = [&](const std::string& key) { return stored_.contains(key); };
    const bool unread = std::ranges::none_of(
        step.outputs, [&](const std::string& key) { return plan_.needed_after(index, key); });
    if (!unread && std::ranges::none_of(step.outputs, is_stored)) return;

    const std::string& key = step.outputs.front();
    std::vector<Option> options;
    const bool only_first = std::none_of(step.outputs.begin() + 1, step.outputs.end(), is_stored);
    for (int axis = 0; only_first && axis < plan_.specs.at(key).rank(); ++axis) {
      Option option = along({key, is_stored(key) ? Names{key} : Names(), {}, axis}, index);
      if (!option.pass.steps.empty()) options.push_back(option);
    }
    if (options.empty()) return add_whole(index);
    add_best(index, options);
  }

  void add_whole(std::size_t index) {
    const Step& step = plan_.steps[index];
    const std::string& input = step.inputs.at("input");
    const Derivation derived = job_.derive(step);
    Option whole = whole_step(index);
    Pass copy{.key = input, .kept = {copied_input(step)}};
    std::vector<Option> options;
    if (const auto& picks = derived.picks;
        picks && std::ssize(picks->indices) < plan_.specs.at(input).extent(picks->axis)) {
      whole.pass.input = Pass::Input::picked;
      copy.axis = picks->axis;
      copy.picks = picks->indices;
      options = {along(copy, {})};
    } else if (derived.tallies && may_take_parts() && !budget_.holds(whole.need, false)) {
      whole.pass.input = Pass::Input::mapped;
      copy.type = job_.working_type(step, "input");
      options = copies(input, copy);
    }
    if (options.empty()) return add_best(index, {whole});
    whole.reads.erase(input);
    add(whole);
    add(best_of("the input of stage '" + step.name + "'", options));
  }

  [[nodiscard]] std::vector<Option> copies(const std::string& key, Pass pass) const {
    const ArraySpec& spec = plan_.specs.at(key);
    if (spec.size() <= 1) return {measured(pass)};
    std::vector<Option> options;
    for (int axis = 0; axis < spec.rank(); ++axis) {
      pass.axis = axis;
      if (spec.extent(axis) > 1) options.push_back(along(pass, {}));
    }
    return options;
  }

  /// Gives the pass as many steps as can work on slabs of its axis. `own` is the one that it is
  /// for.
  [[nodiscard]] Option along(Pass pass, std::optional<std::size_t> own) const {
    const ArraySpec& spec = plan_.specs.at(pass.key);
    const int axis = pass.axis.value_or(0);
    const auto takes = [&](const SlabStep& part, const SlabPlan& below) {
      const Names& outputs = plan_.steps[part.step].outputs;
      const auto is_needed = [&](const std::string& key) {
        return stored_.contains(key) || below.reads.contains(key);
      };
      return !part.slab.is_whole() &&
             (part.step == own || (!stored_.contains(outputs.front()) &&
                                   std::none_of(outputs.begin() + 1, outputs.end(), is_needed)));
    };
    const Index middle = spec.extent(axis) / 2;
    for (const SlabStep& part :
         job_.trace(pass.key, box_along(spec, axis, {middle, middle + 1}), takes).steps)
      pass.steps.push_back(part.step);
    return measured(pass);
  }

  [[nodiscard]] Option measured(const Pass& pass) const {
    Option option{pass, {}, most_needed(pass, 1)};
    for (const auto& [key, box] : pass.slab_plan(job_, {0, 1}).reads) {
      const auto source = plan_.sources.find(key);
      if (source == plan_.sources.end() || better_copied(source->second, box, pass))
        option.reads.insert(key);
    }
    return option;
  }

  /// A band's width depends on where it lies, so several places are tried.
  [[nodiscard]] MemoryEstimate most_needed(const Pass& pass, Index thickness) const {
    constexpr Index places = 8;
    const Index last = pass.length(job_) - thickness;
    MemoryEstimate most;
    for (Index i = 0; i <= std::min(places, last); ++i) {
      const Index from = last > places ? last * i / places : i;
      const MemoryEstimate need =
          estimate_memory(job_, pass.slab_plan(job_, {from, from + thickness}));
      if (need.working + need.moved > most.working + most.moved) most = need;
    }
    return most;
  }

  /// Chooses the option that stores the least, among those that fit.
  [[nodiscard]] Option best_of(const std::string& subject, std::vector<Option> options) const {
    const bool cut = options.front().pass.axis.has_value();
    const MemoryEstimate least =
        std::ranges::min(options, {}, [](const Option& one) { return one.need.working; }).need;
    std::erase_if(options, [&](const Option& option) { return !budget_.holds(option.need, cut); });
    if (options.empty())
      refuse(subject + (cut ? " needs, for its thinnest slab," : " cannot be split, and needs"),
             least, cut);
    Option best = std::ranges::min(options, {}, [&](const Option& option) {
      Index bytes = 0;
      for (const std::string& key : option.reads)
        bytes += stored_.contains(key) && key != option.pass.key ? 0 : plan_.specs.at(key).bytes();
      return bytes;
    });
    if (cut && best.pass.picks.empty()) best.pass.thickness = thickness_for(best.pass);
    return best;
  }

  [[nodiscard]] Index thickness_for(const Pass& pass) const {
    constexpr Index slabs_each =
        8;  // Several slabs for each worker let reading, computing and writing overlap.
    constexpr Index worthwhile = 32;
    const Index share = (pass.length(job_) + budget_.workers - 1) / budget_.workers;
    Index low = 1;
    for (Index high = std::max(std::min(share, worthwhile), share / slabs_each); low < high;) {
      const Index tried = std::midpoint(high, low);
      const MemoryEstimate need = most_needed(pass, tried);
      const Index with_neighbours = need.working + need.moved;
      if (budget_.holds(need, true) &&
          with_neighbours <= budget_.device.value_or(with_neighbours)) {
        low = tried;
      } else {
        high = tried - 1;
      }
    }
    // Both backends take slices in groups.
    const Index group = low >= worthwhile ? worthwhile : low >= 8 ? 8 : low >= 4 ? 4 : 1;
    return low / group * group;
  }

  [[noreturn]] void refuse(const std::string& opening, const MemoryEstimate& need, bool cut) const {
    const Index host = budget_.host_bytes(need, cut);
    const bool on_device = host <= budget_.host;
    throw OutOfMemory(fmt::format(
        "{} about {} of {} memory, and a worker has {}; {}--select takes part of the data", opening,
        format_bytes(static_cast<double>(on_device ? need.working : host)),
        on_device ? "GPU" : "host",
        format_bytes(static_cast<double>(on_device ? budget_.device.value_or(0) : budget_.host)),
        on_device ? "" : "--memory allows more, and "));
  }

  Job job_;  ///< Its surveyed steps have the parameters that their surveys assume.
  const Plan& plan_;
  const Budget& budget_;
  Keys stored_;
  std::set<std::size_t> surveyed_;
  std::vector<Pass> backwards_;
};

}  // namespace

Index Pass::length(const Job& job) const {
  if (!picks.empty()) return std::ssize(picks);
  return axis ? job.plan.specs.at(key).extent(*axis) : 1;
}

SlabPlan Pass::slab_plan(const Job& job, Range range) const {
  const ArraySpec& spec = job.plan.specs.at(key);
  if (!picks.empty()) range = {picks[range.from], picks[range.from] + 1};
  return job.trace(key, place_of(spec, range),
                   [&](const SlabStep& part, const SlabPlan& /*below*/) {
                     return std::ranges::count(steps, part.step) > 0;
                   });
}

ArraySpec Pass::spec_of(const Job& job, const std::string& name) const {
  ArraySpec spec = job.plan.specs.at(name == kept.front() ? key : name);
  if (!picks.empty()) spec = Picks{axis.value_or(0), picks}.of(spec);
  return spec.as(type.value_or(spec.dtype));
}

Box Pass::place_of(const ArraySpec& spec, Range range) const {
  return axis ? box_along(spec, *axis, range) : whole_box(spec);
}

std::vector<Pass> schedule(const Job& job, const Budget& budget) {
  return Scheduler(job, budget).passes();
}

Pass refitted(const Job& job, const Budget& budget, const Pass& pass) {
  return Scheduler(job, budget).refitted(pass);
}

bool gains_from_slabs(const Job& job, const Budget& budget, Index room) try {
  constexpr Index worthwhile = Index{1} << 31;
  const Index moved = estimate_memory(job, whole_slab_plan(job)).moved;
  if (budget.on_host || moved < worthwhile) return false;
  for (const std::string& key : job.plan.used_sources()) {
    const Source& source = job.plan.sources.at(key);
    if (source.read_unit == ReadUnit::whole && source.spec.bytes() > moved / 100) return false;
  }
  Index scratch = 0;
  for (const Pass& pass : schedule(job, budget)) {
    if (!pass.axis && pass.input != Pass::Input::picked) return false;
    for (const std::string& name : pass.kept) {
      const Index bytes = pass.spec_of(job, name).bytes();
      room -= bytes;
      if (std::ranges::count(job.plan.targets, name) == 0) scratch += bytes;
    }
  }
  return scratch <= moved / 4 && room >= 0;
} catch (const OutOfMemory&) {
  return false;
}

}  // namespace lockstep::execute
