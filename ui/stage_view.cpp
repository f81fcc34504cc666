#include "ui/stage_view.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QFontDatabase>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSlider>

#include "ui/plane_canvas.hpp"

namespace lockstep::ui {

StageView::StageView(QWidget* parent)
    : QWidget(parent),
      heading_(new QLabel),
      details_(new QLabel),
      output_(new QComboBox),
      axis_(new QComboBox),
      slider_(new QSlider(Qt::Horizontal)),
      position_(new QLabel),
      sliceControls_(new QWidget),
      printed_(new QPlainTextEdit),
      referenceCanvas_(new PlaneCanvas),
      resultCanvas_(new PlaneCanvas),
      differenceCanvas_(new PlaneCanvas) {
  QFont large = font();
  large.setPointSizeF(1.3 * large.pointSizeF());
  large.setBold(true);
  heading_->setFont(large);
  details_->setObjectName("details");
  details_->setTextFormat(Qt::PlainText);
  details_->setWordWrap(true);
  details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  output_->setAccessibleName(tr("Output"));
  output_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  axis_->setAccessibleName(tr("Axis to slice along"));
  axis_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  slider_->setAccessibleName(tr("Slice"));
  position_->setMinimumWidth(fontMetrics().horizontalAdvance("0000 / 0000"));
  referenceCanvas_->setObjectName("reference");
  referenceCanvas_->setTitle(tr("Reference"));
  resultCanvas_->setObjectName("result");
  resultCanvas_->setTitle(tr("Result"));
  differenceCanvas_->setObjectName("difference");
  differenceCanvas_->setTitle(tr("Result − reference"));

  auto* top = new QHBoxLayout;
  top->addWidget(heading_, 1);
  top->addWidget(output_);
  auto* pictures = new QHBoxLayout;
  for (PlaneCanvas* canvas : {referenceCanvas_, resultCanvas_, differenceCanvas_})
    pictures->addWidget(canvas, 1);
  auto* controls = new QHBoxLayout(sliceControls_);
  controls->setContentsMargins({});
  controls->addWidget(new QLabel(tr("Slice")));
  controls->addWidget(axis_);
  controls->addWidget(slider_, 1);
  controls->addWidget(position_);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(top);
  layout->addWidget(details_);
  layout->addLayout(pictures, 1);
  layout->addWidget(sliceControls_);
  layout->addWidget(printed_);
  printed_->setObjectName("printed");
  printed_->setAccessibleName(tr("What the stage printed"));
  printed_->setReadOnly(true);
  printed_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  printed_->setMaximumHeight(7 * printed_->fontMetrics().height());

  connect(output_, &QComboBox::activated, this, &StageView::chooseOutput);
  connect(axis_, &QComboBox::activated, this, &StageView::chooseAxis);
  connect(slider_, &QSlider::valueChanged, this, &StageView::showSlice);
  showStage({});
}

void StageView::showStage(StageEntry stage) {
  stage_ = std::move(stage);
  heading_->setText(QString::fromStdString(stage_.name));
  printed_->setPlainText(QString::fromStdString(stage_.printed));
  printed_->setVisible(!stage_.printed.empty());
  output_->clear();
  if (stage_.declaration) {
    for (const Port& port : stage_.declaration->outputs)
      output_->addItem(QString::fromStdString(port.name));
  }
  // A number is in the description already, so the last output opens instead.
  if (result() && result()->spec().rank() == 0) output_->setCurrentIndex(output_->count() - 1);
  if (stage_.report && !stage_.report->output.empty() &&
      is_divergence(stage_.report->judgement.verdict)) {
    output_->setCurrentText(QString::fromStdString(stage_.report->output));
  }
  output_->setVisible(output_->count() > 1);
  chooseOutput();
}

const Array* StageView::result() const {
  return stage_.results.empty() ? nullptr : &stage_.results.at(output_->currentIndex());
}

const Array* StageView::reference() const {
  const auto index = static_cast<std::size_t>(output_->currentIndex());
  return index < stage_.references.size() ? &stage_.references[index] : nullptr;
}

const WorstElement* StageView::worstElement() const {
  if (!stage_.report) return nullptr;
  const StageReport& report = *stage_.report;
  const bool shown = report.output.empty() || report.output == output_->currentText().toStdString();
  if (!shown || !is_divergence(report.judgement.verdict) || !report.judgement.worst) return nullptr;
  return &*report.judgement.worst;
}

QString StageView::description() const {
  if (!stage_.declaration) return tr("Open a pipeline to begin.");
  Names lines{stage_.declaration->summary};
  if (!stage_.results.empty() && stage_.results[0].spec().rank() == 0) {
    lines[0] += tr(" Result: %1").arg(stage_.results[0].at(0), 0, 'g', 7).toStdString();
  }
  if (const Array* array = either()) {
    Names facts{describe(array->spec())};
    for (const Names& row : describe_attributes(array->spec())) facts.push_back(join(row, " "));
    lines.push_back(join(facts, "; "));
  }
  if (stage_.report) lines.push_back(explain(*stage_.report));
  if (stage_.report && !stage_.report->against.empty()) lines.push_back(provenance(*stage_.report));
  for (const std::string& warning : stage_.warnings)
    lines.push_back(tr("Warning: ").toStdString() + warning);
  return QString::fromStdString(join(lines, "\n"));
}

void StageView::chooseOutput() {
  details_->setText(description());
  referenceCanvas_->setVisible(stage_.report.has_value());
  differenceCanvas_->setVisible(stage_.report.has_value());
  const ArraySpec spec = either() ? either()->spec() : ArraySpec();
  axis_->clear();
  for (const Axis& axis : spec.axes) axis_->addItem(QString::fromStdString(axis.name));
  axis_->setCurrentIndex(Slicing::usualAxis(spec));
  axis_->setVisible(spec.rank() == 3);
  sliceControls_->setVisible(spec.rank() > 2);
  chooseAxis();
}

void StageView::chooseAxis() {
  if (const Array* array = either()) {
    const Slicing slicing(array->spec(), axis_->currentIndex());
    const QSignalBlocker onlyOnce(slider_);
    // Stages of as many slices stay on the same one, so that they can be stepped through.
    const bool sameRange = slider_->maximum() + 1 == slicing.count();
    slider_->setMaximum(static_cast<int>(slicing.count() - 1));
    if (const WorstElement* worst = worstElement()) {
      slider_->setValue(static_cast<int>(slicing.sliceOf(worst->index)));
    } else if (!sameRange) {
      slider_->setValue(slider_->maximum() / 2);
    }
  }
  showSlice();
}

void StageView::showSlice() {
  PlaneCanvas::Content ours;
  PlaneCanvas::Content theirs;
  PlaneCanvas::Content apart{.map = ColorMap::Signed};
  if (const Array* array = either()) {
    const Slicing slicing(array->spec(), axis_->currentIndex());
    if (result()) ours.plane = slicing.plane(*result(), slider_->value());
    if (reference()) theirs.plane = slicing.plane(*reference(), slider_->value());
    if (result() && reference()) apart.plane = difference(ours.plane, theirs.plane);
    const Plane& model = reference() ? theirs.plane : ours.plane;
    ours.contrast = theirs.contrast = contrastOf(model, model.height > 1 ? 0.002 : 0);
    apart.contrast = signedContrastOf(apart.plane);
    ours.grid = theirs.grid = apart.grid = array->spec().attributes.grid.value_or(Grid{});
    const WorstElement* worst = worstElement();
    if (worst && slicing.sliceOf(worst->index) == slider_->value()) {
      ours.marker = theirs.marker = apart.marker = slicing.pointOf(worst->index);
    }
  }
  position_->setText(QString("%1 / %2").arg(slider_->value()).arg(slider_->maximum()));
  resultCanvas_->setContent(std::move(ours));
  referenceCanvas_->setContent(std::move(theirs));
  differenceCanvas_->setContent(std::move(apart));
}

}  // namespace lockstep::ui
