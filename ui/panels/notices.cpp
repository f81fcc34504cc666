#include "ui/panels/notices.hpp"

#include <QAccessible>
#include <QPushButton>
#include <QToolButton>

#include "ui/strings.hpp"
#include "ui/theme.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {

Notices::Notices() {
  column_->setContentsMargins({});
  column_->setSpacing(2);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void Notices::show(const Notice& notice) {
  dismiss(notice.topic);
  auto* banner = banners_[notice.topic] = new QFrame;
  const QColor color = notice.tone ? verdictColor(*notice.tone) : QColor(0x2b5c96);
  banner->setStyleSheet("QFrame { color: white; border-radius: 3px; background: " + color.name() +
                        " }");
  auto* row = new QHBoxLayout(banner);
  row->setContentsMargins(8, 3, 3, 3);
  if (notice.tone) {
    auto* icon = new QLabel;
    icon->setPixmap(verdictIcon(*notice.tone).pixmap(24));
    row->addWidget(icon);
  }
  QLabel* text = plainLabel(notice.topic, qt(withoutOptions(notice.text)));
  row->addWidget(text, 1);
  for (const Notice::Button& choice : notice.buttons) {
    auto* button = new QPushButton(asCaption(choice.text));
    button->setObjectName(qt(choice.text));
    button->setToolTip(asTip(choice.tip));
    connect(button, &QPushButton::clicked, this, [this, press = choice.press] { attempt(press); });
    row->addWidget(button);
  }
  auto* close = new QToolButton;
  close->setText("×");
  close->setAccessibleName("Dismiss");
  close->setStyleSheet(
      "QToolButton { color: white; border: none; padding: 3px } :focus { border: 1px dotted white "
      "}");
  connect(close, &QToolButton::clicked, this, [this, topic = notice.topic] { dismiss(topic); });
  row->addWidget(close);
  column_->addWidget(banner);
  banner->show();
  QAccessibleEvent alert(text, QAccessible::Alert);
  QAccessible::updateAccessibility(&alert);
}

void Notices::dismiss(const QString& topic) {
  const auto banner = banners_.extract(topic);
  if (!banner) return;
  banner.mapped()->hide();
  banner.mapped()->deleteLater();  // One of its own buttons may be the caller.
}

}  // namespace lockstep::ui
