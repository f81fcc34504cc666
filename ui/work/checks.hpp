#pragma once

#include "core/api/captures/listing.hpp"
#include "core/api/trace.hpp"
#include "core/io/outputs.hpp"
#include "core/verify/diagnose/diagnosis.hpp"
#include "ui/work/session.hpp"

namespace lockstep::ui {

/// A comparison of any kind, as far as it has come.
struct Check {
  enum class Kind {
    none,
    backends,
    pin,
    stored,  ///< It is of a baseline, taps, arrays, a program or the card, not the document.
  };

  /// What belongs to a line of the report.
  struct Item {
    std::size_t print = 0;
    std::vector<ViewItem> outputs;
    std::size_t judged = 0;
    /// Below a divergence, this sets the result against the reference's own chain.
    std::optional<ViewItem> clean;
  };

  Kind kind = Kind::none;
  std::string title;
  Report report;
  std::vector<Item> items;
  bool complete = false;
  std::string backend;  ///< This and the reference are as the user named them.
  std::string reference;
  std::vector<io::Path> files;  ///< The files that a stored check read.
  /// The steps of a watched program, one for each line. It is null in any other check.
  std::shared_ptr<const api::CaptureListing> program;

  /// A line's result in a few sentences.
  [[nodiscard]] std::string account(std::size_t line) const;
};

/// Does what the checking commands do, and holds the latest result.
class Checks : public QObject {
  Q_OBJECT

 public:
  explicit Checks(Session& session);

  /// These throw InputError if they would run untrusted code.
  void compare();
  void diagnose(const std::string& stage, const io::Path& reproducer = {});
  void record(const io::Path& file);
  void pin();
  void compareWithPin();

  void verify(const io::Path& baseline, bool trust);
  void difference(const std::string& good, const std::string& bad);
  void selfTest();

  /// These list a program's steps, and judge them by those of the good capture if there is one.
  void openCaptures(const io::Path& run, const io::Path& good = {});
  void showCaptures(const api::OpenCaptures& captures);
  /// Judges the steps again with that type and shape, which a kernel's argument keeps from now on.
  /// With no type, they are found as they were at first.
  void setBuffer(const capture::BufferHint& hint, bool ofKernel);

  void unpin();
  void clear();

  /// Writes HTML, JSON or JUnit, by the file's ending.
  void exportReport(const io::Path& file);

  [[nodiscard]] const Check& check() const { return check_; }
  [[nodiscard]] const std::optional<diagnose::Diagnosis>& diagnosis() const { return diagnosis_; }
  [[nodiscard]] const api::Pin* pinned() const { return pin_.get(); }

  /// The line of the report for a stage, unless the stage or what it reads has changed since.
  [[nodiscard]] std::optional<std::size_t> lineOf(const std::string& id) const;

  /// The first stage that diverged, if the stage of that line depends on its result.
  [[nodiscard]] std::string faultAbove(std::size_t line) const;

  /// Whether it has a whole report, all of which still holds.
  [[nodiscard]] bool isCurrent() const;

 Q_SIGNALS:
  void changed();
  void completed();
  void listed();  ///< A program's steps have been opened.
  void diagnosed();
  void untrustedBaseline(const std::filesystem::path& file, const Names& code);
  void done(const std::string& what);

 private:
  void compareBackends(const Task& task);
  void listSteps(const std::function<api::OpenCaptures()>& open, const capture::BufferHints& hints,
                 bool isNew);
  void begin(const Job& job, Check check);
  void add(const Job& job, const StageReport& stage, const Check::Item& item);
  void finish(const Job& job, const Report& report);
  TrialCallback keeper(const Task& task, bool ofDocument, const std::string& tested,
                       const std::string& reference);

  Session& session_;
  Check check_;
  std::optional<diagnose::Diagnosis> diagnosis_;
  std::shared_ptr<const api::Pin> pin_;
  capture::BufferHints hints_;  ///< The types and shapes that the listed steps were judged with.
  int serial_ = 0;              ///< Tells one check's items from the next one's.
};

}  // namespace lockstep::ui
