#include "ui/panels/queue_table.hpp"

#include <QDir>
#include <QDropEvent>
#include <QHeaderView>
#include <QMimeData>

#include "ui/strings.hpp"
#include "ui/theme.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

enum QueueColumn { inputColumn, stateColumn, noteColumn };

void setRowState(QTreeWidgetItem& row, const QString& state, const std::string& note = "",
                 std::optional<Verdict> tone = {}) {
  row.setText(stateColumn, state);
  row.setIcon(stateColumn, tone ? verdictIcon(*tone) : QIcon());
  row.setText(noteColumn, qt(split(note + "\n", '\n').front()));
  row.setData(noteColumn, Qt::UserRole, qt(note));
}

QString inputOfRow(const QTreeWidgetItem& row) {
  return row.data(inputColumn, Qt::UserRole).toString();
}

}  // namespace

QueueTable::QueueTable() {
  setObjectName("Inputs");
  setAccessibleName("Inputs");
  setHeaderLabels({"Input", "State", "Result"});
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setSelectionMode(ExtendedSelection);
  setTextElideMode(Qt::ElideMiddle);
  setAcceptDrops(true);
  header()->resizeSection(inputColumn, 14 * fontMetrics().height());
  header()->resizeSection(stateColumn, 8 * fontMetrics().height());
}

void QueueTable::add(const QStringList& inputs) {
  QStringList listed = this->inputs();
  for (const QString& input : inputs) {
    const QFileInfo file(QDir::cleanPath(input));
    if (listed.contains(file.filePath())) continue;
    listed << file.filePath();
    auto* row = new QTreeWidgetItem(this, {file.dir().dirName() + "/" + file.fileName()});
    row->setData(inputColumn, Qt::UserRole, file.filePath());
  }
}

QStringList QueueTable::inputs() const {
  QStringList all;
  for (int i = 0; i < topLevelItemCount(); ++i) all << inputOfRow(*topLevelItem(i));
  return all;
}

void QueueTable::setWaiting() {
  for (int i = 0; i < topLevelItemCount(); ++i) setRowState(*topLevelItem(i), "Waiting");
}

void QueueTable::showItem(const api::BatchItem& item) {
  // The item is in its own row, unless the batch has left out an earlier one.
  int place = static_cast<int>(item.index);
  while (topLevelItem(place) && inputOfRow(*topLevelItem(place)) != qt(item.input)) ++place;
  QTreeWidgetItem* row = topLevelItem(place);
  if (!row) return;
  const io::Path& output = item.outputs.front();
  std::string made = (output.has_filename() ? output : output.parent_path()).filename();
  made += ", in " + format_seconds(item.seconds);
  if (!item.warnings.empty()) made += ", with " + counted(std::ssize(item.warnings), "warning");
  for (const std::string& warning : item.warnings) made += "\n" + withoutOptions(warning);
  const Verdict tone = item.warnings.empty() ? Verdict::identical : Verdict::inconclusive;
  std::string cause = withoutOptions(item.message);
  if (const auto own = cause.find(item.input + ": "); own != std::string::npos)
    cause.erase(0, own + item.input.size() + 2);
  switch (item.state) {
    case api::ItemState::waiting:
      return setRowState(*row, "Waiting");
    case api::ItemState::running:
      return setRowState(*row, "Running");
    case api::ItemState::done:
      return setRowState(*row, "Done", made, tone);
    case api::ItemState::skipped:
      return setRowState(*row, "Done before", made, tone);
    case api::ItemState::failed:
      setRowState(*row, "Failed", cause, Verdict::failed);
      if (selectedItems().empty()) setCurrentItem(row);
  }
}

std::string QueueTable::setEnded() {
  std::map<QString, Index> counts;
  for (int i = 0; i < topLevelItemCount(); ++i) {
    QTreeWidgetItem& row = *topLevelItem(i);
    if (QStringList{"", "Waiting", "Running"}.contains(row.text(stateColumn)))
      setRowState(row, "Not run");
    ++counts[row.text(stateColumn).toLower()];
  }
  Names totals;
  for (const auto& [state, count] : counts)
    totals.push_back(std::to_string(count) + " " + state.toStdString());
  return join(totals);
}

QString QueueTable::details() const {
  const QTreeWidgetItem* row = currentItem();
  return row ? inputOfRow(*row) + "\n" + row->data(noteColumn, Qt::UserRole).toString() : "";
}

void QueueTable::dragEnterEvent(QDragEnterEvent* event) { dragMoveEvent(event); }

void QueueTable::dragMoveEvent(QDragMoveEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  event->setAccepted(!urls.empty() && std::ranges::all_of(urls, &QUrl::isLocalFile));
}

void QueueTable::dropEvent(QDropEvent* event) {
  for (const QUrl& url : event->mimeData()->urls()) add({url.toLocalFile()});
  event->setDropAction(Qt::CopyAction);  // A file manager deletes what it takes to have been moved.
  event->accept();
}

}  // namespace lockstep::ui
