#include "ui/panels/form.hpp"

#include <QKeyEvent>
#include <QToolButton>

#include "core/pipeline/edit.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/panels/number_field.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

Form::Form(Session& session) : session_(session) {
  setAccessibleName("Settings");
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(&session.document, &Document::changed, this, &Form::refresh);
  connect(&session, &Session::planned, this, &Form::refresh);
  rebuild();
}

void Form::select(const std::string& name) {
  commit();
  name_ = name;
  refresh();
}

void Form::focusField(const std::string& key) {
  QWidget* editor = widget()->findChild<QWidget*>(qt(key));
  if (!editor) return;
  editor->setFocus(Qt::ShortcutFocusReason);
  // A new page has its size only after the next round of events.
  QTimer::singleShot(0, editor, [this, editor] { ensureWidgetVisible(editor); });
}

void Form::commit() {
  for (const FormField& field : std::vector(fields_)) {
    if (typing_.erase(field.key) > 0) enter(field, typed(field.line), false);
  }
}

void Form::enter(const FormField& field, const std::string& text, bool gradual) try {
  session_.document.edit(
      "change " + name_ + "." + field.key,
      [&](Pipeline& pipeline) { edit::set(pipeline, name_, field.key, text); }, gradual);
  showText(field.error, "");
} catch (const std::exception& error) {
  showText(field.error, message_of(error));
}

void Form::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Escape) return QScrollArea::keyPressEvent(event);
  typing_.clear();
  refresh();
}

bool Form::eventFilter(QObject* watched, QEvent* event) {
  auto* choice = qobject_cast<QComboBox*>(watched);
  if (!choice || event->type() != QEvent::Wheel || choice->hasFocus())
    return QScrollArea::eventFilter(watched, event);
  event->ignore();
  return true;
}

void Form::addWide(QWidget* widget) { grid_->addWidget(widget, grid_->rowCount(), 0, 1, 3); }

QToolButton* Form::button(const QString& text, const std::string& tip,
                          const std::function<void()>& press) {
  auto* made = new QToolButton;
  made->setText(text);
  made->setObjectName(qt(tip));
  made->setAccessibleName(qt(tip));
  made->setToolTip(asTip(tip));
  connect(made, &QToolButton::clicked, this, [=, this] {
    commit();
    press();
  });
  return made;
}

void Form::addField(FormField field, QWidget* editor, const std::string& help, QWidget* beside) {
  const int row = grid_->rowCount();
  auto* label = new QLabel(asCaption(inWords(field.key)));
  label->setToolTip(asTip(field.key));
  label->setTextFormat(Qt::PlainText);
  label->setBuddy(editor);
  editor->setObjectName(qt(field.key));
  editor->setAccessibleName(qt(inWords(field.key)));
  editor->setAccessibleDescription(qt(help));
  grid_->addWidget(label, row, 0);
  grid_->addWidget(editor, row, 1, 1, beside ? 1 : 2);
  if (beside) grid_->addWidget(beside, row, 2);
  if (field.slider) grid_->addWidget(field.slider, row + 1, 1, 1, 2);
  addWide(field.error = errorLabel(qt(field.key + " error")));
  QLabel* hint = hintLabel(qt(help).remove('`'));
  hint->setContentsMargins(0, 0, 0, 5);
  addWide(hint);
  fields_.push_back(field);
  if (field.line)
    connect(field.line, &QLineEdit::textEdited, this,
            [this, key = field.key] { typing_.insert(key); });
}

void Form::addText(const std::string& key, const std::string& help, const QString& placeholder,
                   QWidget* beside) {
  auto* line = new QLineEdit;
  line->setPlaceholderText(placeholder);
  connect(line, &QLineEdit::editingFinished, this, &Form::commit);
  addField({key, line}, line, help, beside);
}

QComboBox* Form::addChoice(const std::string& key, const std::string& help, bool isPort,
                           QWidget* beside) {
  auto* choice = new QComboBox;
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setFocusPolicy(Qt::StrongFocus);
  choice->installEventFilter(this);
  addField({key, nullptr, choice, isPort}, choice, help, beside);
  connect(choice, &QComboBox::activated, this, [this, field = fields_.back()] {
    enter(field, field.choice->currentData().toString().toStdString(), false);
  });
  return choice;
}

