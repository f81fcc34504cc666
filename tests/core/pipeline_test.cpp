#include "core/api/inputs/inputs.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/manual.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Sources a_scan(const Pipeline& /*pipeline*/) {
  const ArraySpec frames = image_spec({2, 4, 30});
  return {{"scan", {.spec = scan_spec(even_angles(40), 4, 30)}}, {"scan.flats", {.spec = frames}}};
}

Plan plan_with(const Overrides& overrides, const std::vector<Wire>& targets = {}) {
  return make_plan(with_overrides(read_pipeline(ct_parallel), overrides), a_scan, targets);
}

/// The stages begin on line 4.
std::string mistake_in(const std::string& stages) {
  return refusal([&] {
    make_plan(parse_pipeline("format = 1\n[inputs]\nscan = 'x.h5'\n" + stages, "p.toml"), a_scan);
  });
}

TEST(Pipeline, MistakesGetTheirLineAndTheNearestName) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"[[:stage]]", "p.toml:4:3: "},
      {"[[stage]]\nkind = 'minus_lgo'",
       "p.toml:5:8: unknown stage kind 'minus_lgo'; did you mean 'minus_log'?"},
      {"[[stage]]\nkind = 'backproject'\ncentre = 3",
       "p.toml:6:10: unknown backproject parameter 'centre'; did you mean 'center'?"},
      {"[[stage]]\nkind = 'fbp_filter'\nwindow = 'han'",
       "p.toml:6:10: unknown window 'han'; did you mean 'hann'?"},
      {"[[stage]]\nkind = 'median'\ninput = 'scna'",
       "p.toml:6:9: unknown input or stage 'scna'; did you mean 'scan'?"},
      {"[[stage]]\nkind = 'median'\nsize = 4",
       "p.toml:6:8: size must be an odd integer from 3 to 15, not 4"},
      {"[[stage]]\nkind = 'median'\nsize = '3'", "p.toml:6:8: size must be an odd integer"},
      {"[[stage]]\nkind = 'gaussian'\nsigma = nan", "p.toml:6:9: sigma must be a number"},
      {"[[stage]]\nkind = 'median'\nenabled = 0", "p.toml:6:11: enabled must be true or false"},
      {"[[stage]]\nkind = 'median'\n[[stage]]\nkind = 'median'",
       "p.toml:7:8: 'median' is already in use"},
      {"[[stage]]\nkind = 'median'\nid = 'a b'", "p.toml:6:6: 'a b' must be made of letters"},
      {"[[stage]]\nkind = 'median'\ninput = 'median'",
       "p.toml:6:9: stage 'median' must come before"},
      {"[[stage]]\nkind = 'find_center'\n[[stage]]\nkind = 'median'\ninput = 'find_center.cots'",
       "did you mean 'find_center.cost'?"},
      {"[[stage]]\nkind = 'find_center'\n[[stage]]\nkind = 'fbp_filter'",
       "p.toml:6:1: stage 'fbp_filter': it takes a scan, but its input is float32 scalar"},
      {"[[stage]]\nkind = 'backproject'\ncenter = '@scan'", "center must be one real number"},
      {"[[stage]]\nid = 'a'", "p.toml:4:1: this stage has no kind"},
      {"[[stages]]\nkind = 'median'", "p.toml:4:3: unknown key 'stages'; did you mean 'stage'?"},
      {"[stage]\nkind = 'median'", "each headed [[stage]]"},
      {"flats = { pth = 'a' }", "did you mean 'path'?"},
      {"[[stage]]\nkind = median", "p.toml:5:8: "}};
  for (const auto& [stages, message] : mistakes)
    EXPECT_THAT(mistake_in(stages), HasSubstr(message));
}

TEST(Pipeline, NamesAreCheckedBeforeAnyInputIsOpened) {
  const Pipeline pipeline = parse_pipeline(
      "format = 1\ninputs.a = 'absent.h5'\n[[stage]]\nkind = 'median'\ninput = 'b'", "p.toml");
  EXPECT_THAT(refusal([&] { make_plan(pipeline, io::open_inputs); }),
              HasSubstr("unknown input or stage 'b'"));
}

TEST(Pipeline, NeedsAFormatThatItKnows) {
  EXPECT_THAT(refusal([] { parse_pipeline("", "p.toml"); }), HasSubstr("format = 1"));
  EXPECT_THAT(refusal([] { parse_pipeline("format = 2", "p.toml"); }),
              HasSubstr("needs a newer Lockstep"));
}

TEST(Pipeline, TakesNoLetterForWhiteSpace) {
  for (const std::string letter : {"\u00e9", "\u00b5", "\u0416", "\u3042", "\ufb01"}) {
    const std::string head = "format = 1\ninputs.a = ";
    EXPECT_THAT(refusal([&] { parse_pipeline(head + letter + "'a.h5'", "p.toml"); }),
                HasSubstr("p.toml:2:12: "));
    const std::string joined =
        join({head, "\"\"\"\\\n  ", letter, ".h5\"\"\"\nstage = [{kind = 'fft2'}]"}, "");
    EXPECT_EQ(parse_pipeline(joined, "p.toml").inputs.at(0).path, letter + ".h5");
  }
}

