// lockstep-test-worker [KIND:FAULT]: the reordered backend as a worker.

#include <cstdio>
#include <cstdlib>

#include "core/backend/worker/server.hpp"
#include "core/stages/catalog.hpp"
#include "tests/support/reordered.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep;
  const Channel channel = take_standard_streams();
  serve(
      channel, [&] { return test::make_reordered_backend(argc > 1 ? argv[1] : ""); }, stage_named,
      [] { std::_Exit(EXIT_FAILURE); });
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lockstep-test-worker: %s\n", error.what());
  return EXIT_FAILURE;
}
