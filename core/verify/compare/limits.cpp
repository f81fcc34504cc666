#include "core/verify/compare/limits.hpp"

#include <algorithm>
#include <cmath>

#include "core/verify/compare/envelope.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep {
namespace {

using Rule = Comparison::Rule;

/// An output this small has too few neighbours to borrow errors from, and counts as a scalar.
constexpr Index few_elements = 64;
constexpr int scalar_nudges = 8;

bool may_be_noise(const Port& port) {
  return port.role == Port::Role::auxiliary || port.role == Port::Role::ratio;
}

bool is_small(const std::vector<Array>& outputs) { return outputs.front().size() < few_elements; }

/// Whether limits that are tighter than they may be will do.
using Suffices = std::function<bool(const std::vector<Limit>&)>;

std::vector<Limit> limits_from_runs(const StageCase& work, const Comparison& comparison,
                                    const std::vector<Array>& truth,
                                    std::vector<Envelope> envelopes, DType judged,
                                    const Monitor& monitor) {
  const std::vector<Port>& ports = work.stage->outputs;
  const std::vector<int> mixed = work.derive().mixed_axes;
  const int first =
      work.stage->steps_of ? 1 : 0;  // A solver's steps borrow nothing from each other.
  const auto lead =
      std::ranges::find_if(truth, [=](const Array& one) { return one.spec().rank() > first; });
  std::vector<Limit> limits;
  for (std::size_t i = 0; i < envelopes.size(); ++i) {
    monitor.check();
    std::vector<int> own;
    for (const int axis : lead == truth.end() ? std::vector<int>() : mixed) {
      if (const int same = axis + truth[i].spec().rank() - lead->spec().rank(); same >= first)
        own.push_back(same);
    }
    if (ports[i].role == Port::Role::ratio) envelopes[i].include_error(epsilon_of(judged));
    limits.push_back(std::move(envelopes[i])
                         .limit(own, comparison, judged,
                                comparison.plain_sums ? plain_sums_rms_factor : method_rms_factor));
    // One scalar's rounding moves all of a solver's working values alike, so their RMS says no
    // more.
    if (may_be_noise(ports[i])) limits[i].rms = 0;
    const Port* source = find_named(ports, ports[i].floor);
    if (!source) continue;
    limits[i].rms = 0;
    const auto widths = limits[i].per_element.writable<double>();
    std::ranges::transform(widths, limits.at(source - ports.data()).per_element.values<double>(),
                           widths.begin(), [](double a, double b) { return std::max(a, b); });
  }
  return limits;
}

/// `truth` is the reference's result if that is good enough to measure errors from.
std::vector<Limit> envelope_limits(const StageCase& work, Comparison comparison,
                                   std::vector<Array> truth, Precision judged, Side& cpu,
                                   const Suffices& suffices, const Monitor& monitor) {
  const auto run = [&](const Arrays& inputs, Precision precision, const Monitor& part) {
    Call call = make_call(*work.stage, specs_of(inputs), work.parameters, precision);
    if (work.slab) work.slab->place(call);
    return cpu.run(call, inputs, part).outputs;
  };
  if (truth.empty()) {
    truth =
        run(work.inputs, judged == Precision::float32 ? Precision::float64 : Precision::extended,
            monitor.part(0, 3));
  }
  if (is_small(truth)) comparison.nudges = scalar_nudges;
  const std::vector<Array> plain = run(work.inputs, judged, monitor.part(1, comparison.nudges + 2));
  const auto from_plain = [&] {
    std::vector<Envelope> envelopes(truth.begin(), truth.end());
    for (std::size_t i = 0; i < envelopes.size(); ++i) envelopes[i].include(plain[i]);
    return envelopes;
  };
  if (suffices) {
    std::vector<Limit> limits =
        limits_from_runs(work, comparison, truth, from_plain(), storage_of(judged), monitor);
    if (suffices(limits)) return limits;
  }
  std::vector<Envelope> envelopes = from_plain();
  std::uint64_t seed = 0;
  for (int trial = 1; trial <= comparison.nudges; ++trial) {
    Arrays inputs = work.inputs;
    for (auto& [port, array] : inputs) {
      if (work.stage->converts(port)) array = nudge(array, storage_of(judged), ++seed);
    }
    const std::vector<Array> outputs =
        run(inputs, judged, monitor.part(trial + 1, comparison.nudges + 2));
    for (std::size_t i = 0; i < envelopes.size(); ++i) envelopes[i].include(outputs[i]);
  }
  return limits_from_runs(work, comparison, truth, std::move(envelopes), storage_of(judged),
                          monitor);
}

std::vector<Limit> built_in_limits(const StageCase& work, const StageCase& built_in,
                                   const std::vector<Array>& reference, const Sides& sides,
                                   const Suffices& suffices, const Monitor& monitor) {
  Comparison comparison = built_in.stage->comparison;
  const Derivation derived = built_in.derive();
  comparison.transform =
      comparison.transform || work.stage->comparison.transform || derived.transform;
  if (comparison.rule == Rule::exact || derived.exact) {
    return {built_in.stage->outputs.size(), {.basis = "exact"}};
  }
  const Precision judged = judged_precision(work, sides);
  if (suffices && !sides.keep_limits && comparison.rule != Rule::search) {
    const std::vector<Limit> least(built_in.stage->outputs.size(), least_limit(storage_of(judged)));
    if (suffices(least)) return least;
  }
  const bool have_truth = judged == Precision::float32 && sides.reference.name() == "cpu64";
  std::vector<Array> truth = have_truth ? reference : std::vector<Array>();
  truth.resize(std::min(truth.size(), built_in.stage->outputs.size()));
  return envelope_limits(built_in, comparison, truth, judged, sides.cpu, suffices, monitor);
}

/// Adds how far a user's CPU function moves its result when its inputs are nudged. One that does
/// not repeat its bits is left out.
void add_sensitivity(StageCase work, Side& side, std::vector<Envelope>& envelopes,
                     std::size_t first, const Names& ports, const Monitor& monitor) {
  const auto run = [&](const StageCase& given) {
    return side.run(given, Checks::all(poison::zero), monitor.quiet()).outputs;
  };
  const auto nudge_all = [&](StageCase& moved, std::uint64_t& seed) {
    for (auto& [port, array] : moved.inputs) {
      if (!is_integer(array.spec().dtype) && std::ranges::count(ports, port) > 0)
        array = nudge(array, part_of(array.spec().dtype), ++seed);
    }
  };
  // Counts lie right on the steps of a coarser type, where code that rounds to one would jump and
  // so widen its own limit. Three units away, no nudge crosses those steps.
  for (int unit = 0; unit < 3; ++unit) {
    std::uint64_t same_way = 1000;
    nudge_all(work, same_way);
  }
  const std::vector<Array> plain = run(work);
  if (!std::ranges::equal(plain, run(work), same_bits)) return;
  std::uint64_t seed = 0;
  for (int trial = is_small(plain) ? scalar_nudges : 2; trial > 0; --trial) {
    StageCase nudged = work;
    nudge_all(nudged, seed);
    const std::vector<Array> outputs = run(nudged);
    for (std::size_t i = 0; i < envelopes.size(); ++i)
      envelopes[i].include_nudge(outputs[first + i], plain[first + i]);
  }
}

/// A function of the caller's may refuse nudged inputs, such as a probability just above 1, or give
/// another shape for them. Then only its first input is nudged, or else none.
void add_sensitivity(const StageCase& work, Side& side, std::vector<Envelope>& envelopes,
                     std::size_t first, const Monitor& monitor) {
  for (const Names& ports : {names_of(work.stage->inputs), Names{"input"}}) {
    try {
      return add_sensitivity(work, side, envelopes, first, ports, monitor);
    } catch (const StageFailure&) {
      if (!work.stage->in_caller) throw;
    }
  }
}

/// Derives limits from the data for the outputs from `first` on, which no built-in stage defines.
std::vector<Limit> data_limits(const StageCase& work, const std::vector<Array>& expected,
                               std::size_t first, const Sides& sides, const Monitor& monitor) {
  const std::vector<ArraySpec> specs = work.derive().outputs;
  std::vector<Envelope> envelopes(expected.begin() + first, expected.end());
  const bool has_floats =
      std::any_of(specs.begin() + first, specs.end(),
                  [](const ArraySpec& spec) { return !is_integer(spec.dtype); });
  if (has_floats && reference_for(*work.stage, sides) == ReferenceKind::function)
    add_sensitivity(reference_case(work), sides.cpu, envelopes, first, monitor);
  std::vector<Limit> limits;
  for (std::size_t i = first; i < expected.size(); ++i) {
    const DType ours = part_of(specs[i].dtype);
    const DType theirs = part_of(expected[i].spec().dtype);
    if (is_integer(ours) && is_integer(theirs)) {
      limits.push_back({.basis = "exact"});
      continue;
    }
    const DType judged = coarser_of(ours, theirs);
    const double terms = static_cast<double>(work.inputs.at("input").size()) /
                         static_cast<double>(expected[i].size());
    limits.push_back(std::move(envelopes[i - first])
                         .limit_from_data(terms, work.stage->comparison.transform, judged));
  }
  return limits;
}

/// A result that is stored in 16 bits may be off by its own rounding too.
void allow_for_half_types(const StageCase& work, std::vector<Limit>& limits) {
  std::size_t output = 0;
  for (const Buffer& buffer : work.derive().program.value_or(Program()).buffers) {
    if (!buffer.is_result()) continue;
    Limit& limit = limits[output++];
    limit.half = buffer.half;
    if (buffer.half && limit.kind == Limit::Kind::same_bits) limit.kind = Limit::Kind::uniform;
  }
}

/// Of a slab, the first output alone, without its overlap.
Expectation trimmed(const StageCase& work, Expectation expected) {
  if (!work.slab) return expected;
  Limit limit = expected.limits.front();
  if (limit.kind == Limit::Kind::per_element) limit.per_element = work.trimmed(limit.per_element);
  return {{work.trimmed(expected.outputs.front())}, {limit}, expected.provisional};
}

/// The other side's choice is judged too, as a baseline's may be the wrong one.
Judgement judge_choices(const Array& ours, const Array& theirs, const Array& cost,
                        const Limit& limit) {
  Judgement judgement = judge_choice(ours, theirs, cost, limit);
  const Judgement other = judge_choice(theirs, ours, cost, limit);
  if (is_divergence(judgement.verdict) || !is_divergence(other.verdict)) return judgement;
  judgement.verdict = other.verdict;
  judgement.elements_off = other.elements_off;
  judgement.error_over_limit = other.error_over_limit;
  judgement.reason = "the other side's choice is not where its cost is least";
  return judgement;
}

}  // namespace

