#include "core/api/captures/buffers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/make.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::api {
namespace {

using capture::Use;
using SharedSource = std::shared_ptr<const BufferSource>;

double stated_bytes(const std::string& type, const Shape& shape) {
  auto bytes = static_cast<double>(capture::width_of(type));
  for (const Index size : shape) bytes *= static_cast<double>(size);
  return bytes;
}

/// Nothing tells how far a kernel reads, so in a pool an input is what was last written there.
/// The type and the shape that are found are written back.
std::optional<Array> input_array(const capture::Output& input, capture::Layout& layout) {
  const auto& [flow, step, use, by_sample] = input;
  const Index room = use.range.end - use.anchor;
  Index written = 0;
  for (const capture::Write& write : flow.sources(use))
    written = std::max(written, write.use->extent.end - use.anchor);
  Index bytes = written > 0 && 2 * written < room ? written : room;
  if (const double stated = stated_bytes(layout.type, layout.shape);
      !layout.shape.empty() && stated <= static_cast<double>(room))
    bytes = static_cast<Index>(stated);
  const auto values = flow.before(step, use, {use.anchor, use.anchor + bytes});
  if (!values) return std::nullopt;
  if (layout.type.empty()) layout.type = capture::guess_type(*values, layout.symbol);
  Array array = capture::array_of(*values, layout);
  layout.shape = array.spec().shape();
  return array;
}

BufferValues read_buffer(const BufferSource& source, const capture::Output& own,
                         const std::optional<capture::Output>& good, const Monitor& monitor) {
  if (own.use.extent.empty() && (!good || good->use.extent.empty())) {
    capture::Layout layout = layout_of(own.step, own.use, source.hints);
    if (const auto values = input_array(own, layout))
      return {*values, good ? input_array(*good, layout) : std::nullopt};
  } else {
    if (const auto both = good ? arrays_of(*good, own, source.hints, monitor) : std::nullopt)
      return {both->back(), both->front()};
    if (const auto alone = arrays_of(own, own, source.hints, monitor)) return {alone->back()};
  }
  return {Array(image_spec({0}))};
}

bool was_kept(const capture::Step& step, const Use& use) {
  return use.extent.empty() ? step.inputs_kept : use.data || use.stride > 0;
}

ListedBuffer listed_buffer(const SharedSource& source, const capture::Step& step, const Use& use,
                           const capture::Step* good_step, const Use* good_use) {
  ListedBuffer buffer;
  buffer.compared = good_use && was_kept(*good_step, *good_use);
  buffer.sampled = !use.has_values() || (buffer.compared && !good_use->has_values());
  buffer.name = step.is_launch() ? capture::buffer_words(use.label) +
                                       (use.extent.empty() ? ", unchanged" : ", written")
                                 : use.label;
  if (buffer.sampled) buffer.name += " (a sample)";
  buffer.hint = {
      step.kernel ? capture::stable_name(step.kernel->name) : std::to_string(step.number),
      use.label};
  for (const capture::BufferHint& hint : source->hints) {
    if (hint.fits(step, use))
      std::tie(buffer.hint.type, buffer.hint.shape) = std::tie(hint.type, hint.shape);
  }
  if (step.is_launch() && step.inputs_kept) {
    buffer.least_bytes = use.extent.empty() ? 0 : use.extent.end - use.anchor;
    buffer.most_bytes = use.range.end - use.anchor;
  } else {
    buffer.least_bytes = buffer.most_bytes = step.is_launch() ? use.extent.size() : step.bytes;
  }
  const std::string& type = buffer.hint.type.empty() ? use.type : buffer.hint.type;
  buffer.spec = image_spec({buffer.most_bytes / capture::width_of(type)},
                           find_dtype(type).value_or(DType::float32));
  buffer.read = [=, &step, &use, compared = buffer.compared](const Monitor& monitor) {
    std::optional<capture::Output> good;
    if (compared)
      good.emplace(capture::Output{source->comparison.value().good_flow, *good_step, *good_use});
    return read_buffer(*source, {source->flow(), step, use}, good, monitor);
  };
  return buffer;
}

/// The two runs of a launch that `check` found to vary.
ListedBuffer rerun_buffer(const SharedSource& source, const capture::Step& step,
                          const capture::Finding& finding, const capture::Stored& expected,
                          const capture::Stored& actual) {
  const Index bytes = actual.bytes;
  ListedBuffer buffer{.name = capture::buffer_words(finding.buffer),
                      .compared = true,
                      .hint = {capture::stable_name(step.kernel->name), finding.buffer},
                      .least_bytes = bytes,
                      .most_bytes = bytes};
  capture::Layout layout{.type = finding.type, .arguments = finding.arguments};
  for (const capture::BufferHint& hint : source->hints) {
    if (!hint.fits(step, {.label = finding.buffer})) continue;
    layout.type = buffer.hint.type = hint.type;
    layout.shape = buffer.hint.shape = hint.shape;
  }
  buffer.spec = image_spec({bytes / capture::width_of(layout.type)});
  buffer.read = [source, &expected, &actual, layout](const Monitor&) {
    const Array first = capture::array_of(expected.read(), layout);
    return BufferValues{
        capture::array_of(actual.read(), {.type = layout.type, .shape = first.spec().shape()}),
        first};
  };
  return buffer;
}

void add_buffer(ListedStep& listed, ListedBuffer buffer) {
  const std::string name = buffer.name;
  for (int count = 2; find_named(listed.buffers, buffer.name); ++count)
    buffer.name = fmt::format("{} ({})", name, count);
  listed.buffers.push_back(std::move(buffer));
}

void list_reruns(const SharedSource& source, ListedStep& listed) {
  const capture::Step& step = *listed.step;
  for (const capture::Finding& finding : step.findings) {
    if (step.kernel && finding.expected && finding.actual)
      add_buffer(listed, rerun_buffer(source, step, finding, *finding.expected, *finding.actual));
  }
}

}  // namespace

