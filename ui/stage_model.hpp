#pragma once

#include <QAbstractTableModel>
#include <optional>
#include <vector>

#include "core/compare/stage_trial.hpp"
#include "core/pipeline/run.hpp"

namespace lockstep::ui {

struct StageEntry {
  std::string name;  ///< The stage's id.
  Declared declaration;
  bool enabled = true;
  std::optional<StageReport> report;  ///< After a comparison.
  double seconds = not_measured;
  Names warnings;
  std::string printed;  ///< The end of what the stage's code printed.
  std::vector<Array> results;
  std::vector<Array> references;
};

/// A pipeline's stages, with what the last run or comparison found for each.
class StageModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column { Stage, Status, Error, Time, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  void setPipeline(const Pipeline& pipeline);
  void setRunning(const std::string& id);
  void addPrinted(const std::string& id, const std::string& text);
  void record(const StageTrial& trial);
  void record(const StageRun& run);

  [[nodiscard]] const StageEntry& entry(int row) const { return entries_.at(row); }
  [[nodiscard]] std::optional<int> firstDivergence() const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                    int role) const override;

 Q_SIGNALS:
  /// A stage has its result.
  void recorded(int row);

 private:
  [[nodiscard]] QString text(const StageEntry& stage, int column) const;
  void refresh();

  std::vector<StageEntry> entries_;
  std::string running_;
};

}  // namespace lockstep::ui
