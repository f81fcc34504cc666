#include "core/verify/capture/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/pipeline/user/buffers.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

template <class T>
T value_at(std::string_view bytes, Index index) {
  T value{};
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

/// Whether nearly all of the values that are not zero have the size of a measurement. Integers are
/// tiny as floats, and the low words of doubles are of any size.
template <class T>
bool looks_like(std::string_view bytes) {
  const auto count = static_cast<Index>(bytes.size() / sizeof(T));
  if (bytes.size() % sizeof(T) != 0) return false;
  Index likely = 0;
  Index unlikely = 0;
  std::array<Index, 2> nonzero{};
  for (Index i = 0; i < count; i += (count / 65536) * 2 + 1) {
    const double size = std::abs(value_at<T>(bytes, i));
    nonzero[i % 2] += size != 0;
    if (size == 0 || !std::isfinite(size)) continue;
    likely += size > 1e-20 && size < 1e15;
    // The tail of a decay is tiny too, but it is seldom half of an array.
    unlikely += size >= 1e15 ? 16 : size <= 1e-20;
  }
  const bool whole_doubles = sizeof(T) == 4 && count % 2 == 0 && nonzero[0] == 0;
  return likely > unlikely && !whole_doubles;
}

double widened(std::uint16_t bits, Half half) {
  if (half == Half::bfloat16) return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  const std::uint32_t special = (bits & 0x7c00U) == 0x7c00U ? 0x70000000U : 0;
  return 0x1p112 *
         std::bit_cast<float>((bits & 0x8000U) << 16U | (bits & 0x7fffU) << 13U | special);
}

/// Takes rows of the length, among the launch's numbers, at which the values are smoothest.
Shape guess_shape(const Array& flat, const Layout& layout) {
  const std::string& arguments = layout.arguments;
  std::set<Index> numbers;
  for (Index i = 0; i < std::ssize(arguments) / 4; ++i)
    numbers.insert(value_at<std::int32_t>(arguments, i));
  const Index count = flat.size();
  std::pair<double, Shape> best{HUGE_VAL, {count}};
  for (const Index width : numbers) {
    if (width < 4 || count % width != 0 || count / width < 4) continue;
    double roughness = 0;
    double steps = 0;
    for (Index i = 0; i + width < count; i += count / 2048 + 1, ++steps) {
      if (const double step = std::abs(flat.at(i + width) - flat.at(i)); std::isfinite(step))
        roughness += step;
    }
    roughness = (roughness + 1e-300) / steps;
    if (!numbers.contains(count / width)) roughness *= 2;
    if (width < layout.row_lengths.from || width >= layout.row_lengths.to) roughness *= 1.5;
    best = std::min(best, {roughness, {count / width, width}});
  }
  return best.second;
}

}  // namespace

BufferHint BufferHint::parse(const std::string& text) {
  const auto refuse = [&](const std::string& cause) {
    return InputError(fmt::format("--buffer {}: {}", text, cause));
  };
  const std::size_t equals = text.rfind('=');
  const std::size_t colon = text.rfind(':', equals);
  if (equals == std::string::npos || colon == std::string::npos)
    throw refuse("expected STEP:ARGUMENT=TYPE, as in 137:2=float32 or blur:2=float32,200x301");
  const Names given = split(text.substr(equals + 1), ',');
  BufferHint hint{text.substr(0, colon), text.substr(colon + 1, equals - colon - 1), given.front()};
  if (std::ranges::count(user::number_types(), hint.type) == 0)
    throw refuse(unknown_name("type", hint.type, user::number_types()));
  double count = 1;
  for (const std::string& size : given.size() > 1 ? split(given.back(), 'x') : Names()) {
    count *= static_cast<double>(hint.shape.emplace_back(parse_integer(size).value_or(0)));
    if (given.size() > 2 || hint.shape.back() < 1 || count > 1e15)
      throw refuse("a shape is sizes from 1, as in 200x301");
  }
  return hint;
}

bool BufferHint::fits(const Step& of, const Use& use) const {
  return (label == use.label || (!of.is_launch() && label == "1")) &&
         (step == std::to_string(of.number) || step == name_of(of) ||
          (of.kernel && step == stable_name(of.kernel->name)));
}

void require_used(const BufferHints& hints, const Capture& capture) {
  for (const BufferHint& hint : hints) {
    if (std::ranges::any_of(capture.steps, [&](const Step& step) {
          return std::ranges::any_of(step.uses,
                                     [&](const Use& use) { return hint.fits(step, use); });
        }))
      continue;
    throw InputError(
        fmt::format("--buffer {0}:{1}: no step {0} of {2} has a buffer as argument {1}", hint.step,
                    hint.label, capture.folder.string()));
  }
}

Layout layout_of(const Step& step, const Use& use, const BufferHints& hints) {
  Layout layout{use.type,
                {},
                step.kernel ? step.kernel->symbol : "",
                step.arguments,
                {(step.shape[0] - 1) * step.shape[3] + 1, step.shape[0] * step.shape[3] + 1}};
  if (layout.type.empty() && step.kernel && !use.extent.empty()) layout.type = step.kernel->stores;
  for (const BufferHint& hint : hints) {
    if (!hint.fits(step, use)) continue;
    layout.type = hint.type;
    layout.shape = hint.shape;
  }
  return layout;
}

Index width_of(const std::string& type) {
  return find_half(type) ? 2 : size_of(find_dtype(type).value_or(DType::uint8));
}

bool is_float(const std::string& type) {
  return find_half(type) || !is_integer(find_dtype(type).value_or(DType::uint8));
}

