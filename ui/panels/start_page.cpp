#include "ui/panels/start_page.hpp"

#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QPushButton>

#include "ui/strings.hpp"
#include "ui/theme.hpp"

namespace lockstep::ui {

StartPage::StartPage()
    : health_(plainLabel("health", "Looking for a GPU…")),
      buttons_(new QHBoxLayout),
      footer_(new QHBoxLayout) {
  auto* icon = new QLabel;
  icon->setPixmap(applicationIcon().pixmap(56));
  QLabel* name = plainLabel("", "Lockstep");
  QFont large = font();
  large.setPointSizeF(large.pointSizeF() * 2);
  name->setFont(large);
  auto* words = new QVBoxLayout;
  words->addWidget(name);
  words->addWidget(plainLabel(
      "", "Drop data, a pipeline or a baseline anywhere on this window, or open an example."));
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
  column->addLayout(lists, 1);
  column->addLayout(footer_);
}

void StartPage::offer(const QList<QAction*>& actions, QAction* doctor) {
  for (QAction* action : actions + QList{doctor}) {
    auto* button = new QPushButton(action->text().remove('&'));
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    (action == doctor ? footer_ : buttons_)->addWidget(button);
  }
  buttons_->addStretch();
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
