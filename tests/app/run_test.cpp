#include <cmath>
#include <csignal>
#include <thread>

#include "core/api/inputs/inputs.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RunCommand : public testing::Test {
 protected:
  Names command(const std::string& backend, const std::string& output) {
    return with_option({"run", ct_parallel, "--backend", backend, "-o", out_ / output}, "--input",
                       save_small_scan(in_));
  }

  Folder in_;
  Folder out_;
};

TEST_F(RunCommand, FallsBackToTheCpuAndStoresWhatItUsed) {
  const Outcome outcome = cli({"run", "--select", "row=7:9", ct_parallel, "-o", out_ / "r.h5",
                               "--save", "center=" + out_ / "c.npy", "--save",
                               "recon=" + out_ / "r.tif", "--set", "scan.spacing=0.5"},
                              "export CUDA_VISIBLE_DEVICES=-1");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("using cpu, because cuda is unavailable"));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("center +201\\.[0-9]+\n +geometry +parallel\n +unit +1/mm"));
  EXPECT_THAT(out_.files(), ElementsAre("c.npy", "c.npy.json", "r.h5", "r.tif"));

  const Array volume = load(out_ / "r.h5");
  const double center = load(out_ / "c.npy").at(0);
  EXPECT_NEAR(center, ct::simulated_center, 0.15);
  EXPECT_EQ(volume.spec().attributes,
            (Attributes{{"unit", "1/mm"}, {"geometry", "parallel"}, {"center", center}}));
  EXPECT_EQ(describe(volume.spec()), "float32 (z 2, y 384, x 384)");
  EXPECT_TRUE(same_bits(load(out_ / "r.tif"), volume));
  EXPECT_EQ(load(out_ / "r.tif").spec().attributes, volume.spec().attributes);
}

TEST_F(RunCommand, TheFullPipelineRemovesRingsAndZingers) {
  const auto roughness = [&](const std::string& pipeline) {
    EXPECT_EQ(cli({"run", pipeline, "--backend", "cpu", "--select", "row=6:9", "--set",
                   "fbp_filter.window=ramp", "--set", "recon.size=25", "-o", out_ / "r.npy"})
                  .status,
              0);
    const Array middle = load(out_ / "r.npy");  // The phantom is uniform there.
    return relative_error_within(middle, array_from(middle.spec(), [](Index) { return 0.004; }),
                                 12);
  };
  EXPECT_LT(roughness(ct_parallel), roughness(ct_plain) / 2);
}

TEST_F(RunCommand, CountsDeadPixelsAndStaysFinite) {
  const Names arguments = command("cpu", "r.h5");
  const Array flats = load(in_ / "flats.h5");
  save(in_ / "flats.h5",
       array_from(flats.spec(), [&](Index i) { return i % 96 == 30 ? 0 : flats.at(i); }));
  const Array scan = io::open_inputs(with_overrides(read_pipeline(ct_plain),
                                                    {.inputs = {"scan=" + in_ / "scan.h5"}}))
                         .at("scan")
                         .read({});
  save(in_ / "scan.h5", with_values(scan, {{5, 0}, {700, 0}}));
  const Outcome outcome = cli(arguments);
  EXPECT_THAT(outcome.err,
              HasSubstr("warning: flat_field: 3 detector pixels have a flat at or below the dark"));
  EXPECT_THAT(outcome.err, HasSubstr("warning: minus_log: 2 values are below the floor"));
  EXPECT_TRUE(std::ranges::all_of(values_of(load(out_ / "r.h5")),
                                  [](double value) { return std::isfinite(value); }));
}

TEST_F(RunCommand, AFailureNamesItsStageAndLeavesNothing) {
  for (const auto& [fault, status] : {std::pair("crash", 1), {"error", 1}, {"memory", 3}}) {
    const Outcome outcome = cli(command(test_worker(std::string("fbp_filter:") + fault), "r.npy"));
    EXPECT_EQ(outcome.status, status) << fault;
    EXPECT_THAT(outcome.err, HasSubstr("stage 'fbp_filter' on worker:"));
    EXPECT_THAT(out_.files(), ElementsAre());
  }
}

