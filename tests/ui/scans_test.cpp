// Marking scans, and writing their results.

#include <QMessageBox>
#include <numeric>

#include "core/pipeline/edit.hpp"
#include "tests/ui/fixture.hpp"
#include "ui/panels/queue_table.hpp"

namespace lockstep::test {
namespace {

TEST_F(Window, TheAxisIsDraggedAndMovesWithACropOfTheScan) {
  open("cpu");
  const auto centre = [&](const char* stage) {
    return edit::text_of(*find_named(bench().pipeline().stages, stage), "center");
  };
  select("minus_log");
  ui::Canvas& canvas = *canvases().at(0);
  const auto axis = canvas.overlay().axis;
  const double found = axis ? axis->column : 0;
  drag(canvas, {60, std::lround(found)}, {60, 55});
  settle();
  EXPECT_NEAR(parse_number(centre("recon")).value_or(0), 55, 0.3);
  EXPECT_EQ(centre("fbp_filter"), centre("recon"));

  const double dragged = parse_number(centre("recon")).value_or(0);
  select("scan");
  drag(*canvases().at(0), {10, 8}, {30, 90}, Qt::ShiftModifier);
  keys(Qt::Key_X);
  EXPECT_THAT(viewer().item().spec.shape(), ElementsAre(120, 3, 83));
  EXPECT_EQ(parse_number(centre("recon")), dragged - 8);
  select("recon");
  EXPECT_TRUE(viewer().isReady()) << label("error");
}

TEST_F(Window, ARegionOfAirHasNoAttenuationInAnyView) {
  open("cpu");
  for (const Index last : {2, 4}) {
    select("minus_log");
    drag(*canvases().at(0), {10, 0}, {30, last}, Qt::ShiftModifier);
    keys({"Shift+A"});
  }
  EXPECT_EQ(std::ranges::count(rows(), "air"), 1);
  select("remove_beam_decay");
  keys({"Ctrl+E"});
  export_as(folder_ / "levelled.npy");
  const Array levelled = load(folder_ / "levelled.npy");
  for (const Index view : {0, 50, 119}) {
    const Numbers air = values_of(crop(levelled, {{view, view + 1}, {0, 3}, {0, 5}}));
    EXPECT_NEAR(std::accumulate(air.begin(), air.end(), 0.0), 0, 1e-5)
        << pipeline_text(bench().pipeline());
  }
}

TEST_F(Window, AVolumeOfInterestHasTheValuesOfTheWhole) {
  const auto zoom_to = [&](view::Point corner, Index size) {
    const double before = canvases().at(0)->picture().plane.at(corner.y + 3, corner.x + 7);
    drag(*canvases().at(0), corner, {corner.y + size - 1, corner.x + size - 1}, Qt::ShiftModifier);
    keys(Qt::Key_V);
    EXPECT_EQ(viewer().item().spec.extent(2), size);
    EXPECT_NEAR(canvases().at(0)->picture().plane.at(3, 7), before, 1e-4 * std::abs(before));
  };
  open("cpu");
  const std::optional<double> center = viewer().item().spec.attributes[attribute::center];
  zoom_to({20, 44}, 30);
  EXPECT_EQ(viewer().item().spec.attributes[attribute::center], center);
  EXPECT_EQ(bench().session.partial_plan().plan.specs.at("recon.output").extent(2), 56);
  start({"data/pipelines/ct-cone.toml", {.inputs = {"scan=sample:ct-cone-40x16x64"}}, "cpu"});
  zoom_to({14, 24}, 21);
  zoom_to({5, 2}, 10);
}

TEST_F(Window, AChangeOfTheRingRemovalRerunsOnlyTheRowInView) {
  start({ct_parallel, {.inputs = {"scan=sample:ct-parallel-40x64x65"}}, "cpu"});
  select("remove_stripes");
  EXPECT_EQ(find<QComboBox>("plane").currentText(), "angle, column");
  type("center", "30");
  select("recon");
  for (const char* stage : {"flat_field", "remove_stripes", "recon"})
    EXPECT_EQ(status(stage), "preview") << stage;
}

TEST_F(Window, AsksBeforeAnExportReplacesAFileAndNeverReplacesItsInput) {
  save(folder_ / "a.npy", array_of({2, 2}, {1, 2, 3, 4}));
  const std::string old = folder_.write("b.npy", "old");
  open("cpu", folder_ / "a.npy");
  keys({"Ctrl+E"});
  export_as(folder_ / "a.npy");
  EXPECT_THAT(label("refusal"), HasSubstr("input"));
  export_as(old);
  click_in_message(QMessageBox::No);
  EXPECT_EQ(read_text(old), "old");
  accept_dialog();
  click_in_message(QMessageBox::Yes);
  finish_writing();
  EXPECT_THAT(values_of(load(old)), ElementsAre(1, 2, 3, 4));
}

TEST_F(Window, TheQueueCarriesOnPastABadFileAndSkipsWhatIsDone) {
  for (const int i : {1, 3})
    save(folder_ / (std::to_string(i) + ".npy"), random_array(image_spec({9, 9}), i));
  std::ignore = folder_.write("2.npy", "damaged");
  open("cpu", folder_ / "1.npy");
  add_stage("median");
  press("queue");
  auto& table = static_cast<ui::QueueTable&>(find<QTreeWidget>("Inputs"));
  for (const char* name : {"1.npy", "2.npy", "3.npy"})
    table.add({QString::fromStdString(folder_ / name)});
  type("Write into", folder_ / "out");
  choose("Format", "NumPy");
  click("Start");
  finish_writing();
  EXPECT_EQ(label("totals"), "2 done, 1 failed") << label("refusal");
  EXPECT_TRUE(same_bits(load(folder_ / "out/3_median.npy"),
                        apply_stage(*open_here("cpu"), "median", load(folder_ / "3.npy"))));
  click("Start");
  finish_writing();
  EXPECT_EQ(label("totals"), "2 done before, 1 failed");
}

}  // namespace
}  // namespace lockstep::test