void Form::addParameter(const ParameterDeclaration& parameter) {
  const std::string& key = parameter.name;
  if (parameter.type == ParameterType::text)
    return addText(key, parameter.help, qt(parameter.automatic));
  QWidget* sweep = button("Sweep", "Sweep " + key, [=, this] { Q_EMIT sweepAsked(name_, key); });
  if (parameter.type == ParameterType::choice) {
    QComboBox* choice = addChoice(key, parameter.help, false, sweep);
    if (!parameter.default_value) choice->addItem(qt(parameter.automatic), "");
    for (const std::string& word : parameter.choices)
      choice->addItem(qt(word).replace('_', ' '), qt(word));
    return;
  }
  auto* number = new NumberField(parameter);
  const std::string unit = parameter.unit.empty() ? "" : " (" + parameter.unit + ")";
  NumberSlider* slider = NumberSlider::suits(parameter) ? new NumberSlider(parameter) : nullptr;
  std::string help = parameter.help;
  help.insert(help.size() - (help.ends_with('.') ? 1 : 0), unit);
  addField({.key = key, .line = number->lineEdit(), .slider = slider}, number, help, sweep);
  number->current = [=, this] { return session_.valueOf(name_, parameter); };
  number->onStep = [this, field = fields_.back()](const std::string& text) {
    typing_.erase(field.key);
    enter(field, text, true);
  };
  connect(number, &NumberField::editingFinished, this, &Form::commit);
  if (!slider) return;
  slider->setObjectName(qt(key + " slider"));
  slider->setAccessibleName(qt(inWords(key)));
  connect(slider, &QSlider::valueChanged, this,
          [number, slider] { number->onStep(slider->text()); });
}

void Form::buildStage(const StageDefinition& stage) {
  const StageDeclaration& declared = *stage.declaration;
  if (declared.reference_spec) {
    addText("file", "The stage runs again whenever this file is saved.");
    addText("entry", "The function to run.");
    addWide(button("Edit its arguments as text…", "Edit as text", [this] { Q_EMIT textAsked(); }));
  }
  for (const ParameterDeclaration& parameter : declared.parameters) addParameter(parameter);
  for (const Port& port : declared.inputs) {
    addChoice(port.name, port.help, true,
              button("File…", "Take " + port.name + " from a file",
                     [this, key = port.name] { Q_EMIT fileAsked(name_, key); }));
  }
  buildDetails(declared);
}

void Form::buildDetails(const StageDeclaration& declared) {
  auto* details = new QWidget;
  auto* disclosure = new QToolButton;
  disclosure->setObjectName("Details");
  disclosure->setText("Formula, limits and tolerance");
  disclosure->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  disclosure->setAutoRaise(true);
  addWide(disclosure);
  addWide(details);
  const auto disclose = [=, this](bool open) {
    disclosure->setArrowType(open ? Qt::DownArrow : Qt::RightArrow);
    details->setVisible(showsDetails_ = open);
  };
  disclose(showsDetails_);
  connect(disclosure, &QToolButton::clicked, this, [=, this] { disclose(!showsDetails_); });

  QGridLayout* page = std::exchange(grid_, new QGridLayout(details));
  grid_->setContentsMargins({});
  if (!declared.definition.empty()) addWide(hintLabel(qt(declared.definition).simplified()));
  for (const ParameterDeclaration& parameter : declared.parameters) {
    if (parameter.type != ParameterType::text && parameter.type != ParameterType::choice)
      addWide(hintLabel(qt(inWords(parameter.name) + " is " + parameter.allowed() + ".")));
  }
  addText("tolerance", "Replaces the derived limit with this fraction of the largest value.",
          "automatic");
  grid_ = page;
}

void Form::buildInput(const InputDefinition& input) {
  addText("path", "A file, FILE:NAME, a folder or a pattern of images, or sample:NAME.",
          "sample:ct-parallel",
          button("File…", "Choose the file", [this] { Q_EMIT fileAsked(name_, "path"); }));
  addText("dataset", "The name of the array in the file.", "the main one");
  if (input.name == "angles") {
    addText("start", "The first of evenly spaced angles, in place of a file.");
    addText("stop", "The last angle.");
    addText("endpoint", "Set this to false if the last view is one step before stop.");
  } else {
    addText("select", "Part of the data, such as row=10:20 or angle=::2, with the end excluded.",
            "all of it");
    addText("axes", "The names of the axes, in the file's order.", "as in the file");
    addText("spacing", "Millimetres between samples, along each axis.", "as in the file");
  }
  addText("unit", "The unit of the values, or of the spacing if that is given.", "as in the file");
  addWide(button("Flats, darks and angles…", "Complete a scan", [this] { Q_EMIT scanAsked(); }));
}