TEST_F(RunCommand, AFailedWriteKeepsTheEarlierFile) {
  for (const std::string name : {"r.npy", "r.tif", "r.h5"}) {
    const std::string file = out_.write(name, "earlier");
    const Outcome outcome =
        cli(command("cpu", name), "ulimit -f 40; export ASAN_OPTIONS=detect_leaks=0");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write " + file + ": File too large"));
    EXPECT_EQ(read_text(file), "earlier");
  }
  EXPECT_THAT(out_.files(), ElementsAre("r.h5", "r.npy", "r.tif"));
}

TEST_F(RunCommand, ASignalLeavesNoOutputOrWorker) {
  const std::string mark = in_ / "worker";
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    RunningProgram program("lockstep", command(test_worker("minus_log:hang " + mark), "r.h5"));
    ASSERT_TRUE(
        eventually([&] { return !processes_with(std::string("hang") + '\0' + mark).empty(); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(500));  // Most likely into the hang.
    kill(program.pid(), signal);
    EXPECT_EQ(program.wait().status, 128 + signal);
    EXPECT_TRUE(eventually([&] { return processes_with(mark).empty(); })) << signal;
    EXPECT_THAT(out_.files(), ElementsAre());
  }
}

TEST(CommandLine, BadUsageExitsWithTwo) {
  const std::vector<std::pair<Names, std::string>> mistakes{
      {{}, "--help"},
      {{"comapre", ct_plain}, "did you mean 'compare'?"},
      {{"compare", ct_plain, "--bakend", "cpu"}, "did you mean '--backend'?"},
      {{"compare", ct_plain, "--backend", "gpu"}, "did you mean 'cuda'?"},
      {{"compare", ct_plain, "--json", "/dev/stderr"}, "messages go there"},
      {{"compare", ct_plain, "--timeout", "0"}, "above 0"},
      {{"compare", "absent.toml"}, "absent.toml: No such file"},
      {{"run", ct_plain}, "-o FILE"},
      {{"run", ct_plain, "--save", "cneter=c.npy"}, "did you mean 'center'?"},
      {{"stages", "fbp"}, "unknown stage kind"},
      {{"info", "sample:ct"}, "ct-parallel"}};
  for (const auto& [arguments, message] : mistakes) {
    const Outcome outcome = cli(arguments);
    EXPECT_EQ(outcome.status, 2) << join(arguments, " ");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(CommandLine, DescribesStagesFilesAndBackends) {
  EXPECT_THAT(cli({"stages"}).out, HasSubstr("remove_stripes"));
  EXPECT_THAT(cli({"stages", "fbp_filter"}).out, HasSubstr("one of ramp, shepp-logan"));
  EXPECT_THAT(cli({"info", "sample:ct-parallel"}).out,
              HasSubstr("uint16 (angle 480, row 16, column 384)"));
  EXPECT_EQ(cli({"doctor", "--backend", "cpu"}).status, 0);
  EXPECT_THAT(cli({"doctor", "--backend", test_worker("minus_log:element")}).out,
              HasSubstr("starts but fails"));
  const Outcome no_gpu = cli({"doctor"}, "export CUDA_VISIBLE_DEVICES=-1");
  EXPECT_EQ(no_gpu.status, 3);
  EXPECT_THAT(no_gpu.out,
              testing::AllOf(HasSubstr("cpu works"), HasSubstr("cuda is unavailable: ")));
}

TEST(Sweep, StacksWhatSeparateRunsGiveOrWritesNothing) {
  const Folder folder;
  const auto run = [&](Names more) {
    more.insert(more.begin(), {"run", ct_plain, "--backend", "cpu", "--input", small_scan});
    return cli(more);
  };
  ASSERT_EQ(run({"--sweep", "recon.center=30,33", "-o", folder / "stack.h5"}).status, 0);
  ASSERT_EQ(run({"--set", "recon.center=33", "-o", folder / "one.npy"}).status, 0);
  const Array stack = load(folder / "stack.h5");
  const Array one = load(folder / "one.npy");
  EXPECT_EQ(describe(stack.spec()), "float32 (center 2, z 2, y 65, x 65)");
  EXPECT_TRUE(std::ranges::equal(stack.values<float>().subspan(one.size()), one.values<float>()));
  for (const char* bad : {"recon.size=8,9", "recon.centre=1,2", "fbp_filter.window=ramp,x"})
    EXPECT_EQ(run({"--sweep", bad, "-o", folder / "bad.npy"}).status, 2) << bad;
  EXPECT_THAT(folder.files(), testing::ElementsAre("one.npy", "one.npy.json", "stack.h5"));
}

}  // namespace
}  // namespace lockstep::test
