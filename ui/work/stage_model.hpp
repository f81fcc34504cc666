#pragma once

#include <QAbstractTableModel>

#include "ui/work/checks.hpp"

namespace lockstep::ui {

/// The document's inputs and then its stages; or the lines of a stored check.
class StageModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column { Name, Status, Time, ReferenceTime, Site, Columns };

  struct Row {
    enum class Kind { input, stage, stored };
    Kind kind = Kind::input;
    std::string name;
    std::string tip;
    std::string status;
    bool enabled = true;
    std::optional<Verdict> mark;
    bool first = false;               ///< The first divergence.
    std::optional<std::size_t> line;  ///< The stage's index in the check's report.
    double seconds = not_measured;
    double referenceSeconds = not_measured;
    std::string title;  ///< What the list shows for the name.
    std::string site;   ///< The line of a watched program that the step comes from.
  };

  StageModel(Session& session, Checks& checks);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  /// Whether the rows are a program's steps, which have call sites and no times.
  [[nodiscard]] bool listsProgram() const { return program_ != nullptr; }

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation way, int role) const override;
  [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

  [[nodiscard]] Qt::DropActions supportedDropActions() const override { return Qt::MoveAction; }
  [[nodiscard]] QStringList mimeTypes() const override;
  [[nodiscard]] QMimeData* mimeData(const QModelIndexList& indexes) const override;
  bool dropMimeData(const QMimeData* data, Qt::DropAction action, int row, int column,
                    const QModelIndex& parent) override;

 Q_SIGNALS:
  // The model changes only when the document has.
  void enablingAsked(const std::string& id, bool enabled);
  void renamingAsked(const std::string& from, const std::string& to);
  void movingAsked(std::size_t from, std::size_t to);

 private:
  void refresh();
  [[nodiscard]] std::vector<Row> currentRows() const;
  [[nodiscard]] Row rowOf(const StageDefinition& stage) const;
  [[nodiscard]] Row rowOfStep(std::size_t line) const;
  void addVerdict(Row& row, std::size_t line) const;

  Session& session_;
  Checks& checks_;
  std::vector<Row> rows_;
  std::shared_ptr<const api::CaptureListing> program_;  ///< What the rows were made from.
  std::string running_;
};

}  // namespace lockstep::ui
