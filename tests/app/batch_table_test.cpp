#include "core/api/batch/item_rows.hpp"
#include "core/api/batch/locations.hpp"
#include "core/base/random.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BatchTable : public testing::Test {
 protected:
  /// Each row as its input, its further inputs, its settings and its selections.
  [[nodiscard]] Names rows_of(const std::string& text) const {
    Names lines;
    for (const auto& row :
         batch::read_item_rows(folder_.write("t.csv", text), pipeline_, "scan", {"sample"})) {
      std::string line = row.input;
      for (const Names& words :
           {row.overrides.inputs, row.overrides.settings, row.overrides.select})
        line += words.empty() ? "" : " " + join(words, " ");
      for (std::size_t at = 0; (at = line.find(folder_ / "")) != std::string::npos;)
        line.replace(at, (folder_ / "").size(), "@");
      lines.push_back(line);
    }
    return lines;
  }

  Folder folder_;
  Pipeline pipeline_ = read_pipeline(ct_plain);
};

TEST_F(BatchTable, ReadsAsSpreadsheetsSaveIt) {
  for (const std::string text : {
           "scan,recon.center,flats\na b.h5,32.5,\nc.h5,,f.tif\n",
           "\xEF\xBB\xBFScan;Recon.Center;FLATS\r\na b.h5;32,5;\r\n;;\r\nc.h5;;f.tif\r\n;;\r\n",
           "sep=;\rMy scans;;\rfile;recon.center;flats;;\ra b.h5;+32,5;;;\rc.h5;;f.tif;;",
           "input\trecon.center\tflats\n a b.h5 \t32,5\t\n# d.h5\t1\t\nc.h5\t\tf.tif",
           "\"\",\"scan\",\"recon.center\",\"flats\"\n\"1\",\"a b.h5\",32.5,NA\n\"2\",\"c.h5\",NA,"
           "\"f.tif\"\n",
           "# sample,scan,recon.center,flats,Notes\n#1,a b.h5,\"32,5\",,\"5\"\" wide,\n\nbent\"\n"
           "#2,c.h5,,f.tif,\n",
       }) {
    EXPECT_THAT(rows_of(text), ElementsAre("@a b.h5 recon.center=32.5", "@c.h5 flats=@f.tif"))
        << text;
  }
  EXPECT_THAT(rows_of("scan\na,b.h5\n/c.h5"), ElementsAre("@a,b.h5", "/c.h5"));
  EXPECT_THAT(rows_of("scan;align_axis.enabled;scan.spacing;flats;select\n"
                      "a;FALSE;1,5;60000;row=0:1, column=2:9"),
              ElementsAre("@a flats=60000 align_axis.enabled=false scan.spacing=1.5 row=0:1 "
                          "column=2:9"));
  EXPECT_THAT(rows_of("scan,recon.iterations,recon.kind\na,30.0,sirt"),
              ElementsAre("@a recon.kind=sirt recon.iterations=30"));
  EXPECT_THAT(rows_of("scan;recon.center\na;296,125\nb;1,5"),
              ElementsAre("@a recon.center=296.125", "@b recon.center=1.5"));
}

TEST_F(BatchTable, RefusesWhatIsWrongOrInDoubt) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"scan,flat\na,b", "did you mean 'flats'?"},
           {"scan,recno.center\na,1", "did you mean 'recon'?"},
           {"scan,recon.centre\na,1", "did you mean 'center'?"},
           {"scan,recon.center\na,1\nb,x", "line 3: "},
           {"scan,recon.center\na,32,5", "line 2: it has 3 cells"},
           {"scan,recon.center\na,#REF!", "a spreadsheet's error"},
           {"scan,recon.center\n,1", "line 2: it names no scan"},
           {"scan;recon.center\na;1,250", "decimals or thousands"},
           {"scan;recon.center\na;1.250\nb;1,5", "decimals or thousands"},
           {"scan,scan.spacing\na,\"1,5\"", "one number or two"},
           {"scan,file\na,b", "two columns for 'scan'"},
           {"scan,,flats\na,b,c", "has no heading"},
           {"scan,note\na,5\" disc\nb,3\" disc", "is not quoted"},
           {"scan,note\na,\"disc\nb,c", "never closed"},
           {"a.h5,1\nb.h5,2", "no header"},
           {"scan,flats\n,\n", "no row"},
           {"\xFF\xFEs", "UTF-16"}}) {
    EXPECT_THAT(refusal([&, &table = text] { std::ignore = rows_of(table); }),
                testing::AllOf(testing::StartsWith(folder_ / "t.csv: "), HasSubstr(cause)));
  }
}

TEST_F(BatchTable, ThatIsDamagedGivesRowsOrOneLine) {
  const std::string sound =
      "Title\n;scan;recon.center;select;note\n0;a.h5;32,5;row=0:1;\"x;\ny\"\n1;b.h5;NA;;\n";
  constexpr std::string_view marks = "\";,\t\n\r#.=:\xFF";
  const Random random(7);
  for (Index trial = 0; trial < 150; ++trial) {
    std::string text = sound;
    const std::size_t at = random.bits(2 * trial) % text.size();
    text[at] = marks[random.bits(2 * trial + 1) % marks.size()];
    if (trial % 3 == 0) text.resize(at);
    try {
      EXPECT_THAT(rows_of(text).size(), testing::AnyOf(1, 2)) << text;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::Not(HasSubstr("\n"))) << text;
    }
  }
}

TEST_F(BatchTable, NamesLoseOnlyTheirFormatsEnding) {
  std::filesystem::create_directory(folder_ / "scan_0.5mm");
  std::ignore = folder_.write("a.b.h5", "");
  for (const auto& [location, name] :
       std::map<std::string, std::string>{{"a.b.h5:/entry/data", "a.b"},
                                          {"b.nii.gz", "b"},
                                          {"c.OME.tif", "c"},
                                          {"scan_0.5mm/", "scan_0.5mm"},
                                          {"scan_0.5mm/view_*.tif", "scan_0.5mm"}})
    EXPECT_EQ(batch::fields_of(folder_ / location).at("name"), name);
  EXPECT_EQ(batch::NameTemplate("{{{Name}}}.h5").fill({{"name", "a"}}), "{a}.h5");
}

}  // namespace
}  // namespace lockstep::test
