#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/watch/journal.hpp"

namespace lockstep::watch {

/// The host's call stacks, each of which is written to the journal once.
class Stacks {
 public:
  explicit Stacks(Journal& journal) : journal_(journal) {}

  /// Returns the id of the calling thread's stack. Reading the Python stack takes much longer.
  std::int64_t here(bool with_python);

 private:
  Journal& journal_;
  std::map<std::pair<std::vector<void*>, std::string>, std::int64_t> known_;
};

}  // namespace lockstep::watch
