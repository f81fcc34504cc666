#include "core/backend/user/plugin.hpp"

#include <algorithm>
#include <cmath>

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/backend/host_inspection.hpp"
#include "core/backend/user/code.hpp"
#include "core/base/stopwatch.hpp"
#include "include/lockstep/plugin.h"

namespace lockstep::user {
namespace {

static_assert(LOCKSTEP_INT8 == static_cast<int>(DType::int8) &&
              LOCKSTEP_COMPLEX128 == static_cast<int>(DType::complex128));

using Function = int (*)(lockstep_call*);

const Program& program_of(const Call& call) {
  if (!call.program || call.program->code.form != Code::Form::plugin) {
    throw Unavailable("a CUDA kernel needs a GPU backend");
  }
  return *call.program;
}

void* library_of(const Program& program) {
  const std::filesystem::path path = plugin_path(program.code.file);
  if (program.code.file.starts_with(example_prefix) && !std::filesystem::exists(path)) {
    throw Unavailable("this build has no plugin " + program.code.file +
                      "; those for the GPU need CUDA");
  }
  // The library is never unloaded, as its static state, such as the CUDA runtime's, may not survive
  // that.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw CodeError(fmt::format("the plugin cannot be loaded: {}", dlerror()));
  return library;
}

Function find_function(const Program& program, bool on_device) {
  const std::string symbol = (on_device ? "lockstep_device_" : "lockstep_host_") + program.function;
  return reinterpret_cast<Function>(dlsym(library_of(program), symbol.c_str()));
}

/// A plugin has its own CUDA runtime, so only it can tell of a launch that never began.
void require_launches(const Program& program, int status) {
  const auto last_error =
      reinterpret_cast<const char* (*)()>(dlsym(library_of(program), "lockstep_launch_error"));
  if (const char* error = last_error ? last_error() : nullptr; error && status == 0) {
    throw StageFailure(fmt::format(
        "a kernel launch or another CUDA call of the plugin failed, and it did not check: {}. "
        "Look at the grid, the block, the shared memory and the architecture that it was built for",
        error));
  }
}

Function require_function(const Program& program, bool on_device) {
  if (const Function function = find_function(program, on_device)) return function;
  const std::string host =
      fmt::format("{} has no LOCKSTEP_HOST_STAGE({})", program.code.file, program.function);
  if (program.host_only) throw CodeError(host + ", which a reference must be");
  if (find_function(program, true)) throw Unavailable(host + ", so it needs a GPU backend");
  throw CodeError(fmt::format("{} or LOCKSTEP_DEVICE_STAGE({})", host, program.function));
}

int report_progress(lockstep_call* call, double fraction) noexcept {
  try {
    static_cast<const Monitor*>(call->internal)
        ->report(std::clamp(std::fmax(fraction, 0), 0.0, 1.0));
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

}  // namespace

bool runs_on_device(const Program& program) {
  return !program.host_only && find_function(program, true);
}

void call_plugin(const Call& call, bool on_device, const std::vector<void*>& memory,
                 const Monitor& monitor) {
  const Program& program = program_of(call);
  const Function function = require_function(program, on_device);
  std::vector<Shape> shapes(memory.size());
  std::vector<lockstep_array> arrays(memory.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    shapes[i] = buffer.spec.shape();
    arrays[i] = {buffer.name.c_str(), memory[i],
                 shapes[i].data(),    buffer.spec.size(),
                 buffer.spec.rank(),  static_cast<std::int32_t>(buffer.spec.dtype)};
    if (on_device && buffer.half)
      arrays[i].type = buffer.half == Half::float16 ? LOCKSTEP_FLOAT16 : LOCKSTEP_BFLOAT16;
  }
  std::vector<lockstep_parameter> parameters;
  parameters.reserve(call.parameters.values.size());
  for (const auto& [name, value] : call.parameters.values) {
    const Index* whole = std::get_if<Index>(&value);
    parameters.push_back(
        {name.c_str(), whole ? static_cast<double>(*whole) : std::get<double>(value)});
  }
  lockstep_call passed{sizeof passed,     arrays.data(),   arrays.size(), parameters.data(),
                       parameters.size(), report_progress, &monitor,      {}};
  int status = 0;
  try {
    status = function(&passed);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw StageFailure(fmt::format("the plugin threw an exception: {}", error.what()));
  }
  monitor.check();
  if (on_device) require_launches(program, status);
  if (status == 0) return;
  const std::string why(passed.error, strnlen(passed.error, sizeof passed.error));
  throw StageFailure(
      fmt::format("the plugin returned {}{}", status, why.empty() ? "" : ": " + why));
}

HostResult run_host_plugin(const Call& call, const Arrays& inputs, const Monitor& monitor) {
  const Program& program = program_of(call);
  require_function(program, false);
  // A plugin always gets copies, as an input may be mapped read-only or shared with another stage.
  const Checks checks = call.checks.value_or(Checks{});
  HostInspection inspection(checks);
  const auto input_for = [&](const Buffer& buffer) {
    return convert(inputs.at(buffer.name), buffer.spec.dtype);
  };
  std::vector<Array> arrays;
  std::vector<void*> memory;
  for (const Buffer& buffer : program.buffers) {
    arrays.push_back(buffer.role == Buffer::Role::input
                         ? inspection.input(buffer.name, input_for(buffer))
                         : inspection.blank(buffer.name, buffer.spec, &Checks::scratch));
    memory.push_back(arrays.back().memory().bytes().data());
  }

  HostResult result;
  for (int round = checks.rehearse ? 2 : 1; round > 0; --round) {
    result.outputs.clear();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const Buffer& buffer = program.buffers[i];
      if (buffer.role == Buffer::Role::output) fill_with(arrays[i], checks.outputs);
      if (buffer.role == Buffer::Role::in_place) copy_elements(input_for(buffer), arrays[i]);
      if (buffer.zero) fill_with(arrays[i], 0);
      if (buffer.is_result())
        result.outputs.emplace_back(call.outputs.at(result.outputs.size()), arrays[i].memory());
    }
    const Stopwatch stopwatch;
    call_plugin(call, false, memory, monitor);
    result.seconds = stopwatch.seconds();
  }
  result.faults = inspection.faults();
  result.outputs = inspection.release(result.outputs);
  return result;
}

}  // namespace lockstep::user
