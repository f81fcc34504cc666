#include "python/src/functions.hpp"

#include "core/api/local/agreement.hpp"
#include "python/src/casters.hpp"
#include "python/src/commands.hpp"

namespace lockstep::python {
namespace {

/// Arrays by name, each with the type of 16 bits that its float32 values stand for, or "".
using Typed = std::vector<std::tuple<std::string, Operand, std::string>>;

/// The buffers of a function whose inputs and results are like these.
api::BufferRule fixed_buffers(const Typed& inputs, const Typed& results) {
  std::vector<Buffer> buffers;
  for (const Typed* arrays : {&inputs, &results}) {
    for (const auto& [name, operand, half] : *arrays)
      buffers.push_back({name, arrays == &inputs ? Buffer::Role::input : Buffer::Role::output,
                         operand.input.values.spec, false, find_half(half)});
  }
  return [buffers](const InputSpecs&) { return buffers; };
}

Outcome judge_function(const Typed& inputs,
                       const std::tuple<std::string, nb::callable, Typed>& tested,
                       const std::tuple<std::string, nb::callable, Typed>& reference, Index repeats,
                       bool uses_fft, std::optional<double> tolerance,
                       const Environment& environment) {
  Caller caller;
  const auto code_of = [&](const auto& side) {
    return api::FunctionCode{array_function(caller, std::get<1>(side)),
                             fixed_buffers(inputs, std::get<2>(side))};
  };
  api::AgreementRequest request{std::get<0>(tested),
                                std::get<0>(reference),
                                {{}, {}, code_of(tested), code_of(reference), uses_fft},
                                {},
                                repeats,
                                tolerance,
                                environment};
  for (const auto& [port, operand, half] : inputs)
    request.inputs.emplace(request.definition.inputs.emplace_back(port), operand.on_host());
  for (const auto& result : std::get<2>(tested))
    request.definition.outputs.push_back(std::get<0>(result));
  Outcome outcome;
  caller.wait_for([&] {
    const api::CheckResult result = api::judge_function(caller.context, session(), request);
    outcome = {result, result.reports, request.tested + " against " + request.reference};
  });
  return outcome;
}

}  // namespace

api::ArrayFunction array_function(Caller& caller, nb::handle function) {
  return [&caller, function](const Arrays& inputs, const std::vector<ArraySpec>& wanted) {
    std::vector<Operand> given;
    caller.in_users_code([&] {
      const nb::dict arguments;
      for (const auto& [port, array] : inputs) arguments[port.c_str()] = to_python(array);
      given = nb::cast<std::vector<Operand>>(function(arguments, wanted));
    });
    // The function may use its results' memory again.
    std::vector<Array> results;
    for (const Operand& result : given)
      copy_elements(result.on_host(), results.emplace_back(result.input.values.spec));
    return results;
  };
}

DType dtype_named(const std::string& name) {
  if (const std::optional<DType> type = find_dtype(name)) return *type;
  throw InputError(unknown_name("type", name, dtype_names()));
}

void bind_functions(nb::module_& module) {
  using namespace nb::literals;
  module.def("judge_function", judge_function, "inputs"_a, "tested"_a, "reference"_a, "repeats"_a,
             "uses_fft"_a, "tolerance"_a.none(), "environment"_a);
}

}  // namespace lockstep::python
