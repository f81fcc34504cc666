#include "gpu/base/each.cuh"
#include "gpu/stage/chosen_input.hpp"

namespace lockstep::gpu {

template <class T>
const T* settle(const ChosenInput<T>& input, Index count) {
  if (!input.takes_other) return input.usual;
  tabulate("choosing the input", const_cast<T*>(input.other), count,
           [input] __device__(Index i) { return input.get()[i]; });
  return input.other;
}

template const float* settle(const ChosenInput<float>&, Index);
template const double* settle(const ChosenInput<double>&, Index);

}  // namespace lockstep::gpu
