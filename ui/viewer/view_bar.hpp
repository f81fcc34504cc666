#pragma once

#include <QAction>
#include <QComboBox>
#include <QMenu>
#include <QToolBar>

#include "ui/viewer/canvas.hpp"

namespace lockstep::ui {

/// The toolbar that sets how a viewer shows its array.
class ViewBar : public QToolBar {
  Q_OBJECT

 public:
  ViewBar();

  struct Traits {
    bool picture = false;
    bool curve = false;
    bool volume = false;
    bool complex = false;
    bool compared = false;
    bool channels = false;
    bool labels = false;
    bool worst = false;
    bool badPlaces = false;
    bool solid = false;  ///< It is shown in 3-D.
  };

  /// Hides the controls that do not apply to the array.
  void offer(const Traits& array);

  /// Adds the actions to a menu, which makes their shortcuts work anywhere in the window.
  void addTo(QMenu& menu);

  [[nodiscard]] view::ColourMap map() const;
  [[nodiscard]] view::Part part() const { return static_cast<view::Part>(part_->currentIndex()); }
  [[nodiscard]] view::DifferenceMode gap() const {
    return static_cast<view::DifferenceMode>(gap_->currentIndex());
  }
  [[nodiscard]] Mark::Kind tool() const;

 private:
  QAction* add(const char* name, const QString& text, const QString& shortText, const QString& keys,
               bool checkable = false);
  QComboBox* addChoice(const QString& name, const QStringList& items);

  QList<std::pair<QAction*, QString>> keys_;
  QHash<QComboBox*, QAction*> holders_;
  QComboBox* map_ = addChoice("Colour map", {"grey", "inverted", "viridis", "inferno"});
  QComboBox* part_ = addChoice("Part", {"magnitude", "phase", "real", "imaginary"});

 public:
  QAction* const automatic = add("auto", "&Auto contrast", "Auto", "A");
  QAction* const logarithmic = add("log", "&Log scale", "Log", "L", true);
  QAction* const orthogonal = add("ortho", "&Orthogonal planes", "Ortho", "O", true);
  QAction* const solid = add("solid", "&3-D view", "3-D", "3", true);
  QAction* const shaded = add("shaded", "&Shade the 3-D view", "Shaded", "S", true);
  QAction* const blend = add("blend", "Blend the c&hannels in colour", "Blend", "M", true);
  QAction* const labels = add("labels", "Labels in colo&ur over the image", "Labels", "K", true);
  QAction* const line = add("line", "Line &profile (or Ctrl+drag)", "Profile", "I", true);
  QAction* const region = add("region", "Draw a &region (or Shift+drag)", "Region", "R", true);
  QAction* const fit = add("fit", "&Fit to the window", "Fit", "0");
  QAction* const zoomIn = add("zoomIn", "Zoom &in", "", "+; =");
  QAction* const zoomOut = add("zoomOut", "Zoom o&ut", "", "-");
  QAction* const next = add("nextSlice", "&Next slice", "", "]; .");
  QAction* const previous = add("previousSlice", "Pre&vious slice", "", "[; ,");
  QAction* const worst = add("worst", "Go to the &worst element", "Worst", "W");
  QAction* const nextBad = add("nextBad", "Go to the ne&xt bad place", "Next", "N");
  QAction* const flicker = add("flicker", "Flic&ker reference and result", "Flicker", "F");
  QAction* const single = add("single", "One lar&ge picture", "Large", "1", true);
  QAction* const difference =
      add("showDifference", "&Difference in the result's place", "", "D", true);
  QAction* const sameScale =
      add("sameScale", "Difference with the images' &contrast", "Same contrast", "C", true);

 private:
  QComboBox* gap_ = addChoice("Difference", {"signed", "absolute", "in envelopes"});

 Q_SIGNALS:
  void valuesChanged();  ///< The shown values changed, so the levels must be chosen again.
  void lookChanged();
};

}  // namespace lockstep::ui