Precision judged_precision(const StageCase& work, const Sides& sides) {
  const Precision backend = sides.tested.info().precision;
  const Call tested = work.call_on(std::min(backend, sides.recorded.value_or(backend)));
  if (!work.stage->reference_spec)
    return std::min(tested.precision, work.call_on(sides.reference.info().precision).precision);
  // A user's code is held to the precision of what it writes. Integers are made in the precision of
  // a real input, and from integers, wide ones hold what float32 cannot.
  DType type = part_of(tested.outputs.front().dtype);
  const DType read = part_of(work.inputs.at("input").spec().dtype);
  if (is_integer(type) && !is_integer(read)) type = read;
  const Precision own =
      type == DType::float32 || size_of(type) < 4 ? Precision::float32 : Precision::float64;
  if (reference_for(*work.stage, sides) != ReferenceKind::built_in) return own;
  return std::min(own, reference_case(work).call_on(sides.reference.info().precision).precision);
}

bool narrow_inputs(StageCase& work, const Sides& sides) {
  const std::optional<Program> program = work.derive().program;
  const bool single = !program && judged_precision(work, sides) == Precision::float32;
  bool narrowed = false;
  for (auto& [port, array] : work.inputs) {
    if (!program && !work.stage->converts(port) && work.stage->elements != Elements::untouched)
      continue;
    const DType own = array.spec().dtype;
    DType taken =
        single && part_of(own) == DType::float64 ? in_precision(own, DType::float32) : own;
    const Buffer* buffer = program ? find_named(program->buffers, port) : nullptr;
    if (buffer && buffer->is_read()) taken = buffer->spec.dtype;
    array = convert(array, taken);
    narrowed = narrowed || taken != own;
    if (!buffer || !buffer->is_read() || !buffer->half) continue;
    Array rounded(array.spec());
    std::ranges::transform(array.values<float>(), rounded.writable<float>().begin(),
                           [half = *buffer->half](float value) { return rounded_to(half, value); });
    array = rounded;
    narrowed = true;
  }
  return narrowed;
}

