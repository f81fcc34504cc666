#include <QMessageBox>

#include "tests/ui/fixture.hpp"

namespace lockstep::test {
namespace {

TEST_F(Window, JourneyFromAScanThroughASweepOfTheCentreToAFile) {
  if (!have_data()) return;
  start({.backend = "cpu"});
  drop({data_file("ct/tooth.h5")});
  EXPECT_EQ(canvases().at(0)->picture().plane.width, 640);
  click("ct-parallel");
  EXPECT_EQ(status("recon"), "preview");
  EXPECT_THAT(label("details"), HasSubstr("center 295."));

  click("Sweep center");
  EXPECT_EQ(find<QLineEdit>("Values").text(), "291:301:0.5");
  type("Values", "294:297:1");
  accept_dialog();
  ASSERT_EQ(bench().results->thumbnails->count(), 4);
  click("Export the stack…");
  answer(folder_ / "stack.npy");
  QTest::keyClick(bench().results->thumbnails, Qt::Key_Right);
  keys({"["});
  click("Use this one");
  EXPECT_EQ(find<QAbstractSpinBox>("center").text(), "296");
  keys({"Ctrl+E"});
  answer(folder_ / "slices");

  const Names run{"run", ct_parallel, "--backend",
                  "cpu", "--input",   "scan=" + data_file("ct/tooth.h5")};
  ASSERT_EQ(
      cli(with_option(with_option(run, "--set", {"recon.center=296"}), "-o", {folder_ / "a.npy"}))
          .status,
      0);
  EXPECT_TRUE(same_bits(load(folder_ / "slices.tif"), load(folder_ / "a.npy")));
  Names sweep = run;
  sweep.insert(sweep.end(),
               {"--sweep", "recon.center=294:297:1", "--slice", "z=1", "-o", folder_ / "b.npy"});
  ASSERT_EQ(cli(sweep).status, 0);
  EXPECT_TRUE(same_bits(load(folder_ / "stack.npy"), load(folder_ / "b.npy")));
}

TEST_F(Window, JourneyFromADivergenceToItsCauseAndAReport) {
  start({.backend = "cpu"});
  auto& examples = find<QTreeWidget>("Examples");
  const QTreeWidgetItem* demo = examples.findItems("demo-defect", Qt::MatchExactly).at(0);
  QTest::mouseClick(examples.viewport(), Qt::LeftButton, {},
                    examples.visualItemRect(demo).center());
  settle();
  keys(Qt::Key_F6);
  EXPECT_THAT(flagged(), ElementsAre("smooth diverged highlighted"));
  EXPECT_EQ(bench().list->selected(), "smooth");

  keys({"]"});
  keys(Qt::Key_W);
  const StageReport& stage = *bench().checks.check().report.first_divergence();
  EXPECT_EQ(viewer().cut().at, stage.judgement.worst.value_or(WorstElement()).index);
  EXPECT_THAT(label("reading"), testing::ContainsRegex("Reference .*Result .*[0-9]+ ulp apart"));
  ASSERT_EQ(canvases().size(), 3);
  EXPECT_GT(canvases()[0]->viewport().zoom, 1);
  EXPECT_EQ(canvases()[0]->viewport(), canvases()[2]->viewport());

  click("Diagnose");
  EXPECT_THAT(find<QPlainTextEdit>("diagnosis").toPlainText().toStdString(),
              HasSubstr("every 64 elements"));
  click("Export the report…");
  answer(folder_ / "report");
  EXPECT_THAT(read_text(folder_ / "report.html"),
              testing::AllOf(HasSubstr("First divergence: smooth"), HasSubstr("every 64 elements"),
                             HasSubstr("data:image/png")));

  type("entry", "smooth_corrected");
  EXPECT_EQ(label("verdict"), "");
  EXPECT_EQ(status("minus_log"), "rounding");
  EXPECT_EQ(status("recon"), "");
}

TEST_F(Window, JourneyFromNothingToAPipelineThatTheCommandRuns) {
  start({.backend = "cpu"});
  keys(QKeySequence::New);
  EXPECT_THAT(label("problem"), HasSubstr("no path"));
  type("path", "sample:noise-3x40x50");
  add_stage("median");
  type("size", "5");
  add_stage("gauss");
  type("sigma", "1.5");
  keys({"Ctrl+D"});
  keys({"Alt+Up"});
  keys({"Alt+Up"});
  EXPECT_THAT(rows(), ElementsAre("data", "gaussian_2", "median", "gaussian"));
  const std::string built = pipeline_text(bench().pipeline());
  EXPECT_THAT(built, testing::AllOf(HasSubstr("size = 5"), HasSubstr("sigma = 1.5")));
  for (int i = 0; i < 7; ++i) keys(QKeySequence::Undo);
  EXPECT_THAT(rows(), ElementsAre("data"));
  for (int i = 0; i < 7; ++i) keys({"Ctrl+Shift+Z"});
  EXPECT_EQ(pipeline_text(bench().pipeline()), built);

  EXPECT_TRUE(window_->isWindowModified());
  keys(QKeySequence::Save);
  answer(folder_ / "mine");
  EXPECT_FALSE(window_->isWindowModified());
  select("gaussian");
  keys({"Ctrl+E"});
  answer(folder_ / "window.npy");
  ASSERT_EQ(
      cli({"run", folder_ / "mine.toml", "--backend", "cpu", "-o", folder_ / "command.npy"}).status,
      0);
  EXPECT_TRUE(same_bits(load(folder_ / "window.npy"), load(folder_ / "command.npy")));
  EXPECT_TRUE(window_->close());
}

}  // namespace
}  // namespace lockstep::test
