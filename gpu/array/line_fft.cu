#include "core/base/error.hpp"
#include "gpu/array/line_fft.hpp"
#include "gpu/base/each.cuh"

namespace lockstep::gpu {
namespace {

void fill_tables(const LinePlan& plan, Complex<float>* factors, int* places) {
  each("planning a transform", plan.length, [=] __device__(Index i) {
    const auto turned = [](double half_turns) {
      return Complex<float>{static_cast<float>(cospi(half_turns)),
                            static_cast<float>(-sinpi(half_turns))};
    };
    factors[plan.length + i] = turned(static_cast<double>(i) / plan.length);
    int place = 0;
    for (int pass = 0, span = plan.length, digits = static_cast<int>(i); pass < plan.passes;
         ++pass) {
      const int radix = static_cast<int>(plan.radices >> 4 * pass & 15) + 1;
      const int stride = span / radix;
      if (const Index own = i - (plan.length - span); own >= 0 && own < span - stride)
        factors[i] = turned(2.0 * static_cast<double>((own / stride + 1) * (own % stride)) / span);
      place += digits % radix * stride;
      digits /= radix;
      span = stride;
    }
    places[i] = place;
  });
}

}  // namespace

bool LineFft::takes(Index length) {
  for (const Index prime : {2, 3, 5, 7}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

LineFft::LineFft(Index length, Index block_values, int thread_values)
    : factors_(2 * length),
      places_(length),
      plan_{static_cast<int>(length),
            0,
            0,
            0,
            factors_.data(),
            factors_.data() + length,
            places_.data()},
      thread_values_(thread_values) {
  if (length > Index{1} << 28) throw StageFailure("a line is too long for the GPU to transform");
  // Odd radices come first and 16 last, so the even ones have strides of powers of two.
  Index rest = length;
  for (const int radix : {16, 8, 4, 10, 2, 5, 3, 7}) {
    for (; rest % radix == 0; rest /= radix, ++plan_.passes)
      plan_.radices = plan_.radices << 4 | (radix - 1);
  }

  while (plan_.line_bits < 4 && length << (plan_.line_bits + 1) <= block_values) ++plan_.line_bits;
  fill_tables(plan_, factors_.data(), places_.data());
}

}  // namespace lockstep::gpu
