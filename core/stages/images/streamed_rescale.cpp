#include "core/stages/images/streamed_rescale.hpp"

#include <algorithm>
#include <cmath>

#include "core/stages/images/by_frame.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::images {
namespace {

/// An element as it is read, converted and mapped.
constexpr Index rescale_bytes = 24;
constexpr Index least_rescale_room = 1024 * rescale_bytes;

/// The parts of a box that follow each other in memory.
std::vector<Box> parts_within(const StreamedCall& stream, const Box& frame) {
  std::vector<Box> boxes = stream.parts_of(crop(stream.inputs.at("input"), frame), rescale_bytes);
  for (Box& box : boxes) {
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      box[axis] = {frame[axis].from + box[axis].from, frame[axis].from + box[axis].to};
  }
  return boxes;
}

/// The parameters with which any of the boxes is mapped as all of them together would be.
ParameterValues range_of(const StreamedCall& stream, const std::vector<Box>& boxes,
                         const Monitor& monitor) {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(boxes.size()));
    const Array part = convert(stream.read("input", boxes[i]), storage_of(stream.precision));
    with_real_type(part.spec().dtype, [&]<class T>(T) {
      for (const double value : part.values<T>()) {
        if (!std::isfinite(value)) continue;
        least = std::min(least, value);
        greatest = std::max(greatest, value);
      }
    });
  }
  if (least > greatest) least = greatest = 0;
  const double low = stream.parameters.real("low", least + 0.0);
  const double high = stream.parameters.real("high", greatest + 0.0);
  if (high > low) return {{"low", low}, {"high", high}};
  // An empty range cannot be given. It maps every number to `to_low`, and so does this.
  return {{"low", 0.0}, {"high", 1.0}, {"to_high", stream.parameters.real("to_low")}};
}

ParameterValues measure_range(StreamedCall& stream) {
  return range_of(stream, parts_within(stream, whole_box(stream.inputs.at("input"))),
                  stream.monitor);
}

void stream_rescale(StreamedCall& stream) {
  const ArraySpec& spec = stream.inputs.at("input");
  const ArraySpec frames = derive_measure(spec, stream.parameters, spec.dtype).outputs[0];
  for (Index index = 0; index < frames.size(); ++index) {
    Box frame = whole_box(spec);
    for (std::size_t axis = 0; const Index at : frames.position(index))
      frame[axis++] = {at, at + 1};
    const std::vector<Box> boxes = parts_within(stream, frame);
    Parameters parameters = stream.parameters;
    const Monitor monitor =
        stream.monitor.part(static_cast<double>(index), static_cast<double>(frames.size()));
    for (const auto& [name, value] : range_of(stream, boxes, monitor))
      parameters.values[name] = value;
    for (const Box& box : boxes)
      stream.write(0, box,
                   stream.run(stream.stage, {{"input", stream.read("input", box)}}, parameters)[0]);
  }
}

}  // namespace

Survey rescale_survey() {
  return {{{"low", 0.0}, {"high", 1.0}}, least_rescale_room, measure_range};
}

Streaming streamed_rescale() { return {least_rescale_room, stream_rescale}; }

}  // namespace lockstep::images
