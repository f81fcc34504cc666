#include <nlohmann/json.hpp>

#include "core/array/placement.hpp"
#include "core/base/random.hpp"
#include "core/io/outputs.hpp"
#include "tests/io/files.hpp"

// tests/python/test_zarr.py holds the stores to zarr-python, and has the other codecs and layouts.
namespace lockstep::test {
namespace {

using testing::HasSubstr;

class Zarr : public InFolder {
 protected:
  /// The least room makes blocks of one or two chunks.
  void store(const std::string& name, const Source& array, Index room = 0) {
    io::Outputs outputs;
    outputs.reserve_array(folder_ / name, array.spec);
    outputs.write(folder_ / name, array, {}, {.room = room});
    outputs.commit();
  }

  std::map<std::string, std::string> files_of(const std::string& name) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / name)) {
      if (entry.is_regular_file())
        files[entry.path().lexically_relative(folder_ / name)] = read_text(entry.path());
    }
    return files;
  }

  void edit(const std::string& file, const std::string& pointer, const std::string& value) {
    auto json = nlohmann::json::parse(read_text(folder_ / file));
    json[nlohmann::json::json_pointer(pointer)] = nlohmann::json::parse(value);
    write_file(folder_ / file, json.dump());
  }

  /// Expects a refusal to be one line that names the store.
  bool is_read(const std::string& name) try {
    const Source source = io::open_array(folder_ / name);
    if (source.spec.size() < 10000) source.read_box(whole_box(source.spec), {});
    return true;
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), testing::AllOf(testing::StartsWith(folder_ / name + ": "),
                                             testing::Not(HasSubstr("\n"))));
    return false;
  }

  static Array ramp(const Shape& shape, DType type = DType::float32) {
    return array_from({type, unnamed_axes(shape)}, [](Index i) { return i; });
  }
};

TEST_F(Zarr, TheRealStoresGiveTheirAnswersAtBothLevels) {
  if (!have_data()) return;
  const auto answer = [](const std::string& location) {
    const Array array = load(location);
    Index sum = 0;
    Index weighted = 0;
    for (Index i = 0; const Index value : array.values<std::uint8_t>()) {
      sum += value;
      weighted += value * (i++ % 97 + 1);
    }
    return fmt::format("{} {} {}", describe(array.spec()), sum, weighted);
  };
  for (const std::string version : {"0.4", "0.5"}) {
    const std::string file = data_file("microscopy/5d_v" + version + ".ome.zarr");
    EXPECT_EQ(io::open_data(file).format, "OME-Zarr " + version);
    EXPECT_EQ(answer(file), "uint8 (t 4, c 3, z 16, y 64, x 64) 123236888 6038521243");
    EXPECT_EQ(answer(file + ":1"), "uint8 (t 4, c 3, z 8, y 32, x 32) 15472972 758298348");
  }
}

TEST_F(Zarr, ThePyramidReadsEachElementOnceAndDoesNotDependOnTheRoom) {
  const Array array = ramp({1031, 1100});
  Index read = 0;
  Index largest = 0;
  const auto count = [&](const Box& box, const Monitor&) {
    Array part = crop(array, box);
    read += part.size();
    largest = std::max(largest, part.spec().bytes());
    return part;
  };
  store("a.zarr", {array.spec(), count});
  EXPECT_EQ(read, array.size());
  EXPECT_LE(largest, 1 << 20);
  const auto files = files_of("a.zarr");
  store("a.zarr/", source_of(array), Index{1} << 30);
  EXPECT_TRUE(files_of("a.zarr") == files);
  EXPECT_EQ(ramp_in("a.zarr"), "float32 (y 1031, x 1100)");
  // The mean of a ramp is its value at the middle of the block.
  const Array coarse = load(folder_ / "a.zarr:3");
  ASSERT_EQ(coarse.spec().shape(), (Shape{129, 138}));
  for (const auto& [y, x] : {std::pair(0, 0), {63, 64}, {127, 136}})
    EXPECT_EQ(coarse.at(y * 138 + x), (8 * y + 3.5) * 1100 + 8 * x + 3.5);
}

TEST_F(Zarr, LabelsAreNotAveragedAndSparseCountsAre) {
  const auto coarse_values = [&](DType type, const std::function<Index(Index)>& value) {
    save(folder_ / "a.zarr", array_from({type, unnamed_axes({6, 300})}, value));
    const auto values = values_of(load(folder_ / "a.zarr:1"));
    return std::set(values.begin(), values.end());
  };
  EXPECT_THAT(coarse_values(DType::uint16, [](Index i) { return i / 5 % 2 * 80; }),
              testing::ElementsAre(0, 80));
  EXPECT_THAT(coarse_values(DType::int32, [](Index i) { return i % 3 == 0 ? 80 : 0; }),
              testing::ElementsAre(0, 80));
  EXPECT_THAT(coarse_values(DType::uint16, [](Index i) { return i % 7 == 0 ? 80 : 0; }),
              testing::ElementsAre(0, 40));
}

