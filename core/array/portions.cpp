#include "core/array/portions.hpp"

#include "core/base/parallel.hpp"

namespace lockstep {

void emit_portion(DType dtype, Index first, const Memory& bytes,
                  const std::function<void(Range, const Array&)>& take) {
  const Index from = first / size_of(dtype);
  const Index count = std::ssize(bytes.bytes()) / size_of(dtype);
  take({from, from + count}, {{dtype, unnamed_axes({count})}, bytes});
}

Portions portions_of(const Array& array) {
  return [array](const auto& take) {
    parallel_ranges(array.spec().bytes(), portion_bytes, {}, [&](Range bytes) {
      emit_portion(array.spec().dtype, bytes.from, array.memory().slice(bytes.from, bytes.size()),
                   take);
    });
  };
}

}  // namespace lockstep