Expectation expect(const StageCase& work, std::vector<Array> reference,
                   const std::vector<Array>& first_run, std::optional<double> tolerance,
                   const Sides& sides, const Monitor& monitor, const std::vector<Array>* result) {
  Expectation expected{std::move(reference), {}};
  Suffices suffices;
  if (result && !tolerance && !work.stage->reference_spec) {
    suffices = [&](const std::vector<Limit>& limits) {
      const OutputJudgement worst =
          judge_outputs(*work.stage, *result, trimmed(work, {expected.outputs, limits}));
      if (worst.judgement.verdict <= Verdict::rounding && !(worst.judgement.error_over_limit > 0.5))
        expected.provisional = worst;
      return expected.provisional.has_value();
    };
  }
  const std::size_t count = work.stage->outputs.size();
  while (expected.outputs.size() < count)
    expected.outputs.push_back(first_run.at(expected.outputs.size()));
  if (sides.require_identical) {
    expected.limits.assign(count, {.basis = same_bits_basis});
  } else if (const auto built_in = built_in_case(work);
             built_in && (!tolerance || std::ranges::any_of(work.stage->outputs, may_be_noise))) {
    expected.limits = built_in_limits(work, *built_in, expected.outputs, sides, suffices, monitor);
    expected.limits.resize(std::min(count, expected.limits.size()));
  }
  for (std::size_t i = 0; tolerance && !sides.require_identical && i < count; ++i) {
    expected.limits.resize(count);
    if (may_be_noise(work.stage->outputs[i])) continue;  // A fraction of noise means nothing.
    expected.limits[i] = {
        .kind = Limit::Kind::uniform,
        .basis = "tolerance",
        .uniform =
            *tolerance * (work.largest ? work.largest() : largest_magnitude(expected.outputs[i]))};
  }
  if (expected.limits.size() < count) {
    std::ranges::move(data_limits(work, expected.outputs, expected.limits.size(), sides, monitor),
                      std::back_inserter(expected.limits));
  }
  if (work.stage->reference_spec && !sides.require_identical)
    allow_for_half_types(work, expected.limits);
  return trimmed(work, std::move(expected));
}

