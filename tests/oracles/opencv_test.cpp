// OpenCV is the oracle for the stages whose definitions cite it, and for those that it can do on
// single images of ordinary numbers. docs/architecture.md says why those have a reference of ours.

#include <opencv2/imgproc.hpp>

#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr Index image_height = 45;
constexpr Index image_width = 67;

cv::Mat to_opencv(const Array& image, int type) {
  cv::Mat converted;
  cv::Mat(values_of(image), true).reshape(1, image_height).convertTo(converted, type);
  return converted;
}

std::vector<double> from_opencv(const cv::Mat& image) {
  std::vector<double> values;
  image.reshape(1, 1).convertTo(values, CV_64F);
  return values;
}

Array grey_image() { return random_array(image_spec({image_height, image_width}), 3, -1, 1); }

/// A mask in which about that share of the pixels is 1.
Array random_mask(double share) {
  const Array grey = grey_image();
  return array_from(grey.spec().as(DType::uint8),
                    [&](Index i) { return grey.at(i) < 2 * share - 1 ? 1 : 0; });
}

const std::map<std::string, int> opencv_borders{{"reflect", cv::BORDER_REFLECT},
                                                {"mirror", cv::BORDER_REFLECT_101},
                                                {"nearest", cv::BORDER_REPLICATE},
                                                {"constant", cv::BORDER_CONSTANT}};

/// OpenCV's own ellipse is not the set of the points within a radius.
cv::Mat window_of(const std::string& shape, int size) {
  cv::Mat window(size, size, CV_8U);
  const int radius = size / 2;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x)
      window.at<std::uint8_t>(y + radius, x + radius) =
          shape == "box" || x * x + y * y <= radius * radius ? 1 : 0;
  }
  return window;
}

class OpenCv : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (have_backend(GetParam())) backend_ = open_here(GetParam());
  }

  std::vector<double> run(const std::string& kind, const Array& input,
                          const ParameterValues& parameters = {}) {
    return values_of(apply_stage(*backend_, kind, input, parameters));
  }

  /// `operation` is OpenCV's for that kind with that choice.
  void expect_morphology(const std::string& kind, const ParameterValues::value_type& choice,
                         int operation) {
    const Array image = grey_image();
    for (const auto& [border, opencv_border] : opencv_borders) {
      for (const auto& [shape, size] : {std::pair("box", 5), std::pair("ball", 11)}) {
        cv::Mat expected;
        cv::morphologyEx(to_opencv(image, CV_32F), expected, operation, window_of(shape, size),
                         {-1, -1}, 1, opencv_border, 0);
        EXPECT_EQ(
            run(kind, image, {choice, {"border", border}, {"shape", shape}, {"size", Index{size}}}),
            from_opencv(expected))
            << operation << ", " << border << ", " << shape;
      }
    }
  }

  std::unique_ptr<Backend> backend_;
};

TEST_P(OpenCv, AgreesOnBilateral) {
  const Array image = grey_image();
  for (const double sigma : {0.5, 1.0, 2.0, 3.0}) {
    cv::Mat expected;
    cv::bilateralFilter(to_opencv(image, CV_32F), expected, 0, 0.3, sigma);
    // OpenCV interpolates the weight of a difference in a table.
    EXPECT_THAT(
        run("bilateral", image, {{"sigma", sigma}, {"sigma_range", 0.3}, {"border", "mirror"}}),
        Pointwise(DoubleNear(1e-5), from_opencv(expected)))
        << sigma;
  }
}

TEST_P(OpenCv, AgreesOnEqualize) {
  const Array grey = grey_image();
  const Array image = array_from(grey.spec().as(DType::uint8), [&](Index i) {
    return std::floor(20 + 200 * grey.at(i) * grey.at(i));
  });
  cv::Mat levels;
  cv::equalizeHist(to_opencv(image, CV_8U), levels);
  std::vector<double> expected = from_opencv(levels);
  for (double& level : expected) level /= 255;
  // OpenCV rounds to whole grey levels.
  EXPECT_THAT(run("equalize", image), Pointwise(DoubleNear(0.501 / 255), expected));
}

TEST_P(OpenCv, AgreesOnMorphologyAndTopHat) {
  expect_morphology("morphology", {"op", "erode"}, cv::MORPH_ERODE);
  expect_morphology("morphology", {"op", "dilate"}, cv::MORPH_DILATE);
  expect_morphology("morphology", {"op", "open"}, cv::MORPH_OPEN);
  expect_morphology("morphology", {"op", "close"}, cv::MORPH_CLOSE);
  expect_morphology("top_hat", {"objects", "bright"}, cv::MORPH_TOPHAT);
  expect_morphology("top_hat", {"objects", "dark"}, cv::MORPH_BLACKHAT);
}

TEST_P(OpenCv, AgreesOnDistance) {
  for (const double share : {0.5, 0.99}) {
    const Array mask = random_mask(share);
    cv::Mat expected;
    cv::distanceTransform(to_opencv(mask, CV_8U), expected, cv::DIST_L2, cv::DIST_MASK_PRECISE);
    EXPECT_THAT(run("distance", mask), Pointwise(DoubleNear(1e-5), from_opencv(expected)));
  }
}

TEST_P(OpenCv, AgreesOnTheMomentsOfRegions) {
  const HostResult parts = run_stage(*backend_, "label", {{"input", random_mask(0.5)}});
  const double count = parts.outputs[1].at(0);
  ASSERT_GT(count, 10);
  const Array table =
      run_stage(*backend_, "regions", {{"input", grey_image()}, {"labels", parts.outputs[0]}},
                {{"count", count}})
          .outputs[0];
  const Names columns = table.spec().attributes[attribute::columns];
  const cv::Mat labels = to_opencv(parts.outputs[0], CV_32S);
  for (int row = 0; row < count; ++row) {
    const auto measure = [&](const char* name) {
      return table.at(row * std::ssize(columns) +
                      (std::ranges::find(columns, name) - columns.begin()));
    };
    const cv::Moments moments = cv::moments(labels == row + 1, true);
    cv::Vec2d variances;
    cv::eigen(
        cv::Matx22d(moments.mu20, moments.mu11, moments.mu11, moments.mu02) * (1 / moments.m00),
        variances);
    const std::vector<double> ours{measure("size"), measure("x"), measure("y"),
                                   std::pow(measure("major") / 4, 2),
                                   std::pow(measure("minor") / 4, 2)};
    EXPECT_THAT(
        ours, Pointwise(DoubleNear(1e-9), {moments.m00, moments.m10 / moments.m00,
                                           moments.m01 / moments.m00, variances[0], variances[1]}))
        << row;
  }
}

INSTANTIATE_TEST_SUITE_P(, OpenCv, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