std::string ListedBuffer::misfit(const std::string& type, const Shape& shape) const {
  if (shape.empty()) {
    if (least_bytes != most_bytes || most_bytes % capture::width_of(type) == 0) return "";
    return fmt::format("Its {} are not a whole number of {} values.", counted(most_bytes, "byte"),
                       type);
  }
  if (sampled) return "Only a sample of it was kept, which has a type but no shape.";
  const double bytes = stated_bytes(type, shape);
  if (bytes >= static_cast<double>(least_bytes) && bytes <= static_cast<double>(most_bytes))
    return "";
  const bool large = bytes > static_cast<double>(most_bytes);
  const Index limit = large ? most_bytes : least_bytes;
  return fmt::format("{} values of {} take {:.0f} bytes, but {} {}, or {} such values.",
                     fmt::join(shape, " × "), type, bytes,
                     large || least_bytes == most_bytes ? "the buffer has" : "the launch wrote",
                     counted(limit, "byte"), limit / capture::width_of(type));
}

void list_buffers(const SharedSource& source, const capture::StepResult* judged,
                  ListedStep& listed) {
  const capture::Step& step = *listed.step;
  if (source->captures.run->settings.check) return list_reruns(source, listed);
  std::tuple<Verdict, bool, Index> worst{Verdict::identical, false, -1};
  for (const Use& use : step.uses) {
    const bool is_bystander = use.extent.empty() && (!step.is_launch() || !use.symbol.empty());
    if (is_bystander || !was_kept(step, use)) continue;
    const bool paired = judged && judged->buffers.contains(&use);
    ListedBuffer buffer = listed_buffer(source, step, use, paired ? judged->counterpart : nullptr,
                                        paired ? judged->buffers.at(&use) : nullptr);
    std::tuple<Verdict, bool, Index> rank{Verdict::identical, true, use.extent.size()};
    for (const capture::BufferResult& result :
         paired ? std::span(judged->results) : std::span<const capture::BufferResult>()) {
      if (result.use != &use) continue;
      rank = {result.effect, !result.temporary, use.extent.size()};
      const StageReport& report = result.verdict.report;
      if (report.elements_checked > 0 || !report.judgement.worst) continue;
      buffer.spec = report.spec;
      buffer.worst = report.judgement.worst;
      buffer.largest_error = report.judgement.max_abs_error;
    }
    if (rank > std::exchange(worst, std::max(worst, rank))) listed.usual = listed.buffers.size();
    add_buffer(listed, std::move(buffer));
  }
}

}  // namespace lockstep::api
