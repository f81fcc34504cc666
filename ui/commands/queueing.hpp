#pragma once

#include <QCheckBox>
#include <QDialog>
#include <QPushButton>

#include "ui/commands/workbench.hpp"
#include "ui/panels/queue_table.hpp"
#include "ui/panels/storage_fields.hpp"
#include "ui/work/background.hpp"

namespace lockstep::ui {

/// Runs the document's pipeline on many inputs. Closing it hides it, and the queue goes on.
class QueueDialog : public QDialog {
 public:
  /// `inView` gives the contrast of the picture, whichever stage that shows.
  QueueDialog(Workbench& bench, Background& background, const StorageFields::LevelsInView& inView);

  void present();

 private:
  QLayout* inputButtons();
  void chooseInputs(bool folders);
  /// Lists what the pipeline has from its own input, which the others may share.
  void followPipeline();
  [[nodiscard]] api::BatchRequest request() const;
  void start();
  void end(ExitStatus status, const std::string& message);
  void setRunning(bool running);

  Workbench& bench_;
  Background& background_;
  std::optional<std::stop_token> running_;
  std::string trouble_;  ///< What the last run could not do.
  QLabel* introduction_ = plainLabel("pipeline");
  QueueTable* table_ = new QueueTable;
  QWidget* settings_ = new QWidget;
  QLineEdit* folder_ = new QLineEdit;
  StorageFields* fields_ = nullptr;
  std::map<std::string, QCheckBox*> shared_;  ///< The key is a part of a scan, or "select".
  QCheckBox* replace_ = new QCheckBox("Re&place files that are not this queue's own");
  QLabel* totals_ = plainLabel("totals");
  QLabel* problem_ = errorLabel("refusal");
  QPushButton* start_ = new QPushButton("&Start");
  QPushButton* stop_ = new QPushButton("S&top");
};

}  // namespace lockstep::ui
