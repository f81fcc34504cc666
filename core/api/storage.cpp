#include "core/api/storage.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/api/inputs/flats.hpp"
#include "core/array/make.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::api {
namespace {

struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

ValueRange percentile_range(const Source& array, const Storage& storage, const Monitor& monitor) {
  const Index mean_gap = 1 + (array.spec.size() >> 22);
  // Even gaps could fall on the same columns of every row. The seed is fixed, so results repeat.
  std::minstd_rand random;
  ValueRange all;
  Numbers sample;
  Index next = 0;
  const std::vector<Box> boxes = consecutive_boxes(array.spec, Index{1} << 22);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(boxes.size()));
    const Numbers values = values_of(array.read_box(boxes[i], {monitor.stop}));
    for (const double value : values) {
      if (std::isfinite(value)) all = {std::min(all.low, value), std::max(all.high, value)};
    }
    for (; next < std::ssize(values); next += 1 + static_cast<Index>(random()) % (2 * mean_gap - 1))
      sample.push_back(values[next]);
    next -= std::ssize(values);
  }
  if (all.low > all.high) return {0, 0};
  const ValueRange part{storage.low > 0 ? io::quantile(sample, storage.low / 100) : all.low,
                        storage.high < 100 ? io::quantile(sample, storage.high / 100) : all.high};
  // A few objects on an even ground would all be clipped to that ground.
  return part.low < part.high ? part : all;
}

template <class To>
Array quantised(const Array& values, const ArraySpec& spec, double step, double offset) {
  Array integers(spec);
  const std::span<To> out = integers.writable<To>();
  with_type(values.spec().dtype, [&]<class From>(From) {
    const std::span<const From> in = values.values<From>();
    parallel_ranges(std::ssize(in), 1 << 16, {}, [&](Range run) {
      for (Index i = run.from; i < run.to; ++i) {
        const double level = std::nearbyint((static_cast<double>(in[i]) - offset) / step);
        out[i] = level > 0 ? std::min<double>(level, std::numeric_limits<To>::max()) : 0;
      }
    });
  });
  return integers;
}

Source as_integers(const Source& array, const Storage& storage, const Monitor& monitor) {
  Source stored = array;
  stored.spec = storage.spec_for(array.spec);
  const auto [low, high] = storage.percentiles ? percentile_range(array, storage, monitor)
                                               : ValueRange{storage.low, storage.high};
  const double top = std::exp2(storage.bits) - 1;
  // Counts and labels that the type holds stay as they are.
  const bool kept = is_integer(array.spec.dtype) && storage.percentiles && storage.low == 0 &&
                    storage.high == 100 && low >= 0 && high <= top;
  const double step = kept || low == high ? 1 : high / top - low / top;
  const double offset = kept ? 0 : low;
  if (Attributes& known = stored.spec.attributes; !kept) {
    const bool scaled = is_integer(array.spec.dtype);
    const double own_step = scaled ? known[attribute::value_step].value_or(1) : 1;
    const double own_offset = scaled ? known[attribute::value_offset].value_or(0) : 0;
    known.set(attribute::value_step, own_step * step);
    known.set(attribute::value_offset, own_offset + own_step * offset);
  }
  stored.read_box = [=, spec = stored.spec](const Box& box, const Monitor& reading) {
    const auto convert = storage.bits == 8 ? quantised<std::uint8_t> : quantised<std::uint16_t>;
    return convert(array.read_box(box, reading), crop(spec, box), step, offset);
  };
  return stored;
}

}  // namespace

ArraySpec Storage::spec_for(const ArraySpec& computed) const {
  if (bits == 0) return computed;
  if (is_complex(computed.dtype)) throw InputError("Complex values cannot be stored as integers.");
  if (!(low < high) || !std::isfinite(low) || !std::isfinite(high))
    throw InputError("The range must end above its start.");
  if (percentiles && (low < 0 || high > 100))
    throw InputError("Percentiles lie between 0 and 100.");
  return computed.as(bits == 8 ? DType::uint8 : DType::uint16);
}

ArraySpec write_stored(const Context& context, io::Outputs& outputs, const Path& file,
                       const Source& array, const Storage& storage, const io::Extras& extras) {
  const Source stored =
      storage.bits == 0 ? array : as_integers(array, storage, context.monitor("finding the range"));
  outputs.write(file, stored, context.monitor("writing " + file.string()), extras);
  return stored.spec;
}

}  // namespace lockstep::api
