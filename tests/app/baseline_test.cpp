#include <csignal>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/array/checksum.hpp"
#include "core/base/random.hpp"
#include "core/stages/catalog.hpp"
#include "core/verify/baseline/file.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/program.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Baselines : public testing::Test {
 protected:
  static Outcome with(Names arguments, const Names& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cli(arguments);
  }

  Outcome record(const std::string& backend, const Names& more = {}) {
    return with({"record", ct_parallel, "--input", small_scan, "--backend", backend, "-o", file_},
                more);
  }

  Outcome verify(const Names& more = {}) { return with({"verify", file_, "--json", "-"}, more); }

  /// A pipeline whose plugin is a copy, so that it can go or change.
  std::string own_code(
      const std::string& entry,
      const std::string& reference = "reference = { kind = 'convolve', border = 'nearest' }") {
    std::filesystem::copy_file(installation().modules() / "examples/smooth_rows.so",
                               folder_ / "mine.so",
                               std::filesystem::copy_options::overwrite_existing);
    return folder_.write(entry + ".toml",
                         fmt::format("format = 1\n[inputs]\nimage = 'sample:noise-9x200'\nweights "
                                     "= {{ values = [0.25, 0.5, 0.25] }}\n"
                                     "[[stage]]\nid = 'smooth'\nkind = 'plugin'\nfile = "
                                     "'mine.so'\nentry = '{}'\n{}\n[[stage]]\nkind = 'gaussian'\n",
                                     entry, reference));
  }

  Folder folder_;
  std::string file_ = folder_ / "good.h5";
};

TEST_F(Baselines, ReplayOnTheirOwnWithTheSameBits) {
  {
    const Folder gone;
    ASSERT_EQ(with(with_option({"record", ct_parallel, "--backend", "cpu", "-o", file_}, "--input",
                               save_small_scan(gone)),
                   {"--select", "row=1:3", "--skip", "remove_outliers", "--set", "recon.size=33",
                    "--set", "scan.spacing=0.5"})
                  .status,
              0);
  }
  const Outcome outcome = verify();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["verdict"], "identical");
  EXPECT_EQ(report["backend"]["name"], "cpu");
  EXPECT_EQ(report["stages"].size(), 9);
  EXPECT_EQ(report["stages"][8]["coverage"], 1);
  EXPECT_THAT(report["environment_changes"], IsEmpty());
}

TEST_F(Baselines, HoldWhatRunGivesInAFormThatH5pyReads) {
  record("cpu");
  cli({"run", ct_parallel, "--input", small_scan, "--backend", "cpu", "-o", folder_ / "recon.npy"});
  EXPECT_EQ(
      python(R"(
import h5py, numpy, tomllib
file = h5py.File('good.h5')
recon = file['stages/recon']
print(file.attrs['lockstep_baseline_format'], file['environment'].attrs['backend'].decode(), file['inputs/scan'].dtype)
print(tomllib.loads(file['pipeline'][()].decode())['stage'][-1]['center'], recon.attrs['seconds'] > 0)
print(numpy.array_equal(recon['output'], numpy.load('recon.npy')), recon['output'].attrs['xxh3'].decode()))",
             folder_ / ""),
      fmt::format("1 cpu uint16\n@center True\nTrue {}\n", checksum(load(folder_ / "recon.npy"))));
}

TEST_F(Baselines, TellRoundingFromARealChangeAndSayWhichSideIsWrong) {
  record("cpu");
  const Outcome rounded = verify({"--backend", test_worker()});
  EXPECT_EQ(rounded.status, 0);
  EXPECT_EQ(json::parse(rounded.out)["verdict"], "rounding");
  EXPECT_THAT(rounded.err, HasSubstr("backend  cpu  ->  reordered"));
  EXPECT_EQ(verify({"--backend", test_worker(), "--require", "identical"}).status, 1);

  const Outcome changed = verify({"--backend", test_worker("fbp_filter:element")});
  EXPECT_EQ(changed.status, 1);
  EXPECT_THAT(disagreements(changed.out), ElementsAre("fbp_filter diverged new"));
  EXPECT_THAT(changed.err, HasSubstr("The new result is wrong: cpu64 agrees with the old one."));

  record(test_worker("remove_rings:element"));
  EXPECT_THAT(disagreements(verify().out), ElementsAre("remove_stripes diverged old"));
  EXPECT_THAT(disagreements(verify({"--backend", test_worker("remove_rings:half")}).out),
              ElementsAre("remove_stripes diverged both"));
}

TEST_F(Baselines, AWrongChoiceInTheRecordingIsFound) {
  record(test_worker("find_axis:element"), {"--until", "center"});
  EXPECT_THAT(disagreements(verify().out), ElementsAre("center diverged old"));
}

