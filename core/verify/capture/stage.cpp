#include "core/verify/capture/stage.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/make.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "core/pipeline/setting.hpp"
#include "core/verify/capture/arguments.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

using Role = Buffer::Role;

std::uint64_t bits_at(const std::string& bytes, Index offset, Index size) {
  std::uint64_t bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), size, offset);
  return bits;
}

class StageBuilder {
 public:
  StageBuilder(const Flow& flow, const Step& step, const BufferHints& hints,
               const std::vector<Index>& written)
      : flow_(flow), step_(step), hints_(hints), written_(written) {}

  LaunchStage build() && {
    const Kernel& kernel = *step_.kernel;
    Code& code = stage_.program.code;
    code = {user::kernel_form(code_file(kernel)).value_or(Code::Form::cubin),
            code_file(kernel),
            kernel.code.value_or(Stored{}).read(),
            {}};
    signature_ =
        code.form == Code::Form::ptx
            ? user::pick_kernel(user::ptx_signatures(code.content), kernel.symbol, code.file)
            : signature_of(kernel);
    if (signature_.parameters.size() != kernel.parameters.size())
      throw InputError("the capture is damaged: a kernel does not fit its code");
    const auto& shape = step_.shape;
    KernelLaunch launch{kernel.symbol,
                        {shape[0], shape[1], shape[2]},
                        {shape[3], shape[4], shape[5]},
                        step_.shared};
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i)
      launch.arguments.push_back(argument(i));
    for (const Use& use : step_.uses) {
      if (use.symbol.empty() || use.anchor != use.allocation.begin) continue;
      const std::string name = add_buffer(fmt::format("variable_{}", launch.constants.size() + 1),
                                          Role::input, array_of(contents(use), {.type = "uint8"}));
      launch.constants.push_back(
          {use.symbol, {{{.kind = Field::Kind::pointer, .buffer = name}}, 8}});
    }
    stage_.program.launches = {launch};
    // A stage has an input, whether or not it reads one.
    stage_.inputs.try_emplace("input", image_spec({1}));
    return std::move(stage_);
  }

 private:
  [[nodiscard]] std::string contents(const Use& use) const {
    auto bytes = flow_.before(step_, use, use.allocation);
    if (!bytes) throw InputError("the capture is damaged: a launch's inputs are missing");
    return std::move(*bytes);
  }

  std::string add_buffer(std::string name, Role role, const Array& values) {
    if (role != Role::output && !stage_.inputs.contains("input")) name = "input";
    if (role != Role::output) stage_.inputs.emplace(name, values);
    stage_.program.buffers.push_back({name, role, values.spec()});
    return name;
  }

  /// The buffer of an allocation has the type of the most that the launch wrote to it.
  const Buffer& buffer_of(const Use& first) {
    if (stage_.buffers.contains(first.block))
      return *find_named(stage_.program.buffers, stage_.buffers.at(first.block));
    const Use* main = &first;
    Index uses = 0;
    for (const Use& use : step_.uses) {
      uses += use.block == first.block;
      if (use.block == first.block && use.extent.size() > main->extent.size()) main = &use;
    }
    const std::string bytes = contents(first);
    Layout layout = layout_of(step_, *main, hints_);
    if (layout.type.empty())
      layout.type =
          guess_type(main->extent.empty() || !main->has_values() ? bytes : main->values(), "");
    if (find_half(layout.type)) layout.type = "uint16";
    if (std::ssize(bytes) % width_of(layout.type) != 0) layout.type = "uint8";
    const bool failed = !step_.failure.empty() || step_.hung;
    const bool result =
        failed || !main->extent.empty() || std::ranges::count(written_, first.block) > 0;
    // Memory that the program had not written may be poisoned, if the launch itself writes it all.
    const bool blank = first.fresh && uses == 1 && main->extent == main->allocation &&
                       4 * main->words >= main->extent.size() / 2;
    Array values = array_of(bytes, layout);
    if (const auto after = flow_.after(step_, first, first.allocation); after && result)
      values = {array_of(*after, layout).spec(), values.memory()};
    std::string name = (result ? "result_" : "argument_") + first.label;
    std::ranges::replace(name, '+', '_');
    stage_.buffers[first.block] =
        add_buffer(name, blank ? Role::output : (result ? Role::in_place : Role::input), values);
    return stage_.program.buffers.back();
  }

  /// The pointer or the texture at an offset within the arguments, if there is one.
  std::optional<Field> special_at(Index offset, const KernelParameter& parameter) {
    if (const auto texture = std::ranges::find(step_.textures, offset, &Texture::offset);
        texture != step_.textures.end()) {
      const Array values =
          array_of(texture->data.read(), {name_of(texture->spec.dtype), texture->spec.shape()});
      return Field{.kind = Field::Kind::texture,
                   .buffer = add_buffer(fmt::format("texture_{}", offset), Role::input, values),
                   .sampling = texture->sampling};
    }
    if (std::ranges::count(step_.pointers, offset) == 0) return std::nullopt;
    const auto address = static_cast<Index>(bits_at(step_.arguments, offset, 8));
    const auto use = std::ranges::find_if(
        step_.uses, [&](const Use& one) { return one.allocation.holds(address); });
    if (use == step_.uses.end())
      throw InputError("the capture is damaged: a pointer leads to no buffer");
    const Buffer& buffer = buffer_of(*use);
    Field field{.kind = Field::Kind::pointer, .buffer = buffer.name};
    const user::ParameterKind kind = user::classify(parameter);
    if (address != use->allocation.begin || kind.half ||
        (kind.element && kind.element != buffer.spec.dtype))
      field.inside = address - use->allocation.begin;
    return field;
  }

  Argument argument(std::size_t index) {
    const auto [start, size] = step_.kernel->parameters[index];
    if (start + size > std::ssize(step_.arguments))
      throw InputError("the capture is damaged: an argument is missing");
    const KernelParameter& parameter = signature_.parameters[index];
    const user::ParameterKind kind = user::classify(parameter);
    DType type = size % 4 == 0 ? DType::uint32 : DType::uint8;
    if (size == 8) type = DType::int64;
    if (kind.element && !kind.pointer && size_of(*kind.element) == size &&
        *kind.element != DType::uint64)
      type = part_of(*kind.element);
    Argument made{.size = size};
    for (Index at = 0; at < size;) {
      const Field number{
          .type = type,
          .bits = kind.pointer ? 0 : bits_at(step_.arguments, start + at, size_of(type))};
      Field& field = made.fields.emplace_back(special_at(start + at, parameter).value_or(number));
      field.offset = std::exchange(at, at + size_of(field.type));
    }
    return made;
  }

  const Flow& flow_;
  const Step& step_;
  const BufferHints& hints_;
  const std::vector<Index>& written_;
  Signature signature_;
  LaunchStage stage_;
};

