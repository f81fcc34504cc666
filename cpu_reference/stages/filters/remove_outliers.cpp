#include <limits>

#include "core/stages/filters/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/median.hpp"

namespace lockstep::cpu {

void remove_outliers(HostTask& task) {
  if (filters::spares_outliers(task.input().spec(), task.parameters()))
    return pass_on(task, "input", "output");
  const bool bright = task.parameters().choice("which") != "dark";
  const bool dark = task.parameters().choice("which") != "bright";
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto threshold = static_cast<T>(task.parameters().real("threshold"));
    const T* in = task.input().values<T>().data();
    T* out = task.outputs[0].writable<T>().data();
    filter_by_median(task, [=](Range row) {
      const T above =
          bright ? threshold : std::numeric_limits<T>::quiet_NaN();  // NaN is never reached.
      const T below = dark ? threshold : std::numeric_limits<T>::quiet_NaN();
      for (Index i = row.from; i < row.to; ++i) {
        const T value = in[i];
        const T middle = out[i];
        out[i] = value - middle >= above || middle - value >= below ? middle : value;
      }
    });
  });
}

}  // namespace lockstep::cpu
