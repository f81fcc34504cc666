#include <algorithm>

#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void remove_beam_hardening(HostTask& task) {
  const Index pixels = task.input().spec().stride(0);
  with_precision(task, [&]<class T>(T) {
    const auto given = [&](const char* name) {
      return static_cast<T>(task.parameters().real(name));
    };
    const T a = given("linear"), b = given("quadratic"), c = given("cubic"), d = given("quartic");
    const T limit = given("limit");
    const auto in = task.input().values<Stored<T>>();
    const auto out = task.outputs[0].writable<Stored<T>>();
    parallel_for(std::ssize(in) / pixels, task.monitor, [&](Index view) {
      for (Index i = view * pixels; i < (view + 1) * pixels; ++i) {
        const T q = std::clamp<T>(in[i], 0, limit);
        const T value = q * (a + q * (b + q * (c + q * d)));
        const T slope = a + q * (2 * b + q * (3 * c + q * 4 * d));
        out[i] = static_cast<Stored<T>>(value + slope * (in[i] - q));
      }
    });
  });
}

}  // namespace lockstep::cpu
