#include "tests/support/arrays.hpp"

#include <cmath>

#include "core/random.hpp"
#include "core/tomography/geometry.hpp"

namespace lockstep::test {

Array array_from(const ArraySpec& spec, const std::function<double(Index)>& value) {
  Array array(spec);
  with_type(spec.dtype, [&]<class T>(T) {
    const auto out = array.writable<T>();
#pragma omp parallel for if (out.size() > 100000)
    for (Index i = 0; i < std::ssize(out); ++i) out[i] = static_cast<T>(value(i));
  });
  return array;
}

Array array_of(const Shape& shape, const std::vector<double>& values, DType dtype) {
  return array_from(image_spec(shape, dtype), [&](Index i) { return values.at(i); });
}

Array random_array(const ArraySpec& spec, std::uint64_t seed, double low, double high) {
  const Random random(seed);
  return array_from(spec, [&](Index i) { return low + (high - low) * random.uniform(i); });
}

Array with_values(const Array& array, const std::map<Index, double>& changes) {
  const Array parts = parts_of(array);
  return array_from(array.spec(),
                    [&](Index i) { return changes.contains(i) ? changes.at(i) : parts.at(i); });
}

std::vector<double> values_of(const Array& array) {
  const Array parts = parts_of(array);
  std::vector<double> values(parts.size());
  parts.read(0, values);
  return values;
}

ArraySpec image_spec(const Shape& shape, DType dtype) { return {dtype, unnamed_axes(shape), {}}; }

ArraySpec scan_spec(const std::vector<double>& degrees, Index rows, Index columns) {
  ArraySpec spec{.axes = {{"angle", std::ssize(degrees)}, {"row", rows}, {"column", columns}}};
  for (const double angle : degrees) spec.attributes.angles.push_back(angle * tomography::degree);
  return spec;
}

std::vector<double> even_angles(Index count, double span) {
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i)
    angles[i] = span * static_cast<double>(i) / static_cast<double>(count);
  return angles;
}

Array project_discs(const ArraySpec& scan, double center, const std::vector<Disc>& discs) {
  const Index per_view = scan.stride(0);
  return array_from(scan, [&](Index i) {
    const double angle = scan.attributes.angles[i / per_view];
    const double u = static_cast<double>(i % scan.extent(2)) - center;
    double integral = 0;
    for (const Disc& disc : discs) {
      const double off = u - disc.x * std::cos(angle) + disc.y * std::sin(angle);
      integral += 2 * disc.mu * std::sqrt(std::max(0.0, disc.radius * disc.radius - off * off));
    }
    return integral;
  });
}

double relative_error_within(const Array& a, const Array& b, double radius) {
  const Index size = b.spec().extent(-1);
  const double middle = static_cast<double>(size - 1) / 2;
  const std::vector<double> left = values_of(a);
  const std::vector<double> right = values_of(b);
  double error = 0;
  double norm = 0;
  for (Index i = 0; i < b.size(); ++i) {
    const double x = static_cast<double>(i % size) - middle;
    const double y = static_cast<double>(i / size % size) - middle;
    if (std::hypot(x, y) > radius) continue;
    error += std::pow(left.at(i) - right[i], 2);
    norm += right[i] * right[i];
  }
  return std::sqrt(error / norm);
}

HostResult run_stage(Backend& backend, const std::string& kind, const Arrays& inputs,
                     const ParameterValues& parameters) {
  const StageDeclaration& stage = find_stage(kind);
  const Precision precision =
      working_precision(stage, inputs.at("input").spec(), backend.info().precision);
  return run_on(backend,
                make_call(stage, specs_of(inputs), stage.with_defaults({parameters}), precision),
                inputs, {});
}

Array apply_stage(Backend& backend, const std::string& kind, const Array& input,
                  const ParameterValues& parameters) {
  return run_stage(backend, kind, {{"input", input}}, parameters).outputs.front();
}

namespace {

Plan plan_on(Pipeline pipeline, const Arrays& inputs) {
  Sources sources;
  for (const auto& input : inputs) {
    pipeline.inputs.push_back({.name = input.first});
    pipeline.stages[0].inputs[input.first] = {input.first, ""};
    sources[input.first] = {
        input.second.spec(), [array = input.second](const Monitor&) { return array; }, {}};
  }
  return make_plan(pipeline, [&](const Pipeline&) { return sources; });
}

}  // namespace

Plan plan_of_one_stage(const std::string& kind, const Arrays& inputs,
                       const ParameterValues& parameters) {
  return plan_on(
      {.stages = {{.name = kind, .declaration = share_stage(kind), .parameters = {parameters}}}},
      inputs);
}

Plan plan_of_text(const std::string& keys, const Arrays& inputs) {
  return plan_on(parse_pipeline("format = 1\n[[stage]]\n" + keys, "test.toml"), inputs);
}

}  // namespace lockstep::test
