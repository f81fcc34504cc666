#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QSlider>
#include <QTest>
#include <QTreeView>
#include <cmath>

#include "tests/support/program.hpp"
#include "ui/main_window.hpp"
#include "ui/plane_canvas.hpp"
#include "ui/stage_view.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using ui::StageModel;

class Window : public testing::Test {
 protected:
  void open(const std::string& backend, const std::string& pipeline = ct_parallel) {
    window_ = std::make_unique<ui::MainWindow>(
        ui::Settings{.pipeline = pipeline,
                     .overrides = {.inputs = save_small_scan(folder_)},
                     .backend = backend});
    tester_ = std::make_unique<QAbstractItemModelTester>(
        &model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
    window_->show();
    settle();
  }

  void settle() {
    ASSERT_TRUE(QTest::qWaitFor([&] { return !window_->session().isBusy(); }, 300'000));
  }

  void press(const char* action) {
    ASSERT_TRUE(find<QAction>(action).isEnabled()) << action;
    find<QAction>(action).trigger();
  }

  template <class T>
  T& find(const QString& name = {}) {
    return *window_->findChild<T*>(name);
  }

  StageModel& model() { return window_->session().model(); }
  std::string label(const char* name) {
    return find<QLabel>(name).isVisible() ? find<QLabel>(name).text().toStdString() : "";
  }
  std::string cell(int row, int column) {
    return model().index(row, column).data().toString().toStdString();
  }
  std::string selected() { return cell(find<QTreeView>().currentIndex().row(), StageModel::Stage); }

  /// "ID VERDICT" for each row that does not agree or is highlighted.
  Names flagged() {
    Names rows;
    for (int row = 0; row < model().rowCount(); ++row) {
      const std::string status = cell(row, StageModel::Status);
      const bool lit = model().index(row, 0).data(Qt::BackgroundRole).isValid();
      if (lit || (status != "identical" && status != "rounding")) {
        rows.push_back(cell(row, StageModel::Stage) + " " + status + (lit ? " highlighted" : ""));
      }
    }
    return rows;
  }

  Folder folder_;
  std::unique_ptr<ui::MainWindow> window_;
  std::unique_ptr<QAbstractItemModelTester> tester_;
};

TEST_F(Window, AgreesWithABackendThatRoundsDifferently) {
  open("cpu");
  find<QComboBox>("Backend").setCurrentText(QString::fromStdString(test_worker()));
  press("compare");
  settle();
  EXPECT_THAT(flagged(), ElementsAre());
  EXPECT_THAT(label("banner"),
              testing::AllOf(HasSubstr("Every stage agrees"), HasSubstr("test-worker")));
  EXPECT_EQ(selected(), "recon");
}

TEST_F(Window, AsksBeforeRunningCodeAndShowsWhatItPrints) {
  const std::string stage = "\n[[stage]]\nkind = 'plugin'\nentry = 'print'\nfile = ";
  const std::string start = "format = 1\n[inputs]\nscan = 'absent'\nimage = 'sample:noise-3x4'";
  const std::string file =
      folder_.write("p.toml", start + stage + toml_string(faulty_plugin()) + "\ninput = 'image'");
  const auto answer = [&](QMessageBox::ButtonRole role) {
    settle();
    auto* question = window_->findChild<QMessageBox*>();
    ASSERT_NE(question, nullptr);
    EXPECT_EQ(cell(0, StageModel::Status), "");
    for (QAbstractButton* button : question->buttons()) {
      if (question->buttonRole(button) == role) button->click();
    }
    settle();
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  };
  open("cpu", file);
  press("compare");
  answer(QMessageBox::RejectRole);
  EXPECT_THAT(label("banner"), HasSubstr("Nothing was run"));
  press("run");
  answer(QMessageBox::AcceptRole);
  EXPECT_EQ(cell(0, StageModel::Status), "done");
  press("compare");
  settle();
  EXPECT_EQ(cell(0, StageModel::Status), "identical");
  EXPECT_EQ(find<QPlainTextEdit>("printed").toPlainText(), "copied 12\n");

  // An edit that brings in other code is asked about again.
  std::ignore = folder_.write("p.toml", start + stage + "'other.so'");
  press("compare");
  answer(QMessageBox::RejectRole);
}

TEST(WindowProgram, RunsCodeOnlyWithTrust) {
  const Folder folder;
  Names arguments{"data/pipelines/demo-defect.toml",
                  "--backend",
                  "cpu",
                  "--until",
                  "smooth",
                  "--compare",
                  "--screenshot",
                  folder / "w.png"};
  const Outcome untrusted = Program("lockstep-gui", arguments).wait();
  EXPECT_EQ(untrusted.status, 2);
  EXPECT_THAT(untrusted.err, HasSubstr("--trust"));
  arguments.emplace_back("--trust");
  EXPECT_EQ(Program("lockstep-gui", arguments).wait().status, 1);
}

TEST_F(Window, OpensOnTheWorstElementAndSlides) {
  open(test_worker("backproject:element"));
  press("compare");
  settle();
  const ui::PlaneCanvas& difference = find<ui::PlaneCanvas>("difference");
  EXPECT_EQ(find<QSlider>().value(), 2);
  EXPECT_EQ(difference.content().marker, QPoint(68, 13));
  const double largest = difference.content().contrast.high;
  EXPECT_EQ(difference.content().plane.values.at(13 * 96 + 68), largest);
  QTest::keyClick(&find<QSlider>(), Qt::Key_Left);
  EXPECT_EQ(difference.content().marker, std::nullopt);
  EXPECT_LT(difference.content().contrast.high, largest / 100);
}

TEST_F(Window, RunsShowsEveryStageAndSaves) {
  open("cpu");
  press("run");
  settle();
  for (int row = 0; row < model().rowCount(); ++row) {
    find<QTreeView>().setCurrentIndex(model().index(row, 0));
    EXPECT_EQ(cell(row, StageModel::Status), "done");
    EXPECT_GT(find<ui::PlaneCanvas>("result").content().plane.values.size(), 90);
    EXPECT_FALSE(window_->grab().isNull());
  }
  window_->session().save(*find<ui::StageView>().result(), folder_ / "saved.h5");
  settle();
  EXPECT_TRUE(same_bits(load(folder_ / "saved.h5"), model().entry(6).results.at(0)));
}

TEST_F(Window, CancelsAHungStageAndCarriesOn) {
  open(test_worker("minus_log:hang"));
  press("compare");
  ASSERT_TRUE(QTest::qWaitFor([&] { return cell(2, StageModel::Status) == "running…"; }, 60'000));
  EXPECT_FALSE(find<QAction>("run").isEnabled());
  press("cancel");
  settle();
  EXPECT_EQ(label("banner"), "");
  EXPECT_EQ(cell(1, StageModel::Status), "identical");
  find<QComboBox>("Backend").setCurrentText("cpu");
  press("compare");
  settle();
  EXPECT_THAT(flagged(), ElementsAre());
}

TEST_F(Window, ShowsACrashAsAVerdict) {
  open(test_worker("remove_stripes:crash"));
  press("compare");
  settle();
  EXPECT_THAT(flagged(), ElementsAre("remove_stripes failed highlighted"));
  EXPECT_THAT(label("details"), HasSubstr("Segmentation fault"));
}

TEST_F(Window, ShowsAMistakeInThePipeline) {
  open("cpu", folder_.write("p.toml", "format = 1\n[[stage]]\nkind = '<b>medain'"));
  EXPECT_THAT(label("banner"), HasSubstr("p.toml:3:8: unknown stage kind '<b>medain'"));
  EXPECT_EQ(find<QLabel>("banner").textFormat(), Qt::PlainText);
}

TEST_F(Window, SaysWhyItUsesTheCpu) {
  qputenv("CUDA_VISIBLE_DEVICES", "-1");
  open("");
  qunsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(find<QComboBox>("Backend").currentText(), "cpu");
  EXPECT_THAT(label("notice"), HasSubstr("cuda is unavailable"));
}

TEST_F(Window, SavesAScreenshotAndExitsWithTheVerdict) {
  const Names arguments{ct_parallel, "--backend",    test_worker("minus_log:half"),
                        "--compare", "--screenshot", folder_ / "w.png"};
  EXPECT_EQ(Program("lockstep-gui", with_option(arguments, "--input", save_small_scan(folder_)))
                .wait()
                .status,
            1);
  EXPECT_GT(QImage(QString::fromStdString(folder_ / "w.png")).width(), 700);
}

class PlantedInWindow : public Window, public testing::WithParamInterface<PlantedDefect> {};

TEST_P(PlantedInWindow, IsHighlightedAndSelected) {
  open(test_worker(GetParam().defect));
  press("compare");
  settle();
  EXPECT_THAT(flagged(), ElementsAre(GetParam().id + " diverged highlighted"));
  EXPECT_EQ(selected(), GetParam().id);
  EXPECT_THAT(label("banner"), HasSubstr("First divergence: " + GetParam().id + "\n"));
}

INSTANTIATE_TEST_SUITE_P(, PlantedInWindow, testing::ValuesIn(planted_defects()),
                         [](const auto& test) { return test_name(test.param.defect); });

TEST(Plane, IsCutAlongAnyAxis) {
  const Array array = array_from(image_spec({2, 3, 4}), [](Index i) { return i; });
  const ui::Slicing slicing(array.spec(), 1);
  EXPECT_EQ(slicing.count(), 3);
  EXPECT_THAT(slicing.plane(array, 2).values, ElementsAre(8, 9, 10, 11, 20, 21, 22, 23));
  EXPECT_EQ(slicing.sliceOf({1, 2, 3}), 2);
  EXPECT_EQ(slicing.pointOf({1, 2, 3}), QPoint(3, 1));
}

TEST(Plane, OneWrongPixelAndNanSurviveShrinking) {
  ui::Plane plane{64, 64, std::vector<double>(4096)};
  plane.values[9] = -3;
  plane.values[63] = std::nan("");
  const QImage image = ui::render(plane, ui::signedContrastOf(plane), ui::ColorMap::Signed, 8);
  EXPECT_EQ(image.pixel(0, 0), qRgb(255, 255, 255));
  EXPECT_EQ(image.pixel(1, 0), qRgb(20, 80, 180));
  EXPECT_EQ(image.pixel(7, 0), qRgb(255, 0, 255));
}

}  // namespace
}  // namespace lockstep::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  return RUN_ALL_TESTS();
}
