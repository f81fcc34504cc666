#include "core/api/local/run_here.hpp"

#include <algorithm>

#include "core/execute/run.hpp"

namespace lockstep::api {
namespace {

class LocalRun {
 public:
  LocalRun(const Context& context, Session& session, const Venue& venue, const Plan& plan,
           const LentInputs& inputs, const Allocator& allocate)
      : context_(context),
        plan_(plan),
        inputs_(inputs),
        allocate_(allocate),
        lease_(session, venue) {}

  [[nodiscard]] GuestBackend& backend() const { return backend_; }

  PendingWork run() {
    if (PreparedStep::suits(plan_)) {
      return PreparedStep(plan_, backend_.info().precision)
          .run(
              context_, backend_,
              [&](const std::string& key, const ArraySpec&) { return read(key, 0); }, inputs_,
              allocate_);
    }
    run_all();
    return {};
  }

 private:
  Handle read(const std::string& key, std::size_t step) {
    const Source& source = plan_.sources.at(key);
    const Monitor monitor = observer_.begin(step, "reading " + key, 0, 0);
    if (!source.on_device) return backend_.put(source.read(monitor));
    // A source gives its warnings when it is read. Only those of a scan are worth a wait, since
    // that has been examined on the host anyway.
    const auto given = inputs_.find(key);
    if (key.ends_with("flats") && source.spec.find_axis("frame")) {
      std::ignore = source.read(monitor);
    } else if (given != inputs_.end() && given->second.values.spec.attributes[attribute::unit] !=
                                             source.spec.attributes[attribute::unit]) {
      source.read_box(Box(source.spec.rank(), {0, 1}), monitor);
    }
    return backend_.borrow(source.spec, source.on_device);
  }

  void run_all() {
    std::map<std::string, Handle> results;

    const auto on_step = [&](const StepEvent& event, const Monitor&) {
      const Names& keys = plan_.steps[event.step].outputs;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        if (std::ranges::count(plan_.targets, keys[i]) > 0) results[keys[i]] = event.outputs[i];
      }
      context_.warn(event.run.id, event.run.warnings);
    };
    run_whole(plan_, backend_, observer_, std::bind_front(&LocalRun::read, this), on_step);
    for (std::size_t i = 0; i < plan_.targets.size(); ++i) {
      const std::string& key = plan_.targets[i];
      const Handle result = results.contains(key) ? results.at(key) : read(key, 0);
      backend_.deliver(result, allocate_(i, result->spec));
    }
  }

  const Context& context_;
  const Plan& plan_;
  const LentInputs& inputs_;
  const Allocator& allocate_;
  Session::Lease lease_;
  GuestBackend& backend_ = lease_.backend();
  Observer observer_ = context_.observer(plan_);
};

}  // namespace

bool needs_worker(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.stages, [](const StageDefinition& stage) {
    return stage.enabled && stage.declaration->reference_spec && !stage.declaration->in_caller;
  });
}

std::shared_ptr<const Completion> run_here(const Context& context, Session& session,
                                           const Venue& venue, const Plan& plan,
                                           const LentInputs& inputs, const Allocator& allocate) {
  if (venue.gpu) session.collect(context, false);
  LocalRun local(context, session, venue, plan, inputs, allocate);
  return see_through(session, local.backend(), inputs, [&] { return local.run(); });
}

}  // namespace lockstep::api
