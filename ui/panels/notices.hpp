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

  QString topic;  ///< It replaces an earlier notice of the same.
  std::string text;
  std::optional<Verdict> tone;
  std::vector<Button> buttons;
};

/// Banners across the window, which ask and tell without stopping the user.
class Notices : public QWidget {
 public:
  Notices();

  void show(const Notice& notice);
  void dismiss(const QString& topic);

  /// What presses a button; it may catch what that throws.
  std::function<void(const std::function<void()>&)> attempt;

 private:
  QVBoxLayout* column_ = new QVBoxLayout(this);
  std::map<QString, QFrame*> banners_;
};

}  // namespace lockstep::ui
