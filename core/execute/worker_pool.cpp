#include "core/execute/worker_pool.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace lockstep::execute {
namespace {

std::string fact_of(const Backend& worker, const std::string& name) {
  const Environment& facts = worker.info().environment;
  return facts.contains(name) ? facts.at(name) : "";
}

}  // namespace

WorkerPool::WorkerPool(std::vector<std::shared_ptr<Backend>> started, MemoryLimit memory,
                       const Communicator& all_ranks)
    : workers(std::move(started)), ranks(all_ranks), limit(std::move(memory)) {
  const Index host = limit.bytes;
  Names own;
  for (const auto& worker : workers) {
    const Index device = device_bytes(worker->info());
    own.push_back(fmt::format(
        "{} {} {} {}", host / std::ssize(workers), std::min(device, limit.device.value_or(device)),
        static_cast<int>(worker->info().precision), fact_of(*worker, "uuid")));
  }
  std::vector<Names> all;
  for (const std::string& line : split(join(ranks.gather(join(own, "\n")), "\n"), '\n'))
    all.emplace_back(split(line, ' ')).resize(4);
  budget = {.host = host, .workers = std::ssize(all)};
  for (const Names& facts : all) {
    if (facts[2] != all[0][2]) throw InputError("the workers of one run must have one precision");
    const Index device = parse_integer(facts[1]).value_or(0) /
                         std::ranges::count(all, facts[3], [](const Names& of) { return of[3]; });
    budget.host = std::min(budget.host, parse_integer(facts[0]).value_or(0));
    budget.on_host = budget.on_host || device == 0;
    if (device > 0) budget.device = std::min(device, budget.device.value_or(device));
  }
}

}  // namespace lockstep::execute
