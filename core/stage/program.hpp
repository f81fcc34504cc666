#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/array/spec.hpp"
#include "core/base/text.hpp"

// A user's code with every size worked out: what a worker runs, and a reproducer repeats.
namespace lockstep {

struct Code {
  enum class Form { source, ptx, cubin, fatbin, plugin };
  Form form = Form::source;
  std::string file;
  std::string content;  ///< Source has its own headers written in. Empty for a plugin.
  Names flags;

  bool operator==(const Code&) const = default;
};

/// Departures from how the code is usually compiled, for experiments.
struct Tuning {
  std::optional<int> optimisation;  ///< Of the step from PTX to machine code.
  Names flags;                      ///< Put after the code's own.
  bool precise_math = false;        ///< Leave out the code's own fast-math flags.

  bool operator==(const Tuning&) const = default;
};

struct Buffer {
  enum class Role { input, output, in_place, scratch };
  std::string name;
  Role role = Role::input;
  ArraySpec spec;
  bool zero = false;

  [[nodiscard]] bool is_read() const { return role == Role::input || role == Role::in_place; }
  [[nodiscard]] bool is_result() const { return role == Role::output || role == Role::in_place; }
};

/// How a texture is read.
struct Sampling {
  bool interpolated = false;
  std::string address = "clamp";
  bool normalized = false;
  bool flat = false;  ///< Linear memory, for tex1Dfetch.
};

/// A number, a pointer or a texture, at its place in an argument.
struct Field {
  enum class Kind { number, pointer, texture };
  Kind kind = Kind::number;
  Index offset = 0;
  DType type = DType::uint64;
  std::uint64_t bits = 0;  ///< A number's, in the low bytes.
  std::string buffer;
  Sampling sampling;
};

struct Argument {
  std::vector<Field> fields;
  Index size = 0;
};

/// A value for a __constant__ or __device__ variable. A lone pointer stands for what it points at.
struct Constant {
  std::string name;
  Argument value;

  /// The buffer whose elements it takes, or null.
  [[nodiscard]] const std::string* contents() const {
    const bool lone = value.fields.size() == 1 && value.fields[0].kind == Field::Kind::pointer;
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
};

struct Program {
  Code code;
  Tuning tuning;
  std::vector<Buffer> buffers;  ///< The results among them are in the order of the outputs.
  std::vector<KernelLaunch> launches;
  std::string function;    ///< Of a plugin.
  bool host_only = false;  ///< The plugin's CPU version is meant, whatever the backend.
};

struct KernelParameter {
  std::string name;  ///< Empty where the code does not say, and likewise the type.
  std::string type;  ///< As C++ spells it.
  Index size = 0;    ///< 0 before the source is compiled.
};

struct Signature {
  std::string name;    ///< As the source spells it.
  std::string symbol;  ///< As the machine code does.
  std::vector<KernelParameter> parameters;
  bool is_template = false;  ///< Only in source that is not compiled yet.
};

}  // namespace lockstep
