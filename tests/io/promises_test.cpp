// What a job promises about its inputs, its outputs and its verdict.

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/api/inputs/open.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/user/compiler.hpp"
#include "core/verify/baseline/baseline.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using Promises = InFolder;

TEST_F(Promises, AnInputThatChangesIsNotReadAgain) {
  py(R"(import h5py, tifffile
values = ramp((2, 3, 4)); np.save('a.npy', values); os.mkdir('stack')
for i in range(2): tifffile.imwrite(f'stack/{i}.tif', values[i])
with h5py.File('source.h5', 'w') as file: file['data'] = values
layout = h5py.VirtualLayout(values.shape, 'f4'); layout[:] = h5py.VirtualSource('source.h5', 'data', values.shape)
with h5py.File('mapped.h5', 'w') as file: file.create_virtual_dataset('data', layout)
with h5py.File('link.h5', 'w') as file: file['data'] = h5py.ExternalLink('source.h5', 'data')
ok('convert', 'a.npy', 'a.cfl'); ok('record', pipeline('a.npy', 'kind = "cast"'), '--backend', 'cpu', '-o', 'good.h5'))");
  for (const auto& [name, part] : {std::pair("a.npy", "a.npy"),
                                   {"stack", "stack/1.tif"},
                                   {"mapped.h5", "source.h5"},
                                   {"link.h5", "source.h5"},
                                   {"a.hdr", "a.cfl"},
                                   {"good.h5", "good.h5"}}) {
    for (const std::string change :
         {"sleep 0.02; cp -p $f copy; cp -p copy $f", "cp -p $f copy; mv copy $f"}) {
      const Source source = io::open_array(folder_ / name);
      EXPECT_EQ(source.read({}).size(), 24);
      sh(fmt::format("f={}; {}", part, change));
      EXPECT_THAT(refusal<InputChanged>([&] { (void)source.read({}); }),
                  HasSubstr(fmt::format("{} changed while", part)))
          << change;
    }
  }
  const Source source = io::open_array(folder_ / "a.npy");
  sh("sleep 0.02; chmod 400 a.npy; ln a.npy backup.npy");
  EXPECT_EQ(source.read({}).size(), 24);
}

TEST_F(Promises, AnOutputKeepsTheModeOfWhatItReplaces) {
  holds(R"(np.save('in.npy', ramp((40, 20, 30))); os.umask(0o022)
def mode(name): return os.stat(name).st_mode & 0o7777
run = ['run', pipeline('in.npy', 'kind = "median"'), '--backend', 'cpu']
for more in [], ['--memory', '50kB']:
    for name in 'a.npy', 'a.nii', 'a.json': open(name, 'w').close(); os.chmod(name, 0o640)
    ok(*run, '-o', 'a.npy', '--json', 'a.json', *more); ok('convert', 'a.npy', 'a.nii')
    assert [mode(name) for name in ('a.npy', 'a.npy.json', 'a.nii', 'a.json')] == [0o640] * 4
    os.makedirs('here', exist_ok=True); os.chmod('here', 0o2770); open('here/notes', 'w').close()
    before = os.stat('here').st_ino
    ok(*run, '-o', 'here/', *more); os.chmod('here/slice_0000.tif', 0o600); ok(*run, '-o', 'here/./', '--select', 'z=0:30', *more)
    assert os.stat('here').st_ino == before and mode('here') == 0o2770 and mode('here/slice_0000.tif') == 0o600
    assert sorted(os.listdir('here')) == ['notes'] + [f'slice_{i:04}.tif' for i in range(30)]
os.symlink('later.npy', 'link.npy'); ok('convert', 'in.npy', 'link.npy'); assert os.path.islink('link.npy') and os.path.exists('later.npy'))");
}

