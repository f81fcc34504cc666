// The dialog of a scan's parts.

#include <QCheckBox>
#include <QMenu>
#include <QPushButton>

#include "core/pipeline/edit.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/panels/questions.hpp"
#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

struct ScanField {
  std::string input;
  std::string key;
  QLineEdit* field;
};

std::string scanIntroduction(const api::ScanReview& review) {
  if (!review.problem.empty()) {
    const std::size_t cause = review.problem.find("it holds several ");
    if (cause == std::string::npos) return withoutOptions(review.problem);
    return "The folder" + split(review.problem.substr(cause + 2), ';').front().insert(0, " ") +
           ". Choose each part from what was found.";
  }
  if (!review.suggested_angles)
    return "Each part may be a file, FILE:NAME, a folder of images or a pattern such as "
           "proj_*.tif. What is left empty comes from the projections' file or folder.";
  return std::string("This scan has no angles. ") +
         (review.suggested_angles->stop == 360
              ? "Its last view is like its first, so a full turn is suggested."
              : "Its last view is not like its first, so half a turn is suggested.") +
         " Correct that if need be, or choose a file of angles.";
}

/// Adds a menu of the candidates to the dialog's last row.
void addCandidates(FormDialog& dialog, QLineEdit* field, bool angles,
                   const std::vector<api::PartCandidate>& candidates) {
  constexpr qsizetype most = 40;
  if (candidates.empty()) return;
  auto* button = new QPushButton("Found");
  button->setObjectName(field->objectName() + " found");
  button->setAccessibleName(button->objectName());
  button->setAutoDefault(false);
  button->setMenu(new QMenu(button));
  for (const api::PartCandidate& one : candidates) {
    if ((one.part == "angles") != angles || button->menu()->actions().size() == most) continue;
    button->menu()->addAction(asCaption(one.label), field,
                              [field, location = qt(one.location)] { field->setText(location); });
  }
  button->setEnabled(!button->menu()->isEmpty());
  QLayout* row = dialog.rows->itemAt(dialog.rows->rowCount() - 1, QFormLayout::FieldRole)->layout();
  row->addWidget(button);
}

Inputs completedScan(const Inputs& inputs, const std::vector<ScanField>& entries, bool endpoint) {
  Pipeline edited{.inputs = inputs};
  for (const auto& [input, key, field] : entries) {
    if (!find_named(edited.inputs, input)) edited.inputs.push_back({.name = input});
    edit::set(edited, input, key, typed(field));
  }
  InputDefinition& angles = *find_named(edited.inputs, "angles");
  angles.endpoint = endpoint || !angles.start;
  if (angles.start.has_value() != angles.stop.has_value() || (angles.start && !angles.path.empty()))
    throw InputError("Give either a file of angles, or both the first and the last.");
  if (find_named(edited.inputs, entries.front().input)->path.empty())
    throw InputError("The projections are needed.");
  std::erase_if(edited.inputs, [](const InputDefinition& input) {
    return input.path.empty() && !input.values && !input.start && input.unit.empty();
  });
  return edited.inputs;
}

}  // namespace

void askForScan(QWidget* parent, const Inputs& inputs,
                const std::function<void(const Inputs&)>& then, const api::ScanReview& review) {
  auto* dialog = new FormDialog(parent, "A scan in parts", scanIntroduction(review));
  const auto part = [&](const std::string& name) {
    if (name == "angles" && review.suggested_angles) return *review.suggested_angles;
    const InputDefinition* given = find_named(inputs, name);
    return given ? *given : InputDefinition{.name = name};
  };
  const std::string scan =
      inputs.empty() || find_named(inputs, "scan") ? "scan" : inputs.front().name;
  std::vector<ScanField> entries;
  for (const auto& [name, label] : {std::pair<std::string, QString>(scan, "&Projections"),
                                    {"flats", "&Flats"},
                                    {"darks", "&Darks"},
                                    {"angles", "&Angles"}}) {
    const QString own = review.found.contains(name) ? qt(review.found.at(name)) : "";
    QLineEdit* field = dialog->addPath(label, part(name).path,
                                       own.isEmpty() ? "" : own + ", from the scan's folder");
    addCandidates(*dialog, field, name == "angles", review.candidates);
    entries.push_back({name, "path", field});
  }
  QLineEdit* list = entries.back().field;
  const auto addText = [&](const QString& label, const std::string& name, const std::string& key,
                           const QString& placeholder) {
    auto* field = dialog->add(label, new QLineEdit(qt(edit::text_of(part(name), key))));
    field->setPlaceholderText(placeholder);
    entries.push_back({name, key, field});
    return field;
  };
  QLineEdit* first = addText("F&irst angle", "angles", "start",
                             "degrees, for evenly spaced angles in place of a file");
  QLineEdit* last = addText("&Last angle", "angles", "stop", "degrees");
  for (QLineEdit* limit : {first, last}) {
    QObject::connect(list, &QLineEdit::textChanged, limit, [limit](const QString& file) {
      if (!file.isEmpty()) limit->clear();
    });
  }
  auto* endpoint = new QCheckBox("The last &view is at that angle, not one step before it");
  endpoint->setChecked(part("angles").endpoint);
  dialog->rows->addRow("", endpoint);
  addText("A&xes", scan, "axes", "in the file's order, if unclear: angle, row, column");
  dialog->setMinimumWidth(review.candidates.empty() ? 680 : 780);
  // Views that take the place of a folder would otherwise lose the parts that were found in it.
  const auto keepParts = [entries, found = review.found, folder = io::Path(part(scan).path)] {
    const io::Path views = typed(entries.front().field);
    if (views.lexically_relative(folder).string().starts_with('.') || !views.is_absolute()) return;
    for (const auto& [name, key, field] : std::span(entries).subspan(1, 3)) {
      if (field->text().isEmpty() && found.contains(name) &&
          found.at(name).find(", ") == std::string::npos)
        field->setText(qt((folder / found.at(name)).native()));
    }
  };
  QObject::connect(entries.front().field, &QLineEdit::textChanged, dialog, keepParts);
  dialog->ask([=] { then(completedScan(inputs, entries, endpoint->isChecked())); });
  if (!review.suggested_angles) return;
  last->setFocus();
  last->selectAll();
}

}  // namespace lockstep::ui