TEST_F(Baselines, CodeThatRoundsCountsDoesNotWidenItsOwnLimit) {
  const auto pipeline = [&](const std::string& entry, const std::string& more) {
    return folder_.write(
        "p.toml", fmt::format("format = 1\n[inputs]\na = {{ values = [[2049, 3001, 2000, 4000]] "
                              "}}\n[[stage]]\nkind = 'plugin'\nfile = '{}'\nentry = '{}'\n{}",
                              faulty_plugin(), entry, more));
  };
  cli({"record", pipeline("copy", ""), "--backend", "cpu", "-o", file_});
  EXPECT_THAT(disagreements(verify({"--code", pipeline("even_counts", "")}).out),
              ElementsAre("plugin diverged unknown"));

  // Another reference is another question, so the old answer was not wrong.
  cli({"record", pipeline("copy", "reference = { kind = 'arithmetic', value = 0 }"), "--backend",
       "cpu", "-o", file_});
  EXPECT_THAT(
      disagreements(
          verify({"--code",
                  pipeline("scale",
                           "reference = { kind = 'arithmetic', op = 'multiply', value = 1.25 }")})
              .out),
      ElementsAre("plugin diverged neither"));
}

TEST_F(Baselines, AreVerifiedAcrossPrecisions) {
  record("cpu64");
  EXPECT_EQ(json::parse(verify().out)["verdict"], "identical");
  EXPECT_THAT(disagreements(verify({"--backend", test_worker()}).out), IsEmpty());
  record(test_worker());
  EXPECT_THAT(disagreements(verify({"--backend", "cpu64"}).out), IsEmpty());
}

TEST_F(Baselines, AChangedSettingIsNobodysFault) {
  record("cpu");
  const Outcome outcome = verify({"--set", "fbp_filter.window=hann", "--set", "recon.size=9"});
  EXPECT_THAT(disagreements(outcome.out),
              ElementsAre("fbp_filter diverged neither", "recon reshaped"));
  EXPECT_THAT(outcome.err, HasSubstr(R"(window was "shepp-logan" and is "hann")"));
}

TEST_F(Baselines, ACrashAndASlowStageAreReported) {
  record("cpu", {"--until", "minus_log"});
  const Outcome outcome = verify({"--backend", test_worker("flat_field:crash"), "--backend",
                                  test_worker("minus_log:slow"), "--repeat", "2"});
  EXPECT_THAT(disagreements(outcome.out), ElementsAre("flat_field failed"));
  EXPECT_THAT(outcome.err, HasSubstr("B: minus_log has become"));
  EXPECT_EQ(json::parse(outcome.out)["stages"][5]["slower"], true);
}

TEST_F(Baselines, NeverRunARecordedCommand) {
  record(fmt::format("worker:touch {}; exec {}", folder_ / "ran", test_worker().substr(7)),
         {"--until", "flat_field"});
  ASSERT_TRUE(std::filesystem::remove(folder_ / "ran"));
  EXPECT_EQ(json::parse(verify().out)["backend"]["name"], "cpu");
  EXPECT_THAT(folder_.files(), ElementsAre("good.h5"));
}