TEST_F(Promises, AnOutputKeepsItsOwnerAndNeedsNoWritableParent) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can make another user's files";
  holds(R"(np.save('in.npy', ramp((40, 20, 30))); os.mkdir('theirs')
for name in 'a.h5', 'theirs/b.h5': open(name, 'w').close(); os.chmod(name, 0o666); os.chown(name, 1234, 4321)
os.chmod('.', 0o555); os.chmod('theirs', 0o777)
ok('convert', 'in.npy', 'a.h5')
# Root without its privileges is bound by modes and owners as any user is.
def unprivileged(*words): subprocess.run(['setpriv', '--bounding-set=-all', '--inh-caps=-all', 'lockstep', *words], check=True, capture_output=True)
unprivileged('convert', 'in.npy', 'theirs/b.h5')
unprivileged('run', pipeline('in.npy', 'kind = "median"'), '--backend', 'cpu', '--memory', '50kB', '-o', 'theirs/')
for name in 'a.h5', 'theirs/b.h5':
    assert (os.stat(name).st_uid, os.stat(name).st_gid) == (1234, 4321) and np.array_equal(read(name), np.load('in.npy'))
assert len(os.listdir('theirs')) == 41)");
}

TEST_F(Promises, ABaselineReadsNoOtherFile) {
  holds(R"(import h5py, shutil
values = ramp((2, 3, 4)); np.save('in.npy', values); values.tofile('bare.bin')
ok('record', pipeline('in.npy', 'kind = "cast"'), '--backend', 'cpu', '-o', 'good.h5')
layout = h5py.VirtualLayout(values.shape, 'f4'); layout[:] = h5py.VirtualSource('good.h5', 'inputs/image', values.shape)
for what, plant in [('a link', lambda group: group.__setitem__('image', h5py.ExternalLink('good.h5', 'inputs/image'))),
                    ('a link', lambda group: group.__setitem__('image', h5py.SoftLink('/stages/cast/output'))),
                    ('a virtual dataset', lambda group: group.create_virtual_dataset('image', layout)),
                    ('in external storage', lambda group: group.create_dataset('image', values.shape, 'f4', external=[('bare.bin', 0, 96)]))]:
    with h5py.File(shutil.copy('good.h5', 'bad.h5'), 'r+') as file:
        del file['inputs/image']; plant(file['inputs'])
    for command in ['verify', 'bad.h5'], ['diff', 'good.h5', 'bad.h5'], ['convert', 'bad.h5:image', 'out.npy']:
        assert 'inputs/image is ' + what in refused(*command), (what, command))");
}

TEST_F(Promises, ABaselinesCodeIncludesNoOtherFile) {
  const std::string kernel =
      folder_.write("k.cu", "#include \"" + folder_.write("private.h", "int secret;") + "\"");
  EXPECT_THAT(user::read_kernel(kernel).content, testing::HasSubstr("secret"));
  baseline::Baseline recorded{.file = "b.h5", .pipeline = R"(format = 1
inputs.data = "sample:noise-4x4"
stage = [{kind = "kernel", file = "k.cu", entry = "k", block = [32], grid = [1], args = [{input = "input"}, {output = "output"}]}])"};
  recorded.inputs["data"] = io::open_array("sample:noise-4x4");
  recorded.code.push_back({"k.cu", "", read_text(kernel)});
  EXPECT_THAT(refusal([&] { baseline::Unpacked{recorded}; }),
              testing::HasSubstr("reads no other file"));
}

TEST_F(Promises, ATableIsReadInParts) {
  holds(
      R"(table = ramp((30000, 12), 'f8') / 7; np.savetxt('t.csv', table, delimiter=',', header='a remark')
assert np.array_equal(read('t.csv', '--select', 'y=20001:20009', '--select', 'x=3:5'), table[20001:20009, 3:5])
assert 'to a slab' in ok('run', pipeline('t.csv', 'kind = "arithmetic"'), '--backend', 'cpu', '--memory', '1MB', '-o', 'out.npy')
assert np.array_equal(np.load('out.npy'), table + 1))");
}

