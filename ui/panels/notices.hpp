#pragma once

#include <QFrame>
#include <QVBoxLayout>
#include <functional>
#include <map>

#include "core/verify/compare/judge.hpp"

namespace lockstep::ui {

struct Notice {
  struct Button {
    std::string text;
    std::function<void()> press;
    std::string tip;
  };

  QString topic;  ///< A notice replaces an earlier one with the same topic.
  std::string text;
  std::optional<Verdict> tone;
  std::vector<Button> buttons;
};

/// Banners across the window, which ask or inform without blocking the user.
class Notices : public QWidget {
 public:
  Notices();

  void show(const Notice& notice);
  void dismiss(const QString& topic);

  /// Runs a button's action, and may catch what that throws.
  std::function<void(const std::function<void()>&)> attempt;

 private:
  QVBoxLayout* column_ = new QVBoxLayout(this);
  std::map<QString, QFrame*> banners_;
};

}  // namespace lockstep::ui
