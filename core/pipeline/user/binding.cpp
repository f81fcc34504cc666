#include "core/pipeline/user/binding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/format.h>

#include "core/pipeline/user/buffers.hpp"

namespace lockstep::user {
namespace {

constexpr Index round_up(Index size, Index unit) { return (size + unit - 1) / unit * unit; }

/// A kernel's argument or a struct's member, with the size and alignment that C gives it.
struct ArgumentLayout {
  Argument argument;
  Index alignment = 1;

  void append(const ArgumentLayout& member) {
    const Index offset = round_up(argument.size, member.alignment);
    for (Field field : member.argument.fields) {
      field.offset += offset;
      argument.fields.push_back(std::move(field));
    }
    argument.size = offset + member.argument.size;
    alignment = std::max(alignment, member.alignment);
  }
};

std::string choice(const Setting& entry, const char* key, const Names& choices) {
  const Setting* given = entry.find(key);
  if (!given) return choices.front();
  std::string text = given->as_text(key);
  if (std::ranges::count(choices, text) == 0) given->refuse(unknown_name(key, text, choices));
  return text;
}

bool flag(const Setting& entry, const char* key) {
  const Setting* given = entry.find(key);
  return given && given->as_flag(key);
}

Sampling sampling_of(const Setting& entry, const ArraySpec& spec) {
  Sampling sampling{choice(entry, "filter", {"point", "linear"}) == "linear",
                    choice(entry, "address", {"clamp", "border", "wrap", "mirror"}),
                    flag(entry, "normalized"), flag(entry, "flat")};
  if (size_of(part_of(spec.dtype)) > 4)
    entry.refuse("a texture cannot hold " + name_of(spec.dtype));
  if (sampling.interpolated && (is_integer(spec.dtype) || sampling.flat)) {
    entry.refuse("only a texture of float32 or complex64 that is not flat can be interpolated");
  }
  if (!sampling.flat && (spec.rank() < 1 || spec.rank() > 3)) {
    entry.refuse("a texture that is not flat has one to three axes, unlike " + describe(spec));
  }
  // CUDA would silently clamp instead.
  if ((sampling.address == "wrap" || sampling.address == "mirror") && !sampling.normalized) {
    entry.refuse("wrap and mirror need normalized = true");
  }
  return sampling;
}

class Binder {
 public:
  explicit Binder(const Scope& scope) : scope_(scope) {}

  [[nodiscard]] KernelLaunch launch(const Setting& table) const {
    KernelLaunch launch{.entry = table.require("entry").as_text("entry")};
    if (contains_word(launch.entry, "FILL_IN"))
      table.require("entry").refuse("replace FILL_IN by the template's arguments");
    const Setting& block = table.require("block");
    launch.block = extents(block, "block", {1024, 1024, 64});
    if (const Index threads = launch.block[0] * launch.block[1] * launch.block[2]; threads > 1024) {
      block.refuse(fmt::format("a block has at most 1024 threads, not {}", threads));
    }
    const Setting* threads = table.find("threads");
    if (threads && table.find("grid")) threads->refuse("give either threads or grid, not both");
    if (!threads && !table.find("grid")) table.refuse("a launch needs threads, or grid");
    Extents most{std::numeric_limits<int>::max(), 65535, 65535};
    for (std::size_t i = 0; threads && i < most.size(); ++i) most[i] *= launch.block[i];
    launch.grid =
        threads ? extents(*threads, "threads", most) : extents(table.require("grid"), "grid", most);
    for (std::size_t i = 0; threads && i < most.size(); ++i) {
      launch.grid[i] = round_up(launch.grid[i], launch.block[i]) / launch.block[i];
    }
    if (const Setting* shared = table.find("shared"))
      launch.shared = scope_.integer(*shared, "shared", 0, 1 << 30);
    for (const Setting& entry : table.require("args").as_list())
      launch.arguments.push_back(layout(entry).argument);
    if (const Setting* constants = table.find("constants")) {
      for (const Setting& entry : constants->as_table())
        launch.constants.push_back({entry.name, layout(entry).argument});
    }
    return launch;
  }

 private:
  [[nodiscard]] Extents extents(const Setting& value, const std::string& key,
                                const Extents& most) const {
    const std::vector<Setting> items = value.as_list();
    if (items.empty() || items.size() > 3)
      value.refuse(key + " has one to three sizes: x, y and z");
    Extents extents{1, 1, 1};
    for (std::size_t i = 0; i < items.size(); ++i) {
      extents[i] = scope_.integer(items[i], fmt::format("{} along {}", key, "xyz"[i]), 1, most[i]);
    }
    return extents;
  }

