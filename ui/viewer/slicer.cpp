#include "ui/viewer/slicer.hpp"

#include <numbers>

#include "ui/strings.hpp"
#include "ui/theme.hpp"

namespace lockstep::ui {
namespace {

QString positionText(const ArraySpec& spec, int axis, Index index) {
  QString text = QString("%1 in 0–%2").arg(index).arg(spec.extent(axis) - 1);
  if (spec.axes[axis].name == "angle" && index < std::ssize(spec.attributes[attribute::angles]))
    text += QString(" (%1°)").arg(
        spec.attributes[attribute::angles][index] * 180 / std::numbers::pi, 0, 'f', 1);
  return text;
}

}  // namespace

Slicer::Slicer() {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(planes_);
  row->addLayout(grid_, 1);
  grid_->setAlignment(Qt::AlignVCenter);
  grid_->setVerticalSpacing(0);
  grid_->setColumnStretch(2, 1);

  planes_->setObjectName("plane");
  planes_->setAccessibleName("Plane");
  planes_->setToolTip("The axes that run down and across");
  planes_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  connect(planes_, &QComboBox::activated, this, [this] {
    const QPoint axes = planes_->currentData().toPoint();
    Q_EMIT turned(axes.y(), axes.x());
  });
}

void Slicer::addRow() {
  const int axis = static_cast<int>(rows_.size());
  const Row row =
      rows_.emplace_back(Row{plainLabel(""), new QSlider(Qt::Horizontal), plainLabel("")});
  for (QLabel* label : {row.name, row.value}) {
    label->setWordWrap(false);
    label->setMinimumWidth(0);
  }
  grid_->addWidget(row.name, axis, 1);
  grid_->addWidget(row.slider, axis, 2);
  grid_->addWidget(row.value, axis, 3);
  connect(row.slider, &QSlider::valueChanged, this, [=, this](int index) {
    active_ = row.slider;
    Q_EMIT slid(axis, index);
  });
}

void Slicer::show(const ArraySpec& spec, const view::PlaneCut& cut, const Names& labels,
                  bool allAxes) {
  planes_->clear();
  for (int down = labels.empty() ? 0 : 1; down < spec.rank(); ++down) {
    for (int across = down + 1; across < spec.rank(); ++across) {
      if (spec.extent(down) > 1 && spec.extent(across) > 1)
        planes_->addItem(qt(spec.axes[down].name + ", " + spec.axes[across].name),
                         QPoint(across, down));
    }
  }
  planes_->setCurrentIndex(planes_->findData(QPoint(cut.across, cut.down)));
  planes_->setVisible(planes_->count() > 1);

  while (std::ssize(rows_) < spec.rank()) addRow();
  for (int axis = 0; axis < std::ssize(rows_); ++axis) {
    const auto [name, slider, value] = rows_[axis];
    const bool slides = axis < spec.rank() && spec.extent(axis) > 1 &&
                        (allAxes || (axis != cut.down && axis != cut.across));
    for (QWidget* part : std::initializer_list<QWidget*>{name, slider, value})
      part->setVisible(slides);
    if (!slides) continue;
    const QSignalBlocker quiet(slider);
    const Index last = spec.extent(axis) - 1;
    name->setText(qt(spec.axes[axis].name));
    slider->setAccessibleName(name->text());
    slider->setRange(0, static_cast<int>(last));
    slider->setValue(static_cast<int>(cut.at[axis]));
    const bool labelled = axis == 0 && !labels.empty();
    value->setText(labelled ? qt(labels[cut.at[0]]) : positionText(spec, axis, cut.at[axis]));
    // The slider must not change its length while it is dragged.
    int widest = fontMetrics().horizontalAdvance(positionText(spec, axis, last));
    for (const std::string& label : labelled ? labels : Names())
      widest = std::max(widest, fontMetrics().horizontalAdvance(qt(label)));
    value->setMinimumWidth(widest + 4);
  }
}

void Slicer::step(int count) {
  for (const Row& row : rows_) {
    if (!active_ || active_->isHidden()) active_ = row.slider;
  }
  if (active_ && !active_->isHidden()) active_->setValue(active_->value() + count);
}

}  // namespace lockstep::ui
