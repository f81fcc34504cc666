#include "ui/viewer/view_bar.hpp"

#include "ui/icons.hpp"

namespace lockstep::ui {

ViewBar::ViewBar() {
  setAccessibleName("How the array is shown");
  setIconSize(QSize(1, 1) * fontMetrics().height());
  for (QAction* action : {blend, labels, solid, shaded}) {
    action->setChecked(action == blend || action == labels);
    connect(action, &QAction::triggered, this, &ViewBar::valuesChanged);
  }
  connect(part_, &QComboBox::currentIndexChanged, this, &ViewBar::valuesChanged);
  connect(logarithmic, &QAction::triggered, this, &ViewBar::valuesChanged);
  for (QComboBox* choice : {map_, gap_})
    connect(choice, &QComboBox::currentIndexChanged, this, &ViewBar::lookChanged);
  for (QAction* action : {orthogonal, single, difference, sameScale})
    connect(action, &QAction::triggered, this, &ViewBar::lookChanged);
  connect(line, &QAction::triggered, region, [this] { region->setChecked(false); });
  connect(region, &QAction::triggered, line, [this] { line->setChecked(false); });
}

QAction* ViewBar::add(const char* name, const QString& text, const QString& shortText,
                      const QString& keys, bool checkable) {
  auto* action = new QAction(text, this);
  action->setObjectName(name);
  action->setCheckable(checkable);
  action->setToolTip(QString("%1: %2").arg(action->toolTip(), keys.left(1)));
  action->setIconText(shortText);
  action->setIcon(actionIcon(name));
  action->setIconVisibleInMenu(false);
  keys_.append({action, keys});
  if (!shortText.isEmpty()) addAction(action);
  return action;
}

QComboBox* ViewBar::addChoice(const QString& name, const QStringList& items) {
  auto* choice = new QComboBox;
  choice->setObjectName(name);
  choice->setAccessibleName(name);
  choice->setToolTip(name);
  choice->addItems(items);
  choice->setFocusPolicy(Qt::TabFocus);
  holders_[choice] = addWidget(choice);
  return choice;
}

void ViewBar::addTo(QMenu& menu) {
  for (const auto& [action, keys] : keys_) {
    if (action == fit || action == worst) menu.addSeparator();
    action->setShortcuts(QKeySequence::listFromString(keys));
    menu.addAction(action);
  }
}

void ViewBar::offer(const Traits& array) {
  const auto& [picture, curve, volume, complex, compared, channels, labelled, hasWorst, badPlaces,
               isSolid] = array;
  // A comparison has too many controls for each to have its word.
  setToolButtonStyle(compared ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextBesideIcon);
  blend->setVisible(channels);
  labels->setVisible(labelled);
  worst->setVisible(hasWorst);
  nextBad->setVisible(badPlaces);
  for (QAction* action : {holders_[map_], automatic, line, region, fit, zoomIn, zoomOut})
    action->setVisible(picture);
  for (QAction* action : {flicker, single, difference, sameScale})
    action->setVisible(picture && compared);
  for (QAction* action : {logarithmic, next, previous}) action->setVisible(picture || curve);
  holders_[part_]->setVisible(complex && (picture || curve));
  holders_[gap_]->setVisible(compared && (picture || curve));
  orthogonal->setVisible(volume);
  solid->setVisible(volume && !compared);
  shaded->setVisible(isSolid);
  for (QAction* action : {orthogonal, line, region, blend, labels, logarithmic})
    action->setEnabled(!isSolid);
}

view::ColourMap ViewBar::map() const { return static_cast<view::ColourMap>(map_->currentIndex()); }

Mark::Kind ViewBar::tool() const {
  if (line->isChecked()) return Mark::Kind::line;
  return region->isChecked() ? Mark::Kind::region : Mark::Kind::none;
}

}  // namespace lockstep::ui
