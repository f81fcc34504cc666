#include "core/verify/capture/arguments.hpp"

#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/backend/user/signature.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {

Signature signature_of(const Kernel& kernel) {
  Signature signature{.symbol = kernel.symbol};
  for (const auto& [offset, size] : kernel.parameters)
    signature.parameters.push_back({.size = size});
  return user::demangled(signature);
}

std::string number_text(std::uint64_t bits, DType type) {
  return with_type(type, [&]<class T>(T value) {
    std::memcpy(&value, &bits, sizeof value);
    const std::string text = fmt::format("{}", +value);
    const bool looks_whole = text.find_first_not_of("-0123456789") == std::string::npos;
    return !std::is_integral_v<T> && looks_whole ? text + ".0" : text;
  });
}

std::map<Index, std::string> number_arguments(const Step& step) {
  std::map<Index, std::string> numbers;
  const Signature signature = signature_of(*step.kernel);
  for (Index i = 0; i < std::ssize(signature.parameters); ++i) {
    const user::ParameterKind kind = user::classify(signature.parameters[i]);
    const auto [offset, size] = step.kernel->parameters[i];
    if (kind.pointer || !kind.element || is_complex(*kind.element) || size > 8 ||
        offset + size > std::ssize(step.arguments) || std::ranges::count(step.pointers, offset) > 0)
      continue;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &step.arguments[offset], size);
    numbers[i + 1] = number_text(bits, *kind.element);
  }
  return numbers;
}

bool have_same_numbers(const Step& good, const Step& bad) {
  const auto numbers = [](const Step& step) {
    std::string bytes = step.arguments;
    for (const auto* offsets : {&step.pointers, &step.handles}) {
      for (const Index offset : *offsets) bytes.replace(offset, 8, 8, '\0');
    }
    return bytes;
  };
  return good.variables == bad.variables && numbers(good) == numbers(bad);
}

Names changed_arguments(const Step& good, const Step& bad) {
  Names sentences;
  if (!bad.is_launch()) return sentences;
  if (stable_name(good.kernel->name) != stable_name(bad.kernel->name)) {
    const std::string name = stable_name(good.kernel->name);
    const bool same = short_name(name) == short_name(bad.kernel->name);
    sentences.push_back(
        same && name.size() > 80
            ? "Its template arguments are not those of the good run."
            : fmt::format("The good run has {} there.", same ? name : mention(good)));
  }
  if (good.shape != bad.shape) {
    sentences.push_back(fmt::format("Its grid and block are {}, and were {}.",
                                    fmt::join(bad.shape, " "), fmt::join(good.shape, " ")));
  }
  if (good.kernel->parameters != bad.kernel->parameters) return sentences;
  const std::map<Index, std::string> before = number_arguments(good);
  for (const auto& [number, value] : number_arguments(bad)) {
    if (before.contains(number) && before.at(number) != value)
      sentences.push_back(
          fmt::format("Its argument {} is {}, and was {}.", number, value, before.at(number)));
  }
  return sentences;
}

}  // namespace lockstep::capture
