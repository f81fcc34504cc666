#include <filesystem>
#include <numbers>

#include "core/api/inputs/inputs.hpp"
#include "core/api/inputs/open.hpp"
#include "core/io/outputs.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Files : public testing::Test {
 protected:
  std::string saved(const std::string& name, const Array& array) {
    save(folder_ / name, array);
    return folder_ / name;
  }

  static Sources open(const Overrides& overrides) {
    return io::open_inputs(with_overrides(read_pipeline(ct_plain), overrides));
  }

  Folder folder_;
};

TEST_F(Files, EveryFormatKeepsValuesAndType) {
  for (const char* name : {"a.npy", "a.tif", "a.h5", "an odd: näme.TIFF"}) {
    for (const DType dtype :
         {DType::uint16, DType::int8, DType::int64, DType::float32, DType::float64}) {
      for (const Shape& shape : {Shape{3, 5, 7}, {1, 9}}) {
        const Array array = random_array(image_spec(shape, dtype), 1, 0, 100);
        // A TIFF file has the nearest of ImageJ's types that holds the values.
        const std::map<DType, DType> in_tiff{{DType::int8, DType::int16},
                                             {DType::int64, DType::int32}};
        const bool changes =
            in_tiff.contains(dtype) && lower_case(name).find(".tif") != std::string::npos;
        const Array back = load(saved(name, array));
        EXPECT_EQ(back.spec().dtype, changes ? in_tiff.at(dtype) : dtype) << name;
        EXPECT_TRUE(changes
                        ? same_bits(convert(back, DType::float32), convert(array, DType::float32))
                        : same_bits(back, array))
            << name << describe(array.spec());
      }
    }
  }
}

TEST_F(Files, EveryFormatReadsAnyBox) {
  const Array array = random_array(image_spec({4, 5, 6}), 1);
  for (const char* name : {"a.npy", "a.tif", "a.h5"}) {
    const io::StoredArray stored = io::open_data(saved(name, array)).arrays.at(0);
    for (const Box& box :
         {Box{{1, 3}, {0, 5}, {0, 6}}, {{0, 4}, {2, 4}, {0, 6}}, {{3, 4}, {1, 5}, {2, 5}}}) {
      EXPECT_TRUE(same_bits(stored.read(box, {}), crop(array, box))) << name;
    }
  }
}

TEST_F(Files, ARowOfAnNpyLargerThanMemoryIsRead) {
  const std::string dict =
      "{'descr': '<f4', 'fortran_order': False, 'shape': (100, 10000000, 100), }\n";
  const std::string header =
      std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dict.size()) + '\0' + dict;
  const std::string file = folder_.write("sparse.npy", header);
  std::filesystem::resize_file(file, header.size() + 400'000'000'000);
  EXPECT_EQ(open({.inputs = {"scan=" + file}, .select = {"y=7:8"}}).at("scan").read({}).size(),
            10000);
}

TEST_F(Files, Hdf5KeepsAxesAndAttributes) {
  const ArraySpec spec{DType::float32,
                       {{"z", 2, 0.5}, {"y", 3, 0.25}, {"x", 3, 0.25}},
                       {{"unit", "1/mm"},
                        {"geometry", "parallel"},
                        {"center", 1.25},
                        {"beam.tilt", 2.0},
                        {"grid.first", 3.0},
                        {"grid.step", 0.5},
                        {"new", Numbers{1}},
                        {"group.names", Names{"a:b", "", "é"}}}};
  EXPECT_EQ(load(saved("a.h5", Array(spec))).spec(), spec);
}

TEST_F(Files, NpyInFortranOrderAndBigEndian) {
  const std::string dict = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::string bytes = std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dict.size()) +
                            '\0' + dict + std::string("\0\1\0\4\0\2\0\5\0\3\1\0", 12);
  EXPECT_THAT(values_of(load(folder_.write("a.npy", bytes))), ElementsAre(1, 2, 3, 4, 5, 256));
  EXPECT_THAT(values_of(io::open_data(folder_ / "a.npy").arrays.at(0).read({{1, 2}, {1, 3}}, {})),
              ElementsAre(5, 256));
}