/// Writes arguments as a kernel stage has them (docs/own-code.md).
class ArgumentWriter {
 public:
  explicit ArgumentWriter(const Program& program) : program_(program) {}

  std::string text(const Argument& argument) {
    Names items;
    for (auto field = argument.fields.begin(); field != argument.fields.end();) {
      if (field->kind != Field::Kind::number) {
        items.push_back(buffer_text(*field++));
        continue;
      }
      Names numbers;
      const DType type = field->type;
      for (; field != argument.fields.end() && field->kind == Field::Kind::number; ++field)
        numbers.push_back(number_text(field->bits, type));
      items.push_back(
          fmt::format(fmt::runtime(numbers.size() == 1 ? "{{ {} = {} }}" : "{{ {} = [{}] }}"),
                      name_of(type), join(numbers)));
    }
    return items.size() == 1 ? items.front() : fmt::format("{{ struct = [{}] }}", join(items));
  }

 private:
  std::string buffer_text(const Field& field) {
    constexpr std::array roles{"input", "output", "in_place", "scratch"};
    const Buffer& buffer = *find_named(program_.buffers, field.buffer);
    const bool texture = field.kind == Field::Kind::texture;
    std::string keys = fmt::format(
        "{} = \"{}\"", texture ? "texture" : roles.at(static_cast<std::size_t>(buffer.role)),
        buffer.name);
    if (buffer.role == Role::output && std::ranges::count(named_, buffer.name) == 0)
      keys += fmt::format(", type = \"{}\", shape = [{}]", name_of(buffer.spec.dtype),
                          fmt::join(buffer.spec.shape(), ", "));
    named_.push_back(buffer.name);
    if (field.inside) keys += fmt::format(", offset = {}", *field.inside);
    if (const Sampling& sampling = field.sampling; texture) {
      keys += fmt::format(", filter = \"{}\", address = {}, normalized = {}, flat = {}",
                          sampling.interpolated ? "linear" : "point", toml_string(sampling.address),
                          sampling.normalized, sampling.flat);
    }
    return "{ " + keys + " }";
  }

