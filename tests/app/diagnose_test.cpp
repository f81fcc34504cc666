#include <cmath>

#include <nlohmann/json.hpp>

#include "core/verify/diagnose/size_search.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

const std::string demo = "data/pipelines/demo-defect.toml";

/// A pipeline of one stage of the faulty plugin, which should copy its input.
class Plugin : public testing::Test {
 protected:
  Outcome command(const std::string& name, const std::string& entry, const Names& more = {}) {
    Names arguments{name,     pipeline_,         "--backend", "cpu", "--set", "mine.entry=" + entry,
                    "--json", folder_ / "r.json"};
    // No test may depend on how much fits in the usual budget.
    if (name == "diagnose") arguments.insert(arguments.end(), {"--budget", "500"});
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cli(arguments);
  }

  json report() { return json::parse(read_text(folder_ / "r.json")); }

  void use_reference(const std::string& reference, const std::string& inputs = "") {
    pipeline_ = folder_.write(
        "p.toml", "format = 1\n[inputs]\ndata = 'sample:waves-61x203'\n" + inputs +
                      "\n[[stage]]\nid = 'mine'\nkind = 'plugin'\nentry = 'copy'\nfile = " +
                      toml_string(faulty_plugin()) +
                      "\nargs = [{ input = 'input' }, { output = 'output' }, { scratch = 'work', "
                      "shape = 8 }]\n" +
                      reference);
  }

  void SetUp() override {
    use_reference(
        "parameters = { value = 1.0 }\nreference = { kind = 'arithmetic', op = 'multiply' }");
  }

  Folder folder_;
  std::string pipeline_;
};

class Causes
    : public Plugin,
      public testing::WithParamInterface<std::tuple<std::string, std::string, std::string>> {};

TEST_P(Causes, AreNamedWithTheirEvidence) {
  const auto& [entry, cause, evidence] = GetParam();
  const Outcome outcome = command("diagnose", entry, {"--timeout", entry == "hang" ? "0.5" : "60"});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  const json diagnosis = report()["diagnosis"];
  EXPECT_EQ(diagnosis["stage"], "mine");
  EXPECT_EQ(diagnosis["cause"], cause) << outcome.out;
  EXPECT_THAT(cause == "unknown" ? outcome.out : diagnosis["findings"][0].dump(),
              HasSubstr(evidence));
}

using Row = Causes::ParamType;
INSTANTIATE_TEST_SUITE_P(
    , Causes,
    testing::Values(
        Row{"race", "race", "differed from the first"},
        Row{"second_call", "second_call", "two new processes"},
        Row{"first_call", "second_call", "call 2 differed"},
        Row{"third_call", "second_call", "call 3 differed"},
        Row{"adds_past_the_end", "out_of_bounds_write", "past the end"},
        Row{"bias", "bias", "too low"},
        Row{"unwritten", "unwritten_output", "1 of the 12383 elements"},
        Row{"reads_output", "uninitialised_read", "what the outputs held"},
        Row{"reads_scratch", "uninitialised_read", "say zero = true"},
        Row{"maximum_of_scratch", "uninitialised_read", "what scratch memory held"},
        Row{"reads_past_the_end", "out_of_bounds_read", "just outside"},
        Row{"writes_past_the_end", "out_of_bounds_write", "past the end of 'output'"},
        Row{"writes_before_scratch", "out_of_bounds_write", "4 bytes before the start of 'work'"},
        Row{"overwrites_input", "input_overwritten", "from byte 4 on"},
        Row{"crash", "illegal_address", "signal 11"}, Row{"hang", "hang", "no progress"},
        Row{"throws", "error", "out of ideas"}, Row{"scale", "scale", "times 1.25"},
        Row{"offset", "offset", "plus 0.0"}, Row{"flip", "flip", "reversed along y."},
        Row{"transpose", "transpose", "y and x"},
        Row{"shift", "shift", "+1 along y and by -2 along x"},
        Row{"half_pixel", "shift", "+0.50 along x"}, Row{"border", "border", "within 2 of an edge"},
        Row{"period", "period", "every 32 elements along x"},
        Row{"tail", "tail", "last 3 of the 203"}, Row{"nan", "nan", "the result is nan"},
        Row{"precision", "precision", "about 12 of 24 bits"},
        Row{"truncation", "truncation", "whole numbers"},
        Row{"carry", "carry", "first 12 elements along x"},
        Row{"pitch", "stride", "rows 200 elements apart"},
        Row{"rare_race", "race", "differed from the first"},
        Row{"stale_width", "second_call", "right in each of two new processes"},
        Row{"jumpy", "precision", "last bits of the input"},
        Row{"wrong_weight", "unknown", "99.5% of the elements"},
        Row{"one_element", "unknown", "cannot tell"}),
    [](const auto& test) { return std::get<0>(test.param); });

