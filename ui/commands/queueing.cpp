#include "ui/commands/queueing.hpp"

#include <QDialogButtonBox>
#include <QSettings>

#include <fmt/format.h>

#include "core/api/batch_like.hpp"
#include "core/pipeline/edit.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/panels/questions.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

QPushButton* queueButton(const QString& text, QBoxLayout& row, const std::function<void()>& press) {
  auto* button = new QPushButton(text);
  button->setObjectName(QString(text).remove('&'));
  button->setAutoDefault(false);
  QObject::connect(button, &QPushButton::clicked, button, press);
  row.addWidget(button);
  return button;
}

/// The document, with the command line's ranges in its inputs.
Pipeline queuedPipeline(const Workbench& bench) {
  Pipeline pipeline = bench.pipeline();
  edit::absorb_selections(pipeline, bench.session.partial_plan().plan.specs);
  return pipeline;
}

std::vector<Selection> queuedSelections(const Workbench& bench) {
  const Pipeline pipeline = queuedPipeline(bench);
  return api::shared_selections(
      pipeline, bench.session.partial_plan().plan.specs.at(api::item_input(pipeline).name));
}

std::string sharingText(const InputDefinition& part) {
  if (part.start && part.stop)
    return fmt::format("Give each scan the angles {:g}° to {:g}°, in place of any of its own",
                       *part.start, *part.stop);
  if (part.path.empty() && !part.values) return "";
  return "Give each scan these " + part.name + ", in place of any of its own" +
         (part.path.empty() ? "" : ": " + io::Path(part.path).filename().string());
}

}  // namespace

QueueDialog::QueueDialog(Workbench& bench, Background& background,
                         const StorageFields::LevelsInView& inView)
    : QDialog(&bench.window), bench_(bench), background_(background) {
  setWindowTitle("Queue");
  QPlainTextEdit* details = textView("Details of the input");
  details->setFont(font());
  details->setFixedHeight(4 * fontMetrics().height() + 4);
  details->setPlaceholderText("Choose a row to read all of its error or its warnings.");
  auto* rows = new QFormLayout(settings_);
  rows->setContentsMargins({});
  rows->addRow(inputButtons());
  folder_->setObjectName("Write into");
  folder_->setAccessibleName("Write into");
  folder_->setText(QSettings().value("queue/folder").toString());
  auto* where = new QHBoxLayout;
  where->addWidget(folder_, 1);
  queueButton("F&older…", *where, [this] {
    askForFolder(this, "Write into", [this](const std::string& to) { folder_->setText(qt(to)); });
  });
  addCaptioned(*rows, "&Write into", where);
  fields_ = new StorageFields(*rows, [&bench, inView] {
    const execute::PartialPlan& planned = bench.session.partial_plan();
    const bool last = !planned.plan.steps.empty() &&
                      bench.view->key() == planned.plan.steps.back().outputs.front();
    return last ? inView() : std::nullopt;
  });
  auto* boxes = new QVBoxLayout;
  for (const std::string key : {"select", "flats", "darks", "angles"}) {
    boxes->addWidget(shared_[key] = new QCheckBox);
    shared_[key]->setObjectName(qt("Share " + key));
  }
  replace_->setObjectName("Replace");
  boxes->addWidget(replace_);
  rows->addRow("", boxes);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  for (QPushButton* button : {start_, stop_}) {
    button->setObjectName(button->text().remove('&'));
    buttons->addButton(button, QDialogButtonBox::ActionRole);
  }
  start_->setDefault(true);
  auto* foot = new QHBoxLayout;
  foot->addWidget(totals_, 1);
  foot->addWidget(buttons);
  auto* column = new QVBoxLayout(this);
  for (QWidget* part :
       std::initializer_list<QWidget*>{introduction_, table_, details, settings_, problem_})
    column->addWidget(part, part == table_ ? 1 : 0);
  column->addLayout(foot);
  resize(820, 620);

  const auto showDetails = [=, this] { details->setPlainText(table_->details()); };
  connect(table_, &QTreeWidget::currentItemChanged, details, showDetails);
  connect(table_, &QTreeWidget::itemChanged, details, [=, this](const QTreeWidgetItem* row) {
    if (row == table_->currentItem()) showDetails();
  });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(start_, &QPushButton::clicked, this, &QueueDialog::start);
  connect(stop_, &QPushButton::clicked, this, [this] {
    if (running_) background_.cancel(std::stop_token(*running_));
  });
  connect(&bench.session, &Session::planned, this, &QueueDialog::followPipeline);
  connect(&background.jobs, &Jobs::progressed, this,
          [this](const std::string&, const std::string& what) {
            if (!background_.pending().empty() &&
                background_.pending().front().stop.get_token() == running_)
              totals_->setText(qt(split(what + ":", ':').front()));
          });
  table_->add(QSettings().value("queue/unfinished").toStringList());
  setRunning(false);
}

