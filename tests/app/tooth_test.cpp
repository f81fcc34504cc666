// The main job, on a real scan, through the command line.

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

class Tooth : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { std::ignore = have_backend(GetParam()) && have_data(); }

  static Names on_tooth(const Names& arguments) {
    return with_option(with_option(arguments, "--input", {"scan=" + data_file("ct/tooth.h5")}),
                       "--backend", {GetParam()});
  }
};

TEST_P(Tooth, ComparesCleanAndFindsTheAxis) {
  const Outcome outcome = cli(on_tooth({"compare", ct_parallel, "--json", "-"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report["verdict"], "rounding");
  EXPECT_TRUE(report["first_divergence"].is_null());
  const nlohmann::json& center = report["stages"].at(5);
  EXPECT_EQ(center["id"], "center");
  EXPECT_GT(center["value"], 295.3);
  EXPECT_LT(center["value"], 296.5);
}

TEST_P(Tooth, MatchesScikitImage) {
  const Folder folder;
  const Outcome outcome = cli(on_tooth({"run", ct_plain, "--set", "recon.center=296", "--set",
                                        "recon.size=593", "-o", folder / "r.npy"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(relative_error_within(load(folder / "r.npy"),
                                  load(data_file("ct/tooth_fbp_skimage.npy")), 0.95 * 296),
            0.005);
}

INSTANTIATE_TEST_SUITE_P(, Tooth, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
