#pragma once

#include <QToolButton>

#include "ui/panels/object_table.hpp"
#include "ui/viewer/viewer.hpp"
#include "ui/work/stage_model.hpp"

namespace lockstep::ui {

/// Chooses what the viewer shows for the selected row, and describes that row above it.
class StageView : public QWidget {
  Q_OBJECT

 public:
  StageView(Session& session, Checks& checks, StageModel& model);

  void select(const std::string& name);

  /// Shows a series in place of the selected row, until the selection or the document changes.
  void showSeries(const ViewItem& series);
  void closeSeries();
  [[nodiscard]] bool showsSeries() const { return series_.has_value(); }

  /// The name of the row that is shown, and the key of its array if that belongs to the document.
  [[nodiscard]] const std::string& shown() const { return held_.empty() ? selected_ : held_; }
  [[nodiscard]] const std::string& key() const { return key_; }

  Viewer* const viewer;
  QAction* const beforeAfter = new QAction("&Before against after", this);
  QAction* const hold = new QAction("&Hold this stage in view", this);
  QAction* const cleanChain = new QAction("Against the clean &chain", this);

 Q_SIGNALS:
  void seriesClosed();
  void changed();

 private:
  [[nodiscard]] Names keysOf(const StageModel::Row& row) const;
  [[nodiscard]] std::size_t chooseOutput(const Names& outputs, std::size_t usual);
  [[nodiscard]] std::string detailsOf(const StageModel::Row& row) const;
  [[nodiscard]] ViewItem liveItem(const StageModel::Row& row, std::optional<ViewItem>& before);
  [[nodiscard]] ViewItem checkedItem(const Check::Item& checked);
  void present(const std::optional<ViewItem>& item, const std::optional<ViewItem>& before);
  void showObjects();
  void showAxis();
  void refresh();

  Session& session_;
  Checks& checks_;
  StageModel& model_;
  std::string selected_;
  std::string held_;
  std::string key_;
  std::string output_;  ///< The output that the user chose.
  std::optional<ViewItem> series_;

  Viewer* before_;
  ObjectTable* objects_ = new ObjectTable;
  QToolButton* clean_ = new QToolButton;
  QComboBox* outputs_ = new QComboBox;
  QLabel* details_ = plainLabel("details");
};

}  // namespace lockstep::ui
