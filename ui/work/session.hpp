#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <set>

#include "core/api/check.hpp"
#include "core/api/trust.hpp"
#include "core/execute/explorer.hpp"
#include "core/io/outputs.hpp"
#include "core/verify/compare/compare.hpp"
#include "ui/work/document.hpp"
#include "ui/work/jobs.hpp"
#include "ui/work/view_item.hpp"

namespace lockstep::ui {

struct Settings {
  std::string subject;
  Overrides overrides;
  std::string backend;  ///< Empty for cuda where that works, and otherwise cpu.
  std::string reference = "cpu64";
  double timeout = 60;
  bool requireIdentical = false;
  Index repeats = usual_repeats;
  bool trustAll = false;
  std::optional<Index> memory;  ///< What checks, sweeps and exports may take in all.
  Installation installation;

  /// Half is for the cache, and a quarter each for a comparison's arrays and a pin's.
  Index memoryLimit = execute::usual_memory_limit();
  std::string other;  ///< What is compared with the subject, which is then the good one.
};

/// Makes the folder for scratch files. It is the cache, as the temporary folder is often memory.
std::string scratchFolder();

/// What work on the jobs' thread starts from.
struct Task {
  const Job& job;
  execute::Explorer& explorer;
  const execute::PartialPlan&
      partial_plan;  ///< The pipeline as it was when the work was asked for.
  const Settings& settings;

  const api::Context& context;

  [[nodiscard]] Observer observer() const { return context.observer(partial_plan.plan); }
  /// The document, for a command that needs all of it. Throws InputError if it has a problem.
  [[nodiscard]] api::PlannedPipeline subject() const;
  /// The settings for a check, which starts workers of its own.
  [[nodiscard]] api::CheckSettings checkSettings() const;
  /// The document's files and the others, none of which an output may replace.
  [[nodiscard]] std::vector<io::Path> inputs(const std::vector<io::Path>& others) const;
};

/// Plans the document after each change, and computes what is asked of it.
class Session : public QObject {
  Q_OBJECT

 public:
  struct Run {
    StageRun stage;
    bool whole = false;
    std::string failure;
  };

  explicit Session(Settings settings);
  ~Session() override { jobs.shutDown(); }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  void setBackend(const std::string& name);
  void setReference(const std::string& name);
  [[nodiscard]] const std::string& whyNotCuda() const { return whyNotCuda_; }

  void setMemoryLimit(Index bytes);
  [[nodiscard]] Index cachedBytes() const { return cachedBytes_; }

  /// The plan lags a moment behind the document.
  [[nodiscard]] const execute::PartialPlan& partial_plan() const { return partial_plan_; }
  [[nodiscard]] bool isSurveyed() const { return surveyed_; }

  /// The last run of a stage as it is now, on this backend; null if there was none.
  [[nodiscard]] const Run* runOf(const std::string& id) const;

  /// The number that a parameter has, though another stage or the data may decide it.
  [[nodiscard]] std::optional<double> valueOf(const std::string& id,
                                              const ParameterDeclaration& parameter) const;

  [[nodiscard]] Names untrusted() const { return trust_.lacking(document.pipeline()); }
  void trust(const Names& files);

  /// Whether it is planned, and has no untrusted code above it.
  [[nodiscard]] bool canShow(const std::string& key) const;
  [[nodiscard]] ViewItem item(const std::string& key, Jobs::Queue queue);

  void submit(Jobs::Queue queue, const std::function<void(const Task&)>& work,
              const Jobs::Failure& onFailure = {});

  /// Submits work that runs stages. Throws InputError if that would run untrusted code.
  void submitRun(Jobs::Queue queue, const std::function<void(const Task&)>& work);

  /// Runs every stage on all of the data.
  void runAll();

  void cancel();

  Document document;
  Jobs jobs;

 Q_SIGNALS:
  void planned();
  void ran();  ///< A stage has run or failed.
  void runEnded();
  void backendChanged();
  void viewFailed(const std::string& message);

 private:
  void resurvey();
  void adopt(const execute::PartialPlan& fresh, int revision);
  void findBackend(const Task& task);
  void watchFiles();
  void publishEngine(const Job& job);
  void noteFailure(const std::string& message, const std::string& stage);

  Settings settings_;
  Index cachedBytes_ = 0;
  std::string whyNotCuda_;
  bool lookedForGpu_ = false;
  execute::PartialPlan partial_plan_;
  bool surveyed_ = true;
  int revision_ = 0;
  std::map<std::pair<std::string, std::size_t>, Run>
      runs_;  ///< The key is a backend and a fingerprint.
  api::Trust trust_;
  QFileSystemWatcher files_;
  QTimer filesSettled_;
  execute::Explorer explorer_;  ///< Only jobs touch it.
};

}  // namespace lockstep::ui
