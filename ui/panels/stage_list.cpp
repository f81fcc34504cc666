#include "ui/panels/stage_list.hpp"

#include <QHeaderView>
#include <QKeyEvent>
#include <QStyledItemDelegate>

namespace lockstep::ui {
namespace {

/// Draws rows so that the first divergence stays red while it is selected.
class RowDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& index) const override {
    return QStyledItemDelegate::sizeHint(option, index) + QSize(4, 6);
  }

  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    // Qt derives a check box's outline from this colour.
    option->palette.setColor(QPalette::Window, QColor(0xd0d0d0));
    if (option->backgroundBrush.style() == Qt::NoBrush) return;
    // The tick has the text's colour, which is white here.
    for (const QPalette::ColorRole role : {QPalette::Highlight, QPalette::Base})
      option->palette.setColor(role, option->backgroundBrush.color().darker(125));
  }
};

}  // namespace

StageList::StageList(StageModel& model) : model_(model) {
  setObjectName("stages");
  setModel(&model);
  setItemDelegate(new RowDelegate(this));
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setDragDropMode(InternalMove);
  setEditTriggers(DoubleClicked);
  setContextMenuPolicy(Qt::ActionsContextMenu);
  setMinimumWidth(20 * fontMetrics().height());
  header()->setStretchLastSection(false);
  header()->setMinimumSectionSize(20);
  header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  header()->setSectionResizeMode(StageModel::Name, QHeaderView::Stretch);
  header()->setSectionResizeMode(StageModel::Site, QHeaderView::Stretch);
  connect(&model, &StageModel::modelReset, this, [this] { select(selected_); });
  connect(&model, &StageModel::headerDataChanged, this, &StageList::showColumns);
  showColumns();
}

void StageList::showColumns() {
  const bool program = model_.listsProgram();
  setColumnHidden(StageModel::Time, program);
  setColumnHidden(StageModel::ReferenceTime, program);
  setColumnHidden(StageModel::Site, !program);
  setColumnHidden(
      StageModel::Status,
      program && std::ranges::all_of(model_.rows(), &std::string::empty, &StageModel::Row::status));
  setAccessibleName(program ? "Launches and copies" : "Inputs and stages");
  setTextElideMode(program ? Qt::ElideMiddle : Qt::ElideRight);
}

void StageList::select(const std::string& name) {
  const std::vector<StageModel::Row>& rows = model_.rows();
  const StageModel::Row* row = find_named(rows, name);
  const int index = row ? static_cast<int>(row - rows.data())
                        : std::clamp(row_, 0, std::max(0, model_.rowCount() - 1));
  setCurrentIndex(model_.index(index, 0));
  if (rows.empty() && !std::exchange(selected_, "").empty()) Q_EMIT chosen("");
}

void StageList::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTreeView::currentChanged(current, previous);
  if (!current.isValid()) return;
  row_ = current.row();
  const std::string name = model_.rows()[row_].name;
  if (std::exchange(selected_, name) != name) Q_EMIT chosen(name);
}

void StageList::keyPressEvent(QKeyEvent* event) {
  // Only the name's column has a check box, so Space must act on that column.
  if (event->key() == Qt::Key_Space) setCurrentIndex(currentIndex().siblingAtColumn(0));
  QTreeView::keyPressEvent(event);
}

}  // namespace lockstep::ui
