#include <QMessageBox>

#include <fmt/format.h>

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
  export_as(folder_ / "stack.npy");
  QTest::keyClick(bench().results->thumbnails, Qt::Key_Right);
  keys({"["});
  click("Use this one");
  EXPECT_EQ(find<QAbstractSpinBox>("center").text(), "296");
  keys({"Ctrl+E"});
  export_as(folder_ / "slices.tif");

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
  export_as(folder_ / "window.npy");
  ASSERT_EQ(
      cli({"run", folder_ / "mine.toml", "--backend", "cpu", "-o", folder_ / "command.npy"}).status,
      0);
  EXPECT_TRUE(same_bits(load(folder_ / "window.npy"), load(folder_ / "command.npy")));
  EXPECT_TRUE(window_->close());
}

TEST_F(Window, JourneyFromAFolderOfTiffsToACroppedStackOf16Bits) {
  const std::string scan = write_scan_folder("bone");
  start({.backend = "cpu"});
  drop({scan});
  EXPECT_EQ(find<QLineEdit>("Last angle").text(), "180");
  accept_dialog();
  EXPECT_THAT(label("scan"),
              testing::AllOf(HasSubstr("90 views (tomo_"), HasSubstr("1 flat (flat_"),
                             HasSubstr("1 dark (dark_"), HasSubstr("to 178°")));
  click("ct-parallel");
  drag(*canvases().at(0), {20, 20}, {50, 60}, Qt::ShiftModifier);
  drag(*canvases().at(0), {35, 40}, {45, 45});  // It is moved,
  drag(*canvases().at(0), {60, 65}, {69, 74});  // and its corner is pulled out.
  keys(Qt::Key_X);
  EXPECT_EQ(bench().list->selected(), "crop");
  keys({"Ctrl+E"});
  choose("Format", "Folder of TIFF slices");
  choose("Bit depth", "16 bits");
  choose("Range", "Contrast in view");
  EXPECT_THAT(label("size"), HasSubstr("in 6 files"));
  const view::Levels levels = viewer().shading().levels;
  export_as(folder_ / "slices/");

  ASSERT_EQ(cli({"run", ct_parallel, "--backend", "cpu", "--input", "scan=" + scan, "--set",
                 "angles.start=0", "--set", "angles.stop=178", "-o", folder_ / "whole.npy"})
                .status,
            0);
  EXPECT_EQ(python(fmt::format(R"(import glob, numpy, tifffile
stack = tifffile.imread(sorted(glob.glob('slices/*.tif')))
low, high = {}, {}
expected = numpy.clip((numpy.load('whole.npy')[:, 30:70, 25:75] - low) / (high - low), 0, 1) * 65535
print(stack.dtype, stack.shape, abs(stack - expected).max() < 1, stack.min(), stack.max()))",
                               levels.low, levels.high),
                   folder_ / ""),
            "uint16 (6, 40, 50) True 0 65535\n");
}

TEST_F(Window, JourneyFromNucleiToColouredLabelsAndATable) {
  if (!have_data()) return;
  start({.backend = "cpu"});
  drop({data_file("microscopy/nuclei_2d.tif")});
  click("denoise-segment");
  ui::Canvas& canvas = *canvases().at(0);
  auto& table = find<QTableView>("objects");
  const int count = table.model()->rowCount();
  EXPECT_NEAR(count, 125, 15);
  const auto label_in_row = [&](int row) { return table.model()->index(row, 0).data().toInt(); };

  table.selectRow(count / 2);
  settle();
  const view::Point centre{viewer().cut().at[0], viewer().cut().at[1]};
  EXPECT_EQ(canvas.overlay().pickedLabel, label_in_row(count / 2));
  EXPECT_EQ(canvas.picture().labels.value_or(canvas.picture().plane).at(centre.y, centre.x),
            label_in_row(count / 2));
  table.selectRow(0);
  EXPECT_FALSE(qIsGray(colour_at(canvas, centre)));
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.positionOf(centre).toPoint());
  EXPECT_EQ(table.currentIndex().row(), count / 2);

  select("regions");
  keys({"Ctrl+E"});
  export_as(folder_ / "nuclei.csv");
  EXPECT_EQ(load(folder_ / "nuclei.csv").spec().extent(0), count);
}

TEST_F(Window, JourneyFromACaptureToItsFirstBadLaunch) {
  start({.backend = "cpu"});
  press("openCapture");
  answer(std::filesystem::absolute("tests/data/captures/wrong"));
  EXPECT_THAT(label("capture"), HasSubstr("launches"));
  EXPECT_EQ(canvases().size(), 0);  // Its buffers have no known shape, so they are curves.
  EXPECT_FALSE(bench().form->isVisible());
  click("Compare with a good one…");
  answer(std::filesystem::absolute("tests/data/captures/good"));
  EXPECT_THAT(label("verdict"), testing::ContainsRegex("First divergence: .*scale"));
  EXPECT_THAT(label("details"), HasSubstr("Its argument 3 is 1.71, and was 1.7."));

  keys(Qt::Key_Y);
  type("Shape", "50 x 40");
  accept_dialog();
  EXPECT_THAT(label("refusal"), HasSubstr("take 8000 bytes"));
  type("Shape", "25 x 40");
  accept_dialog();
  ASSERT_EQ(canvases().size(), 3);
  const double good = canvases()[0]->picture().plane.at(12, 7);
  EXPECT_NEAR(canvases()[1]->picture().plane.at(12, 7) / good, 1.71 / 1.7, 1e-6);
  EXPECT_EQ(bench().outcome, ExitStatus::diverged);

  click("Close");
  keys(QKeySequence::New);
  EXPECT_TRUE(bench().form->isVisible());
}

}  // namespace
}  // namespace lockstep::test
