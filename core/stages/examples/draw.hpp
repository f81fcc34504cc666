#pragma once

#include <cmath>
#include <string>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/stage/backend.hpp"

namespace lockstep::selftest {

/// One case's random choices.
class Draw {
 public:
  enum class Values { positive, signed_values, mostly_zero, hot_pixel, all_decades, zero };

  Draw(std::uint64_t seed, Index number) : random_(Random(seed).bits(number)) {
    // All zeros tell little, so they are rare.
    values = integer(0, 39) == 0 ? Values::zero : static_cast<Values>(integer(0, 4));
    dtype = integer(0, 3) == 0 ? DType::float64 : DType::float32;
    decade = integer(-12, 12);
  }

  Index integer(Index least, Index most) {
    return least + static_cast<Index>(random_.bits(used_++) % (most - least + 1));
  }
  double real(double least, double most) {
    return least + (most - least) * random_.uniform(used_++);
  }
  std::string one_of(const Names& names) { return names[integer(0, std::ssize(names) - 1)]; }

  /// Mostly odd, and as likely to be near 10 as near 100. A large case has up to twice as much.
  Index size(Index most) {
    if (large) return integer(most, 2 * most) | 1;
    const auto drawn = static_cast<Index>(std::exp(real(0.5, std::log(most))));
    return integer(0, 4) == 0 ? drawn : drawn | 1;
  }

  /// Of slices or images.
  Index depth(Index most) { return large ? integer(9, 19) : integer(1, most); }

  [[nodiscard]] double scale() const {
    return std::pow(10, values == Values::hot_pixel ? std::min<Index>(decade, 3) : decade);
  }

  /// A hot pixel is 10^3 to 10^9 times the rest; nothing exceeds 10^12.
  Array array(const ArraySpec& spec) {
    const Random own(random_.bits(used_++));
    const Index hot = integer(0, spec.size() - 1);
    const double heat = std::pow(10, real(3, 9));
    return array_from(spec.as(in_precision(spec.dtype, dtype)), [&, unit = scale()](Index i) {
      const double u = own.uniform(2 * i);
      if (values == Values::zero || (values == Values::mostly_zero && own.uniform(2 * i + 1) < 0.8))
        return 0.0;
      if (values == Values::all_decades) return std::pow(10, 24 * u - 12);
      if (values == Values::hot_pixel && i == hot) return heat * unit;
      return unit * (values == Values::signed_values ? 2 * u - 1 : u);
    });
  }

  Array image(const Shape& shape) { return array(image_spec(shape)); }

  /// From `low` to `high`, whatever the case's values.
  Array plain(const ArraySpec& spec, double low, double high) {
    return random_array(spec.as(in_precision(spec.dtype, dtype)), random_.bits(used_++), low, high);
  }

  Array images() { return image({depth(2), size(150), size(300)}); }

  [[nodiscard]] std::string describe() const {
    constexpr std::array names{"positive",    "signed",     "mostly zero",
                               "a hot pixel", "24 decades", "zero"};
    return fmt::format("{}, scale {:g}", names.at(static_cast<std::size_t>(values)), scale());
  }

  Values values;
  DType dtype;
  Index decade;
  bool large = false;
  Index window = 3;  ///< The side of a filter, for a stage that has one.

 private:
  Random random_;
  Index used_ = 0;
};

/// What to give one stage.
struct Example {
  Arrays inputs;
  ParameterValues parameters;
};

/// For each of a family's stages, by kind, how to draw an example.
using Examples = std::map<std::string, std::function<Example(Draw&)>>;

/// Throws std::logic_error for a stage whose family gives no examples of it.
Example draw_example(const std::string& kind, Draw& draw);

/// "float32 (y 7, x 131), signed, scale 1e-3, sigma 2"
std::string describe(const Example& example, const Draw& draw);

}  // namespace lockstep::selftest
