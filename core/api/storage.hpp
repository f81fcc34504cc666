#pragma once

#include "core/api/context.hpp"

namespace lockstep::api {

/// How a result's values are stored in its file.
struct Storage {
  /// With 8 or 16, the range is spread over the unsigned integers as `cast` does it, and values
  /// outside it are clipped. With 0, the values stay as they were computed.
  int bits = 0;
  bool percentiles = true;  ///< `low` and `high` are percentiles of the finite values, not values.
  double low = 0;
  double high = 100;

  /// Throws InputError if the range is empty, or the array is not one of real numbers.
  [[nodiscard]] ArraySpec spec_for(const ArraySpec& computed) const;
};

/// Writes an array part by part, and records what each integer stands for. Percentiles take a
/// further pass over the array, and come from an even sample of about four million values. Returns
/// the spec that was written.
ArraySpec write_stored(const Context& context, io::Outputs& outputs, const Path& file,
                       const Source& array, const Storage& storage, const io::Extras& extras);

}  // namespace lockstep::api
