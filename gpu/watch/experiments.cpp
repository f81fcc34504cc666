#include "gpu/watch/experiments.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::watch {
namespace {

// A maximum or a comparison hides a NaN, and a sum hides a zero, but neither hides these.
constexpr std::uint32_t moderate = 0x40d5c3b7;
constexpr std::uint32_t huge = 0x7e5cba98;

std::vector<std::size_t> regions_where(const Rerun& rerun,
                                       const std::function<bool(std::size_t)>& wanted) {
  std::vector<std::size_t> all(rerun.reach().regions.size());
  std::iota(all.begin(), all.end(), 0);
  std::erase_if(all, std::not_fn(wanted));
  return all;
}

/// Rewinds to memory in which all that is unwritten is zero.
void rewind_to_zeros(Rerun& rerun) {
  rerun.rewind();
  rerun.refill_all(0);
}

/// A rare race can strike in any one run.
bool shows_twice(const std::function<bool()>& shows) {
  return shows() && shows();  // NOLINT(misc-redundant-expression)
}

bool follows_unwritten(Rerun& rerun, std::size_t region) {
  return std::ranges::any_of(std::array{poison, moderate}, [&](std::uint32_t word) {
    return shows_twice([&] {
      rewind_to_zeros(rerun);
      rerun.refill(region, word);
      return any_real(rerun.run(0, {0, word}));
    });
  });
}

bool follows_shared(Rerun& rerun) {
  if (!rerun.launch().kernel->uses_shared_memory && rerun.launch().shared == 0) return false;
  return std::ranges::any_of(std::array{poison, huge}, [&](std::uint32_t word) {
    return shows_twice([&] {
      rewind_to_zeros(rerun);
      return any_real(rerun.run(word));
    });
  });
}

/// Whether the launch writes a region's unwritten words, with values that do not depend on them.
bool writes_after_reading(Rerun& rerun, std::size_t region) {
  if (!rerun.changed(region).overlaps(rerun.poisoned(region)) ||
      rerun.type_of(region) < Type::float16)
    return false;
  rewind_to_zeros(rerun);
  rerun.refill(region, std::nullopt);
  const std::vector<Difference> differences = rerun.run(0);
  return !differences.empty() && std::ranges::count(differences, region, &Difference::region) == 0;
}

Json find_cause(Rerun& rerun) {
  rewind_to_zeros(rerun);
  rerun.run(0, {poison, 0});
  rerun.rebase();
  for (int run = 0; run < 6; ++run) {
    rewind_to_zeros(rerun);
    if (any_real(rerun.run(0))) return {{"cause", "race"}, {"hint", "repeats"}};
  }
  if (follows_shared(rerun)) return {{"cause", "uninitialised_shared"}};
  rewind_to_zeros(rerun);
  if (rerun.can_narrow() && any_real(rerun.run_narrow(0)))
    return {{"cause", "race"}, {"hint", "schedule"}};
  for (const std::size_t i :
       regions_where(rerun, [&](std::size_t region) { return !rerun.poisoned(region).empty(); })) {
    if (!follows_unwritten(rerun, i)) continue;
    const Region& region = rerun.reach().regions[i];
    Json found{{"cause", region.is_guard ? "out_of_bounds_read" : "uninitialised_read"},
               {"source", region.label},
               {"region", i}};
    if (!region.is_guard && writes_after_reading(rerun, i))
      found.update({{"cause", "race"}, {"hint", "early read"}});
    return found;
  }
  return {{"cause", "race"}, {"hint", "rare"}};
}

}  // namespace

std::vector<Difference> vary_memory(Rerun& rerun) {
  for (const auto& [unwritten, shared] : {std::pair(0U, poison), {moderate, huge}}) {
    rerun.rewind();
    rerun.refill_all(unwritten);
    // A narrow run is many times slower, so only a kernel's first launches get one.
    const bool narrow =
        unwritten != 0 && rerun.can_narrow() && rerun.launch().kernel->narrow_runs++ < 2;
    std::vector<Difference> differences = narrow ? rerun.run_narrow(shared, {poison, unwritten})
                                                 : rerun.run(shared, {poison, unwritten});
    if (any_real(differences)) return differences;
  }
  return {};
}

Json explain_variation(Rerun& rerun) {
  Json found = find_cause(rerun);
  rerun.rebase_on_result();
  return found;
}