QLayout* QueueDialog::inputButtons() {
  auto* row = new QHBoxLayout;
  queueButton("&Add files…", *row, [this] { chooseInputs(false); });
  queueButton("Add fo&lders…", *row, [this] { chooseInputs(true); });
  queueButton("Re&move", *row, [this] { qDeleteAll(table_->selectedItems()); });
  queueButton("Remove all", *row, [this] { table_->clear(); });
  row->addStretch();
  return row;
}

void QueueDialog::chooseInputs(bool folders) {
  auto* dialog = new QFileDialog(this, folders ? "Add folders, each of one scan" : "Add files",
                                 QSettings().value("folder").toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  // Only Qt's own dialog can be made to take several folders.
  dialog->setOption(QFileDialog::DontUseNativeDialog, folders);
  dialog->setOption(QFileDialog::ShowDirsOnly, folders);
  dialog->setFileMode(folders ? QFileDialog::Directory : QFileDialog::ExistingFiles);
  for (const char* name : {"listView", "treeView"}) {
    if (auto* view = dialog->findChild<QAbstractItemView*>(name))
      view->setSelectionMode(QAbstractItemView::ExtendedSelection);
  }
  connect(dialog, &QDialog::accepted, this, [=, this] {
    QSettings().setValue("folder", dialog->directory().absolutePath());
    table_->add(dialog->selectedFiles());
  });
  dialog->open();
}

void QueueDialog::present() {
  followPipeline();
  show();
  raise();
  activateWindow();
}

void QueueDialog::followPipeline() {
  const execute::PartialPlan& planned = bench_.session.partial_plan();
  if (running_ || !bench_.session.isSurveyed()) return;
  std::map<std::string, std::string> texts;
  if (planned.problem.empty() && !planned.plan.steps.empty()) {
    const Step& last = planned.plan.steps.back();
    introduction_->setText(
        qt("Each input goes through the pipeline as it is when you start, and "
           "the result of " +
           last.name + " is written. Starting again skips what is done."));
    fields_->setArray(planned.plan.specs.at(last.outputs.front()));
    for (const InputDefinition& input : planned.pipeline.inputs)
      texts[input.name] = sharingText(input);
    const std::string select = edit::text_of({.select = queuedSelections(bench_)}, "select");
    texts["select"] = select.empty() ? "" : "Take the same part of each: " + select;
  }
  for (const auto& [key, box] : shared_) {
    box->setVisible(!texts[key].empty());
    if (texts[key].empty() || box->text() == asCaption(texts[key])) continue;
    box->setText(asCaption(texts[key]));
    // Another scan's files would give a wrong result and no message, so they must be asked for.
    const InputDefinition* part = find_named(planned.pipeline.inputs, key);
    box->setChecked(!part || part->start);
  }
}

api::BatchRequest QueueDialog::request() const {
  if (!bench_.session.isSurveyed()) throw InputError("The data is still being opened.");
  bench_.session.partial_plan().require_complete();
  if (const Names code = bench_.session.untrusted(); !code.empty())
    throw InputError("This pipeline has code of its own: " + join(code) + ". Trust it first.");
  Names items;
  for (const QString& input : table_->inputs()) items.push_back(input.toStdString());
  if (items.empty()) throw InputError("Add the files or the folders to process.");
  QString folder = folder_->text().trimmed();
  if (folder.startsWith("~/")) folder.replace(0, 1, QDir::homePath());
  if (folder.isEmpty()) throw InputError("Choose the folder to write into.");
  Pipeline pipeline = queuedPipeline(bench_);
  std::erase_if(pipeline.inputs, [this](const InputDefinition& input) {
    const auto box = shared_.find(input.name);
    return box != shared_.end() && !box->second->isHidden() && !box->second->isChecked();
  });
  api::BatchRequest made = api::batch_like(
      pipeline,
      shared_.at("select")->isChecked() ? queuedSelections(bench_) : std::vector<Selection>(),
      items, QDir(folder).absolutePath().toStdString(), fields_->ending());
  made.storage = fields_->storage();
  const execute::PartialPlan& planned = bench_.session.partial_plan();
  std::ignore = made.storage.spec_for(planned.plan.specs.at(planned.result()));
  if (const std::string& backend = bench_.session.settings().backend; !backend.empty())
    made.backends = {backend};
  made.overwrite = replace_->isChecked();
  return made;
}

void QueueDialog::start() try {
  showText(problem_, "");
  const auto run = [this, asked = request()](const api::Context& context, const Job& job) {
    api::BatchRequest own = asked;
    own.on_item = [this, &job](const api::BatchItem& item) {
      job.post([this, item] { table_->showItem(item); });
    };
    const api::BatchResult result = api::batch(context, own);
    if (result.status == ExitStatus::interrupted) throw Cancelled();
    if (!result.stopped.empty()) throw Unavailable("The queue stopped: " + result.stopped);
    const auto failed =
        std::ranges::count(result.items, api::ItemState::failed, &api::BatchItem::state);
    job.post([this, failed] { trouble_ = failed > 0 ? counted(failed, "input") + " failed" : ""; });
  };
  fields_->remember();
  QSettings stored;
  stored.setValue("queue/folder", folder_->text());
  stored.setValue("queue/unfinished", table_->inputs());
  table_->setWaiting();
  bench_.notices->dismiss("queue");
  totals_->setText(background_.pending().empty() ? "Starting" : "Waiting for an export");
  running_ = background_.submit({"The queue", {}, run, std::bind_front(&QueueDialog::end, this)});
  setRunning(true);
  stop_->setFocus();
} catch (const std::exception& error) {
  showText(problem_, message_of(error));
}

void QueueDialog::end(ExitStatus status, const std::string& message) {
  running_.reset();
  setRunning(false);
  start_->setFocus();
  const std::string totals = table_->setEnded();
  totals_->setText(qt(totals));
  if (status == ExitStatus::interrupted)
    return bench_.tell("The queue was stopped: " + totals + ".");
  if (status == ExitStatus::done && trouble_.empty()) {
    QSettings().remove("queue/unfinished");
    return bench_.tell("The queue has ended: " + totals + ".");
  }
  if (!message.empty()) {
    const bool foreign = message.find("--overwrite") != std::string::npos;
    showText(problem_,
             message + (foreign ? ". Choose another folder, or allow it to be replaced." : ""));
  }
  bench_.failure = "The queue has ended: " + totals + ".";
  bench_.notices->show(
      {"queue", bench_.failure, Verdict::failed, {{"Show the queue", [this] { present(); }}}});
}

void QueueDialog::setRunning(bool running) {
  settings_->setEnabled(!running);
  table_->setAcceptDrops(!running);
  start_->setEnabled(!running);
  stop_->setEnabled(running);
  followPipeline();
}

}  // namespace lockstep::ui
