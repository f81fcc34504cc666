#pragma once

#include "tests/support/program.hpp"

namespace lockstep::test {

inline Names operator+(Names words, const Names& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline Names tall_scan(const std::string& command) {
  return {command, ct_parallel, "--input", "scan=sample:ct-parallel-40x45x65"};
}

}  // namespace lockstep::test
