#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/array/array.hpp"
#include "core/array/half.hpp"
#include "core/array/spec.hpp"
#include "core/base/monitor.hpp"
#include "core/base/text.hpp"

// These types describe a user's code with every size worked out. A worker runs such a program, and
// a reproducer repeats it.
namespace lockstep {

struct Code {
  enum class Form { source, ptx, cubin, fatbin, plugin };
  Form form = Form::source;
  std::string file;
  /// The file's bytes, with a source's own headers inlined. It is empty for a plugin.
  std::string content;
  Names flags;

  bool operator==(const Code&) const = default;
};

/// Changes to how the code is compiled, for the experiments of `diagnose`.
struct Tuning {
  std::optional<int> optimisation;  ///< The level at which PTX is compiled to machine code.
  Names flags;                      ///< These flags follow the code's own.
  bool precise_math = false;        ///< Drops the code's own fast-math flags.

  bool operator==(const Tuning&) const = default;
};

/// An array that a user's code reads or writes. With `zero`, it is cleared before the call.
struct Buffer {
  enum class Role { input, output, in_place, scratch };
  std::string name;
  Role role = Role::input;
  ArraySpec spec;
  bool zero = false;
  /// The type that code on a GPU sees, if it has 16 bits. The array itself is then float32.
  std::optional<Half> half;

  [[nodiscard]] Index device_bytes() const { return half ? 2 * spec.size() : spec.bytes(); }
  [[nodiscard]] bool is_read() const { return role == Role::input || role == Role::in_place; }
  [[nodiscard]] bool is_result() const { return role == Role::output || role == Role::in_place; }
};

/// How a texture is read.
struct Sampling {
  bool interpolated = false;
  std::string address = "clamp";
  bool normalized = false;
  bool flat = false;  ///< The texture is linear memory, for tex1Dfetch.

  bool operator==(const Sampling&) const = default;
};

/// A number, a pointer or a texture at a byte offset within a kernel's argument.
struct Field {
  enum class Kind { number, pointer, texture };
  Kind kind = Kind::number;
  Index offset = 0;
  DType type = DType::uint64;
  std::uint64_t bits = 0;  ///< A number's bits, in the low bytes.
  std::string buffer;
  Sampling sampling;
  /// A pointer's distance in bytes from its buffer's start. Such a buffer may hold arrays of any
  /// type.
  std::optional<Index> inside;

  bool operator==(const Field&) const = default;
};

struct Argument {
  std::vector<Field> fields;
  Index size = 0;

  bool operator==(const Argument&) const = default;
};

/// The value of a __constant__ or __device__ variable. If the value is a single pointer, the
/// variable gets the elements of the buffer that it points to.
struct Constant {
  std::string name;
  Argument value;

  bool operator==(const Constant&) const = default;

  /// The name of the buffer whose elements the variable gets, or null.
  [[nodiscard]] const std::string* contents() const {
    const bool lone = value.fields.size() == 1 && !value.fields[0].inside &&
                      value.fields[0].kind == Field::Kind::pointer;
    return lone ? &value.fields[0].buffer : nullptr;
  }
};

using Extents = std::array<Index, 3>;

struct KernelLaunch {
  std::string entry;
  Extents grid{1, 1, 1};
  Extents block{1, 1, 1};
  Index shared = 0;
  std::vector<Argument> arguments;
  std::vector<Constant> constants;

  bool operator==(const KernelLaunch&) const = default;
};

/// A function of the calling program, which gives a stage's outputs.
using Callable = std::function<std::vector<Array>(const Arrays& inputs, const Monitor& monitor)>;

/// A kernel's launches, a plugin's function or a Callable, with the buffers that they use.
struct Program {
  Code code;
  Tuning tuning;
  /// The output and in-place buffers are in the order of the stage's outputs.
  std::vector<Buffer> buffers;
  std::vector<KernelLaunch> launches;
  std::string function;    ///< The name of a plugin's function.
  bool host_only = false;  ///< Runs the plugin's CPU version on any backend.
  Callable callable;       ///< It runs in the caller's process, so no backend sees this program.
};

/// What a kernel does with the memory that a parameter points to.
enum class Access { unknown, reads, writes, updates, accumulates };

struct KernelParameter {
  std::string name;  ///< The name and the type are empty if the code does not give them.
  std::string type;  ///< The type is spelled as in C++.
  Index size = 0;    ///< The size in bytes is 0 until the source is compiled.
  Access access = Access::unknown;
};

/// A kernel's name and parameters.
struct Signature {
  std::string name;    ///< The name in the source.
  std::string symbol;  ///< The name in the machine code, which may be mangled.
  std::vector<KernelParameter> parameters;
  /// For a template, arguments that might suit it, such as "<float, 32>". Only source that is not
  /// yet compiled has templates.
  std::string template_guess;
};

}  // namespace lockstep