TEST_F(Baselines, CanBeKeptSmallAndThenStateTheirCoverage) {
  const Names large{"record",    ct_parallel, "--input", "scan=sample:ct-parallel-60x40x65",
                    "--backend", "cpu",       "-o",      file_,
                    "--max-size"};
  ASSERT_EQ(with(large, {"600kB"}).status, 0);
  EXPECT_LT(std::filesystem::file_size(file_), 660'000);
  const Outcome outcome = verify();
  EXPECT_EQ(json::parse(outcome.out)["stages"][0]["coverage"], 0.1);
  EXPECT_THAT(outcome.err, HasSubstr("Coverage: 10% of the data, row 18:22 of 40."));
  EXPECT_THAT(with(large, {"10kB"}).err,
              HasSubstr("the least that can be recorded is 139.8 kB (row 19:20 of 40)"));

  const std::string product = folder_.write("p.toml",
                                            "format = 1\n[inputs]\na = 'sample:noise-90x90'\nright "
                                            "= 'sample:waves-90x90'\n[[stage]]\nkind = 'matmul'\n");
  EXPECT_THAT(cli({"record", product, "--backend", "cpu", "-o", file_, "--max-size", "40kB"}).out,
              HasSubstr("(y 40:50 of 90)"));
}

TEST_F(Baselines, ThatAreCutShortEditedOrTooNewAreRefused) {
  record("cpu");
  const std::string whole = read_text(file_);
  const auto refused = [&](const std::string& bytes, const std::string& edit = "") {
    write_file(file_, bytes);
    if (!edit.empty())
      python("import h5py\nfile = h5py.File('good.h5', 'r+')\n" + edit, folder_ / "");
    const Outcome outcome = verify();
    EXPECT_EQ(outcome.status, 2);
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(refused(whole.substr(0, whole.size() - 1)), HasSubstr("is damaged or cut short"));
  EXPECT_THAT(refused(""), HasSubstr("is not a baseline"));
  EXPECT_THAT(refused(whole, "file['stages/minus_log/output'][3, 1, 4] = 7"),
              HasSubstr("stages/minus_log/output does not match its checksum"));
  EXPECT_THAT(refused(whole, "del file['stages/center/cost']"),
              HasSubstr("does not hold center.cost"));
  EXPECT_THAT(refused(whole, "file.attrs['lockstep_baseline_format'] = 2; del file['stages']"),
              HasSubstr("format 2, which needs a newer Lockstep"));
}

TEST_F(Baselines, AChangedByteIsRefusedOrChangesNothing) {
#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler unwatched;  // HDF5 leaks the headers that fail their checksums.
#endif
  const std::string pipeline = folder_.write(
      "p.toml", "format = 1\n[inputs]\na = 'sample:noise-3x5'\n[[stage]]\nkind = 'fft2'\n");
  cli({"record", pipeline, "--backend", "cpu", "-o", file_});
  const auto contents = [&] {
    const baseline::Unpacked opened(io::open_baseline(file_));
    const Step& step = opened.plan.steps.at(0);
    return fmt::format("{} {} {} {} {}", opened.record.pipeline, opened.record.stages.at(0).seconds,
                       fmt::join(values_of(opened.case_of(step, {}, {}).inputs.at("input")), " "),
                       fmt::join(values_of(opened.outputs_of(step, {}, {}).at(0)), " "),
                       opened.record.backend.environment.size());
  };
  const std::string whole = read_text(file_);
  const std::string expected = contents();
  Index refusals = 0;
  for (Index trial = 0; trial < 300; ++trial) {
    std::string damaged = whole;
    damaged[Random(1).bits(trial) % whole.size()] ^= static_cast<char>(1 << trial % 8);
    file_ = folder_.write(fmt::format("{}.h5", trial), damaged);
    try {
      EXPECT_EQ(contents(), expected);
    } catch (const InputError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 50);
}

TEST_F(Baselines, AKilledOrFailedRecordLeavesTheEarlierFile) {
  record("cpu");
  const std::string earlier = read_text(file_);
  EXPECT_EQ(record(test_worker("minus_log:crash")).status, 1);
  EXPECT_THAT(cli({"record", ct_parallel, "--input", small_scan, "--backend", "cpu", "-o", file_},
                  "ulimit -f 100")
                  .err,
              HasSubstr("good.h5: File too large"));
  EXPECT_EQ(cli({"record", ct_parallel, "-o", file_}, "export CUDA_VISIBLE_DEVICES=-1").status, 3);
  EXPECT_THAT(folder_.files(), ElementsAre("good.h5"));

  RunningProgram killed("lockstep", {"record", ct_parallel, "--input", small_scan, "-o", file_,
                                     "--backend", test_worker("minus_log:hang")});
  ASSERT_TRUE(eventually([&] {
    return read_text(folder_ / folder_.files().front()).size() > 50'000 &&
           folder_.files().size() == 2;
  }));
  kill(killed.pid(), SIGKILL);
  killed.wait();
  EXPECT_EQ(read_text(file_), earlier);
}

TEST_F(Baselines, TheirCodeRunsOnlyOnTrust) {
  ASSERT_EQ(cli({"record", own_code("smooth_corrected"), "--backend", "cpu", "-o", file_}).status,
            0);
  std::filesystem::remove(folder_ / "mine.so");
  const Outcome refused = verify();
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("smooth (plugin). Give --trust"));
  EXPECT_EQ(json::parse(verify({"--trust"}).out)["verdict"], "identical");
  write_file(folder_ / "mine.so", "rebuilt");
  EXPECT_THAT(verify({"--trust"}).err,
              HasSubstr("mine.so has changed since, but this ran the recorded code"));
}

TEST_F(Baselines, CodeSwappedForItsDefectiveTwinIsJudgedWrong) {
  cli({"record", own_code("smooth_corrected"), "--backend", "cpu", "-o", file_});
  EXPECT_THAT(disagreements(verify({"--trust", "--set", "smooth.entry=smooth"}).out),
              ElementsAre("smooth diverged new"));
  EXPECT_THAT(disagreements(verify({"--code", own_code("smooth")}).out),
              ElementsAre("smooth diverged new"));
  EXPECT_THAT(disagreements(verify({"--code", own_code("smooth", "")}).out),
              ElementsAre("smooth diverged unknown"));
  EXPECT_THAT(verify({"--code", ct_plain}).err,
              HasSubstr("no kernel or plugin with the id of a recorded stage"));
}

TEST_F(Baselines, AreAStagesReference) {
  cli({"record", own_code("smooth_corrected"), "--backend", "cpu", "-o", file_});
  const auto status = [&](const std::string& entry) {
    std::string text = read_text(own_code(entry, "reference = { stored = 'expected' }"));
    text.insert(text.find("weights"), "expected = 'good.h5:smooth'\n");
    return cli({"compare", folder_.write("p.toml", text), "--backend", "cpu"}).status;
  };
  EXPECT_EQ(status("smooth_corrected"), 0);
  EXPECT_EQ(status("smooth"), 1);
}

TEST(ShippedBaselines, HoldTheCpuToARealCardOnEveryStage) {
  Names kinds;
  for (const std::string name :
       {"ct-parallel-h100", "stages-h100", "processing-h100", "beams-h100", "rings-h200",
        "corrections-h200", "operators-h200", "scanners-h200", "noncartesian-h200"}) {
    const std::string file = fmt::format("data/baselines/{}.h5", name);
    EXPECT_EQ(cli({"verify", file}, "export CUDA_VISIBLE_DEVICES=-1").status, 3);
    const Outcome outcome =
        cli({"verify", file, "--backend", "cpu", "--backend", "cpu64", "--json", "-"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const json report = json::parse(outcome.out);
    EXPECT_EQ(report["reference"]["environment"]["device"],
              name.ends_with("h100") ? "NVIDIA H100 80GB HBM3" : "NVIDIA H200");
    for (const json& stage : report["stages"]) kinds.push_back(stage["kind"]);
  }
  EXPECT_THAT(kinds, testing::IsSupersetOf(names_of(stage_catalog())));
}

TEST(ShippedBaselines, Format1OpensWhole) {
  const baseline::Unpacked scan(io::open_baseline("data/baselines/ct-parallel-h100.h5"));
  EXPECT_EQ(scan.record.created, "2026-12-25 19:30 UTC");
  const StageCase last = scan.case_of(scan.plan.steps.back(), {}, {});
  EXPECT_NEAR(last.parameters.real("center"), 50.7163, 1e-4);
  EXPECT_EQ(describe(last.inputs.at("input").spec()), "float32 (angle 91, row 3, column 97)");
  EXPECT_DOUBLE_EQ(last.inputs.at("input").spec().attributes[attribute::angles].at(1),
                   std::numbers::pi / 91);

  const baseline::Unpacked kernel(io::open_baseline("data/baselines/kernel-h100.h5"));
  const Step& step = kernel.plan.steps.at(0);
  EXPECT_THAT(kernel.record.code.at(0).content, HasSubstr("__global__"));
  EXPECT_THAT(kernel.record.stages.at(0).compiler, HasSubstr("NVRTC 13.0"));
  const StageCase work = kernel.case_of(step, {}, {});
  const Array expected = run_stage(*open_here("cpu64"), "convolve", work.inputs,
                                   {{"mode", "correlation"}, {"border", "nearest"}})
                             .outputs[0];
  EXPECT_LT(judge(kernel.outputs_of(step, {}, {}).at(0), expected, {}).max_abs_error, 1e-6);
}

TEST_F(Baselines, TwoAreComparedStageByStage) {
  record("cpu");
  const std::string good = std::exchange(file_, folder_ / "other.h5");
  const auto differences = [&](const std::string& backend, const Names& more = {}) {
    record(backend, more);
    return disagreements(cli({"diff", good, file_, "--json", "-"}).out);
  };
  EXPECT_THAT(differences(test_worker()), IsEmpty());
  EXPECT_THAT(differences(test_worker("fbp_filter:half")),
              ElementsAre("fbp_filter diverged new", "recon diverged neither"));
  EXPECT_THAT(differences("cpu", {"--set", "fbp_filter.window=hann", "--until", "fbp_filter"}),
              ElementsAre("fbp_filter diverged neither", "recon missing"));
  EXPECT_THAT(differences("cpu", {"--set", "scan.spacing=0.5"}),
              testing::IsSupersetOf({"scan diverged", "recon diverged neither"}));
  EXPECT_THAT(differences("cpu", {"--select", "row=0:1"}), testing::Contains("scan reshaped"));
}

}  // namespace
}  // namespace lockstep::test
