#pragma once

#include <string>
#include <vector>

#include "gpu/watch/driver.hpp"
#include "gpu/watch/kernels.hpp"

namespace lockstep::watch {

/// What a kernel's symbol says of the numbers that a pointer leads to.
struct Element {
  std::string name;  ///< A type as Lockstep names it, such as "float32"; empty if it is unknown.
  Type type = Type::unknown;
  bool constant = false;
};

struct Parameter {
  enum class Kind { unknown, number, pointer };

  std::size_t offset = 0;
  std::size_t size = 0;
  Kind kind = Kind::unknown;
  Element element;
};

/// Asks the driver for the parameters' places, and takes their types from a C++ symbol.
std::vector<Parameter> parameters_of(CUfunction function, const std::string& symbol);

}  // namespace lockstep::watch
