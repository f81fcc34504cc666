#include "core/api/batch/batch.hpp"

#include <csignal>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/api/batch/open_item.hpp"
#include "core/array/make.hpp"
#include "tests/app/scale.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Batches : public testing::Test {
 protected:
  Batches() {
    std::ignore = folder_.write(
        "p.toml", "format = 1\ninputs.image = 'a.npy'\nstage = [{id = 's', kind = 'gaussian'}]");
    for (const char* name : {"a", "b", "c"}) make(fmt::format("{}.npy", name));
  }

  void make(const std::string& name, const Shape& shape = {6, 9}) {
    save(folder_ / name, random_array(image_spec(shape), ++seed_));
  }

  /// Makes the pipeline one stage of the faulty plugin, which each item's `s.entry` may change.
  void use_plugin(const std::string& entry) const {
    std::ignore = folder_.write(
        "p.toml", fmt::format("format = 1\ninputs.image = 'a.npy'\n[[stage]]\nid = 's'\nkind = "
                              "'plugin'\nfile = '{}'\nentry = '{}'",
                              faulty_plugin(), entry));
  }

  [[nodiscard]] Outcome sh(const std::string& script) const { return shell(script, folder_ / ""); }

  /// Runs a batch, and returns the state of each item.
  std::string states(const std::string& words, int status = 0,
                     const std::string& program = "lockstep") {
    const bool named = words.find("--backend") != std::string::npos;
    last_ = sh(fmt::format("{} batch p.toml {} --json - {}", program, words,
                           named ? "" : "--backend cpu"));
    EXPECT_EQ(last_.status, status) << words << "\n" << last_.err;
    report_ = nlohmann::json::parse(last_.out, nullptr, false);
    if (report_.is_discarded()) return last_.err;
    Names all;
    for (const auto& item : report_["items"]) all.push_back(item["state"]);
    return join(all);
  }

  void expect_as_run(const std::string& output, const std::string& words) const {
    const Folder other;
    const Outcome run =
        sh(fmt::format("lockstep run p.toml --backend cpu {} -o {}", words, other / "r.h5"));
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_TRUE(same_bits(load(folder_ / output), load(other / "r.h5"))) << output;
  }

  /// A worker that adds a line to `starts`, and runs the command for its turn or else the last.
  static std::string workers(const Names& commands) {
    std::string script = "worker:echo >>starts; case $(wc -l <starts) in ";
    for (std::size_t i = 0; i < commands.size(); ++i)
      script += fmt::format("{}) exec {};; ", i + 1 < commands.size() ? std::to_string(i + 1) : "*",
                            commands[i]);
    return "--backend " + shell_word(script + "esac");
  }

  [[nodiscard]] std::size_t starts() const { return read_text(folder_ / "starts").size(); }

  const std::string all_ = "'?.npy' -o 'out/{name}.h5' ";
  const std::string cpu_ = "lockstep-worker --backend cpu";
  Folder folder_;
  std::uint64_t seed_ = 0;
  Outcome last_;
  nlohmann::json report_;
};

TEST_F(Batches, GiveTheBitsOfRunOnOneWarmWorkerPastABadFile) {
  std::ignore = folder_.write("b.npy", "no array");
  save(folder_ / "a.npy", with_values(load(folder_ / "a.npy"), {{3, std::nan("")}}));
  EXPECT_EQ(states(all_ + "--csv out/r.csv " + workers({cpu_}), 2), "done, failed, done");
  EXPECT_EQ(starts(), 1);
  EXPECT_THAT(report_["items"][0]["warnings"].dump(), HasSubstr("a.npy: it holds NaN"));
  EXPECT_EQ(report_["items"][1]["status"], 2);
  EXPECT_TRUE(report_["items"][2]["warnings"].empty());
  EXPECT_THAT(read_text(folder_ / "out/r.csv"), HasSubstr("\nb,b.npy,out/b.h5,failed,"));
  expect_as_run("out/a.h5", "--input image=a.npy");
  expect_as_run("out/c.h5", "--input image=c.npy");
}

TEST_F(Batches, TakeScansWithTheirOwnPartsAndSettingsFromATable) {
  save_small_scan(folder_);
  std::ignore = folder_.write("p.toml", read_text(ct_plain));
  std::ignore = folder_.write("t.csv",
                              "scan;flats;recon.center;sample\nscan.h5;flats.h5;48,5;=x\n"
                              "scan.h5;50000;;y\n");
  EXPECT_EQ(states("--table t.csv --input 'darks={folder}/darks.h5' -o 'out/{sample}/' --save "
                   "'minus_log={sample}.h5' --csv r.csv"),
            "done, done");
  EXPECT_EQ(report_["items"][0]["values"]["center"], 48.5);
  const std::string scan = "--input scan=scan.h5 --input darks=darks.h5 ";
  expect_as_run("out/=x", scan + "--input flats=flats.h5 --set recon.center=48.5");
  expect_as_run("y.h5", scan + "--input flats=50000 --until minus_log");
}

