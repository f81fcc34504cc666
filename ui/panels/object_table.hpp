#pragma once

#include <QSortFilterProxyModel>
#include <QTableView>

#include "ui/viewer/readings.hpp"

namespace lockstep::ui {

/// The table of regions beside a picture of their labels. A row and its object select each other.
class ObjectTable : public QTableView {
  Q_OBJECT

 public:
  ObjectTable();

  /// Asks for the table, unless it has that version of it. `labels` is the array that it measures.
  void showTable(const ViewItem& table, const ArraySpec& labels);
  void showNothing();
  void selectLabel(Index label);

 Q_SIGNALS:
  void picked(Index label, const lockstep::Shape& centre);

 private:
  [[nodiscard]] double numberAt(int row, const std::string& column) const;

  ArrayTable* rows_ = new ArrayTable(this);
  QSortFilterProxyModel* sorted_ = new QSortFilterProxyModel(this);
  std::string version_;  ///< That of the table that has arrived.
  Names columns_;
  ArraySpec labels_;
};

}  // namespace lockstep::ui
