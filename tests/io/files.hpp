#pragma once

#include <fmt/format.h>

#include "core/io/file.hpp"
#include "core/io/inputs.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {

/// A folder for files, some of which other tools write or read.
class InFolder : public testing::Test {
 protected:
  /// `ramp(SHAPE, TYPE)` is an array that counts from 0.
  std::string py(const std::string& program) {
    return python(
        "import numpy as np, os\n"
        "def ramp(shape, type='f4'): return "
        "np.arange(np.prod(shape)).reshape(shape).astype(type)\n" +
            program,
        folder_ / "");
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