TEST_F(Plugin, AHealthyOneHasNothingToDiagnose) {
  const Outcome outcome =
      command("diagnose", "gain", {"--set", "mine.value=2.5", "--repro", folder_ / "repro"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("nothing to diagnose"));
  EXPECT_TRUE(report()["diagnosis"].is_null());
  EXPECT_THAT(folder_.files(), ElementsAre("p.toml", "r.json"));
}

TEST_F(Plugin, ADefectAtAnotherSizeIsFoundAndNamedWithThatSize) {
  const Outcome passing = command("compare", "some_sizes");
  EXPECT_EQ(passing.status, 0);
  EXPECT_THAT(passing.out, HasSubstr("Not tried: other data, other sizes"));
  EXPECT_EQ(command("diagnose", "some_sizes", {"--repro", folder_ / "repro"}).status, 1);
  EXPECT_THAT(report()["stages"][0]["case"], HasSubstr("an input of float32 (y 61, x "));
  EXPECT_EQ(report()["diagnosis"]["reproducer"]["still_fails"], true);
}

TEST_F(Plugin, ASizeThatItDoesNotSupportIsNoDefect) {
  const Outcome outcome =
      command("diagnose", "whole_tiles", {"--input", "data=sample:noise-20x256"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("fails unless x is a multiple of 16"));
}

TEST_F(Plugin, SwappedExtentsThatASquareHidesAreFound) {
  use_reference("reference = { entry = 'from_left' }");
  EXPECT_EQ(command("diagnose", "swapped", {"--input", "data=sample:noise-16x16"}).status, 1);
  EXPECT_EQ(report()["diagnosis"]["cause"], "stride");
}

TEST_F(Plugin, AnIndexInAFloatIsNamed) {
  EXPECT_EQ(command("diagnose", "float_index",
                    {"--input", "data=sample:noise-4200x4096", "--repeat", "1"})
                .status,
            1);
  EXPECT_EQ(report()["diagnosis"]["cause"], "float_index");
}

TEST_F(Plugin, CodeThatJumpsWhenNudgedDoesNotWidenItsOwnLimit) {
  use_reference("reference = { stored = 'right' }", "right = 'sample:waves-61x203'");
  EXPECT_EQ(command("compare", "jumpy").status, 1);
}

TEST_F(Plugin, AValueWithinRoundingOfAThresholdMayFallEitherWay) {
  save(folder_ / "in.npy", with_values(load("sample:waves-61x203"), {{100, 0.1}}));
  use_reference("reference = { entry = 'from_exact_tenth' }");
  const Outcome outcome =
      command("compare", "from_tenth", {"--input", "data=" + folder_ / "in.npy"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("mine is right, but coarser than it need be"));
}

TEST_F(Plugin, PointwiseCodeHasNoPositionsToExcuseIt) {
  for (const auto& [entry, reference] :
       {std::pair("rough_sine", "sine"), {"holes", "plus_one"}, {"nearly_copy", "copy"}}) {
    use_reference(std::string("reference = { entry = '") + reference + "' }");
    EXPECT_EQ(command("compare", entry, {"--input", "data=sample:noise-64x4096"}).status, 1)
        << entry;
  }
}

TEST_F(Plugin, TheSharedErrorOfARunningSumIsNoDiffuseError) {
  use_reference("reference = { entry = 'exact_running_sum' }");
  EXPECT_EQ(command("compare", "running_sum", {"--input", "data=sample:noise-1x200000"}).status, 0);
}

TEST(Sizes, ALimitOfTheKernelIsToldFromADefect) {
  using diagnose::Fate;
  const auto judged = [](const std::function<Fate(Index)>& fate, bool launch_grows = true) {
    std::map<Index, diagnose::SizeTrial> trials;
    for (Index size = 1; size <= 300; ++size) trials[size] = {fate(size), launch_grows};
    const diagnose::SizeVerdict verdict = diagnose::judge_sizes(trials);
    return verdict.defects.empty() ? join(verdict.limits) : "defect";
  };
  const auto unless = [](bool right, Fate otherwise) { return right ? Fate::right : otherwise; };
  EXPECT_EQ(judged([&](Index n) { return unless(n % 32 == 0, Fate::breaks); }), "a multiple of 32");
  EXPECT_EQ(judged([&](Index n) { return unless(n % 32 == 0, Fate::wrong); }), "defect");
  EXPECT_EQ(judged([&](Index n) { return unless(n % 4 == 0, Fate::breaks); }), "defect");
  EXPECT_EQ(judged([&](Index n) { return unless((n & (n - 1)) == 0, Fate::wrong); }),
            "a power of two");
  EXPECT_EQ(judged([&](Index n) { return unless(n == 100, Fate::wrong); }), "100");
  EXPECT_EQ(judged([&](Index n) { return unless(n > 2 && n <= 256, Fate::breaks); }),
            "at least 3, at most 256");
  EXPECT_EQ(judged([&](Index n) { return unless(n <= 256, Fate::wrong); }), "defect");
  EXPECT_EQ(judged([&](Index n) { return unless(n <= 256, Fate::wrong); }, false), "at most 256");
}

TEST_F(Plugin, VaryingWithinRoundingIsNotRepeatable) {
  for (const char* reference : {"reference = 'arithmetic'\nparameters = { value = 0.0 }", ""}) {
    use_reference(reference);
    const Outcome outcome = command("compare", "last_bits_vary", {"--repeat", "5"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("rounding, not repeatable"));
    EXPECT_EQ(report()["stages"][0]["repeatable"], false);
    EXPECT_EQ(report()["stages"][0]["repeats"], 5);
    EXPECT_EQ(command("compare", "last_bits_vary", {"--require", "identical"}).status, 1);
  }
}

TEST_F(Plugin, WithNoReferenceIsJudgedByItsRepeats) {
  use_reference("");
  const Outcome steady = command("compare", "scale");
  EXPECT_EQ(steady.status, 0);
  EXPECT_THAT(steady.out, HasSubstr("With no reference"));
  EXPECT_EQ(report()["stages"][0]["basis"], "repeats");
  EXPECT_EQ(command("compare", "scale", {"--repeat", "1"}).status, 3);
  for (const auto& [entry, cause] : {std::pair("race", "race"),
                                     {"unwritten", "unwritten_output"},
                                     {"reads_scratch", "uninitialised_read"},
                                     {"writes_past_the_end", "out_of_bounds_write"},
                                     {"second_call", "second_call"}}) {
    EXPECT_EQ(command("diagnose", entry).status, 1) << entry;
    EXPECT_EQ(report()["diagnosis"]["cause"], cause);
  }
}

TEST_F(Plugin, IsJudgedByACpuFunctionOrAStoredArray) {
  for (const char* reference :
       {"reference = { entry = 'copy' }", "reference = { stored = 'right' }"}) {
    use_reference(reference, "right = 'sample:waves-61x203-float64'");
    EXPECT_EQ(command("compare", "last_bits_vary").status, 0) << reference;
    EXPECT_EQ(report()["stages"][0]["basis"], "type and data");
    EXPECT_EQ(command("diagnose", "precision", {"--repro", folder_ / "repro"}).status, 1)
        << reference;
    EXPECT_EQ(report()["diagnosis"]["reproducer"]["still_fails"], true);
    std::filesystem::remove_all(folder_ / "repro");
  }
}

TEST_F(Plugin, AFaultyReferenceIsNamed) {
  for (const std::string entry : {"writes_past_the_end", "unwritten", "crash"}) {
    use_reference("reference = { entry = '" + entry + "' }");
    EXPECT_EQ(command("diagnose", "copy").status, 1) << entry;
    EXPECT_EQ(report()["diagnosis"]["cause"], "reference") << entry;
  }
}

TEST_F(Plugin, AThresholdDoesNotWidenItsOwnLimit) {
  use_reference("reference = { entry = 'from_half' }");
  save(folder_ / "in.npy", with_values(load("sample:waves-61x203"), {{100, 0.5}, {9000, 0.5}}));
  EXPECT_EQ(command("compare", "above_half", {"--input", "data=" + folder_ / "in.npy"}).status, 1);
  EXPECT_EQ(report()["stages"][0]["elements_off"], 2);
}

TEST_F(Plugin, ASumThatCancelsMayVaryByTheRoundingOfItsTerms) {
  const Array terms = array_from(image_spec({1 << 16}), [](Index i) {
    return std::sin(0.001 * static_cast<double>(i % 32768)) * (i < 1 << 15 ? 1 : -1);
  });
  const Report sums =
      compare_here(plan_of_text("kind = 'plugin'\nentry = 'sum_in_any_order'\nargs = [{ input = "
                                "'input' }, { output = 'sum', shape = [] }]\nfile = " +
                                    toml_string(faulty_plugin()),
                                {{"input", terms}}),
                   "cpu");
  EXPECT_LE(sums.verdict(), Verdict::inconclusive) << report_text(sums);
  EXPECT_FALSE(sums.stages[0].repeatable);
}

TEST_F(Plugin, IntegersAreRoundedFromFloatsAndKeepTheirTypeAfterAFailure) {
  const std::string stage = "\n[[stage]]\nkind = 'plugin'\nfile = " + toml_string(faulty_plugin());
  pipeline_ = folder_.write(
      "p.toml", "format = 1\n[inputs]\ndata = 'sample:noise-200x300'" + stage +
                    "\nid = 'mine'\nentry = 'quantise'\nparameters = { levels = 65535 }\nargs = [{ "
                    "input = 'input' }, { output = 'output', type = 'int32' }]"
                    "\nreference = { kind = 'arithmetic', op = 'multiply', value = 'levels' }" +
                    stage +
                    "\nentry = 'transpose_in_place'\nargs = [{ in_place = 'input' }]\nreference = "
                    "{ kind = 'transpose', axes = [1, 0] }");
  EXPECT_EQ(command("compare", "quantise", {"--set", "mine.levels=60001"}).status, 0);
  EXPECT_EQ(command("compare", "copy").status, 1);
  EXPECT_EQ(report()["stages"][0]["verdict"], "failed");
  EXPECT_EQ(report()["stages"][1]["verdict"], "identical");
}

TEST_F(Plugin, WhatItPrintsIsShownOnceAndSurvivesACrash) {
  EXPECT_EQ(command("compare", "print").err, "copied 12383\n");
  EXPECT_EQ(command("run", "print", {"-o", folder_ / "out.npy"}).err, "copied 12383\n");
  EXPECT_EQ(command("diagnose", "crash").err, "about to crash\n");
}

TEST_F(Plugin, ACheckJudgesTheResultThatIsWritten) {
  const Names checked{"--check", "-o", folder_ / "out.npy"};
  EXPECT_EQ(command("run", "copy", checked).status, 0);
  EXPECT_EQ(command("run", "first_call", checked).status, 1);
  EXPECT_EQ(report()["check"]["stages"][0]["elements_off"], 1);
  EXPECT_EQ(command("run", "third_call", checked).status, 1);
}

TEST_F(Plugin, ProgressIsNoHang) {
  EXPECT_EQ(command("compare", "slow", {"--timeout", "1", "--repeat", "1"}).status, 0);
}

TEST_F(Plugin, MistakesInItsNameOrTypesAreExplained) {
  const Outcome misspelt = command("compare", "cpoy");
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("has no LOCKSTEP_HOST_STAGE(cpoy)"));
  const Outcome absent =
      command("run", "copy", {"--set", "mine.file=absent.so", "-o", folder_ / "o.npy"});
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.err, HasSubstr("absent.so"));
  EXPECT_THAT(command("compare", "copy", {"--input", "data=sample:noise-4x4-float64"}).out,
              HasSubstr("returned 7: it needs 'input' to have type = \"float32\""));
}

TEST_F(Plugin, TheReproducerIsSmallThoughMostSizesPass) {
  const Outcome outcome = command("diagnose", "some_sizes",
                                  {"--input", "data=sample:noise-300x996", "--set",
                                   "data.select=x=0:992", "--repro", folder_ / "repro"});
  EXPECT_EQ(outcome.status, 1);
  const json reproducer = report()["diagnosis"]["reproducer"];
  EXPECT_EQ(reproducer["shape"], json::array({1, 5}));
  EXPECT_EQ(reproducer["still_fails"], true);
  const std::string repro = folder_ / "repro/";
  EXPECT_NEAR(load(repro + "actual.npy").at(0), load(repro + "expected.npy").at(0) + 1, 1e-6);
  EXPECT_EQ(load(repro + "input.npy").at(0), load(repro + "expected.npy").at(0));
  EXPECT_THAT(read_text(repro + "report.md"),
              HasSubstr("lockstep compare pipeline.toml --backend cpu"));

  // It holds all that it needs, wherever it is moved.
  std::filesystem::rename(repro, folder_ / "moved");
  EXPECT_THAT(read_text(folder_ / "moved/pipeline.toml"), Not(HasSubstr(faulty_plugin())));
  EXPECT_EQ(cli({"compare", folder_ / "moved/pipeline.toml", "--backend", "cpu"}).status, 1);
}

TEST_F(Plugin, AReproducerReplacesNothing) {
  std::filesystem::create_directory(folder_ / "repro");
  const std::string mine = folder_.write("repro/mine.txt", "kept");
  const Outcome outcome = command("diagnose", "scale", {"--repro", folder_ / "repro"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("not an empty folder"));
  EXPECT_EQ(read_text(mine), "kept");
  EXPECT_EQ(command("diagnose", "scale", {"--repro", folder_ / "no/such"}).status, 2);
  EXPECT_THAT(folder_.files(), ElementsAre("p.toml", "repro"));
}

TEST(Diagnose, FindsTheDemosDefectAndPassesItsTwin) {
  const Outcome faulty = cli({"diagnose", demo, "--backend", "cpu", "--json", "-"});
  EXPECT_EQ(faulty.status, 1);
  const json document = json::parse(faulty.out);
  EXPECT_EQ(document["first_divergence"], "smooth");
  EXPECT_EQ(document["diagnosis"]["cause"], "period");
  EXPECT_EQ(
      cli({"compare", demo, "--backend", "cpu", "--set", "smooth.entry=smooth_corrected"}).status,
      0);
  EXPECT_EQ(cli({"diagnose", demo, "--backend", "cpu", "--stage", "minus_log"}).status, 0);
  EXPECT_THAT(cli({"diagnose", demo, "--backend", "cpu", "--stage", "smoth"}).err,
              HasSubstr("did you mean 'smooth'"));
}

TEST(Diagnose, WritesAReproducerOfABuiltInStage) {
  const Folder folder;
  const Outcome outcome =
      cli(with_option({"diagnose", ct_plain, "--backend", test_worker("backproject:angle"),
                       "--repro", folder / "repro", "--json", "-"},
                      "--input", save_small_scan(folder)));
  const json diagnosis = json::parse(outcome.out)["diagnosis"];
  EXPECT_EQ(diagnosis["stage"], "recon");
  EXPECT_EQ(diagnosis["reproducer"]["still_fails"], true) << outcome.err;
  Names files;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "repro"))
    files.push_back(entry.path().filename());
  EXPECT_THAT(files, IsSupersetOf({"input.npy", "angles.npy", "expected.npy", "environment.txt",
                                   "report.md"}));
}

}  // namespace
}  // namespace lockstep::test