TEST_F(Zarr, AttributesSurviveAndFollowTheLevelsAndAnEditedScale) {
  ArraySpec spec{DType::uint8,
                 {{"z", 2, 0.7}, {"coil", 2}, {"t", 2}, {"y", 3, 0.003}, {"x", 260, 0.003}},
                 {{"unit", "1/mm"}, {"time.points", Numbers{1, 5}}, {"note", "a \"b\" µ"}}};
  set_origin(spec, {1, 2, 3});
  set_direction(spec, "x", {0, -1, 0});
  const Array array = random_array(spec, 1);
  for (const std::string name : {"a.zarr", "a.v0.5.zarr"}) {
    save(folder_ / name, array);
    EXPECT_EQ(load(folder_ / name).spec(), spec);
    EXPECT_TRUE(same_bits(load(folder_ / name), array));
    EXPECT_EQ(load(folder_ / (name + ":1")).spec(), resampled(spec, 4, {0.5, 2, 130}));
  }
  edit("a.zarr/.zattrs", "/multiscales/0/datasets/0/coordinateTransformations/0/scale/4", "5");
  const ArraySpec edited = load(folder_ / "a.zarr").spec();
  EXPECT_DOUBLE_EQ(edited.axes[4].spacing, 0.005);
  EXPECT_EQ(edited.attributes[attribute::unit], "1/mm");
}

TEST_F(Zarr, OnlyTouchedChunksAreReadAndALostOneIsNotZeros) {
  const Array array = ramp({2, 1100, 3});
  save(folder_ / "a.zarr",
       Array(ArraySpec(DType::float32, {{"c", 2}, {"y", 1100}, {"x", 3}}), array.memory()));
  write_file(folder_ / "a.zarr/0/1/0/0", "damaged");
  const Box first{{0, 1}, {0, 1100}, {0, 3}};
  EXPECT_TRUE(
      same_bits(io::open_array(folder_ / "a.zarr").read_box(first, {}), crop(array, first)));
  EXPECT_THAT(problem_with("a.zarr"), HasSubstr("a.zarr: its chunk 0/1/0/0 cannot be read: Blosc"));
  std::filesystem::remove(folder_ / "a.zarr/0/1/0/0");
  EXPECT_THAT(problem_with("a.zarr"), HasSubstr("a.zarr:0,fill reads it as zeros"));
  EXPECT_EQ(load(folder_ / "a.zarr:0,fill").at(3300), 0);
}

TEST_F(Zarr, WhatCannotBeReadIsNamed) {
  for (const auto& [file, pointer, value, cause] : std::vector<std::array<std::string, 4>>{
           {"a.zarr/0/.zarray", "/compressor/id", R"("jpegxl")", "the codec 'jpegxl'"},
           {"a.zarr/0/.zarray", "/filters", R"([{"id": "delta"}])", "the codec 'delta'"},
           {"a.zarr/0/.zarray", "/dtype", R"("<U4")", "its data type, \"<U4\""},
           {"a.zarr/0/.zarray", "/chunks/0", "0", "'chunks' must hold integers of 1 or more"},
           {"a.zarr/0/.zarray", "/chunks/0", "4", "it holds 60 bytes, and should hold 80"},
           {"a.zarr/.zattrs", "/multiscales/0/datasets/0/path", R"("../b")", "is not inside it"},
           {"a.zarr/.zattrs", "/multiscales/0/datasets/0/path", R"("s0")",
            "s0: that level is missing"},
           {"a.v0.5.zarr/0/zarr.json", "/codecs/0/name", R"("zfpy")", "the codec 'zfpy'"}}) {
    const std::string name = split(file, '/')[0];
    std::filesystem::remove_all(folder_ / name);
    save(folder_ / name, ramp({3, 5}));
    edit(file, pointer, value);
    EXPECT_THAT(problem_with(name), HasSubstr(cause));
  }
}

