#pragma once

#include <QFileSystemWatcher>

#include "core/api/recognise.hpp"
#include "ui/commands/workbench.hpp"
#include "ui/panels/questions.hpp"
#include "ui/work/recovery.hpp"

namespace lockstep::ui {

/// Brings pipelines and data into the window, and takes care that no work is lost by it.
class Opening : public QObject {
 public:
  Opening(Workbench& bench, QMenu& menu);

  /// Opens a pipeline, baseline, kernel or data; two folders of taps; or the parts of a scan.
  void open(const Names& paths, const Overrides& overrides = {});

  /// Asks which array, if that is unclear.
  void locate(const std::string& path, const std::function<void(const InputDefinition&)>& then);

  /// Shows the parts of the document's scan, to be changed.
  void correctScan();

  /// Asks what to do with unsaved work, and goes on unless the user cancels.
  void whenSaved(const Workbench::Command& then);

  /// Shows the text, and makes it the document if the user accepts it.
  void editAsText(const std::string& addition = "");

  Recovery recovery;

 private:
  void openOne(const std::string& path, const Overrides& overrides);
  void chooseArray(const api::DataFile& file,
                   const std::function<void(const InputDefinition&)>& then);
  void openKernel(const std::string& path);
  void showPipeline(const Pipeline& pipeline, bool savesToItsFile);
  void showData(const Inputs& inputs);
  void openData(const std::string& path, const Overrides& overrides, const Job& job);
  void offerPipelines(bool justOpened);
  void describeScan(const api::ScanReview& review, bool justOpened);
  void askForParts(const api::ScanReview& review);
  void followInputs();
  void tellOfSeries(const Pipeline& whole, const Pipeline& first) const;
  void apply(const std::string& name, const Pipeline& chosen);
  void offerRecovery();
  void remember(const std::string& path);
  void showRecent();
  void save(bool askName, const Workbench::Command& then);
  [[nodiscard]] Pipeline savable() const;
  void watchFile();
  void followFile();

  Workbench& bench_;
  Document& document_;
  QMenu* recent_ = nullptr;
  std::vector<api::PipelineExample> examples_;
  Pipeline previous_;    ///< The document before data was last opened.
  std::string offered_;  ///< The inputs of the scan that pipelines are offered for, as text.
  QFileSystemWatcher file_;
  QTimer fileSettled_;
};

}  // namespace lockstep::ui