TEST_F(Batches, RedoOnlyWhatHasChanged) {
  EXPECT_EQ(states(all_ + "--dry-run"), "to do, to do, to do");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
  EXPECT_EQ(states(all_), "done, done, done");
  EXPECT_EQ(states("./?.npy -o './out/{name}.h5' --backend cpu --backend worker:false"),
            "skipped, skipped, skipped");
  make("a.npy");
  std::filesystem::remove(folder_ / "out/c.h5");
  make("d.npy");
  EXPECT_EQ(states(all_), "done, skipped, done, done");
  expect_as_run("out/a.h5", "--input image=a.npy");
  std::ignore = folder_.write("t.csv", "name,s.sigma\nb,2\n");
  std::ignore = folder_.write("out/d.h5", "cut short");
  EXPECT_EQ(states(all_ + "--table t.csv", 2), "skipped, done, skipped, failed");
  EXPECT_EQ(read_text(folder_ / "out/d.h5"), "cut short");
  EXPECT_EQ(states(all_ + "--table t.csv --overwrite"), "skipped, skipped, skipped, done");
  EXPECT_EQ(states("--table t.csv --input 'image={name}.npy' -o 'out/{name}.h5'"), "skipped");
  EXPECT_EQ(states(all_ + "--set s.sigma=2 -n"), "to do, skipped, to do, to do");
  EXPECT_EQ(states(all_ + "--backend cpu64 -n"), "to do, to do, to do, to do");
  EXPECT_EQ(states(all_ + "--table t.csv --redo -n"), "to do, to do, to do, to do");
}

TEST_F(Batches, RedoAStoreWhoseChunksChange) {
  make("a.zarr");
  const std::string words = "a.zarr -o 'out/{name}.h5'";
  EXPECT_EQ(states(words), "done");
  EXPECT_EQ(states(words), "skipped");
  ASSERT_EQ(sh("find a.zarr/0 -type f ! -name '.*' -exec touch -d tomorrow {} +").status, 0);
  EXPECT_EQ(states(words), "done");
}

TEST_F(Batches, RedoAFolderThatGainsAnImageButNotALog) {
  std::filesystem::create_directory(folder_ / "stack");
  for (const char* name : {"stack/v1.tif", "stack/v2.tif"}) make(name);
  const std::string words = "stack -o '{folder}/{name}/smooth.h5'";
  EXPECT_EQ(states(words), "done");
  std::ignore = folder_.write("stack/notes.log", "cloudy");
  EXPECT_EQ(states(words), "skipped");
  make("stack/v3.tif");
  EXPECT_EQ(states(words), "done");
  EXPECT_EQ(load(folder_ / "stack/smooth.h5").spec().extent(0), 3);
  EXPECT_THAT(states("stack -o 'stack/v4.tif'", 2), HasSubstr("mixed up with the images"));
}

TEST_F(Batches, DoNotTakeTheirOutputsForInputs) {
  ASSERT_EQ(sh("mkdir in && cp ?.npy a.npy.json in").status, 0);
  const std::string words =
      "'in/*' -o '{folder}/{name}_s.npy' --save 's=in/more/{name}/' --csv in/r.csv";
  EXPECT_EQ(states(words), "done, done, done");
  std::filesystem::remove(folder_ / "in/b.npy");
  EXPECT_EQ(states(words), "skipped, skipped");
  EXPECT_EQ(states("'in/a*.npy' -o 'in/{name}_t.npy' -n"), "to do");
  EXPECT_EQ(states("'in/*_s.npy' -o 'next/{name}_s.npy' -n"), "to do, to do, to do");
}

