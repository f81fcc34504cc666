#include "ui/work/document.hpp"

#include "core/base/stopwatch.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

class Document::Change : public QUndoCommand {
 public:
  Change(Document& document, Pipeline after, const QString& label, bool gradual)
      : QUndoCommand(label),
        document_(document),
        before_(document.pipeline_),
        after_(std::move(after)),
        gradual_(gradual) {}

  void undo() override { show(before_); }
  void redo() override { show(after_); }
  [[nodiscard]] int id() const override { return gradual_ ? 0 : -1; }

  bool mergeWith(const QUndoCommand* next) override {
    if (next->text() != text() || age_.seconds() > 1) return false;
    after_ = static_cast<const Change*>(next)->after_;
    age_ = {};
    return true;
  }

 private:
  void show(const Pipeline& pipeline) {
    document_.pipeline_ = pipeline;
    Q_EMIT document_.changed();
  }

  Document& document_;
  Pipeline before_;
  Pipeline after_;
  bool gradual_;
  Stopwatch age_;
};

void Document::reset(Pipeline pipeline, const std::filesystem::path& file) {
  pipeline_ = std::move(pipeline);
  file_ = file;
  history.clear();
  Q_EMIT replaced();
  Q_EMIT changed();
}

void Document::edit(const std::string& label, const std::function<void(Pipeline&)>& change,
                    bool gradual) {
  Pipeline after = pipeline_;
  change(after);
  if (saved_text(after, {}) == saved_text(pipeline_, {})) return;
  history.push(new Change(*this, std::move(after), asCaption(label), gradual));
}

void Document::markSaved(const std::filesystem::path& file) {
  file_ = file;
  history.setClean();
  Q_EMIT saved();
}

std::string Document::name() const {
  if (!file_.empty()) return file_.filename();
  if (!pipeline_.file.empty()) return pipeline_.file.filename();
  const std::filesystem::path data = pipeline_.inputs.empty() ? "" : pipeline_.inputs.front().path;
  return data.has_filename() ? data.filename().string() : "Untitled";
}

}  // namespace lockstep::ui
