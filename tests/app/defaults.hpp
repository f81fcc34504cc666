#pragma once

#include "tests/io/files.hpp"

namespace lockstep::test {

/// The shipped pipelines on one backend.
class OnHardData : public InFolder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { static_cast<void>(have_backend(GetParam())); }

  /// `run` gives a pipeline's result, and leaves what it printed in `said`. On a GPU it also
  /// compares every stage with the reference.
  void check(const std::string& program) {
    holds("backend = '" + GetParam() + R"('
def run(name, *more):
    global said; said = ok('run', name, '--backend', backend, '-o', 'out.npy', *more); out = np.load('out.npy')
    if backend != 'cpu' and not {'--save', '--memory'} & set(more): ok('compare', name, '--backend', backend, *more)
    return out
def error(ours, truth, where=...): return np.linalg.norm((ours - truth)[where]) / np.linalg.norm(truth[where])
random = np.random.default_rng(1)
)" + program);
  }
};

}  // namespace lockstep::test
