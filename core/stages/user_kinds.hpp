#pragma once

#include <array>
#include <string_view>

namespace lockstep::user {

/// A kind of stage whose code, inputs and outputs the pipeline gives.
struct Kind {
  std::string_view name;
  std::string_view summary;
  std::string_view help;
};

constexpr std::array<Kind, 2> kinds{
    {{"kernel", "Runs your CUDA source, PTX, cubin or fatbin.",
      R"(`lockstep info FILE` prints a stage to fill in. docs/own-code.md has every key.

  [[stage]]
  kind = "kernel"
  file = "scale.cu"
  entry = "scale"
  threads = "size"        # or grid; sizes are expressions of the input's shape
  block = 256
  args = [{ input = "input" }, { output = "output" }, { float32 = 2 }, { int32 = "size" }]
  reference = { kind = "arithmetic", op = "multiply", value = 2 })"},
     {"plugin", "Runs a function of your shared library, on the CPU or the GPU.",
      R"(The library includes <lockstep/plugin.h>. docs/own-code.md has every key.

  [[stage]]
  kind = "plugin"
  file = "libmine.so"
  entry = "blur"
  args = [{ input = "input" }, { output = "output" }]     # the default
  parameters = { sigma = 2.0 }
  reference = { kind = "gaussian", sigma = 2.0 })"}}};

}  // namespace lockstep::user
