// lockstep-bench-read FILE [ROWS | STORE.zarr]: prints the seconds that opening and reading a scan
// takes, or else writing it from memory as that store.

#include <fmt/format.h>

#include "core/api/inputs/open.hpp"
#include "core/base/stopwatch.hpp"
#include "core/io/outputs.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep;
  const Names arguments(argv + 1, argv + argc);
  if (arguments.empty()) throw InputError("usage: lockstep-bench-read FILE [ROWS | STORE.zarr]");
  if (arguments.size() > 1 && io::names_store(arguments[1])) {
    const Array array = io::open_array(arguments[0]).read({});
    io::Outputs outputs;
    outputs.reserve_array(arguments[1], array.spec());
    const Stopwatch stopwatch;
    outputs.write(arguments[1], array, {});
    outputs.commit();
    fmt::print("{}\n", stopwatch.seconds());
    return 0;
  }
  const Stopwatch stopwatch;
  const Source source = io::open_array(arguments[0]);
  Box box = whole_box(source.spec);
  if (arguments.size() > 1) box.at(1).to = parse_integer(arguments[1]).value_or(1);
  const Array array = source.read_box(box, {});
  fmt::print("{}\n", stopwatch.seconds());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lockstep-bench-read: %s\n", error.what());
  return static_cast<int>(lockstep::exit_status_of(error));
}