TEST_F(Batches, RefuseBeforeAnyWork) {
  ASSERT_EQ(sh("mkdir day2 && cp a.npy day2 && echo mine >c.h5 && ln -s b.npy a.tif").status, 0);
  EXPECT_EQ(states("a.npy -o 'out/{name}.h5'"), "done");
  python("import h5py; h5py.File('linked.h5', 'w')['data'] = h5py.ExternalLink('out/a.h5', 'data')",
         folder_ / "");
  std::ignore = folder_.write("t.csv", "name,s.sigma\nx,2\n");
  const Names before = folder_.files();
  for (const auto& [words, cause] : std::map<std::string, std::string>{
           {"a.npy day2/a.npy -o 'new/{name}.h5'", "named for both a.npy and day2/a.npy"},
           {"?.npy -o '{name}.npy' --overwrite", "it is an input of a.npy"},
           {"?.npy -o '{name}.tif' --overwrite", "it is an input of b.npy"},
           {"?.npy -o 'new/{name}.h5' --csv c.npy", "it is an input of c.npy"},
           {"linked.h5 -o out/a.h5 --overwrite", "it is an input of linked.h5"},
           {"?.npy -o '{name}.h5'", "c.h5: it is there already"},
           {"day2/a.npy -o 'out/{name}.h5'", "it holds the result for"},
           {"?.npy -o '{nam}.h5'", "did you mean 'name'?"},
           {"?.npy -o '{name.h5'", "braces"},
           {"?.npy -o '{name}.xyz'", "must end in"},
           {"?.npy -o 'c.h5/{name}.h5'", "is no folder"},
           {"?.npy --save 'x={name}.h5'", "'x'"},
           {"?.npy -o 'new/{name}.h5' --table t.csv", "line 2: 'x' is none of the inputs"},
           {"?.npy -o 'new/{name}.h5' --input flats=f.tif", "f.tif: there is no such file"},
           {"--table t.csv -o 'new/{name}.h5'", "nothing gives its image"},
           {"'*.mat' -o 'new/{name}.h5'", "nothing matches it"}})
    EXPECT_THAT(states(words, 2), HasSubstr(cause));
  EXPECT_THAT(states("?.npy -o 'new/{name}.h5' --backend worker:false", 3),
              HasSubstr("unavailable"));
  EXPECT_EQ(folder_.files(), before);
  EXPECT_EQ(states("?.npy -o '{name}.h5' --overwrite"), "done, done, done");
}

TEST_F(Batches, ReplaceAWorkerThatCrashesOrHangs) {
  const std::string faulty = "lockstep-test-worker gaussian:";
  EXPECT_EQ(states(all_ + "--timeout 0.5 " + workers({faulty + "crash", faulty + "hang", cpu_}), 1),
            "failed, failed, done");
  EXPECT_THAT(report_["items"][1]["message"].dump(), HasSubstr("hung"));
  expect_as_run("out/c.h5", "--input image=c.npy");
}

TEST_F(Batches, TryAgainWhatFailsOnAUsedWorker) {
  std::ignore = folder_.write("t.csv", "name,s.kind\nb,median\n");
  EXPECT_EQ(states(all_ + "--table t.csv " + workers({"lockstep-test-worker median:error", cpu_})),
            "done, done, done");
  EXPECT_THAT(report_["items"][1]["warnings"].dump(), HasSubstr("planted error"));
  EXPECT_EQ(starts(), 2);
}

TEST_F(Batches, KeepAPluginsStateFromTheNextItem) {
  use_plugin("second_call");
  EXPECT_EQ(states(all_), "done, done, done");
  expect_as_run("out/c.h5", "--input image=c.npy");
  EXPECT_EQ(states(all_), "skipped, skipped, skipped");
}

TEST_F(Batches, StopWhenTheBackendOrTheDiskIsGone) {
  EXPECT_EQ(states(all_ + workers({"lockstep-test-worker gaussian:crash", "false"}), 1),
            "failed, not run, not run");
  EXPECT_THAT(report_["stopped"].dump(), HasSubstr("is unavailable"));
  ASSERT_EQ(sh("for i in $(seq 11); do ln -s a.npy l$i.npy; done").status, 0);
  states("l*.npy -o 'out/{name}.h5' " + workers({"lockstep-test-worker gaussian:error"}), 1);
  EXPECT_THAT(last_.err, HasSubstr("10 failed, 1 not run"));
  EXPECT_THAT(
      states("l*.npy -o 'out/{name}.h5' " + workers({"lockstep-test-worker gaussian:error"}), 1),
      testing::EndsWith("not run, failed"));
  for (const char* name : {"a.npy", "b.npy", "c.npy"}) make(name, {200, 200});
  for (const char* ending : {".h5", ".tif", ".npy", ".nii.gz", "/"}) {
    // HDF5 does not free the last error of a thread that ends.
    const std::string program =
        ending == std::string(".h5") ? "ASAN_OPTIONS=detect_leaks=0 lockstep" : "lockstep";
    EXPECT_EQ(states(fmt::format("?.npy -o 'full{0}/{{name}}{0}'", ending), 3,
                     "ulimit -f 64; " + program),
              "failed, not run, not run");
  }
  EXPECT_EQ(sh("find full* -type f -size +1k").out, "");
}

