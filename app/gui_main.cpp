#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QImageWriter>
#include <QSettings>
#include <QTimer>
#include <cstdio>

#include "app/arguments.hpp"
#include "app/interrupt.hpp"
#include "core/base/text.hpp"
#include "core/io/outputs.hpp"
#include "ui/main_window.hpp"

namespace {

using namespace lockstep;

/// Qt aborts without a display, and a screenshot needs none.
void choose_platform(bool screenshot) {
  for (const char* variable : {"DISPLAY", "QT_QPA_PLATFORM"}) {
    if (!qEnvironmentVariableIsEmpty(variable)) return;
  }
  if (!screenshot && !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    return void(qputenv("QT_QPA_PLATFORM", "wayland"));
  if (!screenshot)
    throw Unavailable(
        "there is no X or Wayland display; use lockstep compare or --screenshot FILE, or name "
        "another Qt "
        "platform in QT_QPA_PLATFORM");
  qputenv("QT_QPA_PLATFORM", "offscreen");
  // That platform warns of each size hint, since it has no window manager.
  qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& text) {
    if (!text.contains("propagateSizeHints")) std::fprintf(stderr, "%s\n", qPrintable(text));
  });
}

/// The tarball's Fontconfig would look for its settings where it was built.
void use_system_font_settings() {
  if (qEnvironmentVariableIsEmpty("FONTCONFIG_PATH") && QDir("/etc/fonts").exists())
    qputenv("FONTCONFIG_PATH", "/etc/fonts");
}

/// The tarball brings a font, for hosts that have none.
void use_bundled_font() {
  const QDir fonts(QApplication::applicationDirPath() + "/../share/lockstep/fonts");
  if (!fonts.exists()) return;
  for (const QString& file : fonts.entryList(QDir::Files))
    QFontDatabase::addApplicationFont(fonts.filePath(file));
  QApplication::setFont(QFont("DejaVu Sans", QApplication::font().pointSize()));
}

QByteArray picture_format(const std::string& file) {
  QByteArray format = QByteArray::fromStdString(lower_case(io::Path(file).extension())).mid(1);
  if (!QImageWriter::supportedImageFormats().contains(format)) {
    throw InputError("cannot write " + file + ": its name must end in .png");
  }
  return format;
}

ExitStatus show_window(const Arguments& arguments, const std::stop_token& stop) {
  const bool screenshot = !arguments.screenshot.empty();
  io::Outputs outputs;
  if (screenshot) outputs.reserve(arguments.screenshot);
  const QByteArray format = screenshot ? picture_format(arguments.screenshot) : QByteArray();

  // A picture does not depend on how the user left the window, and leaves no trace there.
  std::optional<TemporaryFolder> settings;
  if (screenshot)
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope,
                       QString::fromStdString(settings.emplace().path()));

  ui::Settings chosen{arguments.subject,   arguments.overrides, arguments.backend_or(""),
                      arguments.reference, arguments.timeout,   arguments.require_identical,
                      arguments.repeats,   arguments.trust,     arguments.memory,
                      use_installation()};
  if (arguments.memory) chosen.memoryLimit = *arguments.memory / 2;
  chosen.other = arguments.other;
  ui::MainWindow window(chosen);
  ui::Workbench& bench = window.bench();
  if (arguments.compare) {
    QObject::connect(
        &bench.session, &ui::Session::planned, &bench,
        [&] { bench.attempt([&] { bench.checks.compare(); }); }, Qt::SingleShotConnection);
  }
  QTimer settled;
  settled.callOnTimeout([&] {
    if (!bench.session.jobs.isBusy()) QApplication::exit();
  });
  settled.setInterval(100);  // The layout needs a moment to settle.
  if (screenshot)
    QObject::connect(&bench.session.jobs, &ui::Jobs::finished, &settled,
                     qOverload<>(&QTimer::start));
  const std::stop_callback on_signal(stop, [] {
    QMetaObject::invokeMethod(qApp, [] { QApplication::exit(); }, Qt::QueuedConnection);
  });
  window.show();
  QApplication::exec();
  Monitor{stop}.check();
  if (!screenshot) return ExitStatus::done;
  if (bench.session.jobs.isBusy()) throw Cancelled();
  if (!bench.failure.empty())
    std::fprintf(stderr, "lockstep-gui: %s\n", printable(bench.failure).c_str());

  outputs.write(arguments.screenshot, [&](const io::Path& path) {
    QImageWriter writer(QString::fromStdString(path), format);
    if (!writer.write(window.grab().toImage()))
      throw InputError(writer.errorString().toStdString());
  });
  outputs.commit();
  return bench.outcome;
}

}  // namespace

int main(int argc, char** argv) {
  const Interrupt interrupt;
  try {
    const auto arguments = parse_window_line(argc, argv);
    if (!arguments) return 0;
    choose_platform(!arguments->screenshot.empty());
    use_system_font_settings();
    int name_only = 1;
    const QApplication application(name_only, argv);
    QApplication::setApplicationName("Lockstep");
    QApplication::setOrganizationName("lockstep");
    QApplication::setApplicationDisplayName("Lockstep");
    QApplication::setDesktopFileName("lockstep");
    QApplication::setStyle("Fusion");
    use_bundled_font();
    return static_cast<int>(show_window(*arguments, interrupt.token()));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep-gui: %s\n", printable(message_of(error)).c_str());
    interrupt.pass_on();
    return static_cast<int>(exit_status_of(error));
  }
}