std::vector<Difference> vary_overwritten(Rerun& rerun) {
  // Other values in an index, a lock or a counter could crash or hang a sound kernel.
  std::vector<std::size_t> outputs = regions_where(rerun, [&](std::size_t region) {
    return rerun.reach().regions[region].element.type >= Type::float16 &&
           !rerun.changed(region).empty() && rerun.poisoned(region).empty();
  });
  // With one output, a value that is read too early cannot be told from an update in place.
  if (outputs.empty() || regions_where(rerun, [&](std::size_t region) {
                           return !rerun.changed(region).empty();
                         }).size() < 2)
    return {};
  rerun.rewind();
  for (const std::size_t region : outputs) rerun.overwrite(region, std::nullopt);
  for (const Difference& difference : rerun.run(0)) std::erase(outputs, difference.region);
  std::vector<Difference> differences;
  for (int run = 0; run < 3 && !outputs.empty(); ++run) {
    rerun.rewind();
    for (const std::size_t region : outputs) rerun.overwrite(region, 0);
    differences = rerun.run(0);
    if (run > 0 && any_real(differences)) return differences;
    if (run == 0 && !any_real(differences)) break;
    if (run == 0) rerun.rebase();
  }
  rerun.rebase_on_result();
  return {};
}

Json find_stale_variable(Rerun& rerun) {
  const std::vector<Region>& regions = rerun.reach().regions;
  Device& device = rerun.device();
  for (const std::size_t i : regions_where(rerun, [&](std::size_t region) {
         return regions[region].block->kind == Block::Kind::variable &&
                regions[region].block->range.size() <= 8 && !rerun.changed(region).empty();
       })) {
    const Block& counter = *regions[i].block;
    const Range& range = counter.range;
    const std::string now = device.download(rerun.before(counter).of(range.begin), range.size());
    const std::string& first =
        rerun.launch().kernel->first_values.try_emplace(range.begin, now).first->second;
    if (first == now) continue;
    const Mirror value = device.mirror(range);
    device.copy(value.of(range.begin), reinterpret_cast<Address>(first.data()), range.size());
    rerun.rewind();
    rerun.put(counter, range, value);
    const std::vector<Difference> differences = rerun.run(0);
    const auto outputs = [&](bool written, const std::function<bool(std::size_t)>& wanted) {
      return regions_where(rerun, [&](std::size_t region) {
        return !regions[region].block->is_variable() && rerun.changed(region).empty() != written &&
               wanted(region);
      });
    };
    // A counter that is meant to run on, as for a queue, moves results rather than drops them.
    const auto moved = outputs(true, [&](std::size_t region) {
      return std::ranges::count(differences, region, &Difference::region) > 0;
    });
    const auto dropped = outputs(false, [&](std::size_t region) { return rerun.differs(region); });
    if (moved.empty() && !dropped.empty() &&
        !outputs(true, [](std::size_t) { return true; }).empty())
      return {{"source", counter.symbol}, {"buffer", regions[dropped.front()].label}};
  }
  return nullptr;
}

namespace {

/// Returns why there is no fair swap, or else loads the kernel's PTX.
std::string load_ptx(Kernel& kernel) {
  if (!kernel.code || !kernel.code->native) return "already";
  if (!kernel.code->has_ptx) return "no PTX";
  if (kernel.code->calls_indirectly) return "function pointers";
  // The host may have chosen the launch's shape for the virtual architecture, as CUB does.
  int architecture = 0;
  CU(cuFuncGetAttribute, &architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.function);
  const std::string ptx(kernel.image->ptx(kernel.symbol, architecture));
  if (ptx.empty()) return "other architecture";
  CUmodule& module = kernel.image->jit_modules[{kernel.context, architecture}];
  if (!module && CU_TRY(cuModuleLoadData, &module, ptx.c_str()) != CUDA_SUCCESS) return "refused";
  kernel.jit_module = module;
  return "";
}

}  // namespace

std::vector<Difference> swap_for_ptx(Rerun& rerun) {
  Kernel& kernel = *rerun.launch().kernel;
  if (!kernel.jit_obstacle) kernel.jit_obstacle = load_ptx(kernel);
  if (!kernel.jit_obstacle->empty()) throw Obstacle(*kernel.jit_obstacle);
  CUfunction function = nullptr;
  if (CU_TRY(cuModuleGetFunction, &function, kernel.jit_module, kernel.symbol.c_str()) !=
      CUDA_SUCCESS)
    throw Obstacle("refused");
  CU_TRY(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
         static_cast<int>(rerun.launch().shared));
  rerun.rewind();
  // The new module has variables of its own.
  for (const Block* block : rerun.reach().blocks) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (std::ranges::count(kernel.variables, block->range.begin) == 0 ||
        CU_TRY(cuModuleGetGlobal, &address, &bytes, kernel.jit_module, block->symbol.c_str()) !=
            CUDA_SUCCESS ||
        bytes != block->range.size())
      continue;
    rerun.device().copy(address, block->range.begin, bytes);
  }
  std::vector<Difference> differences = rerun.run(0, {}, function);
  std::erase_if(differences, [&](const Difference& difference) {
    return !rerun.reach().regions[difference.region].block->symbol.empty();
  });
  return any_real(differences) ? differences : std::vector<Difference>();
}

}  // namespace lockstep::watch
