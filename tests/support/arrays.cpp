#include "tests/support/arrays.hpp"

#include <cmath>

#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep::test {

Array array_of(const Shape& shape, const std::vector<double>& values, DType dtype) {
  return array_from(image_spec(shape, dtype), [&](Index i) { return values.at(i); });
}

Array with_values(const Array& array, const std::map<Index, double>& changes) {
  const Array parts = parts_of(array);
  return array_from(array.spec(),
                    [&](Index i) { return changes.contains(i) ? changes.at(i) : parts.at(i); });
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

Plan plan_of_text(const std::string& keys, const Arrays& inputs) {
  return plan_on_arrays(parse_pipeline("format = 1\n[[stage]]\n" + keys, "test.toml"), inputs);
}

}  // namespace lockstep::test
