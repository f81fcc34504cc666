#include "tests/ui/fixture.hpp"

namespace lockstep::test {
namespace {

std::string plugin_pipeline(const std::string& file, const std::string& entry) {
  return "format = 1\n[inputs]\nimage = 'sample:noise-3x4'\n[[stage]]\nkind = 'plugin'\nentry = '" +
         entry + "'\nfile = " + toml_string(file);
}

TEST_F(Window, AgreesWithABackendThatRoundsDifferently) {
  open("cpu");
  type("Backend", test_worker());
  press("compare");
  EXPECT_THAT(flagged(), ElementsAre());
  EXPECT_THAT(label("verdict"),
              testing::AllOf(HasSubstr("Every stage agrees"), HasSubstr("test-worker")));
  EXPECT_EQ(bench().list->selected(), "recon");
  click("Chart");
  EXPECT_EQ(find<ui::Plot>("Error of each stage").chart().ticks.size(), 10);
  choose("Reference", "cpu");
  EXPECT_EQ(label("verdict"), "");
  choose("Backend", "cpu64");
  EXPECT_THAT(label("details"), HasSubstr("float64"));
}

TEST_F(Window, AsksBeforeRunningCodeAndRunsItAgainWhenItChanges) {
  const std::string library = folder_.write("mine.so", read_text(faulty_plugin()));
  open("cpu", folder_.write("p.toml", plugin_pipeline(library, "print")));
  const auto printed = [&] {
    return bench().results->messages->toPlainText().count("copied 12\n");
  };
  press("compare");
  EXPECT_THAT(label("error"), HasSubstr("Nothing was run"));
  EXPECT_EQ(printed(), 0);
  click("Trust and run");
  EXPECT_EQ(printed(), 1);

  std::filesystem::rename(folder_.write("new.so", "not a library"), library);
  EXPECT_TRUE(QTest::qWaitFor([&] { return status("plugin") == "failed"; }, 60'000));
  EXPECT_THAT(label("error"), HasSubstr("mine.so"));
  std::filesystem::rename(folder_.write("new.so", read_text(faulty_plugin())), library);
  EXPECT_TRUE(QTest::qWaitFor([&] { return printed() == 2; }, 60'000));
  type("file", "other.so");
  EXPECT_THAT(label("trust"), HasSubstr("other.so"));
}

TEST_F(Window, RunsAKernelAgainWhenItIsSavedAndShowsTheCompilersErrors) {
  if (!have_backend("cuda")) return;
  const auto write = [&](const std::string& value) {
    return folder_.write("fill.cu",
                         "__global__ void fill(const float* in, float* out, int n) {\n"
                         "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                         "  if (i < n) out[i] = " +
                             value + ";\n}\n");
  };
  start({.backend = "cuda", .trustAll = true});
  drop({write("1")});
  find<QDialog>().accept();
  settle();
  const auto shows = [&](double value) {
    return QTest::qWaitFor(
        [&] { return viewer().isReady() && canvases().at(0)->picture().plane.at(5, 5) == value; },
        60'000);
  };
  EXPECT_TRUE(shows(1)) << label("error") << label("refusal");
  write("two");
  EXPECT_TRUE(QTest::qWaitFor([&] { return status("fill") == "failed"; }, 60'000));
  EXPECT_THAT(label("error"), testing::ContainsRegex("fill.cu.3.*two"));
  write("2");
  EXPECT_TRUE(shows(2));
  EXPECT_EQ(label("error"), "");
}

TEST_F(Window, CancelsAHungStageAndCarriesOn) {
  open("cpu");
  select("flat_field");
  type("Backend", test_worker("minus_log:hang"));
  bench().action("compare")->trigger();
  ASSERT_TRUE(QTest::qWaitFor([&] { return status("minus_log") == "running…"; }, 60'000));
  keys(Qt::Key_Escape);
  EXPECT_EQ(label("verdict") + label("error"), "");
  EXPECT_EQ(status("remove_outliers"), "identical");
  choose("Backend", "cpu");
  press("compare");
  EXPECT_THAT(flagged(), ElementsAre());
}

TEST_F(Window, ShowsACrashAsAMessageAndAsAVerdict) {
  open("cpu");
  type("Backend", test_worker("remove_rings:crash"));
  EXPECT_THAT(label("error"), HasSubstr("Segmentation fault"));
  EXPECT_EQ(status("remove_stripes"), "failed");
  EXPECT_EQ(canvases().at(0)->picture().title, "recon");
  press("compare");
  EXPECT_THAT(flagged(), ElementsAre("remove_stripes failed highlighted"));
  EXPECT_THAT(label("details"), HasSubstr("Segmentation fault"));
}

TEST_F(Window, SaysWhyItUsesTheCpu) {
  qputenv("CUDA_VISIBLE_DEVICES", "-1");
  start({});
  EXPECT_TRUE(
      QTest::qWaitFor([&] { return label("health").starts_with("cuda is unavailable"); }, 60'000));
  open("");
  qunsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(find<QComboBox>("Backend").currentText(), "cpu");
  EXPECT_THAT(label("notice"), HasSubstr("cuda is unavailable"));
  press("compare");
  EXPECT_THAT(label("verdict"), HasSubstr("The GPU was not checked"));
}

TEST_F(Window, RecordsAndVerifiesABaseline) {
  open("cpu");
  press("record");
  answer(folder_ / "good");
  type("Backend", test_worker("minus_log:half"));
  drop({folder_ / "good.h5"});
  EXPECT_THAT(flagged(), ElementsAre("minus_log diverged highlighted"));
  EXPECT_EQ(canvases().at(0)->picture().title, "Recorded");
  EXPECT_GT(window_->findChild<QTableWidget*>("environments")->rowCount(), 1);
  press("exportReport");
  answer(folder_ / "report.json");
  EXPECT_THAT(disagreements(read_text(folder_ / "report.json")),
              ElementsAre("minus_log diverged new"));
  click("Close");
  EXPECT_EQ(rows().front(), "scan");
}

TEST_F(Window, ComparesTwoFoldersOfTaps) {
  python(
      "import numpy as n, os\nfor run in 'ab':\n os.mkdir(run)\n"
      " for i, name in enumerate(['load', 'blur']):\n  v = n.ones((3, 20, 30), 'f')\n"
      "  v[0, 4, 5] += i * (run == 'b')\n  n.save(f'{run}/{i:06}_{name}.npy', v)",
      folder_ / "");
  start({.backend = "cpu"});
  drop({folder_ / "a", folder_ / "b"});
  EXPECT_THAT(flagged(), ElementsAre("blur diverged highlighted"));
  EXPECT_EQ(canvases().at(2)->picture().plane.at(4, 5), 1);
}

TEST_F(Window, OpensWhereTheErrorIsPlainestAndOffersTheCleanChainBelowIt) {
  start({demo_defect, {.inputs = {"scan=sample:ct-parallel-60x2x200"}}, "cpu"});
  keys(Qt::Key_F6);
  ASSERT_THAT(flagged(), ElementsAre("smooth diverged highlighted"));
  const auto error_here = [&] {
    const Shape& at = viewer().cut().at;
    return std::abs(
        canvases().at(2)->picture().plane.at(at[viewer().cut().down], at[viewer().cut().across]));
  };
  const double largest = viewer().item().largestError;
  EXPECT_NEAR(error_here(), largest, 1e-6 * largest);
  const Shape first = viewer().cut().at;
  keys(Qt::Key_N);
  EXPECT_NE(viewer().cut().at, first);
  EXPECT_GT(error_here(), largest / 100);
  EXPECT_EQ(shown<QAbstractButton>("Clean chain"), nullptr);

  select("recon");
  EXPECT_THAT(label("details"), HasSubstr("Both sides had the faulty input from Smooth."));
  const double rounding = peak(canvases().at(2)->picture().plane);
  click("Clean chain");
  EXPECT_EQ(canvases().at(0)->picture().title, "The reference's clean chain");
  EXPECT_GT(peak(canvases().at(2)->picture().plane), 100 * rounding);
}

TEST_F(Window, WritesAReproducer) {
  open(test_worker("minus_log:element"));
  press("reproduce");
  answer(folder_ / "repro");
  EXPECT_THAT(find<QPlainTextEdit>("diagnosis").toPlainText().toStdString(),
              HasSubstr("Reproducer: " + folder_ / "repro"));
  EXPECT_FALSE(std::filesystem::is_empty(folder_ / "repro"));
}

TEST(WindowProgram, SavesAScreenshotAndExitsWithTheVerdictButRunsCodeOnlyWithTrust) {
  const Folder folder;
  Names arguments{folder.write("p.toml", plugin_pipeline(faulty_plugin(), "print")),
                  "--backend",
                  "cpu",
                  "--screenshot",
                  folder / "w.png",
                  "--compare"};
  const Outcome untrusted = RunningProgram("lockstep-gui", arguments).wait();
  EXPECT_EQ(untrusted.status, 2);
  EXPECT_THAT(untrusted.err, HasSubstr("--trust"));
  arguments.back() = "--trust";
  EXPECT_EQ(RunningProgram("lockstep-gui", arguments).wait().status, 0);
  // The shipped examples need no trust.
  arguments.front() = demo_defect;
  arguments.back() = "--compare";
  arguments.insert(arguments.end(), {"--until", "smooth"});
  EXPECT_EQ(RunningProgram("lockstep-gui", arguments).wait().status, 1);
  EXPECT_GT(QImage(QString::fromStdString(folder / "w.png")).width(), 700);
  EXPECT_EQ(RunningProgram("lockstep-gui", {ct_plain, "--input", "scan=absent.h5", "--screenshot",
                                            folder / "w.png"})
                .wait()
                .status,
            2);
}

class PlantedInWindow : public Window, public testing::WithParamInterface<PlantedDefect> {};

TEST_P(PlantedInWindow, IsHighlightedAndSelected) {
  open(test_worker(GetParam().defect));
  press("compare");
  EXPECT_THAT(flagged(), ElementsAre(GetParam().id + " diverged highlighted"));
  EXPECT_EQ(bench().list->selected(), GetParam().id);
  EXPECT_THAT(label("verdict"), HasSubstr("First divergence: " + GetParam().id + "\n"));
}

INSTANTIATE_TEST_SUITE_P(, PlantedInWindow, testing::ValuesIn(planted_defects()),
                         [](const auto& test) { return test_name(test.param.defect); });

TEST_F(Window, ChecksAProgramAndSelectsItsRace) {
  const Path program = installation().programs() / "lockstep-emulated";
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "the watcher was not built";
  start({.backend = "cpu"});
  press("checkProgram");
  type("Command", "./absent");
  accept_dialog();
  EXPECT_THAT(label("refusal"), HasSubstr("There is no program"));
  type("Command", "LD_LIBRARY_PATH=" + shell_word(installation().modules() / "tests/emulator") +
                      " " + shell_word(program) + " plain race");
  accept_dialog();
  ASSERT_TRUE(QTest::qWaitFor([&] { return !label("verdict").empty(); }, 60'000))
      << label("programProblem");
  settle();
  EXPECT_THAT(label("verdict"), testing::ContainsRegex("First defect: .*race"));
  EXPECT_THAT(bench().list->selected(), HasSubstr("race"));
  EXPECT_EQ(viewer().item().referenceTitle, "First run");
}

}  // namespace
}  // namespace lockstep::test
