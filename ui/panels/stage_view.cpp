#include "ui/panels/stage_view.hpp"

#include <QBoxLayout>
#include <QSplitter>
#include <cmath>

#include <fmt/format.h>

#include "core/api/marks.hpp"
#include "core/pipeline/edit.hpp"
#include "core/verify/diff/arrays.hpp"
#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

/// Makes `other` the reference against which `item` is shown.
void setAgainst(ViewItem& item, const ViewItem& other) {
  item.version += " against " + other.subject + other.version;
  item.referenceTitle = other.title;
  item.fetch = [own = item.fetch, other](const Box& box, const ViewItem::Receiver& receive) {
    own(box, [=](const Frame& frame) {
      const ViewItem::Receiver both = [=](const Frame& theirs) {
        const bool fits = diff::comparable(frame.result.whole, theirs.result.whole);
        receive({frame.result, fits ? std::optional(theirs.result) : std::nullopt});
      };
      other.frame ? both(*other.frame) : other.fetch(box, both);
    });
  };
}

/// Has the labels of `item` come with the image that they are drawn over.
void setOver(ViewItem& item, const ViewItem& image) {
  item.version += " over " + image.subject + image.version;
  item.fetch = [own = item.fetch, image](const Box& box, const ViewItem::Receiver& receive) {
    own(box, [=](const Frame& labels) {
      image.fetch(box, [=](const Frame& beneath) {
        receive({.result = labels.result, .beneath = beneath.result});
      });
    });
  };
}

/// A viewer whose 3-D view follows the session's backend.
Viewer* newViewer(const QString& name, Session& session) {
  auto* viewer = new Viewer(name, {session.settings().installation, session.settings().timeout});
  const auto follow = [viewer, &session] { viewer->setBackend(session.settings().backend); };
  QObject::connect(&session, &Session::backendChanged, viewer, follow);
  follow();
  return viewer;
}

std::string specText(const ArraySpec& spec) {
  Names facts{describe(spec)};
  for (const Names& row : describe_attributes(spec))
    facts.push_back(qt(row[0]).replace('_', ' ').replace('.', ' ').toStdString() + " " + row[1]);
  return withFewDigits(join(facts, "; "));
}

}  // namespace

StageView::StageView(Session& session, Checks& checks, StageModel& model)
    : viewer(newViewer("viewer", session)),
      session_(session),
      checks_(checks),
      model_(model),
      before_(newViewer("before", session)) {
  outputs_->setObjectName("output");
  outputs_->setAccessibleName("Output");
  outputs_->setToolTip("Which of the stage's outputs shows");
  outputs_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  auto* top = new QHBoxLayout;
  top->addWidget(details_, 1);
  top->addWidget(clean_);
  top->addWidget(outputs_);
  auto* sides = new QSplitter;
  sides->addWidget(before_);
  sides->addWidget(viewer);
  sides->addWidget(objects_);
  sides->setChildrenCollapsible(false);
  sides->setHandleWidth(10);
  sides->setSizes({1000, 1000, 550});
  before_->hide();
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addLayout(top);
  column->addWidget(sides, 1);

  for (QAction* action : {beforeAfter, hold, cleanChain}) action->setCheckable(true);
  clean_->setDefaultAction(cleanChain);
  clean_->setObjectName("Clean chain");
  connect(cleanChain, &QAction::toggled, this, &StageView::refresh);
  connect(beforeAfter, &QAction::toggled, this, &StageView::closeSeries);
  connect(hold, &QAction::toggled, this, [this](bool on) {
    held_ = on ? selected_ : "";
    refresh();
  });
  connect(outputs_, &QComboBox::activated, this, [this] {
    output_ = outputs_->currentText().toStdString();
    refresh();
  });
  connect(viewer, &Viewer::moved, this, [this] { before_->follow(*viewer); });
  connect(before_, &Viewer::moved, this, [this] { viewer->follow(*before_); });
  connect(viewer, &Viewer::drawn, this, [this] {
    if (const auto* row = find_named(model_.rows(), shown()))
      details_->setText(qt(detailsOf(*row)));
    showObjects();
  });
  connect(viewer, &Viewer::labelPicked, objects_, &ObjectTable::selectLabel);
  connect(objects_, &ObjectTable::picked, viewer, &Viewer::pickLabel);
  connect(&session, &Session::ran, this, &StageView::showAxis);
  connect(&checks, &Checks::changed, this, &StageView::refresh);
  connect(&session.document, &Document::changed, this, &StageView::closeSeries);
  connect(&session.document, &Document::replaced, this, [this] {
    hold->setChecked(false);
    viewer->showNothing();
  });
  for (const auto signal : {&Session::planned, &Session::backendChanged, &Session::runEnded}) {
    connect(&session, signal, this, [this] {
      refresh();
      viewer->retry();
      before_->retry();
    });
  }
}

