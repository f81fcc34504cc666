#pragma once

#include <functional>

#include "core/array/dtype.hpp"

namespace lockstep::test {

/// The most bytes that the work holds at once, of the heap and in large arrays, on all threads.
Index peak_bytes(const std::function<void()>& work);

}  // namespace lockstep::test
