#include "ui/work/background.hpp"

namespace lockstep::ui {

Background::Background(const Session& session, QObject* parent)
    : QObject(parent), session_(session) {}

std::stop_token Background::submit(Work work) {
  std::stop_token token = pending_.emplace_back(std::move(work)).stop.get_token();
  if (pending_.size() == 1) startFirst();
  Q_EMIT changed();
  return token;
}

void Background::cancel(const std::stop_token& token) {
  const auto work =
      std::ranges::find(pending_, token, [](const Work& one) { return one.stop.get_token(); });
  if (work == pending_.end()) return;
  work->stop.request_stop();
  if (work == pending_.begin()) return;
  const auto ended = work->ended;
  pending_.erase(work);
  ended(ExitStatus::interrupted, "");
  Q_EMIT changed();
}

void Background::cancelAll() {
  for (std::size_t i = pending_.size(); i-- > 0;) cancel(pending_[i].stop.get_token());
}

void Background::startFirst() {
  const Settings& settings = session_.settings();
  api::Context base{.installation = settings.installation,
                    .timeout = settings.timeout,
                    .scratch = scratchFolder()};
  // The window's own results keep their share.
  if (settings.memory)
    base.memory = *settings.memory - std::min(settings.memoryLimit, *settings.memory / 2);
  const Work& work = pending_.front();
  const auto run = [=, this](const Job& job) {
    const std::stop_callback shutDown(job.stop,
                                      [&] { std::stop_source(work.stop).request_stop(); });
    api::Context context = job.context(base);
    context.stop = work.stop.get_token();
    context.on_warning = [&context](const std::string& stage, const std::string& warning) {
      context.print("warning: " + stage + ": " + warning + "\n");
    };
    work.run(context, job);
    job.post([this] { endFirst(ExitStatus::done, ""); });
  };
  jobs.submit(Jobs::Queue::save, run,
              [this](ExitStatus status, const std::string& message, const std::string&) {
                endFirst(pending_.front().stop.stop_requested() ? ExitStatus::interrupted : status,
                         message);
              });
}

void Background::endFirst(ExitStatus status, const std::string& message) {
  const auto ended = pending_.front().ended;
  pending_.pop_front();
  if (!pending_.empty()) startFirst();
  ended(status, message);
  Q_EMIT changed();
}

}  // namespace lockstep::ui
