#pragma once

#include <QFileInfo>
#include <QLockFile>
#include <memory>

#include "ui/work/document.hpp"
#include "ui/work/jobs.hpp"

namespace lockstep::ui {

/// Keeps a copy of unsaved work on disk while the program runs, and finds those that a crash left.
class Recovery : public QObject {
 public:
  struct Orphan {
    QString copy;
    std::string name;
    std::shared_ptr<QLockFile> lock;  ///< The lock lets only one window offer it.

    /// Opens the copy as unsaved work. Throws InputError.
    void restore(Document& document) const;
    void discard() const;
  };

  explicit Recovery(Document& document);
  ~Recovery() override;

  /// Lists the copies, the latest first. An orphan is a copy whose window has gone.
  [[nodiscard]] static QFileInfoList copies();
  [[nodiscard]] static std::vector<Orphan> orphans();

  /// The user has chosen to lose the work. Until then, even an orderly exit leaves the copy.
  void abandon() { abandoned_ = true; }

  Jobs jobs;

 private:
  void update();

  Document& document_;
  QString copy_;
  std::unique_ptr<QLockFile> lock_;
  bool abandoned_ = false;
};

}  // namespace lockstep::ui