TEST_F(Files, DamagedOnesAreRefusedByName) {
  for (const std::string name : {"a.npy", "a.tif", "a.h5"}) {
    const std::string whole = read_text(saved(name, random_array(image_spec({3, 40, 40}), 1)));
    for (const std::string& bytes : {std::string(), whole.substr(0, 20),
                                     whole.substr(0, whole.size() / 2), std::string(999, 'x')}) {
      const std::string file = folder_.write(name, bytes);
      EXPECT_THAT(refusal([&] { load(file); }), testing::StartsWith(file + ": ")) << bytes.size();
    }
  }
  EXPECT_THAT(refusal([&] { load(folder_ / "absent.h5"); }), HasSubstr("absent.h5: No such file"));
  EXPECT_THAT(refusal([&] { load(folder_.write("a.xyz", "x")); }), HasSubstr(".npy"));
  EXPECT_THAT(refusal([&] { load(saved("b.h5", Array()) + ":dta"); }),
              HasSubstr("did you mean 'data'?"));
}

TEST_F(Files, DataExchangeBringsFlatsDarksAndAngles) {
  if (!have_data()) return;
  const Sources sources =
      open({.inputs = {"scan=" + data_file("ct/tooth.h5")}, .select = {"row=1:", "angle=10:20"}});
  EXPECT_EQ(describe(sources.at("scan").spec), "float32 (angle 10, row 1, column 640)");
  EXPECT_EQ(describe(sources.at("scan.darks").spec), "float32 (frame 10, row 1, column 640)");
  EXPECT_NEAR(sources.at("scan").spec.attributes[attribute::angles].at(0),
              10 * std::numbers::pi / 181, 1e-12);
  EXPECT_EQ(sources.at("scan").read({}).at(5),
            load(data_file("ct/tooth.h5")).at((10 * 2 + 1) * 640 + 5));
  EXPECT_EQ(sources.at("scan.flats").read({}).at(0),
            load(data_file("ct/tooth.h5:/exchange/data_white")).at(640));
}

TEST_F(Files, AScanInSinogramOrderIsPutInOurs) {
  const Array scan = random_array(scan_spec(even_angles(5), 3, 4), 1);
  const Source source =
      open({.inputs = {"scan=" + saved("s.h5", transpose(scan, {1, 0, 2}))}}).at("scan");
  EXPECT_EQ(source.spec, scan.spec());
  EXPECT_TRUE(same_bits(source.read({}), scan));
}

TEST_F(Files, AScanIsPutTogetherFromParts) {
  const Overrides parts{.inputs = {"scan=" + saved("s.npy", Array(image_spec({4, 2, 6}))),
                                   "flats=" + saved("f.tif", Array(image_spec({2, 6})))},
                        .settings = {"angles.start=0", "angles.stop=180", "angles.endpoint=false",
                                     "scan.spacing=650", "scan.unit=nm"},
                        .select = {"row=1:2"}};
  const Sources sources = open(parts);
  const ArraySpec& scan = sources.at("scan").spec;
  EXPECT_EQ(scan.attributes[attribute::angles],
            scan_spec({0, 45, 90, 135}, 1, 1).attributes[attribute::angles]);
  EXPECT_DOUBLE_EQ(scan.axes[2].spacing, 0.00065);
  EXPECT_EQ(describe(sources.at("flats").spec), "float32 (row 1, column 6)");
}

