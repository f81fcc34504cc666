#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "core/stage/backend.hpp"

namespace lockstep {

/// Hands over all of an array's elements, a list at a time with its range, from several threads at
/// once. A list lasts only for the call.
using Portions = std::function<void(const std::function<void(Range, const Array&)>&)>;

Portions portions_of(const Array& array);

/// One copy between an array and a ferry's buffer, in bytes.
struct Trip {
  bool inwards = false;  ///< To the array.
  Index in_array = 0;
  Index in_buffer = 0;
  Index bytes = 0;
};

/// Carries a backend's arrays to or from the host while the backend runs stages. They go in
/// portions through one small buffer, because fresh pages for a whole slab cost more than its
/// kernels do. It must not outlive its backend.
class Ferry {
 public:
  static constexpr Index berths = 16;
  static constexpr Index berth_bytes = Index{1} << 22;

  explicit Ferry(Memory buffer = Memory(berths * berth_bytes)) : buffer_(std::move(buffer)) {}
  virtual ~Ferry() = default;

  [[nodiscard]] const Memory& buffer() const { return buffer_; }

  Handle put(const Array& array, const Monitor& monitor);

  /// They are fetched as they are asked for.
  Portions get(const Handle& handle);

  /// An array whose elements are yet to be copied in.
  virtual Handle make(const ArraySpec& spec) = 0;

  /// Returns once they are there. One thread calls it at a time.
  virtual void copy(const Handle& handle, const Trip& trip) = 0;

 private:
  void each_trip(Index bytes, bool inwards, const Monitor& monitor,
                 const std::function<void(const Trip&)>& make_trip);

  Memory buffer_;
  std::array<std::mutex, berths> occupied_;
  std::mutex copying_;
};

}  // namespace lockstep
