#include "core/pipeline/edit.hpp"

#include "core/api/inputs/inputs.hpp"
#include "core/stages/catalog.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// "ID<INPUT" for each step.
std::string wiring_of(const Pipeline& pipeline) {
  Names wires;
  for (const Step& step : make_plan(pipeline, io::open_inputs).steps)
    wires.push_back(step.name + "<" + split(step.inputs.at("input"), '.').front());
  return join(wires, " ");
}

TEST(Edit, KeepsTheChainWholeAroundAStageThatOnlyMeasures) {
  Pipeline pipeline = with_overrides(read_pipeline(ct_plain), {{small_scan}});
  const edit::Specs specs = make_plan(pipeline, io::open_inputs).specs;
  edit::insert(pipeline, {.name = "median", .declaration = share_stage("median")}, 3, specs);
  EXPECT_THAT(wiring_of(pipeline),
              testing::HasSubstr("center<minus_log median<minus_log align_axis<median"));
  edit::remove(pipeline, 1);
  EXPECT_THAT(wiring_of(pipeline),
              testing::HasSubstr("center<flat_field median<flat_field align_axis<median"));
  edit::move(pipeline, 1, 2, specs);
  EXPECT_THAT(wiring_of(pipeline),
              testing::HasSubstr("median<flat_field center<median align_axis<median"));
  edit::rename(pipeline, "center", "axis");
  EXPECT_EQ(edit::text_of(pipeline.stages.back(), "center"), "@axis");
  EXPECT_THAT(refusal([&] { edit::rename(pipeline, "axis", "scan"); }),
              testing::HasSubstr("in use"));
  edit::remove(pipeline, 2);
  EXPECT_EQ(edit::text_of(pipeline.stages.back(), "center"), "");
}

TEST(Edit, SavesEachShippedPipelineElsewhereWithItsMeaningAndItsComments) {
  const Folder folder;
  for (const char* shipped : {"data/pipelines", "data/examples", "data/baselines"}) {
    for (const auto& entry : std::filesystem::directory_iterator(shipped)) {
      const Path& file = entry.path();
      if (file.extension() != ".toml") continue;
      const Pipeline original = read_pipeline(file);
      const std::string text = saved_text(original, folder / "");
      const Pipeline copy = read_pipeline(folder.write("copy.toml", text));
      EXPECT_EQ(saved_text(copy, folder / ""), text) << file;
      EXPECT_EQ(copy.code_files(), original.code_files()) << file;
      EXPECT_EQ(std::ranges::count(text, '#'), std::ranges::count(read_text(file), '#')) << file;
      for (std::size_t i = 0; i < copy.stages.size(); ++i)
        EXPECT_EQ(copy.stages[i].parameters, original.stages.at(i).parameters) << file;
    }
  }
}

TEST(Edit, TellsCommentsFromTextAndReadsWindowsLines) {
  const Folder folder;
  const Pipeline pipeline =
      read_pipeline(folder.write("p.toml",
                                 "\xEF\xBB\xBF# top\r\nformat = 1\r\n[inputs]\r\na = 'x#1.npy' # "
                                 "why\r\n[[stage]]\r\nkind = 'flip'\r\n"));
  EXPECT_EQ(saved_text(pipeline, folder / ""),
            "# top\nformat = 1\n\n[inputs]\na = \"x#1.npy\" # why\n\n[[stage]]\nkind = \"flip\"\n");
}

}  // namespace
}  // namespace lockstep::test
