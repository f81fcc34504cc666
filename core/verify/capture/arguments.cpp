#include "core/verify/capture/arguments.hpp"

#include <cstring>

#include <fmt/format.h>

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
    const bool same = name_of(good) == name_of(bad) && good.kernel->name.size() < 80;
    sentences.push_back(fmt::format("The good run has {} there.",
                                    same ? stable_name(good.kernel->name) : mention(good)));
  }
  if (good.shape != bad.shape) {
    sentences.push_back(fmt::format("Its grid and block are {}, and were {}.",
                                    fmt::join(bad.shape, " "), fmt::join(good.shape, " ")));
  }
  if (good.kernel->parameters != bad.kernel->parameters ||
      good.arguments.size() != bad.arguments.size())
    return sentences;
  const Signature signature = signature_of(*bad.kernel);
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const user::ParameterKind kind = user::classify(signature.parameters[i]);
    const auto [offset, size] = bad.kernel->parameters[i];
    if (kind.pointer || !kind.element || is_complex(*kind.element) || size > 8 ||
        offset + size > std::ssize(bad.arguments) || std::ranges::count(bad.pointers, offset) > 0)
      continue;
    std::array<std::uint64_t, 2> bits{};
    std::memcpy(&bits[0], &bad.arguments[offset], size);
    std::memcpy(&bits[1], &good.arguments[offset], size);
    if (bits[0] == bits[1]) continue;
    sentences.push_back(fmt::format("Its argument {} is {}, and was {}.", i + 1,
                                    number_text(bits[0], *kind.element),
                                    number_text(bits[1], *kind.element)));
  }
  return sentences;
}

}  // namespace lockstep::capture
