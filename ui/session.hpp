#pragma once

#include <filesystem>
#include <string>

#include "core/compare/compare.hpp"
#include "ui/job.hpp"
#include "ui/stage_model.hpp"

namespace lockstep::ui {

struct Settings {
  std::filesystem::path pipeline;
  Overrides overrides;
  std::string backend;  ///< Empty for cuda where it works, and otherwise cpu.
  std::string reference = "cpu64";
  double timeout = 60;
  bool requireIdentical = false;
  Index repeats = usual_repeats;
  bool trustAll = false;
  Names trusted;  ///< The files of code that the user has agreed to run.
};

/// What the window does, apart from how it looks. Every action ends in `finished`.
class Session : public QObject {
  Q_OBJECT

 public:
  explicit Session(Settings chosen) : settings(std::move(chosen)) { connectJob(); }

  [[nodiscard]] StageModel& model() { return model_; }
  [[nodiscard]] bool isBusy() const { return job_.isRunning(); }

  /// Reads the pipeline, and finds the backend to use if none is set.
  void open();

  /// These read the pipeline afresh, so an edit to its file takes effect. If it has code that is
  /// not trusted, they run nothing, and `untrusted` lists it.
  void run();
  void compare();

  [[nodiscard]] const Names& untrusted() const { return untrusted_; }

  void save(const Array& array, const std::filesystem::path& file);
  void cancel() { job_.cancel(); }

  Settings settings;

 Q_SIGNALS:
  void started();
  void progressed(const QString& activity, double fraction);
  void backendFound(const QString& whyNotCuda);
  void compared(lockstep::Verdict verdict, const QString& headline);
  void finished(lockstep::ExitStatus status, const QString& error);

 private:
  void connectJob();
  void start(Job::Work work);

  /// These are for the job's thread.
  Pipeline load(const Settings& chosen);
  Plan planToRun(const Settings& chosen);
  Observer observe(const Plan& plan, const std::stop_token& stop);

  Names untrusted_;
  StageModel model_;
  Job job_;  // Last, so that its thread ends before anything that it uses.
};

}  // namespace lockstep::ui
