#include "ui/work/recovery.hpp"

#include <QDir>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

QDir recoveryFolder() {
  return {QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery"};
}

std::unique_ptr<QLockFile> lockFor(const QString& copy) {
  auto lock = std::make_unique<QLockFile>(copy + ".open");
  lock->setStaleLockTime(0);  // The lock is stale only once its process has gone.
  return lock;
}

void keepCopy(const QString& copy, const Pipeline& pipeline, const std::string& name,
              const std::filesystem::path& file, const std::string& onDisk) {
  QSettings kept(copy, QSettings::IniFormat);
  kept.setValue("name", qt(name));
  kept.setValue("file", qt(file.native()));
  kept.setValue("text", qt(saved_text(pipeline, recoveryFolder().filesystemPath())));
  kept.setValue("onDisk", QByteArray::fromStdString(onDisk));
  kept.sync();
  if (kept.status() != QSettings::NoError)
    throw InputError("cannot keep a copy of unsaved work in " + copy.toStdString());
}

}  // namespace

Recovery::Recovery(Document& document)
    : document_(document),
      copy_(recoveryFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".ini")),
      lock_(lockFor(copy_)) {
  connect(&document.history, &QUndoStack::indexChanged, this, &Recovery::update);
  connect(&document.history, &QUndoStack::cleanChanged, this, &Recovery::update);
}

Recovery::~Recovery() {
  jobs.shutDown();
  if (abandoned_ || !document_.isModified()) QFile::remove(copy_);
}

void Recovery::update() {
  jobs.submit(Jobs::Queue::plan, [this, modified = document_.isModified(), name = document_.name(),
                                  file = document_.file(), onDisk = document_.onDisk,
                                  pipeline = document_.pipeline()](const Job&) {
    if (!modified) return void(QFile::remove(copy_));
    recoveryFolder().mkpath(".");
    if (!lock_->isLocked()) lock_->tryLock();
    keepCopy(copy_, pipeline, name, file, onDisk);
  });
}

QFileInfoList Recovery::copies() {
  return recoveryFolder().entryInfoList({"*.ini"}, QDir::Files, QDir::Time);
}

std::vector<Recovery::Orphan> Recovery::orphans() {
  std::vector<Orphan> found;
  for (const QFileInfo& file : copies()) {
    std::shared_ptr<QLockFile> lock = lockFor(file.filePath());
    if (!lock->tryLock()) continue;
    const QSettings kept(file.filePath(), QSettings::IniFormat);
    found.push_back({file.filePath(), kept.value("name").toString().toStdString(), lock});
  }
  return found;
}

void Recovery::Orphan::restore(Document& document) const {
  const QSettings kept(copy, QSettings::IniFormat);
  document.reset(parse_pipeline(kept.value("text").toString().toStdString(), name,
                                recoveryFolder().filesystemPath()),
                 kept.value("file").toString().toStdString());
  document.onDisk = kept.value("onDisk").toByteArray().toStdString();
  document.history.resetClean();
  discard();
}

void Recovery::Orphan::discard() const { QFile::remove(copy); }

}  // namespace lockstep::ui