std::string guess_type(std::string_view bytes, const std::string& symbol) {
  const std::string name = lower_case(symbol);
  const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
  const char* half = says("bfloat") || says("bf16") ? "bfloat16" : "float16";
  if ((says("half") || says("f16") || says("fp16") || says("bfloat")) && bytes.size() % 2 == 0) {
    // The low half of a float32 is random, and that of a pair of halves is like the high one.
    std::array<std::set<int>, 2> exponents;
    for (Index i = 0; i < std::min<Index>(4096, std::ssize(bytes) / 2); ++i)
      exponents[i % 2].insert(value_at<std::uint16_t>(bytes, i) >> 10U & 31U);
    if (exponents[0].size() < exponents[1].size() + 6) return half;
  }
  if (looks_like<float>(bytes)) return "float32";
  if (looks_like<double>(bytes)) return "float64";
  return bytes.size() % 4 == 0 ? "int32" : "uint8";
}

Array array_of(std::string_view bytes, const Layout& layout) {
  const Index count = std::ssize(bytes) / width_of(layout.type);
  const std::optional<Half> half = find_half(layout.type);
  const ArraySpec spec =
      image_spec({count}, find_dtype(layout.type).value_or(half ? DType::float32 : DType::uint8));
  Array flat(spec);
  if (half) {
    flat = array_from(spec,
                      [&](Index i) { return widened(value_at<std::uint16_t>(bytes, i), *half); });
  } else {
    bytes.copy(reinterpret_cast<char*>(flat.memory().bytes().data()), spec.bytes());
  }
  const ArraySpec stated = image_spec(layout.shape, spec.dtype);
  const bool fits = !layout.shape.empty() && stated.size() == count;
  return {fits ? stated : image_spec(guess_shape(flat, layout), spec.dtype), flat.memory()};
}

StageReport judge_bytes(std::string_view good, std::string_view bad, Layout& good_layout,
                        Layout& bad_layout, const diff::Rules& rules, diff::History& history,
                        const Monitor& monitor) {
  if (good_layout.type.empty()) good_layout.type = bad_layout.type;
  const bool guessed = good_layout.type.empty();
  if (guessed) {
    good_layout.type = guess_type(good, good_layout.symbol);
    // What holds only zeros or NaN has no type of its own.
    if (std::ranges::count(good, '\0') == std::ssize(good))
      good_layout.type = guess_type(bad, bad_layout.symbol);
  }
  if (bad_layout.type.empty()) bad_layout.type = good_layout.type;
  const auto judge_as = [&](Layout before, Layout now, diff::History& earlier) {
    before.shape = now.shape.empty() ? before.shape : now.shape;
    const Array expected = array_of(good, before);
    now.shape = expected.spec().shape();
    const diff::Pair pair{source_of(expected), source_of(array_of(bad, now)), {}};
    diff::Rules own = rules;
    if (const auto half = find_half(now.type); half && !own.tolerance)
      own.tolerance = 8 * epsilon_of(*half);
    StageReport report = diff::judge_pair(pair, own, earlier, monitor);
    if (rules.snapshots && report.coverage > 0)
      report.snapshot = take_snapshot(pair.bad, pair.good, report.judgement, monitor);
    return report;
  };
  diff::History as_doubles = history;
  StageReport report = judge_as(good_layout, bad_layout, history);
  // A few doubles pass for floats by chance.
  if (!guessed || good_layout.type != "float32" || good.size() > 64 || !looks_like<double>(good) ||
      !is_divergence(report.judgement.verdict))
    return report;
  Layout before = good_layout;
  Layout now = bad_layout;
  before.type = now.type = "float64";
  StageReport other = judge_as(before, now, as_doubles);
  if (other.judgement.verdict > Verdict::rounding) return report;
  good_layout = before;
  bad_layout = now;
  history = as_doubles;
  return other;
}

bool are_reordered(std::string_view good, std::string_view bad, Index width) {
  const auto sum = [width](std::string_view bytes) {
    std::uint64_t total = 0;
    for (Index at = 0; at + width <= std::ssize(bytes); at += width) {
      std::uint32_t value = 0;
      std::memcpy(&value, &bytes[at], width);
      total += Random(1).bits(value);
    }
    return total;
  };
  return sum(good) == sum(bad);
}

bool are_cancelled_sums(const Array& good, const Array& bad, Index terms) {
  if (is_integer(good.spec().dtype) || good.spec().dtype != bad.spec().dtype) return false;
  const auto last_place = [](double value) {
    int exponent = 0;
    const auto digits = static_cast<std::uint64_t>(0x1p53 * std::frexp(std::abs(value), &exponent));
    return digits == 0 ? HUGE_VAL : std::ldexp(1, exponent - 53 + std::countr_zero(digits));
  };
  const double places =
      256 * std::sqrt(static_cast<double>(terms) / static_cast<double>(good.size()) + 1);
  const std::vector<double> before = values_of(good);
  const std::vector<double> now = values_of(bad);
  return std::ranges::equal(before, now, [&](double a, double b) {
    if (a == b || !std::isfinite(a) || !std::isfinite(b)) return a == b;
    const double place = std::min(last_place(a), last_place(b));
    return place < 0x1p-10 && std::abs(a - b) <= places * place;
  });
}

void clear_unchanged(std::string& good, std::string_view good_before, std::string& bad,
                     std::string_view bad_before, Index width) {
  for (Index at = 0; at + width <= std::ssize(good); at += width) {
    if (std::memcmp(&good[at], &bad[at], width) == 0 ||
        std::memcmp(&good[at], &good_before[at], width) != 0 ||
        std::memcmp(&bad[at], &bad_before[at], width) != 0)
      continue;
    std::memset(&good[at], 0, width);
    std::memset(&bad[at], 0, width);
  }
}

}  // namespace lockstep::capture