TEST_F(Zarr, MutatedAndCutFilesAreReadOrRefusedInOneLine) {
  const Random random(25);
  const Names values{"null", "-1", "0",  "3",    "1e300", "4611686018427387904",
                     "\"\"", "[]", "{}", "[[1]]"};
  Index draw = 0;
  for (const std::string name : {"a.zarr", "a.v0.5.zarr"}) {
    save(folder_ / name, ramp({9, 40}, DType::uint16));
    for (const auto& [inner, bytes] : files_of(name)) {
      const std::string file = (Path(name) / inner).string();
      const auto json = nlohmann::json::parse(bytes, nullptr, false);
      for (Index trial = 0; trial < 30; ++trial) {
        std::string changed = bytes;
        const std::size_t at = random.bits(++draw) % bytes.size();
        if (trial % 3 == 0) changed.resize(at);
        if (trial % 3 != 0) changed[at] = static_cast<char>(random.bits(++draw));
        write_file(folder_ / file, trial % 3 == 2 && json.is_object() ? bytes : changed);
        if (trial % 3 == 2 && json.is_object()) {
          const auto leaves = json.flatten();
          edit(file, std::next(leaves.begin(), at % leaves.size()).key(),
               values[random.bits(++draw) % values.size()]);
        }
        // A file of metadata is whole without its last line feed.
        const bool cut = trial % 3 == 0 && at + 1 < bytes.size();
        EXPECT_FALSE(is_read(name) && cut) << file << " cut to " << at;
      }
      write_file(folder_ / file, bytes);
    }
  }
}

TEST_F(Zarr, AChangeDuringAReadIsNoticed) {
  for (const std::string change : {"touch a.zarr/0/0/0", "rm a.zarr/0/0/0", "rm -r a.zarr/0/0",
                                   "echo >>a.zarr/0/.zarray", "echo >>a.zarr/.zattrs"}) {
    save(folder_ / "a.zarr", ramp({3, 5}));
    const Source source = io::open_array(folder_ / "a.zarr");
    const std::string stamps = file_stamps(source);
    // Files' times lag behind the clock by up to a tick.
    ASSERT_EQ(sh("sleep 0.02; " + change).status, 0);
    EXPECT_THAT(refusal<InputChanged>([&] { source.read_box(whole_box(source.spec), {}); }),
                HasSubstr("changed while it was being read"))
        << change;
    EXPECT_NE(file_stamps(source), stamps) << change;
  }
}

TEST_F(Zarr, OnlyAStoreThatIsNoInputIsReplaced) {
  ASSERT_EQ(sh("lockstep convert sample:noise-3x5 a.zarr && cp -r a.zarr b.zarr && mkdir c.zarr && "
               "touch b.zarr/0/notes.txt c.zarr/0 d.zarr && ln -s a.zarr link.zarr")
                .status,
            0);
  const auto before = files_of("");
  for (const auto& [words, cause] :
       std::map<std::string, std::string>{{"a.zarr a.zarr/", "it is an input"},
                                          {"a.zarr link.zarr", "it is an input"},
                                          {"a.zarr/0 a.zarr", "it holds an input"},
                                          {"a.zarr a.zarr/0/b.npy", "a.zarr/0, which is an input"},
                                          {"a.zarr b.zarr", "it holds 0/notes.txt"},
                                          {"a.zarr c.zarr", "no Zarr store"},
                                          {"a.zarr d.zarr", "it is a file"}}) {
    const Outcome outcome = sh("lockstep convert " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  const Array array = ramp({600, 600});
  const auto fail_later = [&](const Box& box, const Monitor&) {
    if (box[0].from > 0) throw InputError("it is cut short");
    return crop(array, box);
  };
  EXPECT_EQ(refusal([&] { store("a.zarr", {array.spec(), fail_later}); }), "it is cut short");
  EXPECT_TRUE(files_of("") == before);
  store("link.zarr", source_of(ramp({7})));
  EXPECT_EQ(ramp_in("a.zarr"), "float32 (x 7)");
  EXPECT_THAT(folder_.files(),
              testing::ElementsAre("a.zarr", "b.zarr", "c.zarr", "d.zarr", "link.zarr"));
}

TEST_F(Zarr, ARunInSlabsReadsAndReplacesStores) {
  const Array array = ramp({24, 300, 300});
  save(folder_ / "in.zarr", array);
  save(folder_ / "out.zarr", ramp({2, 2}));
  write_file(folder_ / "p.toml",
             "format = 1\n[inputs]\nimage = \"in.zarr\"\n[[stage]]\nkind = \"cast\"\ntype = "
             "\"float64\"\n");
  const Outcome run = sh("lockstep run p.toml --backend cpu --memory 30MB -o out.zarr");
  EXPECT_THAT(run.out, HasSubstr("In slabs")) << run.err;
  EXPECT_TRUE(same_bits(load(folder_ / "out.zarr"), convert(array, DType::float64)));
  EXPECT_THAT(folder_.files(), testing::ElementsAre("in.zarr", "out.zarr", "p.toml"));
}

}  // namespace
}  // namespace lockstep::test
