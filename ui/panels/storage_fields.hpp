#pragma once

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "core/api/storage.hpp"
#include "core/report/view/measure.hpp"
#include "ui/theme.hpp"

namespace lockstep::ui {

/// The rows of a form that ask for a format, a bit depth and a range. They start as they were last
/// used.
class StorageFields : public QObject {
  Q_OBJECT

 public:
  /// Gives nothing if no picture of the array is in view.
  using LevelsInView = std::function<std::optional<view::Levels>()>;

  StorageFields(QFormLayout& rows, LevelsInView inView);

  /// Only images of real numbers may be stored as integers.
  void setArray(const ArraySpec& spec);

  /// The format's ending, which is / for a folder of slices.
  [[nodiscard]] std::string ending() const;
  /// Chooses the format that a name's ending stands for. Returns that ending, or an empty one.
  std::string follow(const std::string& name);

  /// Throws InputError if a limit is no number.
  [[nodiscard]] api::Storage storage() const;
  void remember() const;

 Q_SIGNALS:
  void changed();
  void formatChosen();

 private:
  void fillLimits();
  void refresh();

  LevelsInView inView_;
  std::optional<view::Levels> levels_;  ///< The fields show these rounded.
  bool isImage_ = true;
  bool isInteger_ = false;
  QComboBox* format_ = new QComboBox;
  QComboBox* depth_ = new QComboBox;
  QComboBox* range_ = new QComboBox;
  QLineEdit* low_ = new QLineEdit;
  QLineEdit* high_ = new QLineEdit;
  QLabel* to_ = new QLabel("to");
  QLabel* hint_ = hintLabel("");
};

}  // namespace lockstep::ui
