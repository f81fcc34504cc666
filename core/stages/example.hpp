#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/stage/backend.hpp"

namespace lockstep::selftest {

/// The seeded random choices of one self-test case.
class Draw {
 public:
  enum class Values { positive, signed_values, mostly_zero, hot_pixel, all_decades, zero };

  Draw(std::uint64_t seed, Index number) : random_(Random(seed).bits(number)) {
    // An array of zeros tests little, so it is drawn rarely.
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

  /// A length up to `most`, which is usually odd and is as likely to be near 10 as near 100. In a
  /// large case it lies between `most` and twice that.
  Index size(Index most) {
    if (large) return integer(most, 2 * most) | 1;
    const auto drawn = static_cast<Index>(std::exp(real(0.5, std::log(most))));
    return integer(0, 4) == 0 ? drawn : drawn | 1;
  }

  /// A number of slices or images.
  Index depth(Index most) { return large ? integer(9, 19) : integer(1, most); }

  [[nodiscard]] double scale() const {
    return std::pow(10, values == Values::hot_pixel ? std::min<Index>(decade, 3) : decade);
  }

  /// An array of the case's kind of values. A hot pixel is 10^3 to 10^9 times the rest, and nothing
  /// exceeds 10^12.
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

  /// An array that is uniform from `low` to `high`, whatever the case's kind of values.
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
  Index window = 3;  ///< The side of the window, for a filter that has one.

 private:
  Random random_;
  Index used_ = 0;
};

/// The inputs and parameters of one call of a stage.
struct StageExample {
  Arrays inputs;
  ParameterValues parameters;
};

/// One of the names of the parameter `border`.
std::string any_border(Draw& draw);

/// Random images or volumes, with `dimensions` to match. No side is shorter than `least`.
StageExample on_images(Draw& draw, ParameterValues parameters, Index least = 1, Index most = 300);

/// Adds the parameters that make a solver take exactly three steps.
ParameterValues few_steps(ParameterValues parameters);

/// Draws an example of a built-in stage.
StageExample draw_example(const std::string& kind, Draw& draw);

/// A description such as "float32 (y 7, x 131), signed, scale 1e-3, sigma 2".
std::string describe(const StageExample& example, const Draw& draw);

}  // namespace lockstep::selftest
