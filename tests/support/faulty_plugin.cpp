// A plugin whose stages copy an image, each with one kind of defect.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <csignal>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include <sys/resource.h>

#include "include/lockstep/plugin.h"

namespace {

struct Images {
  float* in;
  float* out;
  float* scratch;
  int64_t height;
  int64_t width;
  int64_t size;

  [[nodiscard]] float at(int64_t y, int64_t x) const {
    return in[std::clamp<int64_t>(y, 0, height - 1) * width + std::clamp<int64_t>(x, 0, width - 1)];
  }

  template <class Value>
  void make(Value value) const {
    for (int64_t i = 0; i < size; ++i) out[i] = value(i / width, i % width, in[i]);
  }
};

/// Copies the input, and then calls `spoil`.
template <class Spoil>
int copy_and(lockstep_call* call, Spoil spoil) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 7;
  const lockstep_array* scratch = lockstep_find(call, "work", LOCKSTEP_ANY_TYPE);
  const Images images{static_cast<float*>(in->data),
                      static_cast<float*>(out->data),
                      static_cast<float*>((scratch ? scratch : out)->data),
                      in->shape[0],
                      in->shape[1],
                      in->size};
  const float last = images.out[images.size - 1];
  std::copy_n(images.in, images.size, images.out);
  spoil(images, last);
  return 0;
}

void crash() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

int calls() {
  static int count = 0;
  return ++count;
}

float chance() { return static_cast<float>(std::random_device()() % 1000); }

}  // namespace

// `m` is the Images, and `last` is what the output's last element held before.
#define STAGE(name, ...)                                                                       \
  LOCKSTEP_HOST_STAGE(name) {                                                                  \
    return copy_and(call, [&]([[maybe_unused]] const Images& m, [[maybe_unused]] float last) { \
      __VA_ARGS__;                                                                             \
    });                                                                                        \
  }

// The value of the pixel (y, x), where the input has v.
#define PIXELS(name, ...)                                                        \
  STAGE(name, m.make([&]([[maybe_unused]] int64_t y, [[maybe_unused]] int64_t x, \
                         [[maybe_unused]] float v) { return __VA_ARGS__; }))

STAGE(copy, )
STAGE(print, std::printf("copied %d\n", static_cast<int>(m.size)))
STAGE(last_bits_vary, m.out[0] = m.in[0] + static_cast<float>(calls() % 3) * 1e-7F)
STAGE(race, m.out[m.size / 2] += chance())
STAGE(second_call, m.out[0] += calls() > 1 ? 1 : 0)
STAGE(first_call, m.out[0] += calls() == 1 ? 1 : 0)
STAGE(third_call, m.out[0] += calls() > 2 ? 1 : 0)
STAGE(adds_past_the_end, m.out[m.size] += 1e-12F)
STAGE(unwritten, m.out[m.size - 1] = last)
STAGE(reads_output, m.out[m.size - 1] += last)
STAGE(reads_scratch, m.out[0] += m.scratch[0])
STAGE(maximum_of_scratch, m.out[0] = std::fmax(m.out[0], m.scratch[0]))
STAGE(reads_past_the_end, m.out[0] += m.in[m.size])
STAGE(writes_past_the_end, m.out[m.size] = m.in[m.size])
STAGE(writes_before_scratch, m.scratch[-1] = 0)
STAGE(overwrites_input, m.in[1] = -1)
STAGE(crash, std::puts("about to crash"); crash())
STAGE(hang, std::this_thread::sleep_for(std::chrono::minutes(10)))
STAGE(throws, throw std::runtime_error("out of ideas"))
STAGE(slow, for (int i = 0; i < 100 && call->progress(call, i / 100.0) == 0; ++i)
                std::this_thread::sleep_for(std::chrono::milliseconds(15)))
STAGE(some_sizes, m.out[0] += m.width % 7 == 5 ? 1 : 0)
STAGE(one_element, m.out[m.size / 2 + m.width / 2] += 1)
STAGE(rare_race, m.out[m.size / 2] += calls() % 97 == 96 ? 1 : 0)
STAGE(stale_width, static const int64_t first = m.size; m.out[0] += m.size == first ? 0 : 1)
STAGE(whole_tiles, m.out[m.size - 1] = m.width % 16 == 0 ? m.in[m.size - 1] : last)
STAGE(float_index,
      for (int64_t i = 0; i < m.size; ++i)
          m.out[i] = m.in[std::min(static_cast<int64_t>(static_cast<float>(i)), m.size - 1)])

