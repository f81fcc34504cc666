#include "core/stages/primitives/streamed_fft2.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::primitives {
namespace {

/// A complex element as it is cut out, transposed, transformed and transposed back.
constexpr Index fft_element_bytes = 64;

Index table_bytes(const Planes& planes) {
  const Scratch scratch = transform_scratch(std::max(planes.height, planes.width), 0);
  return scratch.shared + scratch.per_thread * thread_count();
}

/// Every normalisation of an image is the product of those of a row and of a column.
void stream_fft2(StreamedCall& stream) {
  const ArraySpec& output = stream.outputs[0];
  const Planes planes = planes_of(output);
  const Index elements = (stream.host_room - table_bytes(planes)) / fft_element_bytes;
  const Index rows = std::max<Index>(1, elements / planes.width);
  const Index columns = std::max<Index>(1, elements / planes.height);
  const auto transformed = [&](const Array& lines, Index length) {
    const Index count = lines.size() / length;
    const Arrays input{{"input", reshaped(lines, {count, 1, length})}};
    return reshaped(stream.run(stream.stage, input, stream.parameters)[0], {count, length});
  };
  const Array half =
      stream.allocate({output.dtype, unnamed_axes({planes.height, planes.width}), {}});
  const Index row_bytes = planes.width * size_of(output.dtype);
  for (Index plane = 0; plane < planes.count; ++plane) {
    const Monitor monitor =
        stream.monitor.part(static_cast<double>(plane), static_cast<double>(planes.count));
    const auto box_of = [&](Range down, Range across) {
      Box box;
      for (const Index at : output.position(plane * half.size())) box.push_back({at, at + 1});
      box.end()[-2] = down;
      box.back() = across;
      return box;
    };
    for (Index from = 0; from < planes.height; from += rows) {
      monitor.report(static_cast<double>(from) / static_cast<double>(2 * planes.height));
      const Range own{from, std::min(planes.height, from + rows)};
      const Array part =
          transformed(stream.read("input", box_of(own, {0, planes.width})), planes.width);
      copy_elements(part,
                    {part.spec(), half.memory().slice(from * row_bytes, own.size() * row_bytes)});
      stream.release();
    }
    for (Index from = 0; from < planes.width; from += columns) {
      monitor.report(static_cast<double>(planes.width + from) /
                     static_cast<double>(2 * planes.width));
      const Range own{from, std::min(planes.width, from + columns)};
      const Array strip({output.dtype, unnamed_axes({planes.height, own.size()}), {}});
      const Index strip_bytes = own.size() * size_of(output.dtype);
      // The system maps the pages around each that is read, so they are given back often.
      for (Index y = 0; y < planes.height; ++y) {
        std::copy_n(&half.memory().bytes()[y * row_bytes + from * size_of(output.dtype)],
                    strip_bytes, &strip.memory().bytes()[y * strip_bytes]);
        if ((y + 1) % rows == 0) stream.release();
      }
      stream.write(0, box_of({0, planes.height}, own),
                   transpose(transformed(transpose(strip, {1, 0}), planes.height), {1, 0}));
    }
  }
}

}  // namespace

Streaming streamed_fft2(const ArraySpec& spec) {
  const Planes planes = planes_of(spec);
  return {table_bytes(planes) + fft_element_bytes * std::max(planes.height, planes.width),
          stream_fft2};
}

}  // namespace lockstep::primitives