TEST_F(Promises, ControlCharactersDoNotReachTheTerminal) {
  holds(R"(import h5py, re
odd = 'a\x1b]0;title\x07\r\x7f\x9b'
with h5py.File('a.h5', 'w') as file:
    file.create_dataset(odd, data=ramp((4, 4)) * np.nan).attrs.update(units=odd, axes=odd + ':x'); file['b'] = [1, 2]
for words in ['info', 'a.h5'], ['info', 'a.h5', '--json', '-'], ['convert', 'a.h5', 'out.npy'], ['convert', 'a.h5:' + odd, 'out.npy'], ['diff', 'out.npy', 'out.npy']:
    said = subprocess.run(['lockstep', *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout.decode()
    assert not re.search('[\0-\x08\x0b-\x1f\x7f-\x9f]', said) and (words[0] == 'diff' or '\\u001b' in said), said)");
}

TEST_F(Promises, NothingFiniteIsNothingChecked) {
  holds(R"(values = ramp((8, 8, 8)); values[0] = np.nan
for status, array in (0, values), (3, values * np.nan):
    np.save('in.npy', array); np.save('copy.npy', array); cpu = ['--backend', 'cpu']
    ok('record', pipeline('in.npy', 'kind = "gaussian"'), *cpu, '-o', 'good.h5')
    for command in ['compare', 'p.toml', *cpu], ['run', 'p.toml', *cpu, '--check', '-o', 'out.npy'], ['verify', 'good.h5'], ['diff', 'in.npy', 'copy.npy']:
        assert ('no finite number' in refused(*command, status=status)) == (status == 3), command
assert 'its input holds no finite number' in refused('compare', pipeline('in.npy', 'kind = "threshold"'), *cpu, status=3))");
}

TEST_F(Promises, ACheckOfSomethingAgainstItselfSaysSo) {
  holds(R"(np.save('in.npy', ramp((8, 8))); pipeline('in.npy', 'kind = "gaussian"')
assert 'cpu64 was compared with itself' in ok('compare', 'p.toml', '--backend', 'cpu64') and 'itself' in ok('diff', 'in.npy', './in.npy')
assert 'itself' not in ok('compare', 'p.toml', '--backend', 'cpu'))");
}

TEST_F(Promises, AStageThatWasCorrectedIsJudgedByTodaysDefinition) {
  const Outcome outcome = cli({"verify", "tests/data/rounded-integers.h5"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("The definition of median has been corrected since"));
  EXPECT_THAT(
      cli({"verify", "tests/data/rounded-integers.h5", "--backend", test_worker("median:element")})
          .out,
      HasSubstr("The new result is wrong"));
}

TEST_F(Promises, AChunkThatDoesNotFitTheMemoryLimitIsRefused) {
  holds(R"(import h5py
with h5py.File('a.h5', 'w') as file: file.create_dataset('data', data=np.zeros((100, 1000, 1000), 'u1'), chunks=(100, 1000, 1000), compression='gzip', compression_opts=1)
assert 'unpacking an input' in refused('run', pipeline('a.h5', 'kind = "flip"'), '--backend', 'cpu', '--memory', '20MB', '-o', 'out.npy', status=3))");
}

TEST_F(Promises, ControlGroupsOfEitherVersionLimitTheMemory) {
  sh("mkdir -p proc/self sys/fs/cgroup/memory/slurm/job sys/fs/cgroup/user/session; cd "
     "sys/fs/cgroup; "
     "echo 5000 > memory/slurm/memory.limit_in_bytes; echo 9223372036854771712 > "
     "memory/slurm/job/memory.limit_in_bytes; "
     "echo 7000 > user/memory.max; echo max > user/session/memory.max");
  for (const auto& [groups, limit] :
       {std::pair("5:cpuset:/user\n4:memory:/slurm/job\n0::/\n", 5000),
        {"0::/user/session\n", 7000}}) {
    (void)folder_.write("proc/self/cgroup", groups);
    EXPECT_EQ(control_group_limit(folder_ / ""), limit);
  }
}

TEST_F(Promises, NvrtcFindsItsHeadersHoweverTheyWereInstalled) {
  for (const auto& [library, include] :
       {std::pair("cuda/lib64", "cuda/include"),
        {"usr/lib/x86_64-linux-gnu", "usr/include"},
        {"nvidia/cuda_nvrtc/lib", "nvidia/cuda_runtime/include"}}) {
    sh(fmt::format("mkdir -p {0} {1}; touch {0}/libnvrtc.so {1}/cuda_fp16.h", library, include));
    EXPECT_THAT(user::toolkit_include_flags(Path(folder_ / library) / "libnvrtc.so"),
                testing::Contains("-I" + folder_ / include));
  }
}

}  // namespace
}  // namespace lockstep::test
