#pragma once

#include <QTreeWidget>

#include "core/api/batch/batch.hpp"

namespace lockstep::ui {

/// The inputs of a queue, each with its state. Files and folders can be dropped on it.
class QueueTable : public QTreeWidget {
 public:
  QueueTable();

  /// Inputs that are listed already are left out.
  void add(const QStringList& inputs);
  [[nodiscard]] QStringList inputs() const;

  void setWaiting();
  void showItem(const api::BatchItem& item);
  /// Marks what still waits as not run. Returns the totals, as in "2 done, 1 failed".
  std::string setEnded();

  /// The path of the current row's input, and all of its error, or its output and warnings.
  [[nodiscard]] QString details() const;

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dropEvent(QDropEvent* event) override;
};

}  // namespace lockstep::ui