void Form::rebuild() {
  fields_.clear();
  typing_.clear();
  if (QWidget* old = takeWidget()) old->deleteLater();
  auto* page = new QWidget;
  grid_ = new QGridLayout(page);
  grid_->setVerticalSpacing(2);
  grid_->setColumnStretch(1, 1);
  const Pipeline& pipeline = session_.document.pipeline();
  const StageDefinition* stage = find_named(pipeline.stages, name_);
  const InputDefinition* input = find_named(pipeline.inputs, name_);
  addWide(heading_ = plainLabel("heading"));
  heading_->setContentsMargins(0, 0, 0, 5);
  addWide(problem_ = errorLabel("problem"));
  addWide(remedy_ = button("", "Go to the field that mends this", [this] {
            if (toMend_) Q_EMIT fieldAsked(FieldPlace(*toMend_));
          }));
  if (stage) buildStage(*stage);
  if (input) buildInput(*input);
  grid_->setRowStretch(grid_->rowCount(), 1);
  setWidget(page);
}

void Form::listSources(const FormField& field, const StageDefinition& stage) const {
  const Pipeline& pipeline = session_.document.pipeline();
  const Step* step = find_named(session_.partial_plan().plan.steps, stage.name);
  const bool found = step && step->inputs.contains(field.key) && !stage.inputs.contains(field.key);
  Names sources = names_of(pipeline.inputs);
  for (const StageDefinition& above : std::span(pipeline.stages.data(), &stage)) {
    sources.push_back(above.name);
    for (const Port& output : std::span(above.declaration->outputs).subspan(1))
      sources.push_back(above.name + "." + output.name);
  }
  const std::string wired = edit::text_of(stage, field.key);
  if (!wired.empty() && std::ranges::count(sources, wired) == 0) sources.push_back(wired);
  field.choice->clear();
  field.choice->addItem(
      found ? qt("automatic: " + step->inputs.at(field.key)).remove(".output").replace('_', ' ')
            : "automatic",
      "");
  for (const std::string& source : sources)
    field.choice->addItem(qt(source).replace('_', ' '), qt(source));
}

void Form::showProblem() {
  const execute::PartialPlan& partial_plan = session_.partial_plan();
  const std::string problem = partial_plan.culprit == name_ ? partial_plan.problem : "";
  showText(problem_, problem);
  toMend_ = fieldToMend(problem, session_.document.pipeline(), name_);
  remedy_->setVisible(toMend_.has_value());
  if (toMend_) remedy_->setText(asCaption(goToText(*toMend_)));
}

void Form::refresh() {
  const Pipeline& pipeline = session_.document.pipeline();
  const StageDefinition* stage = find_named(pipeline.stages, name_);
  const InputDefinition* input = find_named(pipeline.inputs, name_);
  Names layout{name_, stage ? stage->declaration->name : input ? "input" : ""};
  if (stage) {
    layout.push_back(join(names_of(stage->declaration->parameters)));
    layout.push_back(join(names_of(stage->declaration->inputs)));
  }
  if (std::exchange(layout_, layout) != layout) rebuild();
  showText(heading_,
           stage ? inWords(stage->declaration->name) + ": " + stage->declaration->summary : "");
  showProblem();
  if (!stage && !input) return;
  for (const FormField& field : fields_) {
    const QString text =
        qt(stage ? edit::text_of(*stage, field.key) : edit::text_of(*input, field.key));
    if (field.isPort && stage) listSources(field, *stage);
    if (const auto number = field.slider ? parse_number(text.toStdString()) : std::nullopt)
      field.slider->showNumber(*number);
    if (field.choice) field.choice->setCurrentIndex(field.choice->findData(text));
    if (!field.line || typing_.contains(field.key) || field.line->text() == text) continue;
    field.line->setText(text);
    showText(field.error, "");
  }
}

}  // namespace lockstep::ui
