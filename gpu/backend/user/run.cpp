#include "gpu/backend/user/run.hpp"

#include <cstring>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "core/backend/user/plugin.hpp"
#include "core/backend/user/signature.hpp"
#include "gpu/array/convert.hpp"
#include "gpu/backend/user/texture.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {
namespace {

using Role = Buffer::Role;
using Bytes = std::vector<std::byte>;

/// A program's buffers on the device.
class ProgramBuffers {
 public:
  ProgramBuffers(const Call& call, const Program& program, const Handles& inputs)
      : checks_(call.checks), buffers_(program.buffers), inspection_(call.checks) {
    for (const Buffer& buffer : buffers_) {
      const Index bytes = buffer.device_bytes();
      DeviceMemory& given = given_[buffer.name];
      if (buffer.is_read()) {
        const Handle& input = inputs.at(buffer.name);
        given = converted(memory_of(input), input->spec, buffer.spec.dtype);
      }
      if (buffer.is_read() && buffer.half) {
        const DeviceMemory wide = std::exchange(given, allocate(bytes));
        narrow(static_cast<const float*>(wide.get()), given.get(), *buffer.half,
               buffer.spec.size());
      }
      memory_[buffer.name] = buffer.role == Role::input
                                 ? inspection_.input(buffer.name, given, bytes)
                                 : inspection_.blank(buffer.name, bytes, &Checks::scratch);
    }
  }

  /// Makes everything but scratch what it is before a call.
  void prepare() const {
    for (const Buffer& buffer : buffers_) {
      void* memory = address(buffer.name);
      const Index bytes = buffer.device_bytes();
      if (buffer.role == Role::in_place)
        copy_on_device(memory, given_.at(buffer.name).get(), bytes);
      if (buffer.role == Role::output && checks_) fill_with(memory, bytes, checks_->outputs);
      if (buffer.zero) fill_with(memory, bytes, 0);
    }
    synchronize();
  }

  [[nodiscard]] void* address(const std::string& name) const { return memory_.at(name).get(); }
  [[nodiscard]] const Buffer& named(const std::string& name) const {
    return *find_named(buffers_, name);
  }
  [[nodiscard]] const Inspection& inspection() const { return inspection_; }

  void finish(const Call& call, CallResult& result) {
    result.faults = inspection_.faults();
    for (const Buffer& buffer : buffers_) {
      if (!buffer.is_result()) continue;
      DeviceMemory memory = memory_.at(buffer.name);
      if (buffer.half) {
        memory = allocate(buffer.spec.bytes());
        widen(address(buffer.name), *buffer.half, static_cast<float*>(memory.get()),
              buffer.spec.size());
      }
      result.outputs.push_back(
          std::make_shared<DeviceArray>(call.outputs.at(result.outputs.size()), memory));
    }
  }

 private:
  std::optional<Checks> checks_;
  const std::vector<Buffer>& buffers_;
  Inspection inspection_;
  std::map<std::string, DeviceMemory> given_;
  std::map<std::string, DeviceMemory> memory_;
};

class Launcher {
 public:
  Launcher(const Library& library, const ProgramBuffers& buffers)
      : library_(library), memory_(buffers) {}

  /// Returns the seconds that the kernel took.
  double run(const KernelLaunch& launch) {
    CUfunction function = library_.function(launch.entry);
    for (const Constant& constant : launch.constants) set(constant);
    std::vector<Bytes> values;
    std::vector<void*> pointers;
    values.reserve(launch.arguments.size());
    pointers.reserve(launch.arguments.size());
    for (const Argument& argument : launch.arguments)
      pointers.push_back(values.emplace_back(bytes_of(argument)).data());
    if (launch.shared > 0) {
      check(LOCKSTEP_DRIVER(cuFuncSetAttribute)(function,
                                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                static_cast<int>(launch.shared)),
            fmt::format("giving {} {} bytes of shared memory", launch.entry, launch.shared));
    }
    synchronize();
    memory_.inspection().poison_shared_memory();
    const Stopwatch stopwatch;
    const auto [grid, block] = std::pair(launch.grid, launch.block);
    const std::string doing = "running " + launch.entry;
    check(LOCKSTEP_DRIVER(cuLaunchKernel)(function, grid[0], grid[1], grid[2], block[0], block[1],
                                          block[2], launch.shared, stream(), pointers.data(),
                                          nullptr),
          doing);
    check(cudaDeviceSynchronize(), doing.c_str());
    return stopwatch.seconds();
  }

 private:
  Bytes bytes_of(const Argument& argument) {
    Bytes bytes(argument.size);
    for (const Field& field : argument.fields) {
      std::uint64_t bits = field.bits;
      if (field.kind == Field::Kind::pointer)
        bits = reinterpret_cast<std::uintptr_t>(memory_.address(field.buffer)) +
               field.inside.value_or(0);
      if (field.kind == Field::Kind::texture) {
        bits = textures_
                   .emplace_back(memory_.address(field.buffer), memory_.named(field.buffer).spec,
                                 field.sampling)
                   .object();
      }
      std::memcpy(&bytes.at(field.offset), &bits, size_of(field.type));
    }
    return bytes;
  }

  void set(const Constant& constant) {
    const auto [address, room] = library_.variable(constant.name);
    const std::string* contents = constant.contents();
    const Index size = contents ? memory_.named(*contents).device_bytes() : constant.value.size;
    // An array may be filled in part, but a lone number of another size is of another type.
    const bool lone = !contents && constant.value.fields.size() == 1;
    if (size > room || (lone && size != room)) {
      throw CodeError(fmt::format("the variable '{}' has {} bytes, but constants gives it {}",
                                  constant.name, room, size));
    }
    if (contents) return copy_on_device(address, memory_.address(*contents), size);
    copy_to_device(address, bytes_of(constant.value).data(), size);
  }

  const Library& library_;
  const ProgramBuffers& memory_;
  std::deque<Texture> textures_;
};

double run_plugin(const Call& call, const Program& program, const ProgramBuffers& buffers,
                  const Monitor& monitor) {
  std::vector<void*> memory;
  memory.reserve(program.buffers.size());
  for (const Buffer& buffer : program.buffers) memory.push_back(buffers.address(buffer.name));
  synchronize();
  buffers.inspection().poison_shared_memory();
  const Stopwatch stopwatch;
  user::call_plugin(call, true, memory, monitor);
  check(cudaDeviceSynchronize(), ("running " + program.function).c_str());
  return stopwatch.seconds();
}

}  // namespace

CallResult run_program(const Call& call, const Program& program, const Handles& inputs,
                       Libraries& libraries, const Monitor& monitor) {
  const Library* library =
      program.code.form == Code::Form::plugin ? nullptr : &libraries.load(program);
  CallResult result{{.compiler = library ? library->compiler() : ""}, {}};
  const auto launches = static_cast<double>(program.launches.size());
  for (std::size_t i = 0; library && i < program.launches.size(); ++i) {
    user::check_arguments(library->signature(program.launches[i].entry), program.launches[i],
                          program.buffers);
  }
  ProgramBuffers buffers(call, program, inputs);
  for (int round = call.checks && call.checks->rehearse ? 2 : 1; round > 0; --round) {
    buffers.prepare();
    result.seconds = library ? 0 : run_plugin(call, program, buffers, monitor);
    for (std::size_t i = 0; library && i < program.launches.size(); ++i) {
      monitor.report(static_cast<double>(i) / launches);
      result.seconds += Launcher(*library, buffers).run(program.launches[i]);
    }
  }
  buffers.finish(call, result);
  return result;
}

}  // namespace lockstep::gpu
