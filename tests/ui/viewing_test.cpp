#include <cmath>

#include "tests/ui/fixture.hpp"

namespace lockstep::test {
namespace {

TEST_F(Window, ReadsMeasuresAndSlicesAVolume) {
  save(folder_ / "ramp.npy", array_from(image_spec({4, 10, 10}), [](Index i) {
         return i == 211 ? NAN : static_cast<double>(i);
       }));
  open("cpu", folder_ / "ramp.npy");
  ui::Canvas& canvas = *canvases().at(0);
  EXPECT_EQ(colour_at(canvas, {1, 1}), view::not_finite_colour);
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.positionOf({3, 4}).toPoint());
  EXPECT_THAT(label("reading"), HasSubstr("(z 2, y 3, x 4)   234"));
  keys({"]"});
  QTest::keyClick(&canvas, Qt::Key_Right);
  EXPECT_THAT(label("reading"), HasSubstr("(z 3, y 3, x 5)   335"));

  drag(canvas, {2, 2}, {3, 4}, Qt::ShiftModifier);
  EXPECT_THAT(label("statistics"), HasSubstr("6 elements, mean 328,"));
  drag(canvas, {0, 1}, {2, 1}, Qt::ControlModifier);
  EXPECT_THAT(find<ui::Plot>("profile").chart().curves.at(0).values, ElementsAre(301, 311, 321));