bool OutputJudgement::is_worse_than(const OutputJudgement& other) const {
  const auto severity = [](const Judgement& of) {
    return std::pair(of.verdict, std::fmax(of.error_over_limit, 0));
  };
  return severity(judgement) > severity(other.judgement);
}

OutputJudgement judge_outputs(const StageDeclaration& stage, const std::vector<Array>& outputs,
                              const Expectation& expected) {
  const std::vector<Array>& reference = expected.outputs;
  const std::vector<Limit>& limits = expected.limits;
  const bool search =
      stage.comparison.rule == Rule::search && limits.back().kind == Limit::Kind::per_element;
  OutputJudgement worst;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Port::Role role = stage.outputs[i].role;
    if (role == Port::Role::unjudged && limits[i].kind != Limit::Kind::same_bits) continue;
    OutputJudgement worst_output{
        search && i == 0 ? judge_choices(outputs[0], reference[0], reference[1], limits[1])
                         : judge(outputs[i], reference[i], limits[i]),
        i};
    if (may_be_noise(stage.outputs[i]) && worst_output.judgement.verdict == Verdict::inconclusive) {
      worst_output.judgement.verdict = Verdict::rounding;
      worst_output.judgement.reason.clear();
    }
    if (i == 0 || worst_output.is_worse_than(worst)) worst = worst_output;
  }
  return worst;
}

}  // namespace lockstep
