// The part of Opening that says what a scan is made of, and offers pipelines for the data.

#include "ui/commands/opening.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

void Opening::offerPipelines(bool justOpened) {
  bench_.session.submit(Jobs::Queue::open, [=, this, previous = previous_](const Task& task) {
    const api::ScanReview review = api::review_scan(task.partial_plan);
    std::vector<api::PipelineExample> suited =
        api::examples_for(task.context.installation, task.partial_plan);
    suited.resize(std::min<std::size_t>(4, suited.size()));
    if (!previous.stages.empty() && !previous.inputs.empty())
      suited.insert(suited.begin(),
                    {"The last pipeline", join(names_of(previous.stages)), previous});
    Notice offer{"offer", "Process it with", {}, {}};
    for (const auto& [name, summary, pipeline] : suited)
      offer.buttons.push_back(
          {name, std::bind_front(&Opening::apply, this, name, pipeline), summary});
    offer.buttons.push_back(bench_.button("Stages of my own…", "add"));
    const auto data = task.partial_plan.plan.specs.find("data");
    if (data != task.partial_plan.plan.specs.end() && data->second.rank() > 1 &&
        !is_complex(data->second.dtype)) {
      offer.buttons.push_back({"It is a CT scan…", [this] {
                                 Inputs inputs = document_.pipeline().inputs;
                                 inputs.front().name = "scan";
                                 askForScan(&bench_.window, inputs,
                                            std::bind_front(&Opening::showData, this));
                               }});
    }
    task.job.post([=, this] {
      describeScan(review, justOpened);
      review.problem.empty() ? bench_.notices->show(offer) : bench_.notices->dismiss("offer");
    });
  });
}

void Opening::describeScan(const api::ScanReview& review, bool justOpened) {
  if (review.summary.empty() && review.problem.empty()) return bench_.notices->dismiss("scan");
  offered_ = pipeline_text({.inputs = document_.pipeline().inputs});
  const bool complete = review.problem.empty() && !review.suggested_angles;
  bench_.notices->show({"scan",
                        review.problem.empty() ? review.summary : review.problem,
                        complete ? std::nullopt : std::optional(Verdict::inconclusive),
                        {{complete ? "Correct…" : "Complete it…", [this] { correctScan(); },
                          "Choose the projections, flats, darks and angles"}}});
  if (justOpened && (review.suggested_angles || api::is_ambiguity(review.problem)))
    askForParts(review);
}

void Opening::correctScan() {
  bench_.session.submit(Jobs::Queue::open, [this](const Task& task) {
    task.job.post([this, review = api::review_scan(task.partial_plan)] { askForParts(review); });
  });
}

void Opening::askForParts(const api::ScanReview& review) {
  const auto take = [this](const Inputs& inputs) {
    document_.edit("complete the scan", [&](Pipeline& pipeline) { pipeline.inputs = inputs; });
  };
  askForScan(&bench_.window, document_.pipeline().inputs, take, review);
}

void Opening::followInputs() {
  const Pipeline& pipeline = document_.pipeline();
  if (offered_.empty()) return;
  if (!pipeline.stages.empty()) {
    offered_.clear();
    return bench_.notices->dismiss("scan");
  }
  if (pipeline_text({.inputs = pipeline.inputs}) != offered_) offerPipelines(false);
}

void Opening::apply(const std::string& name, const Pipeline& chosen) {
  bench_.notices->dismiss("offer");
  const Pipeline whole = api::on_inputs(chosen, document_.pipeline().inputs);
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    job.post([=, this, first = api::with_first_scan(whole)] {
      document_.edit("apply " + name, [&](Pipeline& pipeline) { pipeline = first; });
      bench_.list->select(first.stages.back().name);
      tellOfSeries(whole, first);
    });
  });
}

void Opening::tellOfSeries(const Pipeline& whole, const Pipeline& first) const {
  if (pipeline_text(whole) == pipeline_text(first)) return;
  bench_.notices->show({"scan",
                        "This is the first scan of a series. Select another t in the input's "
                        "settings to see that one, or use the queue to write all of them.",
                        {},
                        {bench_.button("Queue…", "queue")}});
}

}  // namespace lockstep::ui