  const Program& program_;
  Names named_;
};

}  // namespace

std::string obstacle_to_replay(const Step& step) {
  if (step.uses.empty() && !step.unjudged.empty()) return step.unjudged;
  if (!step.unreplayable.empty()) return step.unreplayable;
  if (!step.inputs_kept || !step.kernel->code) return "not kept";
  // A stage's variables are its own, so no argument can point to one.
  for (const Index offset : step.pointers) {
    const auto address = static_cast<Index>(bits_at(step.arguments, offset, 8));
    if (std::ranges::none_of(step.uses, [&](const Use& use) {
          return use.symbol.empty() && use.allocation.holds(address);
        }))
      return "unreachable";
  }
  return step.pointers.empty() ? "unreachable" : "";
}

std::string code_file(const Kernel& kernel) { return "kernel." + kernel.form; }

LaunchStage stage_of(const Flow& flow, const Step& step, const BufferHints& hints,
                     const std::vector<Index>& written) {
  return StageBuilder(flow, step, hints, written).build();
}

std::string pipeline_text(const Step& step, const LaunchStage& stage, const Names& expected) {
  const std::string site = site_of(step);
  std::string heading = printable(mention(step) + (site.empty() ? "" : ", from " + site));
  std::ranges::replace(heading, '\n', ' ');
  std::string text =
      fmt::format("# This is {}.\nformat = 1\n\n[inputs]\ninput = \"input.npy\"\n", heading);
  for (const auto& [name, array] : stage.inputs) {
    if (name != "input") text += fmt::format("{0} = \"{0}.npy\"\n", name);
  }
  Names stored;
  for (const std::string& name : expected) {
    text += fmt::format("expected_{0} = \"expected_{0}.npy\"\n", name);
    stored.push_back(fmt::format("\"expected_{}\"", name));
  }
  const KernelLaunch& launch = stage.program.launches.front();
  text += fmt::format(
      "\n[[stage]]\nid = \"launch_{}\"\nkind = \"kernel\"\ninput = \"input\"\nfile = \"{}\"\nentry "
      "= {}\ngrid = [{}]\nblock = [{}]\nshared = {}\nargs = [\n",
      step.number, stage.program.code.file, toml_string(launch.entry), fmt::join(launch.grid, ", "),
      fmt::join(launch.block, ", "), launch.shared);
  ArgumentWriter writer(stage.program);
  for (const Argument& argument : launch.arguments)
    text += fmt::format("  {},\n", writer.text(argument));
  text += "]\n";
  Names constants;
  for (const Constant& constant : launch.constants)
    constants.push_back(
        fmt::format("{} = {}", toml_string(constant.name), writer.text(constant.value)));
  if (!constants.empty()) text += fmt::format("constants = {{ {} }}\n", join(constants));
  return text + (stored.empty() ? "# With no reference, it is compared with its own repeats.\n# "
                                  "reference = { kind = \"STAGE\" }\n"
                                : fmt::format("reference = {{ stored = [{}] }}\n", join(stored)));
}

}  // namespace lockstep::capture
