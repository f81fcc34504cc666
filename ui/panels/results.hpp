#pragma once

#include <QListWidget>
#include <QPlainTextEdit>
#include <QTabWidget>
#include <QTableWidget>

#include "ui/viewer/plot.hpp"
#include "ui/work/checks.hpp"

namespace lockstep::ui {

struct Thumbnail {
  QImage image;
  std::string label;
};

/// The tabs under the viewer.
class Results : public QTabWidget {
  Q_OBJECT

 public:
  static constexpr int thumbnailSize = 104;

  Results(Session& session, Checks& checks);

  /// Chooses the line of the report whose iterations are charted.
  void selectLine(std::optional<std::size_t> line);

  void showThumbnails(const std::vector<Thumbnail>& pictures);
  void addMessage(const std::string& text) const;
  void reveal(QWidget* tab);
  void revealErrors() { reveal(errors_); }

  QListWidget* const thumbnails = new QListWidget;
  QPlainTextEdit* const messages;

 Q_SIGNALS:
  void wanted();
  void emptied();  ///< The tab in view has nothing more to show.
  void linePicked(Index line);
  void reproducerAsked();

 private:
  void showTab(QWidget* tab, bool filled);
  void showCheck();
  void showEnvironments(const Report& report);

  Checks& checks_;
  QWidget* errors_ = new QWidget;
  Plot* stages_ = new Plot("Error of each stage");
  Plot* iterations_ = new Plot("Error of each iteration");
  QWidget* diagnosis_ = new QWidget;
  QPlainTextEdit* findings_;
  QTableWidget* environments_ = new QTableWidget(0, 3);
};

}  // namespace lockstep::ui