TEST_F(Batches, StopOnASignalAndGoOnAfterIt) {
  use_plugin("copy");
  for (const int signal : {SIGINT, SIGKILL}) {
    std::filesystem::remove_all(folder_ / "out");
    std::ignore = folder_.write("t.csv", "name,s.entry\nb,hang\n");
    RunningProgram running(
        "lockstep",
        {"batch", "p.toml", "?.npy", "-o", "out/{name}.h5", "--backend", "cpu", "--table", "t.csv"},
        "cd " + shell_word(folder_ / ""));
    ASSERT_TRUE(eventually([&] { return batch::read_record(folder_ / "out/b.h5").has_value(); }));
    kill(running.pid(), signal);
    const Outcome stopped = running.wait();
    EXPECT_EQ(stopped.status, 128 + signal);
    EXPECT_EQ(stopped.out.find("1 done, 2 not run") != std::string::npos, signal == SIGINT);
    io::Outputs cut_off;
    if (signal == SIGKILL) cut_off.begin(folder_ / "out/b.h5");
    EXPECT_EQ(states(all_), "skipped, done, done");
    EXPECT_EQ(sh("LC_ALL=C ls -A out").out, ".lockstep-batch\na.h5\nb.h5\nc.h5\n");
  }
}

TEST_F(Batches, ShareWholeItemsAmongWorkersWithinTheMemory) {
  make("b.npy", {40, 64, 64});
  const std::string both = " --backend cpu --backend 'worker:" + cpu_ + "'";
  EXPECT_EQ(states(all_ + "--memory 400kB" + both), "done, done, done");
  for (const char* name : {"a", "b", "c"})
    expect_as_run(fmt::format("out/{}.h5", name),
                  fmt::format("--input image={}.npy --memory 400kB", name));
  EXPECT_THAT(states(all_ + "--redo --backend cpu --backend cpu64", 2), HasSubstr("one precision"));
}

TEST_F(Batches, ShareItemsAmongRanks) {
  if (!std::filesystem::exists(installation().programs() / "lockstep-mpi") && !std::getenv("CI"))
    GTEST_SKIP() << "lockstep-mpi was not built";
  const std::string ranks = "mpirun --allow-run-as-root --oversubscribe -n 2 lockstep-mpi";
  EXPECT_EQ(states("a.npy -o 'out/{name}.h5'"), "done");
  EXPECT_EQ(states(all_, 0, ranks), "skipped, done, done");
  expect_as_run("out/b.h5", "--input image=b.npy");
  expect_as_run("out/c.h5", "--input image=c.npy");
}

TEST_F(Batches, TellEachStateAndReadTheNextItemMeanwhile) {
  api::BatchRequest request{.pipeline = read_pipeline(folder_ / "p.toml"),
                            .inputs = {folder_ / "[ab].npy"},
                            .outputs = {{{}, folder_ / "{name}.h5"}},
                            .backends = {"cpu"}};
  Names heard;
  request.on_item = [&](const api::BatchItem& item) {
    heard.push_back(item.name + "wrdsf"[static_cast<int>(item.state)]);
  };
  EXPECT_EQ(api::batch({installation()}, request).status, ExitStatus::done);
  EXPECT_THAT(heard, ElementsAre("aw", "bw", "ar", "ad", "br", "bd"));

  // An item that has been read ahead no longer needs its file.
  const std::vector<batch::Item> items = batch::list_items({}, request);
  for (const bool room : {true, false}) {
    batch::MemoryShare memory(1'000'000);
    batch::MemoryShare::Grant busy = memory.take(room ? 500'000 : 999'900, {});
    batch::OpenItem item(request, items[room ? 0 : 1], {.host = 1'000'000, .on_host = true},
                         Precision::float32);
    item.read_ahead(memory, {});
    const Array expected = load(items[room ? 0 : 1].input);
    std::filesystem::remove(items[room ? 0 : 1].input);
    busy.reset();
    const Source& source = item.admit(memory, {}).plan.sources.at("image");
    if (room) {
      EXPECT_TRUE(same_bits(source.read({}), expected));
    }
    EXPECT_THROW(std::ignore = source.read({}), InputError);
  }
}

}  // namespace
}  // namespace lockstep::test
