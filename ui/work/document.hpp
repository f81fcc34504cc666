#pragma once

#include <QUndoStack>

#include "core/pipeline/pipeline.hpp"

namespace lockstep::ui {

/// The pipeline that is being edited, with its history.
class Document : public QObject {
  Q_OBJECT

 public:
  Document() = default;
  ~Document() override { history.disconnect(); }

  /// Starts afresh. `file` is where Save writes; if it is empty, Save asks.
  void reset(Pipeline pipeline, const std::filesystem::path& file = {});

  /// One step to undo, or none if the change throws or changes nothing. Steps with the same label
  /// that are `gradual` and follow closely are undone together.
  void edit(const std::string& label, const std::function<void(Pipeline&)>& change,
            bool gradual = false);

  void markSaved(const std::filesystem::path& file);

  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool isEmpty() const {
    return pipeline_.inputs.empty() && pipeline_.stages.empty();
  }

  /// Whether closing would lose work. Data that is merely being looked at is none.
  [[nodiscard]] bool isModified() const { return !history.isClean() && !pipeline_.stages.empty(); }

  QUndoStack history;
  std::string onDisk;  ///< The text of its file, when that was last read or written.

 Q_SIGNALS:
  void
  replaced();  ///< Signals, before `changed`, that another pipeline has taken the document's place.
  void changed();
  void saved();

 private:
  class Change;

  Pipeline pipeline_;
  std::filesystem::path file_;
};

}  // namespace lockstep::ui