void StageView::select(const std::string& name) {
  selected_ = name;
  if (held_.empty()) output_.clear();
  closeSeries();
}

void StageView::showSeries(const ViewItem& series) {
  series_ = series;
  refresh();
}

void StageView::closeSeries() {
  if (std::exchange(series_, {})) Q_EMIT seriesClosed();
  refresh();
}

Names StageView::keysOf(const StageModel::Row& row) const {
  const Plan& plan = session_.partial_plan().plan;
  Names keys;
  if (const Step* step = find_named(plan.steps, row.name)) keys = step->outputs;
  for (const auto& [key, source] : plan.sources) {
    if (split(key, '.').front() == row.name) keys.push_back(key);
  }
  std::erase_if(keys, [&](const std::string& key) { return !session_.canShow(key); });
  return keys;
}

std::size_t StageView::chooseOutput(const Names& outputs, std::size_t usual) {
  const auto chosen = std::ranges::find(outputs, output_);
  const std::size_t index = chosen == outputs.end() ? usual : chosen - outputs.begin();
  for (const std::string& output : outputs) outputs_->addItem(qt(output));
  outputs_->setCurrentIndex(static_cast<int>(index));
  return index;
}

std::string StageView::detailsOf(const StageModel::Row& row) const {
  if (series_) return specText(series_->spec);
  Names sentences;
  const bool standsIn = !key_.empty() && split(key_, '.').front() != row.name;
  if (standsIn)
    sentences.push_back(
        fmt::format("This stage has no result, so {} shows.", viewer->item().title));
  Names warnings;
  if (row.line) {
    const StageReport& stage = checks_.check().report.stages[*row.line];
    sentences.push_back(checks_.check().account(*row.line));
    if (const std::string fault = checks_.faultAbove(*row.line); !fault.empty()) {
      if (cleanChain->isEnabled() && cleanChain->isChecked()) {
        sentences.back() =
            "The clean chain is the reference's own run from the data on, without the fault of " +
            inWords(fault) + ".";
      } else {
        sentences.push_back("Both sides had the faulty input from " + inWords(fault) + ".");
      }
    }
    sentences.push_back(provenance(stage));
    warnings = stage.warnings;
  } else if (const Session::Run* run = session_.runOf(row.name)) {
    warnings = run->stage.warnings;
  }
  for (const std::string& warning : warnings) sentences.push_back("Warning: " + warning + ".");
  std::erase(sentences, "");
  const bool hasArray = !viewer->item().subject.empty();
  return fmt::format("{}{}{}{}",
                     row.kind == StageModel::Row::Kind::stored ? row.name : inWords(row.name),
                     hasArray && !standsIn ? ": " + specText(viewer->item().spec) : "",
                     sentences.empty() ? "" : ". ", withoutOptions(join(sentences, " ")));
}

ViewItem StageView::liveItem(const StageModel::Row& row, std::optional<ViewItem>& before) {
  ViewItem item = session_.item(key_, Jobs::Queue::view);
  const Step* step = session_.partial_plan().maker(key_);
  if (!step) return item;
  const api::Pin* pin = checks_.pinned();
  if (beforeAfter->isChecked()) {
    before = session_.item(step->inputs.at("input"), Jobs::Queue::before);
    before->title = "Before (" + before->title + ")";
    item.title = "After (" + item.title + ")";
    item.version += " after";
    if (diff::comparable(before->spec, item.spec) &&
        before->spec.attributes[attribute::unit] == item.spec.attributes[attribute::unit] &&
        is_integer(before->spec.dtype) == is_integer(item.spec.dtype)) {
      setAgainst(item, *before);
      before.reset();
    }
  } else if (pin && pin->outputs.contains(step->name) && key_ == step->outputs.front()) {
    const Array& pinned = pin->outputs.at(step->name);
    setAgainst(item, {"pin", fmt::format("{} {}", fmt::ptr(pin), row.line.has_value()), "Pinned",
                      "", pinned.spec(), Frame{piece_of(pinned)}});
    item.title = "Now";
    if (row.line) item.worst = checks_.check().report.stages[*row.line].judgement.worst;
  } else if (const auto labels = api::labelled_image(session_.partial_plan(), key_);
             labels && !labels->image.empty()) {
    setOver(item, session_.item(labels->image, Jobs::Queue::view));
  }
  return item;
}

