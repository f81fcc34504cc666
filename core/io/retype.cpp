#include "core/io/retype.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/error.hpp"

namespace lockstep::io {
namespace {

/// Long double holds every value of every type.
void read_exactly(const Array& array, Index first, std::span<long double> out) {
  with_type(array.spec().dtype, [&]<class T>(T) {
    std::ranges::copy(array.values<T>().subspan(first, out.size()), out.begin());
  });
}

template <class T>
bool store_exactly(std::span<const long double> values, T* out, Index step) {
  for (const long double value : values) {
    const bool in_range =
        value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max();
    if (!in_range && (std::is_integral_v<T> || std::isfinite(value))) return false;
    *out = static_cast<T>(value);
    if (in_range && *out != value) return false;
    out += step;
  }
  return true;
}

}  // namespace

std::optional<Array> retyped_exactly(const Array& array, DType to) {
  if (array.spec().dtype == to) return array;
  Array result(array.spec().as(to));
  const Index count = parts_of(array).size();
  const Index step = is_complex(to) && !is_complex(array.spec().dtype) ? 2 : 1;
  std::vector<long double> some(4096);
  for (Index first = 0; first < count; first += std::ssize(some)) {
    some.resize(std::min(std::ssize(some), count - first));
    read_exactly(array, first, some);
    if (!with_type(to, [&]<class T>(T) {
          return store_exactly(some, &result.writable<T>()[first * step], step);
        }))
      return std::nullopt;
  }
  return result;
}

Retyped retyped(const Array& array, DType to, bool may_stay) {
  if (const auto same = retyped_exactly(array, to)) return {*same, ""};
  if (may_stay) return {array, plain_tiff_warning(array.spec().dtype)};
  if (!is_integer(to)) return {convert(array, to), "its values are rounded to " + name_of(to)};
  if (is_wide_integer(to) && is_integer(array.spec().dtype) && to != DType::int64)
    return {array,
            fmt::format("its integers do not fit {}, so they stay {}, which not every reader opens",
                        name_of(to), name_of(array.spec().dtype))};
  if (to != DType::uint16) throw InputError(fmt::format("its values do not fit {}", name_of(to)));
  double least = INFINITY;
  double most = -INFINITY;
  for (Index i = 0; i < array.size(); ++i) {
    if (const double value = array.at(i); std::isfinite(value))
      std::tie(least, most) = std::pair(std::min(least, value), std::max(most, value));
  }
  const auto stretch = [&](Index i) {
    const double fraction = (array.at(i) / 2 - least / 2) / (most / 2 - least / 2);
    return std::isfinite(fraction) ? std::round(65535 * fraction) : 0;
  };
  return {array_from(array.spec().as(to), stretch),
          fmt::format("its values, {:.7g} to {:.7g}, are stored as 0 to 65535", least, most)};
}

std::string plain_tiff_warning(DType type) {
  return fmt::format(
      "no type of ImageJ's holds these {} values, so it is a plain TIFF file; Fiji opens float64 "
      "through Bio-Formats, and a cast stage rounds them for ImageJ",
      name_of(type));
}

}  // namespace lockstep::io
