#include "ui/panels/object_table.hpp"

#include <QHeaderView>
#include <algorithm>
#include <cmath>

namespace lockstep::ui {

ObjectTable::ObjectTable() {
  setObjectName("objects");
  setAccessibleName("Objects");
  sorted_->setSourceModel(rows_);
  sorted_->setSortRole(Qt::UserRole);
  setModel(sorted_);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setTabKeyNavigation(false);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
  horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
  setSortingEnabled(true);
  hide();
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& now) {
            if (!now.isValid() || numberAt(now.row(), "size") == 0) return;
            lockstep::Shape centre;
            for (const Axis& axis : labels_.axes)
              centre.push_back(
                  std::clamp<Index>(std::lround(numberAt(now.row(), axis.name)), 0, axis.size - 1));
            Q_EMIT picked(std::lround(numberAt(now.row(), "label")), centre);
          });
}

double ObjectTable::numberAt(int row, const std::string& column) const {
  const auto place = static_cast<int>(std::ranges::find(columns_, column) - columns_.begin());
  return sorted_->index(row, place).data(Qt::UserRole).toDouble();
}

void ObjectTable::showTable(const ViewItem& table, const ArraySpec& labels) {
  show();
  setEnabled(version_ == table.version);
  if (isEnabled()) return;
  table.fetch(whole_box(table.spec), [=, this](const Frame& frame) {
    version_ = table.version;
    labels_ = labels;
    columns_ = frame.result.whole.attributes[attribute::columns];
    rows_->show(frame);
    resizeColumnsToContents();
    setEnabled(true);
  });
}

void ObjectTable::showNothing() {
  version_.clear();
  hide();
}

void ObjectTable::selectLabel(Index label) {
  const QModelIndexList found = sorted_->match(sorted_->index(0, 0), Qt::UserRole,
                                               static_cast<double>(label), 1, Qt::MatchExactly);
  found.empty() ? selectionModel()->clear() : selectRow(found.front().row());
}

}  // namespace lockstep::ui
