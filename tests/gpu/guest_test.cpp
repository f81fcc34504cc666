// A backend inside another program gives the same bits as one in a worker, in that program's
// memory.

#include "core/backend/module.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/example.hpp"
#include "core/stages/run_call.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

class AsGuest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!have_backend(GetParam())) return;
    waiting_ = open_here(GetParam());
    guest_ = GetParam() == "cpu" ? cpu::make_backend(Precision::float32)
                                 : load_cuda_backend({.stream = legacy_stream});
  }

  /// Memory of the caller's that holds the array, `offset` bytes after an aligned address.
  void* place(const Array& array, Index offset) {
    void* start = static_cast<std::byte*>(
                      lent_.emplace_back(guest_->lend(array.spec().bytes() + offset + 1)).get()) +
                  offset;
    guest_->deliver(guest_->put(array), start);
    return start;
  }

  HostResult run_as_guest(const Call& call, const Arrays& inputs, Index offset) {
    const std::shared_ptr<void> visit = guest_->enter();
    Handles borrowed;
    for (const auto& [port, array] : inputs)
      borrowed[port] = guest_->borrow(array.spec(), place(array, offset));
    Provisions provisions;
    for (const ArraySpec& spec : call.outputs)
      provisions.destinations.push_back(place(random_array(spec, 1, 1, 100), offset));
    const QueuedResult made = guest_->queue(call, borrowed, provisions, {});
    HostResult result{made, {}};
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      guest_->deliver(made.outputs[i], provisions.destinations[i]);
      result.outputs.push_back(
          guest_->get(guest_->borrow(call.outputs[i], provisions.destinations[i])));
    }
    if (made.late_counts) result.counts = made.late_counts();
    return result;
  }

  std::unique_ptr<Backend> waiting_;
  std::unique_ptr<GuestBackend> guest_;
  std::vector<std::shared_ptr<void>> lent_;
};

TEST_P(AsGuest, EveryStageHasTheSameBitsAndCounts) {
  for (const StageDeclaration& stage : stage_catalog()) {
    for (Index number = 0; number < 4; ++number) {
      SCOPED_TRACE(fmt::format("{}, case {}", stage.name, number));
      selftest::Draw draw(23, number);
      draw.values = selftest::Draw::Values::positive;
      draw.decade = 0;
      auto [inputs, given] = stage.example(draw);
      const Parameters parameters = stage.with_defaults({given});
      Array& first = inputs.at("input");
      // Wide integers that must stay exact take several calls, which run_call makes.
      if (is_wide_integer(first.spec().dtype) &&
          stage.derive(specs_of(inputs), parameters).integers != Integers::rounded)
        continue;
      if (number == 2 && parameters.has("missing") && !is_integer(first.spec().dtype))
        first = with_values(first, {{0, NAN}});
      const Call call = make_call(stage, specs_of(inputs), parameters,
                                  working_precision(stage, first.spec(), Precision::float32));
      const HostResult expected = run_on(*waiting_, call, inputs, {});
      const HostResult made = run_as_guest(call, inputs, number == 3 ? 16 : 0);
      EXPECT_TRUE(std::ranges::equal(made.outputs, expected.outputs, same_bits));
      EXPECT_EQ(made.counts, expected.counts);
      lent_.clear();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, AsGuest, testing::Values("cpu", "cuda"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace lockstep::test
