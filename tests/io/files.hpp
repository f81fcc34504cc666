#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/api/inputs/inputs.hpp"
#include "core/api/inputs/open.hpp"
#include "core/io/file.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {

/// `ok` runs a command that must succeed, and gives all that it printed; `refused` one that must
/// exit with that status. `stages` runs stages, each given as its keys, on the CPU from file to
/// file.
inline constexpr const char* python_commands = R"(import subprocess
def refused(*words, status=2):
    done = subprocess.run(['lockstep', *map(str, words)], capture_output=True, text=True)
    assert done.returncode == status, (words, done.returncode, done.stdout, done.stderr)
    return done.stdout + done.stderr
def ok(*words): return refused(*words, status=0)
def read(name, *more): ok('convert', name, 'read.npy', *more); return np.load('read.npy')
def pipeline(source, *keys):
    open('p.toml', 'w').write(f'format = 1\n[inputs]\nimage = "{source}"\n' + ''.join('[[stage]]\n' + one.replace('; ', '\n') + '\n' for one in keys))
    return 'p.toml'
def stages(source, target, *keys): return ok('run', pipeline(source, *keys), '--backend', 'cpu', '-o', target)
def described(name):
    import json
    ok('info', name, '--json', 'info.json'); info = json.load(open('info.json'))
    return next(one for one in info['arrays'] if one['role'] == 'scan' or one['name'] == info['main'])
)";

/// A folder for files, some of which other tools write or read.
class InFolder : public testing::Test {
 protected:
  /// `ramp(SHAPE, TYPE)` is an array that counts from 0.
  std::string py(const std::string& program) {
    return python(
        "import numpy as np, os\n"
        "def ramp(shape, type='f4'): return "
        "np.arange(np.prod(shape)).reshape(shape).astype(type)\n" +
            std::string(python_commands) + program,
        folder_ / "");
  }

  /// For a program that checks by assert.
  void holds(const std::string& program) {
    EXPECT_THAT(py(program + "\nprint('held')"), testing::EndsWith("held\n"));
  }

  /// What `describe` says of it, if it counts from 0, also when only part of it is read.
  std::string ramp_in(const std::string& name) {
    const Source source = io::open_array(folder_ / name);
    const Array array = source.read({});
    for (Index i = 0; i < array.size(); ++i) {
      if (array.at(i) != static_cast<double>(i)) return fmt::format("{} at {}", array.at(i), i);
    }
    Box part = whole_box(source.spec);
    for (Range& range : part) range = {range.to / 3, range.to - range.to / 4};
    return same_bits(source.read_box(part, {}), crop(array, part)) ? describe(array.spec())
                                                                   : "a part is wrong";
  }

  std::string problem_with(const std::string& name) {
    return refusal([&] { load(folder_ / name); });
  }

  std::string warnings_of(const std::string& name) {
    return join(io::open_data(folder_ / name).main_array().warnings);
  }

  Outcome sh(const std::string& script) { return shell(script, folder_ / ""); }

  Folder folder_;
};

}  // namespace lockstep::test