  type("high", "400");
  type("low", "390");
  EXPECT_EQ(colour_at(canvas, {5, 5}), qRgb(0, 0, 0));
  keys(Qt::Key_A);
  EXPECT_EQ(canvas.shading().levels, (view::Levels{300, 399}));
  keys(Qt::Key_O);
  ASSERT_EQ(canvases().size(), 3);
  EXPECT_EQ(canvases()[0]->picture().plane.at(1, 7), 137);
  EXPECT_EQ(canvases()[2]->picture().plane.at(7, 1), 175);
  keys({"Ctrl+Shift+E"});
  answer(folder_ / "figure");
  EXPECT_GT(QImage(QString::fromStdString(folder_ / "figure.png")).width(), 2 * canvas.width());
}

TEST_F(Window, FollowsItsDataAndExportsOnlyWhatWasShown) {
  const auto write = [&](double value) {
    save(folder_ / "a.npy", array_from(image_spec({9, 9}), [=](Index) { return value; }));
  };
  write(1);
  open("cpu", folder_ / "a.npy");
  add_stage("median");
  keys({"Ctrl+E"});
  write(2);
  EXPECT_TRUE(QTest::qWaitFor([&] { return canvases().at(0)->picture().plane.at(4, 4) == 2; }));
  export_as(folder_ / "b.npy");
  EXPECT_THAT(label("refusal"), HasSubstr("Nothing was exported"));
}

TEST_F(Window, KeepsASweepApartFromAVolumeOfItsShape) {
  open("cpu", "sample:noise-4x4x8");
  add_stage("gaussian");
  choose("plane", "z, x");
  drag(*canvases().at(0), {1, 1}, {2, 3}, Qt::ShiftModifier);
  click("Sweep sigma");
  type("Values", "1:4:1");
  accept_dialog();
  EXPECT_EQ(viewer().cut().down, 1);
  click("Back");
  EXPECT_EQ(viewer().cut().down, 0);
  keys(Qt::Key_T);
  EXPECT_EQ(bench().results->thumbnails->count(), 2);
  type("sigma", "3");
  EXPECT_EQ(bench().results->thumbnails->count(), 0);
}

TEST_F(Window, ShowsNumbersCurvesTablesAndComplexParts) {
  open("cpu");
  select("center");
  EXPECT_THAT(label("number"), testing::StartsWith("center\n"));
  choose("output", "center.cost");
  EXPECT_GT(find<ui::Plot>("curve").chart().grid.first, 0);

  open("cpu", "data/pipelines/least-squares.toml");
  choose("method", "cgls");
  choose("output", "solve.residuals");
  EXPECT_TRUE(find<ui::Plot>("curve").chart().logarithmic);
  keys(Qt::Key_F6);
  click("Chart");
  EXPECT_GT(find<ui::Plot>("Error of each iteration").chart().curves.at(1).values.at(2), 0);

  open("cpu", "data/pipelines/denoise-segment.toml");
  select("regions");
  QAbstractItemModel* table = find<QTableView>().model();
  const QAbstractItemModelTester tester(table,
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_GT(table->rowCount(), 1);
  EXPECT_EQ(table->headerData(0, Qt::Horizontal), "label");

  open("cpu", "sample:kspace");
  choose("Part", "phase");
  EXPECT_NEAR(canvases().at(0)->shading().levels.high, 3.14159, 1e-5);
}

TEST_F(Window, OpensOnOneBadPixelWhichStaysVisible) {
  open(test_worker("backproject:element"));
  keys(Qt::Key_F6);
  ASSERT_EQ(canvases().size(), 3);
  EXPECT_THAT(viewer().cut().at, ElementsAre(2, 13, 68));
  ui::Canvas& difference = *canvases()[2];
  EXPECT_EQ(canvases()[0]->shading(), canvases()[1]->shading());
  EXPECT_EQ(difference.picture().plane.at(13, 68), difference.shading().levels.high);
  EXPECT_TRUE(difference.picture().plane.peaks);
  choose("Difference", "in envelopes");
  EXPECT_GT(difference.picture().plane.at(13, 68), 64);
  EXPECT_LT(difference.picture().plane.at(13, 69), 64);
  const double result = canvases()[1]->picture().plane.at(13, 68);
  keys(Qt::Key_F);
  EXPECT_EQ(canvases()[0]->picture().plane.at(13, 68), result);
  EXPECT_EQ(canvases()[1]->picture().title, "Reference (cpu64)");
}

TEST_F(Window, ShowsBeforeAgainstAfterAndHoldsAStage) {
  open("cpu");
  select("remove_stripes");
  keys(Qt::Key_B);
  EXPECT_EQ(canvases().at(0)->picture().title, "Before (remove_beam_decay)");
  select("recon");
  EXPECT_TRUE(find<ui::Viewer>("before").isReady());
  keys(Qt::Key_B);
  keys(Qt::Key_H);
  const double before = canvases().at(0)->picture().plane.at(48, 48);
  select("fbp_filter");
  choose("window", "hann");
  EXPECT_EQ(canvases().at(0)->picture().title, "recon");
  EXPECT_NE(canvases().at(0)->picture().plane.at(48, 48), before);
}

TEST_F(Window, TracesAChangeARegionAndEachOptionalStage) {
  open("cpu");
  keys(Qt::Key_P);
  select("remove_stripes");
  type("center", "20");
  EXPECT_EQ(canvases().at(0)->picture().title, "Pinned");
  select("recon");
  click("Compare every stage");
  EXPECT_EQ(status("minus_log"), "identical");
  EXPECT_EQ(status("recon"), "changed");
  EXPECT_EQ(bench().list->selected(), "center");
  press("unpin");

  const auto captions = [&] {
    Names all;
    for (int i = 0; i < bench().results->thumbnails->count(); ++i)
      all.push_back(bench().results->thumbnails->item(i)->text().toStdString());
    return all;
  };
  select("recon");
  drag(*canvases().at(0), {40, 40}, {50, 60}, Qt::ShiftModifier);
  keys(Qt::Key_T);
  EXPECT_THAT(captions(),
              ElementsAre("scan", "flat_field", "remove_outliers", "minus_log", "remove_beam_decay",
                          "remove_stripes", "align_axis", "fbp_filter", "recon"));
  keys({"Shift+T"});
  EXPECT_THAT(captions(),
              ElementsAre("all stages", "without remove_outliers", "without remove_beam_decay",
                          "without remove_stripes", "without align_axis"));
  keys({"]"});
  const double shown = canvases().at(0)->picture().plane.at(45, 45);
  click("Use this one");
  EXPECT_EQ(status("remove_outliers"), "skipped");
  EXPECT_EQ(canvases().at(0)->picture().plane.at(45, 45), shown);
}

TEST_F(Window, OpensAShippedPipelineByItsName) {
  start({"ct-plain", {.inputs = {"scan=sample:ct-parallel-40x2x65"}}, "cpu"});
  EXPECT_THAT(viewer().item().spec.shape(), ElementsAre(2, 65, 65));
}

TEST_F(Window, TurnsAVolumeByTheMouse) {
  // A rod along x, which is a dot when it is seen from its end.
  save(folder_ / "rod.npy",
       array_from(image_spec({21, 21, 21}), [](Index i) { return i / 21 == 220 ? 5 : 1; }));
  open("cpu", folder_ / "rod.npy");
  keys(Qt::Key_3);
  auto& volume = find<ui::VolumeView>("volume");
  const auto bright_pixels = [&] {
    EXPECT_TRUE(QTest::qWaitFor([&] { return !volume.isBusy(); }, 60'000));
    return std::ranges::count_if(sample(volume.picture().plane),
                                 [](double value) { return value > 3; });
  };
  const Index from_the_side = bright_pixels();
  EXPECT_GT(from_the_side, 100);
  EXPECT_EQ(volume.shading().levels, (view::Levels{1, 5}));
  const QPoint middle = volume.rect().center();
  const QPoint end = middle + QPoint(std::min(volume.width(), volume.height()) / 3, 0);
  QTest::mousePress(&volume, Qt::LeftButton, {}, middle);
  QTest::mouseMove(&volume, end);
  QTest::mouseRelease(&volume, Qt::LeftButton, {}, end);
  EXPECT_LT(bright_pixels(), from_the_side / 2);
  keys(Qt::Key_S);
  bright_pixels();
  EXPECT_GT(peak(volume.picture().plane), 1.5);
  EXPECT_EQ(volume.picture().title, "data, shaded");
  // The picture comes from the chosen backend.
  bench().session.setBackend("worker:false");
  settle();
  EXPECT_TRUE(QTest::qWaitFor([&] { return !volume.isBusy(); }, 60'000));
  EXPECT_THAT(volume.picture().title.toStdString(),
              testing::HasSubstr("worker:false is unavailable"));
  bench().session.setBackend("cpu");
  settle();
  EXPECT_GT(bright_pixels(), 0);
  keys(Qt::Key_3);
  EXPECT_EQ(canvases().at(0)->picture().plane.width, 21);
}

TEST_F(Window, BlendsChannelsInColour) {
  ArraySpec spec = image_spec({2, 8, 8});
  spec.axes[0].name = "c";
  save(folder_ / "two.h5",
       array_from(spec, [](Index i) { return i < 64 ? i % 8 < 4 : i % 64 < 32; }));
  open("cpu", folder_ / "two.h5");
  ui::Canvas& canvas = *canvases().at(0);
  const QRgb first = colour_at(canvas, {6, 1});
  const QRgb second = colour_at(canvas, {1, 6});
  EXPECT_NE(first, second);
  EXPECT_FALSE(qIsGray(first));
  EXPECT_EQ(colour_at(canvas, {1, 1}), first | second);
  EXPECT_EQ(colour_at(canvas, {6, 6}), qRgb(0, 0, 0));
  keys(Qt::Key_M);
  EXPECT_TRUE(qIsGray(colour_at(canvas, {6, 1})));
}

TEST_F(Window, GivesThePictureMostOfASmallScreen) {
  open("cpu", demo_defect);
  window_->resize(1366, 720);
  settle();
  EXPECT_GE(canvases().at(0)->height(), 0.6 * window_->height());
  keys(Qt::Key_F6);
  EXPECT_GE(canvases().at(0)->height(), 0.6 * window_->height());
}

}  // namespace
}  // namespace lockstep::test
