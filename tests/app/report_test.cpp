#include <nlohmann/json.hpp>

#include "core/stages/catalog.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(HtmlReport, IsOnePageWithItsPicturesInside) {
  const Folder folder;
  const Outcome outcome = cli({"compare", ct_parallel, "--input", small_scan, "--backend",
                               test_worker("backproject:element"), "--html", folder / "r.html"});
  EXPECT_EQ(outcome.status, 1);
  const std::string page = read_text(folder / "r.html");
  EXPECT_THAT(page, testing::AllOf(HasSubstr("<b>First divergence: recon</b>"),
                                   HasSubstr("<circle class=\"diverged\""),
                                   HasSubstr("<td>compiler</td>")));
  // The first stage shown is the divergence, and its third picture the difference: white but for
  // one pixel.
  EXPECT_EQ(python(R"py(
import base64, re, struct, zlib
links = re.findall(r'(?:href|src)="([^"]*)"', open('r.html').read())
files = [base64.b64decode(link.removeprefix('data:image/png;base64,'), validate=True) for link in links]
png = files[2]
at = png.index(b'IDAT')
rows = zlib.decompress(png[at + 4:at + 4 + int.from_bytes(png[at - 4:at], 'big')])
print(len(files), struct.unpack('>II', png[16:24]), len(rows) == 65 * (1 + 3 * 65), len(png) < len(files[1]) / 5)
)py",
                   folder / ""),
            "24 (65, 65) True True\n");
}

TEST(Reports, KeepUsersTextAsText) {
  const Folder folder;
  const std::string name = "<script>&\"]]>\x01\xff";
  for (const char* run : {"a", "b"}) std::filesystem::create_directory(folder / run);
  save(folder / ("a/0_" + name + ".npy"), array_of({3}, {1, 2, 3}));
  save(folder / ("b/0_" + name + ".npy"), array_of({3}, {1, 2, 4}));
  write_file(folder / "b/environment.txt", "\xEF\xBB\xBF<i>fact = <b>a=b\r\n");
  EXPECT_EQ(
      shell("lockstep diff a b --html r.html --junit r.xml --json r.json", folder / "").status, 1);
  EXPECT_THAT(read_text(folder / "r.html"),
              testing::Not(testing::ContainsRegex("<script|<i>|<b>a")));
  EXPECT_EQ(python(R"(
import json, xml.etree.ElementTree as tree
suite = tree.parse('r.xml').find('testsuite')
open('r.html', encoding='utf-8').read()
print(ascii(suite.find('testcase').get('name')), json.load(open('r.json'))['environment_changes']))",
                   folder / ""),
            R"('<script>&"]]>\ufffd\ufffd' [{'name': '<i>fact', 'old': None, 'new': '<b>a=b'}])"
            "\n");
}

TEST(JunitReport, HasASuiteForEachBackendAndACaseForEachStage) {
  const Folder folder;
  cli({"compare", ct_parallel, "--input", small_scan, "--until", "minus_log", "--backend",
       test_worker("minus_log:half"), "--backend", test_worker("flat_field:error"), "--junit",
       folder / "r.xml"});
  EXPECT_EQ(python(R"(
import xml.etree.ElementTree as tree
for suite in tree.parse('r.xml').getroot():
    print(*map(suite.get, ['tests', 'failures', 'errors']), *[case[0].tag for case in suite.iter('testcase')]))",
                   folder / ""),
            "3 1 0 system-out system-out failure\n3 0 1 error system-out system-out\n");
}

TEST(Selftest, CoversEveryStageAndNamesTheHost) {
  const Outcome outcome =
      cli({"selftest", "--backend", test_worker(), "--duration", "0.001", "--json", "-"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const auto report = nlohmann::json::parse(outcome.out);
  Names ids;
  for (const auto& stage : report["stages"]) ids.push_back(stage["id"]);
  EXPECT_EQ(ids, names_of(stage_catalog()));
  EXPECT_THAT(outcome.err, HasSubstr("(host " + host_environment().at("host") + ")"));
}

TEST(Selftest, NamesAWrongStageWithItsCaseAndReproducesIt) {
  const Folder folder;
  const Outcome outcome = cli({"selftest", "--backend", test_worker("gaussian:half"), "--duration",
                               "0.001", "--json", "-", "--repro", folder / "bug"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(disagreements(outcome.out), ElementsAre("gaussian diverged"));
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("The case: float"), HasSubstr("still fails")));
}

TEST(Selftest, NeverPassesWithTheGpuUnused) {
  EXPECT_EQ(cli({"selftest"}, "export CUDA_VISIBLE_DEVICES=-1").status, 3);
  EXPECT_EQ(cli({"selftest", "--duration", "0"}).status, 2);
}

}  // namespace
}  // namespace lockstep::test