ViewItem StageView::checkedItem(const Check::Item& checked) {
  if (checked.clean && cleanChain->isEnabled() && cleanChain->isChecked()) return *checked.clean;
  Names outputs;
  for (const ViewItem& output : checked.outputs) outputs.push_back(output.subject);
  return checked.outputs[chooseOutput(outputs, checked.judged)];
}

void StageView::showObjects() {
  const bool plain =
      !key_.empty() && !series_ && before_->isHidden() && viewer->item().referenceTitle.empty();
  const auto labels = plain && session_.isSurveyed()
                          ? api::labelled_image(session_.partial_plan(), key_)
                          : std::nullopt;
  if (!labels || labels->table.empty() || !session_.canShow(labels->table))
    return objects_->showNothing();
  objects_->showTable(session_.item(labels->table, Jobs::Queue::before), viewer->item().spec);
}

/// The axis is drawn once it is known: as a number, or from a search that has run.
void StageView::showAxis() {
  const execute::PartialPlan& planned = session_.partial_plan();
  const auto known = [&](const Step& step, const std::string& name) -> std::optional<double> {
    const ParameterDeclaration* parameter = find_named(step.declaration->parameters, name);
    const auto search = step.references.find(name);
    if (!parameter ||
        (search != step.references.end() && !session_.runOf(split(search->second, '.').front())))
      return std::nullopt;
    return session_.valueOf(step.name, *parameter);
  };
  const Step* last = series_ ? nullptr : api::stage_with_axis(planned, key_);
  const std::optional<double> column = last ? known(*last, "center") : std::nullopt;
  if (!column) return viewer->setRotationAxis({});
  RotationAxis axis{*column};
  // The axis leans in the arrays above the stage that stands it upright.
  const Step* maker = planned.maker(key_);
  for (const Step& step : planned.plan.steps) {
    if (step.declaration == share_stage("align_axis") && (!maker || maker < &step))
      axis.slope = std::tan(known(step, "tilt").value_or(0) * degree);
  }
  viewer->setRotationAxis(axis);
}

void StageView::present(const std::optional<ViewItem>& item,
                        const std::optional<ViewItem>& before) {
  const ViewItem& now = viewer->item();
  if (!item || item->subject != now.subject || item->version != now.version) {
    session_.jobs.cancel({Jobs::Queue::view, Jobs::Queue::before});
    before_->retry();
  }
  item ? viewer->show(*item) : viewer->showNothing();
  before_->setVisible(before.has_value());
  const QSignalBlocker quiet(before_);
  before ? before_->show(*before) : before_->showNothing();
  before_->follow(*viewer);
}

void StageView::refresh() {
  const StageModel::Row* row = find_named(model_.rows(), shown());
  if (!row && !held_.empty()) return hold->setChecked(false);
  if (row && !session_.isSurveyed()) return;
  key_.clear();
  outputs_->clear();
  std::optional<ViewItem> item = series_;
  std::optional<ViewItem> before;
  const Check::Item* checked = row && row->line ? &checks_.check().items[*row->line] : nullptr;
  const bool stored = row && row->kind == StageModel::Row::Kind::stored;
  cleanChain->setEnabled(!item && checked && checked->clean && !beforeAfter->isChecked() &&
                         !checks_.faultAbove(row->line.value_or(0)).empty());
  clean_->setVisible(cleanChain->isEnabled());
  if (!item && checked && !checked->outputs.empty() && (stored || !beforeAfter->isChecked())) {
    item = checkedItem(*checked);
  } else if (!item && row && !stored) {
    Names keys;
    for (Index i = row - model_.rows().data(); i >= 0 && keys.empty(); --i)
      keys = keysOf(model_.rows()[i]);
    if (!keys.empty()) {
      key_ = keys[chooseOutput(keys, 0)];
      item = liveItem(*row, before);
    }
  }
  outputs_->setVisible(outputs_->count() > 1);
  present(item, before);
  showAxis();
  if (!viewer->isReady() || !item) objects_->setEnabled(false);
  if (!item) objects_->showNothing();
  details_->setText(row ? qt(detailsOf(*row)) : "");
  Q_EMIT changed();
}

}  // namespace lockstep::ui