TEST_F(Files, AmbiguityIsAskedAbout) {
  const std::string cube = "scan=" + saved("s.npy", Array(image_spec({3, 3, 3})));
  const auto angles = [&](const std::vector<double>& values) {
    return "angles=" + saved("a.npy", array_of({std::ssize(values)}, values));
  };
  const auto problem = [](const Overrides& overrides) {
    return refusal(
        [&] { make_plan(with_overrides(read_pipeline(ct_plain), overrides), io::open_inputs); });
  };
  const Names named{"scan.axes=angle,row,column"};
  const Names skip{"flat_field"};
  EXPECT_THAT(problem({.inputs = {cube}}), HasSubstr("give them with --input flats=FILE"));
  EXPECT_THAT(problem({.inputs = {cube, angles({0, 90, 180})}, .skip = skip}),
              HasSubstr("--set scan.axes="));
  EXPECT_THAT(problem({.inputs = {cube}, .settings = named, .skip = skip}),
              HasSubstr("the scan has no angles"));
  EXPECT_THAT(problem({.inputs = {cube, angles({0, 90})}, .settings = named}),
              HasSubstr("3 frames but 2 angles"));
  EXPECT_THAT(problem({.inputs = {cube, angles({0, 5, 10})}, .settings = named}),
              HasSubstr("no stated unit"));
  EXPECT_THAT(problem({.inputs = {"scan=" + saved("line.npy", Array(image_spec({3, 4}))),
                                  angles({0, 90})}}),
              HasSubstr("which axis of float32 (y 3, x 4) do the 2 angles belong to?"));
  EXPECT_THAT(problem({.settings = {"scan.unit=um"}}), HasSubstr("needs a pixel size"));
  EXPECT_THAT(problem({.select = {"row=2:2"}}), HasSubstr("selects nothing"));
  EXPECT_THAT(problem({.select = {"rows=0:1"}}), HasSubstr("did you mean 'row'?"));
  EXPECT_THAT(problem({.select = {"row=0:17"}}), HasSubstr("row runs 0:16"));
}

TEST_F(Files, PathsInAPipelineAreRelativeToIt) {
  saved("image.npy", array_of({1, 2}, {1, 2}));
  const std::string file = folder_.write(
      "p.toml",
      "format = 1\ninputs.a = { path = 'image.npy', select = 'x=1:' }\n[[stage]]\nkind = 'median'");
  EXPECT_THAT(values_of(io::open_inputs(read_pipeline(file)).at("a").read({})), ElementsAre(2));
}

TEST_F(Files, NothingAppearsBeforeTheCommit) {
  const std::string earlier = folder_.write("a.h5", "earlier");
  {
    io::Outputs outputs;
    outputs.write(earlier, Array(), {});
    outputs.write(folder_ / "b.npy", Array(), {});
  }
  EXPECT_THAT(folder_.files(), ElementsAre("a.h5"));
  EXPECT_EQ(read_text(earlier), "earlier");
}

TEST_F(Files, BadOutputsAreRefusedBeforehand) {
  const std::string input = saved("in.h5", Array());
  std::filesystem::create_symlink(input, folder_ / "link.h5");
  io::Outputs outputs(files_read({}, {{"scan", {.file = input}}}));
  outputs.reserve_array(folder_ / "twice.h5", {});
  for (const auto& bad : {std::pair("link.h5", "it is an input"),
                          {"no/a.h5", "No such file"},
                          {"a.jpg", "must end in"},
                          {"twice.h5", "two outputs"}}) {
    EXPECT_THAT(refusal([&] { outputs.reserve_array(folder_ / bad.first, {}); }),
                HasSubstr(bad.second));
  }
}

TEST(ComplexNumbers, SurviveEveryFormat) {
  const Folder folder;
  for (const DType type : {DType::complex64, DType::complex128}) {
    const Array array = random_array(image_spec({2, 3, 5}, type), 1, -1, 1);
    for (const char* name : {"a.npy", "a.h5", "a.tif"}) {
      save(folder / name, array);
      EXPECT_TRUE(same_bits(load(folder / name), array)) << name;
    }
  }
}

TEST(Samples, HaveTheShapeAndTypeThatTheyAreNamedBy) {
  EXPECT_EQ(describe(load("sample:waves-2x3x4-complex128").spec()), "complex128 (z 2, y 3, x 4)");
  EXPECT_EQ(std::ranges::max(values_of(load("sample:noise-9999-uint8"))), 255);
  for (const char* name :
       {"sample:noise", "sample:noise-0x4", "sample:noise-4x", "sample:waves-4-half"}) {
    EXPECT_THROW(load(name), InputError) << name;
  }
}

}  // namespace
}  // namespace lockstep::test