PIXELS(pitch, m.in[y * (m.width - 3) + x])
PIXELS(from_left, x > 0 ? m.at(y, x - 1) : v)
PIXELS(swapped, (y * m.width + x) % m.height > 0 ? m.in[y * m.width + x - 1] : v)
PIXELS(wrong_weight,
       v + 0.003F * (m.at(y, x - 9) + m.at(y, x + 9) - 2 * v) * (x % 2 == 0 ? 1.0F : -1.0F))
PIXELS(jumpy,
       v * (1 + 3e-4F * static_cast<float>(static_cast<int>(std::bit_cast<uint32_t>(v) % 3) - 1)))
PIXELS(sine, std::sin(v))
PIXELS(rough_sine, std::sin(v) + 2e-4F * std::sin(70 * v))
PIXELS(holes, (y * m.width + x) % 50021 == 50020 ? m.at(y, x - 1) + 1 : v + 1)
PIXELS(nearly_copy, v * 65535 / 65536)
PIXELS(plus_one, v + 1)
PIXELS(from_tenth, v > 0.1F ? 1.0F : 0.0F)
PIXELS(from_exact_tenth, v > 0.1 ? 1.0F : 0.0F)
PIXELS(gain, v* static_cast<float>(lockstep_value(call, "value", 1)))
PIXELS(from_half, v >= 0.5F ? v : 0)
PIXELS(above_half, v > 0.5F ? v : 0)
PIXELS(bias, v - 0.001F * m.at(x, y))
PIXELS(even_counts, 2 * std::rint(v / 2))
PIXELS(scale, v * 1.25F)
PIXELS(offset, v + 0.01F)
PIXELS(flip, m.at(m.height - 1 - y, x))
PIXELS(transpose, m.in[x * m.height + y])
PIXELS(shift, m.at(y - 1, x + 2))
PIXELS(half_pixel, (v + m.at(y, x - 1)) / 2)
PIXELS(border, std::min({y, x, m.height - 1 - y, m.width - 1 - x}) < 2 ? 0 : v)
PIXELS(period, x % 32 == 31 ? 0 : v)
PIXELS(tail, x >= m.width / 8 * 8 ? 0 : v)
PIXELS(nan, v > 0.9F ? NAN : v)
PIXELS(precision, std::rint(v * 2048) / 2048)
PIXELS(truncation, std::trunc(v * 1.5F))
PIXELS(carry, x < 12 ? v : v + m.at(y, 11))

/// The sum of the input, from another starting point in each call.
LOCKSTEP_HOST_STAGE(sum_in_any_order) {
  const auto* in = static_cast<const float*>(call->arrays[0].data);
  const int64_t size = call->arrays[0].size;
  float sum = 0;
  for (int64_t i = 0, start = int64_t{977} * calls(); i < size; ++i) sum += in[(start + i) % size];
  *static_cast<float*>(call->arrays[1].data) = sum;
  return 0;
}

template <class T>
static int running_sum(lockstep_call* call) {
  const auto* in = static_cast<const float*>(call->arrays[0].data);
  std::inclusive_scan(in, in + call->arrays[0].size, static_cast<float*>(call->arrays[1].data),
                      std::plus<T>(), T{0});
  return 0;
}

LOCKSTEP_HOST_STAGE(running_sum) { return running_sum<float>(call); }
LOCKSTEP_HOST_STAGE(exact_running_sum) { return running_sum<double>(call); }

LOCKSTEP_HOST_STAGE(quantise) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_INT32);
  if (!in || !out) return 1;
  const auto* values = static_cast<const float*>(in->data);
  const auto levels = static_cast<float>(lockstep_value(call, "levels", 1));
  std::transform(values, values + in->size, static_cast<int32_t*>(out->data),
                 [=](float value) { return std::lrint(value * levels); });
  return 0;
}

LOCKSTEP_HOST_STAGE(transpose_in_place) {
  const lockstep_array& image = call->arrays[0];
  auto* values = static_cast<int32_t*>(image.data);
  const std::vector<int32_t> before(values, values + image.size);
  for (int64_t i = 0; i < image.size; ++i)
    values[i % image.shape[1] * image.shape[0] + i / image.shape[1]] = before[i];
  return image.type == LOCKSTEP_INT32 ? 0 : 1;
}