TEST(Pipeline, SavedOnWindowsReadsTheSame) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : read_text(ct_plain)) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(names_of(parse_pipeline(text, "p.toml").stages),
            names_of(read_pipeline(ct_plain).stages));
}

TEST(Overrides, MistakesNameTheOption) {
  const std::vector<std::pair<Overrides, std::string>> mistakes{
      {{.settings = {"recno.size=3"}},
       "--set recno.size=3: unknown stage or input 'recno'; did you mean 'recon'?"},
      {{.settings = {"recon.size=3.5"}}, "size must be an integer from 1 to 65536, not '3.5'"},
      {{.settings = {"recon.center=29,6"}}, "center must be a number"},
      {{.settings = {"recon=3"}}, "expected ID.PARAM=VALUE"},
      {{.inputs = {"scna=a.h5"}}, "did you mean 'scan'?"},
      {{.inputs = {"a.h5"}}, "expected NAME=PATH"},
      {{.select = {"row=3"}}, "AXIS=FROM:TO"},
      {{.select = {"row=-1:"}}, "AXIS=FROM:TO"},
      {{.skip = {"center"}}, "give a number, as in --set remove_stripes.center=VALUE"},
      {{.until = "centre"}, "did you mean 'center'?"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { plan_with(mistake.first); }), HasSubstr(mistake.second));
  }
}

TEST(Overrides, ReplaceAReferenceByANumber) {
  const Step recon = plan_with({.settings = {"recon.center=14", "recon.size=21"}}).steps.back();
  EXPECT_EQ(recon.parameters, (Parameters{{{"center", 14.0}, {"size", Index{21}}}}));
  EXPECT_TRUE(recon.references.empty());
}

TEST(Plan, ASkippedStagePassesItsInputOn) {
  const Plan plan = plan_with({.settings = {"remove_outliers.enabled=false"},
                               .skip = {"remove_stripes"},
                               .until = "fbp_filter"});
  EXPECT_THAT(names_of(plan.steps),
              ElementsAre("flat_field", "minus_log", "decay", "remove_beam_decay", "center",
                          "align_axis", "fbp_filter"));
  EXPECT_EQ(plan.steps[1].inputs.at("input"), "flat_field.output");
  EXPECT_EQ(plan.steps[5].inputs.at("input"), "remove_beam_decay.output");
}

TEST(Plan, KeepsOnlyWhatItsTargetsNeed) {
  EXPECT_THAT(names_of(plan_with({.skip = {"remove_beam_decay"}}, {Wire{}}).steps),
              testing::Not(testing::Contains("decay")));
  const Plan cost = plan_with({}, {{"center.cost", ""}});
  EXPECT_EQ(cost.steps.back().name, "center");
  EXPECT_THAT(cost.targets, ElementsAre("center.cost"));
}

TEST(Plan, RefusesToSearchALimitedAngleScan) {
  const Array scan(scan_spec(even_angles(60, 120), 1, 9));
  EXPECT_THAT(refusal([&] { plan_of_one_stage("find_center", {{"input", scan}}); }),
              HasSubstr("span 118 degrees"));
}

TEST(Stages, WarnOfInputsThatGiveAWrongImage) {
  const auto warnings = [](const char* kind, const std::vector<double>& degrees, const char* unit,
                           const ParameterValues& values = {}) {
    ArraySpec scan = scan_spec(degrees, 1, 101);
    scan.attributes.set(attribute::unit, unit);
    const StageDeclaration& stage = find_stage(kind);
    return join(stage.derive({{"input", scan}}, stage.with_defaults({values})).warnings);
  };
  EXPECT_EQ(warnings("fbp_filter", even_angles(90, 360), "line integral"), "");
  EXPECT_THAT(warnings("fbp_filter", even_angles(50, 100), ""), HasSubstr("wedge of 82 degrees"));
  EXPECT_THAT(warnings("fbp_filter", {0, 0, 0}, ""), HasSubstr("one direction"));
  EXPECT_THAT(warnings("fbp_filter", even_angles(180, 180 * 57.29578), ""), HasSubstr("28 turns"));
  EXPECT_THAT(warnings("fbp_filter", even_angles(90), "transmission"),
              HasSubstr("minus_log missing"));
  EXPECT_THAT(warnings("minus_log", even_angles(90), "counts"), HasSubstr("flat_field missing"));
  EXPECT_EQ(warnings("backproject", even_angles(90), "", {{"center", 60.0}}), "");
  EXPECT_THAT(warnings("backproject", even_angles(90), "", {{"center", 80.0}}),
              HasSubstr("within 20 pixels"));
  EXPECT_THAT(warnings("backproject", even_angles(90), "", {{"center", 101.0}}),
              HasSubstr("off the detector"));
}

TEST(StageReference, IsWhatTheDocsHold) {
  EXPECT_EQ(read_text("docs/stages.md"), stage_reference())
      << "run: lockstep stages --markdown > docs/stages.md";
}

}  // namespace
}  // namespace lockstep::test