  [[nodiscard]] ArgumentLayout layout(const Setting& entry) const {
    if (!entry.is_table || entry.members.empty()) {
      entry.refuse(
          R"(an argument is a table such as { input = "input" } or { int32 = "width" }, not )" +
          entry.shown);
    }
    if (const Setting* members = entry.find("struct")) return structure(entry, *members);
    if (const Setting* key = buffer_key(entry)) {
      Field field{.kind = Field::Kind::pointer, .buffer = key->as_text(key->name)};
      if (key->name == "texture") {
        field.kind = Field::Kind::texture;
        const Buffer& buffer = *find_named(scope_.buffers(), field.buffer);
        if (buffer.half) entry.refuse("a texture cannot hold " + name_of(*buffer.half));
        field.sampling = sampling_of(entry, buffer.spec);
      }
      if (const Setting* offset = entry.find("offset")) {
        field.inside = scope_.integer(*offset, "offset", 0,
                                      find_named(scope_.buffers(), field.buffer)->device_bytes());
      }
      return {{{field}, 8}, 8};
    }
    const Setting& value = entry.members.front();
    if (const auto half = find_half(value.name)) {
      entry.allow_only({value.name}, "key of a number");
      const auto real = static_cast<float>(as_real(scope_.number(value)));
      return {{{{.type = DType::uint16, .bits = bits_in(*half, real)}}, 2}, 2};
    }
    const auto type = find_dtype(value.name);
    if (!type) {
      Names valid = number_types();
      valid.insert(valid.begin(), {"input", "output", "in_place", "scratch", "texture", "struct"});
      value.refuse(unknown_name("kind of argument", value.name, valid));
    }
    entry.allow_only({value.name}, "key of a number");
    return numbers(value, *type);
  }

  [[nodiscard]] ArgumentLayout structure(const Setting& entry, const Setting& members) const {
    entry.allow_only({"struct", "align"}, "struct key");
    ArgumentLayout whole;
    for (const Setting& member : members.as_list()) whole.append(layout(member));
    if (whole.argument.fields.empty()) members.refuse("a struct needs members");
    if (const Setting* align = entry.find("align")) {
      whole.alignment = scope_.integer(*align, "align", whole.alignment, 256);
      if (!std::has_single_bit(static_cast<std::size_t>(whole.alignment)))
        align->refuse("align must be a power of two");
    }
    whole.argument.size = round_up(whole.argument.size, whole.alignment);
    return whole;
  }

  /// Lays out a number, or a list as a C array. A complex number takes two items of the list.
  [[nodiscard]] ArgumentLayout numbers(const Setting& value, DType type) const {
    const std::vector<Setting> items = value.as_list();
    if (items.empty() || (is_complex(type) && items.size() % 2 != 0)) {
      value.refuse(is_complex(type) ? "a complex number is [REAL, IMAGINARY]"
                                    : "the list is empty");
    }
    ArgumentLayout all{.alignment = size_of(type)};
    const DType part = part_of(type);
    for (const Setting& item : items)
      all.append({{{number(item, part)}, size_of(part)}, size_of(part)});
    return all;
  }

  [[nodiscard]] Field number(const Setting& item, DType type) const {
    Field field{.type = type};
    with_type(type, [&]<class T>(T) {
      using Limits = std::numeric_limits<T>;
      T value = 0;
      if constexpr (std::is_integral_v<T>) {
        const auto most = std::min<std::uint64_t>(Limits::max(), std::numeric_limits<Index>::max());
        value = static_cast<T>(item.flag ? *item.flag
                                         : scope_.integer(item, name_of(type), Limits::min(),
                                                          static_cast<Index>(most)));
      } else {
        const double real = as_real(scope_.number(item));
        if (std::isfinite(real) && std::abs(real) > Limits::max()) {
          item.refuse(item.shown + " is too large for " + name_of(type));
        }
        value = static_cast<T>(real);
      }
      std::memcpy(&field.bits, &value, sizeof value);
    });
    return field;
  }

  const Scope& scope_;
};

}  // namespace

Program bind_program(const Setting& stage, bool kernel, const InputSpecs& inputs,
                     const Parameters& parameters, const std::vector<ArraySpec>& expected) {
  const Scope scope(buffer_definitions(stage), inputs, parameters, expected);
  Program program{.buffers = scope.buffers()};
  if (!kernel) return program;
  for (const Setting& table : launch_tables(stage))
    program.launches.push_back(Binder(scope).launch(table));
  return program;
}

}  // namespace lockstep::user
