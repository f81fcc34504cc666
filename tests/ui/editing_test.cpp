#include <QMessageBox>
#include <QMimeData>
#include <QSettings>

#include "tests/ui/fixture.hpp"
#include "ui/wording.hpp"

namespace lockstep::test {
namespace {

const std::string blur =
    "# Mine.\nformat = 1\n\n[inputs]\nimage = \"sample:noise-3x40x50\"\n\n"
    "[[stage]]\nkind = \"median\"\nsize = 3 # small\n\n[[stage]]\nkind = \"gaussian\"\n";

TEST_F(Window, RefusesABadValueInPlace) {
  open("cpu", folder_.write("p.toml", blur));
  select("median");
  type("size", "4");
  EXPECT_THAT(label("size error"), HasSubstr("odd integer"));
  EXPECT_FALSE(window_->isWindowModified());
  type("size", "5");
  EXPECT_EQ(label("size error"), "");
  QTest::keyClick(&find<QWidget>("size"), Qt::Key_Up);
  keys(QKeySequence::Save);
  EXPECT_THAT(read_text(folder_ / "p.toml"),
              testing::AllOf(HasSubstr("# Mine.\n"), HasSubstr("size = 7 # small")));
}

TEST_F(Window, SkipsRewiresRenamesDragsAndDeletes) {
  open("cpu", folder_.write("p.toml", blur));
  const auto input_of = [&](const char* id) {
    return find_named(bench().session.partial_plan().plan.steps, id)->inputs.at("input");
  };
  select("median");
  keys(Qt::Key_Space);
  EXPECT_EQ(status("median"), "skipped");
  EXPECT_EQ(input_of("gaussian"), "image");
  keys(Qt::Key_Space);
  keys(Qt::Key_F2);
  auto* name = bench().list->findChild<QLineEdit*>();
  QTest::keyClicks(name, "clean");
  QTest::keyClick(name, Qt::Key_Return);
  QApplication::processEvents();
  settle();
  EXPECT_EQ(input_of("gaussian"), "clean.output");
  select("gaussian");
  choose("input", "image");
  EXPECT_EQ(input_of("gaussian"), "image");
  keys(QKeySequence::Undo);

  StageModel& model = bench().model;
  const std::unique_ptr<QMimeData> dragged(model.mimeData({model.index(2, 0)}));
  model.dropMimeData(dragged.get(), Qt::MoveAction, 1, 0, {});
  settle();
  EXPECT_EQ(input_of("clean"), "gaussian.output");
  press("delete");
  EXPECT_THAT(rows(), ElementsAre("image", "clean"));
}

TEST_F(Window, ShowsWhatAStageLacksAndKeepsTheRestWorking) {
  open("cpu", folder_.write("p.toml", blur));
  add_stage("flat_field");
  EXPECT_EQ(status("flat_field"), "problem");
  EXPECT_THAT(label("problem"), HasSubstr("flats"));
  EXPECT_EQ(canvases().at(0)->picture().title, "gaussian");
}

TEST_F(Window, AsksAboutUnsavedWork) {
  open("cpu", folder_.write("p.toml", blur));
  type("sigma", "3");
  EXPECT_FALSE(window_->close());
  click_in_message(QMessageBox::Cancel);
  drop({ct_plain});
  click_in_message(QMessageBox::Cancel);
  EXPECT_THAT(rows(), ElementsAre("image", "median", "gaussian"));
  EXPECT_FALSE(window_->close());
  click_in_message(QMessageBox::Save);
  EXPECT_FALSE(window_->isVisible());
  EXPECT_THAT(read_text(folder_ / "p.toml"), HasSubstr("sigma = 3"));
  start({.backend = "cpu"});
  EXPECT_EQ(label("recovery"), "");
  EXPECT_EQ(find<QTreeWidget>("Recent files").topLevelItem(0)->text(0), "p.toml");
}

TEST_F(Window, RecoversWorkAfterAnEndThatAskedNothing) {
  open("cpu", folder_.write("p.toml", blur));
  type("sigma", "3");
  ASSERT_TRUE(QTest::qWaitFor([&] { return !ui::Recovery::copies().empty(); }));
  EXPECT_TRUE(ui::Recovery::orphans().empty());
  start({.backend = "cpu"});
  EXPECT_THAT(label("recovery"), HasSubstr("p.toml"));
  click("Recover");
  EXPECT_EQ(label("recovery"), "");
  EXPECT_TRUE(window_->isWindowModified());
  EXPECT_EQ(read_text(folder_ / "p.toml"), blur);
  keys(QKeySequence::Save);
  EXPECT_THAT(read_text(folder_ / "p.toml"), HasSubstr("sigma = 3"));
}

TEST_F(Window, FollowsItsFileUnlessThatWouldLoseWork) {
  open("cpu", folder_.write("p.toml", blur));
  std::ignore = folder_.write("p.toml", blur + "[[stage]]\nkind = 'flip'\n");
  EXPECT_TRUE(QTest::qWaitFor([&] { return rows().size() == 4; }));
  type("sigma", "3");
  std::ignore = folder_.write("p.toml", blur);
  EXPECT_TRUE(QTest::qWaitFor([&] { return !label("changed").empty(); }));
  EXPECT_EQ(rows().size(), 4);
  keys(QKeySequence::Save);
  EXPECT_EQ(read_text(folder_ / "p.toml"), blur);
  click("Replace it");
  EXPECT_THAT(read_text(folder_ / "p.toml"), HasSubstr("sigma = 3"));
}

TEST_F(Window, SaysThatAStageMustComeFirstAndDeletesOnlyFromTheList) {
  open("cpu");
  find<QWidget>("center").setFocus();
  find<QWidget>("Sweep center").setFocus();
  keys(QKeySequence::Delete);
  EXPECT_EQ(rows().back(), "recon");
  select("center");
  press("down");
  press("down");
  EXPECT_THAT(label("error"), HasSubstr("Remove stripes: stage 'center' must come before"));
}

TEST_F(Window, DoesNotSaveTheCommandLinesChangesOverTheFileUnasked) {
  start({folder_.write("p.toml", blur), {.until = "median"}, "cpu"});
  keys(QKeySequence::Save);
  answer(folder_ / "q.toml");
  EXPECT_EQ(read_text(folder_ / "p.toml"), blur);
  EXPECT_EQ(read_pipeline(folder_ / "q.toml").stages.size(), 1);
}

TEST_F(Window, AsksWhichArrayAndForTheRestOfAScan) {
  start({.backend = "cpu"});
  python(
      "import h5py\nwith h5py.File('two.h5', 'w') as f: f['a'] = [[1, 2]] * 3; f['b'] = [[1.] * 9] "
      "* 7",
      folder_ / "");
  drop({folder_ / "two.h5"});
  accept_dialog();
  EXPECT_THAT(label("details"), HasSubstr("float64 (y 7, x 9)"));

  Names parts;
  for (const std::string& input : save_small_scan(folder_))
    parts.push_back(input.substr(input.find('=') + 1));
  drop(parts);
  type("First angle", "0");
  accept_dialog();
  EXPECT_THAT(label("refusal"), HasSubstr("either"));
  type("First angle", "");
  accept_dialog();
  click("ct-plain");
  EXPECT_THAT(label("details"), HasSubstr("(z 3, y 96, x 96)"));
}

TEST_F(Window, KeepsItsWorkWhenAFileIsBad) {
  open("cpu", folder_.write("p.toml", blur));
  drop({folder_.write("q.toml", "format = 1\n[[stage]]\nkind = '<b>medain'")});
  EXPECT_THAT(label("error"), HasSubstr("q.toml:3:8: unknown stage kind '<b>medain'"));
  drop({folder_.write("cut.npy", "\x93NUMPY")});
  EXPECT_THAT(label("error"), HasSubstr("cut.npy"));
  EXPECT_THAT(rows(), ElementsAre("image", "median", "gaussian"));
  EXPECT_TRUE(viewer().isReady());
}

TEST_F(Window, RemembersItsThemeAndItsMemoryLimitAndFitsALaptop) {
  open("cpu", folder_.write("p.toml", blur));
  press("dark");
  press("memory");
  type("Limit", "64");
  accept_dialog();
  keys(Qt::Key_F6);
  EXPECT_LT(window_->minimumSizeHint().width(), 1366);
  EXPECT_LT(window_->minimumSizeHint().height(), 700);
  for (const QWidget* widget : window_->findChildren<QWidget*>()) {
    const bool named =
        !widget->accessibleName().isEmpty() || !widget->parentWidget()->accessibleName().isEmpty();
    if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus) ||
        widget->inherits("QAbstractButton"))
      continue;
    EXPECT_TRUE(named) << widget->metaObject()->className();
  }
  ASSERT_TRUE(window_->close());
  start({.backend = "cpu"});
  EXPECT_LT(window_->palette().window().color().lightness(), 100);
  EXPECT_EQ(bench().session.settings().memoryLimit, 64 << 20);
}

TEST(Wording, NamesFieldsInPlaceOfOptions) {
  EXPECT_EQ(ui::inWords("psf_cleaning"), "PSF cleaning");
  EXPECT_EQ(ui::withoutOptions("give --set recon.min_size=3, or --input flats=FILE."),
            "give “Min size” = 3 under “Recon”, or a file for “Flats”.");
  EXPECT_EQ(ui::withFewDigits("center 295.83419 in a_1.23456.tif"),
            "center 295.83 in a_1.23456.tif");
}

}  // namespace
}  // namespace lockstep::test
