#include "core/stages/primitives/streamed_lines.hpp"

#include <algorithm>

#include "core/stages/catalog.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::primitives {
namespace {

/// An element as it is read, converted, joined and scanned, or ranked if it is a wide integer.
constexpr Index line_element_bytes = 64;

Array elements_of(const Array& line, Index first, Index count) {
  const Index width = size_of(line.spec().dtype);
  return {{line.spec().dtype, unnamed_axes({count}), {}},
          line.memory().slice(first * width, count * width)};
}

/// Calls `advance` with each part of the line behind the running value, and returns the last value
/// that it gave.
Array run_through(const StreamedCall& stream, const std::string& op,
                  const std::function<Array(const Box&, const Array&)>& advance) {
  const DType type = stream.outputs[0].dtype;
  // An exclusive scan begins with the value that changes nothing.
  Array running = stream.run(find_stage("scan"), {{"input", Array({type, unnamed_axes({1}), {}})}},
                             {{{"op", op}, {"mode", "exclusive"}}})[0];
  const std::vector<Box> boxes = stream.parts_of(stream.inputs.at("input"), line_element_bytes);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    stream.report(i, boxes.size());
    const Array part = convert(stream.read("input", boxes[i]), type);
    const Array joined({type, unnamed_axes({1 + part.size()}), {}});
    copy_elements(running, elements_of(joined, 0, 1));
    copy_elements(part, elements_of(joined, 1, part.size()));
    running = advance(boxes[i], joined);
  }
  return running;
}

void stream_reduce(StreamedCall& stream) {
  const bool mean = stream.parameters.choice("op") == "mean";
  const std::string op = mean ? "sum" : stream.parameters.choice("op");
  Array result = run_through(stream, op, [&](const Box&, const Array& joined) {
    return stream.run(stream.stage, {{"input", joined}}, {{{"op", op}}})[0];
  });
  if (mean) {
    const auto length = static_cast<double>(stream.inputs.at("input").size());
    result = stream.run(find_stage("arithmetic"), {{"input", reshaped(result, {1})}},
                        {{{"op", "divide"}, {"value", length}}})[0];
  }
  stream.write(0, whole_box(stream.outputs[0]), result);
}

void stream_scan(StreamedCall& stream) {
  const std::string op = stream.parameters.choice("op");
  const Index first = stream.parameters.choice("mode") == "inclusive" ? 1 : 0;
  run_through(stream, op, [&](const Box& box, const Array& joined) {
    const Array running = stream.run(stream.stage, {{"input", joined}}, {{{"op", op}}})[0];
    stream.write(0, box, elements_of(running, first, running.size() - 1));
    const Array last({running.spec().dtype, {}, {}});
    copy_elements(elements_of(running, running.size() - 1, 1), last);
    return last;
  });
}

std::optional<Streaming> if_one_line(const ArraySpec& spec, const Parameters& parameters,
                                     void (*run)(StreamedCall&)) {
  if (lines_of(spec, parameters).length < spec.size()) return std::nullopt;
  return Streaming{1024 * line_element_bytes, run};
}

}  // namespace

std::optional<Streaming> streamed_reduce(const ArraySpec& spec, const Parameters& parameters) {
  return if_one_line(spec, parameters, stream_reduce);
}

std::optional<Streaming> streamed_scan(const ArraySpec& spec, const Parameters& parameters) {
  return if_one_line(spec, parameters, stream_scan);
}

}  // namespace lockstep::primitives
