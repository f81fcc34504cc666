#include "ui/panels/start_page.hpp"

#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QPushButton>

#include "ui/strings.hpp"
#include "ui/theme.hpp"

namespace lockstep::ui {
namespace {

QPushButton* startButton(QAction* action) {
  auto* button = new QPushButton(action->text().remove('&'));
  button->setObjectName(button->text());
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  return button;
}

}  // namespace

StartPage::StartPage()
    : health_(plainLabel("health", "Looking for a GPU…")),
      buttons_(new QHBoxLayout),
      programs_(new QHBoxLayout),
      footer_(new QHBoxLayout) {
  auto* icon = new QLabel;
  icon->setPixmap(applicationIcon().pixmap(56));
  QLabel* name = plainLabel("", "Lockstep");
  QFont large = font();
  large.setPointSizeF(large.pointSizeF() * 2);
  name->setFont(large);
  auto* words = new QVBoxLayout;
  words->addWidget(name);
  words->addWidget(plainLabel("",
                              "Drop data, a pipeline, a baseline or a capture anywhere on this "
                              "window, or open an example."));
  auto* head = new QHBoxLayout;
  head->addWidget(icon);
  head->addLayout(words, 1);

  auto* lists = new QHBoxLayout;
  for (QTreeWidget* list : {examples_, recent_}) {
    const bool isExamples = list == examples_;
    list->setObjectName(isExamples ? "Examples" : "Recent files");
    list->setAccessibleName(list->objectName());
    list->setHeaderLabels({list->objectName(), ""});
    list->setRootIsDecorated(false);
    list->setWordWrap(isExamples);
    list->setTextElideMode(isExamples ? Qt::ElideRight : Qt::ElideMiddle);
    list->setStyleSheet("QTreeView::item { padding: 5px }");
    list->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    list->viewport()->setCursor(Qt::PointingHandCursor);
    lists->addWidget(list, isExamples ? 2 : 1);
    const auto choose = [=, this](const QTreeWidgetItem* item) {
      if (!isVisible()) return;  // Some desktops send both a click and an activation.
      const std::string meant = item->data(0, Qt::UserRole).toString().toStdString();
      isExamples ? Q_EMIT exampleChosen(meant) : Q_EMIT fileChosen(meant);
    };
    connect(list, &QTreeWidget::itemClicked, this, choose);
    connect(list, &QTreeWidget::itemActivated, this, choose);
  }
  footer_->addWidget(health_, 1);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(40, 24, 40, 16);
  column->setSpacing(14);
  column->addLayout(head);
  column->addLayout(buttons_);
  column->addLayout(programs_);
  column->addLayout(lists, 1);
  column->addLayout(footer_);
}

void StartPage::offer(const QList<QAction*>& actions, QAction* doctor) {
  for (QAction* action : actions) buttons_->addWidget(startButton(action));
  buttons_->addStretch();
  footer_->addWidget(startButton(doctor));
  // Tab follows the rows, in whatever order they were filled.
  QWidget* previous = nullptr;
  const auto next = [&](QWidget* part) {
    if (part && previous) setTabOrder(previous, part);
    if (part) previous = part;
  };
  for (const QHBoxLayout* row : {buttons_, programs_}) {
    for (int i = 0; i < row->count(); ++i) next(row->itemAt(i)->widget());
  }
  for (QWidget* part :
       std::initializer_list<QWidget*>{examples_, recent_, footer_->itemAt(1)->widget()})
    next(part);
}

void StartPage::offerForPrograms(const QList<QAction*>& actions) {
  for (QAction* action : actions) programs_->addWidget(startButton(action));
  programs_->addStretch();
}

void StartPage::setExamples(const std::vector<api::PipelineExample>& examples) {
  for (const api::PipelineExample& example : examples) {
    auto* item = new QTreeWidgetItem(examples_, {qt(example.name), qt(example.summary)});
    item->setData(0, Qt::UserRole, qt(example.name));
  }
}

void StartPage::setRecent(const QStringList& files) {
  recent_->clear();
  for (const QString& file : files) {
    auto* item = new QTreeWidgetItem(recent_, {QFileInfo(file).fileName(), QFileInfo(file).path()});
    item->setData(0, Qt::UserRole, file);
  }
}

void StartPage::setHealth(const std::string& line) { health_->setText(qt(line)); }

}  // namespace lockstep::ui
