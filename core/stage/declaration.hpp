#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/array/spec.hpp"
#include "core/stage/parameters.hpp"
#include "core/stage/program.hpp"
#include "core/stage/scratch.hpp"

namespace lockstep {

/// A named input or output. A stage's first input is always called "input".
struct Port {
  enum class Role {
    value,
    given,      ///< The input keeps its type and is never nudged, as for indices or a mask.
    auxiliary,  ///< The output may sink to rounding noise, so a wide limit on it hides no defect.
    ratio,      ///< The output is auxiliary, and its rounding is at least that of the number 1.
    unjudged,   ///< The output is not unique, and another output shows whether it is right.
  };

  std::string name;
  std::string help;
  bool optional = false;
  Role role = Role::value;
  std::string floor =
      {};  ///< The output that this one was shrunk from, whose limits are its least.
  bool open_ended = false;  ///< Its shape follows from a value that a plan does not know.
};

/// Something that implementations count as they work; a count above zero is a warning.
struct Counter {
  std::string name;
  std::string warning;       ///< "{}" stands for the count.
  bool of_detector = false;  ///< It counts places in a frame, however many frames there are.
};

class Array;

/// How two backends' outputs are judged (docs/verdict.md).
struct Comparison {
  enum class Rule {
    exact,     ///< The stage only selects and decides, so the bits must agree.
    envelope,  ///< Each element has a limit.
    search,    ///< The outputs are a choice and the cost curve that it minimises.
  };
  Rule rule = Rule::envelope;
  bool transform = false;  ///< Either side may use an FFT along the mixed axes.
  bool spectrum = false;   ///< The output is itself a Fourier transform.
  int nudges = 1;
  /// The CPU adds all of an element's terms in plain order, so no sound order errs much more.
  bool plain_sums = false;
  /// The stage interpolates between the samples of at most this many last axes of its input.
  int interpolated_axes = 0;
  /// How far each element of the result may move if what lies within float32's rounding of an edge
  /// falls to its other side.
  Array (*ties)(const Array& input, const Parameters&) = nullptr;
};

/// The stage can run on slabs cut along an axis, each widened by `overlap` on both sides.
struct Split {
  std::string input_axis;
  std::string output_axis;
  Index overlap = 0;
  bool first_input_only =
      false;  ///< If this is false, every input that has the axis at the same length is cut.
  /// Further inputs that are cut as the output is, each with the number of its own axis.
  std::map<std::string, int> others = {};
  /// A GPU may order its sums by the array's shape, so its slabs agree with the whole to rounding.
  bool reorders = false;
};

/// The rows of a scan that some slices are made from, and the parameters that give just those.
struct Band {
  Range rows;
  Parameters parameters;
};

struct StreamedCall;

/// Automatic parameters that follow from all of the input, and with which the stage has splits.
struct Survey {
  ParameterValues assumed;  ///< Values that stand in for them while passes are planned.
  Index least_room = 0;     ///< The bytes that its smallest part takes, in float32.
  ParameterValues (*measure)(StreamedCall&) = nullptr;
};

/// A method that gives all of the stage's outputs while a backend sees only parts of its arrays.
struct Streaming {
  Index least_room = 0;  ///< The bytes that its smallest part takes, in float32.
  void (*run)(StreamedCall&) = nullptr;
};

/// Indices along one axis.
struct Picks {
  int axis = 0;
  Shape indices;

  /// The spec of an array that holds only these indices.
  [[nodiscard]] ArraySpec of(ArraySpec whole) const {
    whole.attributes.set(attribute::picked_from, static_cast<double>(whole.extent(axis)));
    whole.axes[axis].size = std::ssize(indices);
    return whole;
  }
};

/// How a stage that works in floats treats integers of 32 and 64 bits (core/stage/integers.hpp).
enum class Integers {
  rounded,   ///< They become the working precision, like any input.
  compared,  ///< It works in float64, and its results stay floats.
  picked,    ///< Each result is one of the inputs, and so has their type.
  ranked,    ///< Results are picked, and by the inputs' order or place alone.
};

/// Baselines record this number. It grows with each release that corrects a stage's definition.
constexpr int definitions_revision = 1;

/// A change of a stage's definition, after which its earlier results are not to be repeated.
struct Correction {
  int revision;      ///< The first revision that has the correction.
  std::string what;  ///< A clause for the report, such as "it keeps every integer exactly".
};

/// What follows from a stage's input specs and parameters.
struct Derivation {
  std::vector<ArraySpec> outputs;  ///< The working precision later replaces their types.

  /// The axes along which an element depends on others: those of the first output that has any, and
  /// of further outputs the same, counted from the last.
  std::vector<int> mixed_axes;
  std::vector<Split> splits;
  Names warnings;
  bool exact = false;      ///< With these parameters it only selects, whatever its usual rule.
  bool transform = false;  ///< With these parameters it uses an FFT, as in Comparison::transform.
  Integers integers = Integers::rounded;
  std::vector<Correction>
      corrections;  ///< The corrections that bear on these inputs and parameters.
  Scratch scratch;  ///< It may be left out if it is no more than the inputs and outputs.
  std::optional<Program> program;  ///< Only a user's code has a program.
  Names unread;  ///< Optional inputs that it has no use for here, so that a plan leaves them out.

  // Other ways than splits to do without all of its input in memory (docs/scale.md).
  std::function<Band(Range slices)> band;
  std::optional<Picks>
      picks;             ///< The only indices that it reads, which alone give the same result.
  bool tallies = false;  ///< It goes through its input in order, and keeps only counts.
  std::optional<Survey> survey;
  std::optional<Streaming> streaming;
};

/// Specs by input name; an optional input that is not wired is absent.
using InputSpecs = std::map<std::string, ArraySpec>;

/// What a stage's arrays may hold.
enum class Elements {
  real,       ///< Inputs are converted to the working precision, and outputs have it.
  complex,    ///< Inputs are converted as for `real`, but may be complex too.
  untouched,  ///< Inputs stay as they are, and outputs have the type that the shape rule gives.
};

/// What an iterative stage carries from step to step (core/stage/solver.hpp).
struct Solver {
  std::vector<Port> moving;
  std::vector<Port> fixed;

  /// The shape rule of the state: first the parts that change, and then the fixed ones.
  std::function<std::vector<ArraySpec>(const InputSpecs&, const Parameters&)> state;

  std::string
      residual;  ///< The definition of the residual. The fields below are parameters' defaults.
  Index iterations = 100;
  double stop_at = 0;
  double stop_at_float64 = 0;  ///< The default for float64, or 0 if it is the same.
};

struct StageDeclaration;
using Declared = std::shared_ptr<const StageDeclaration>;

/// What a user's code is checked against. With neither a stage nor stored arrays, it has nothing.
struct ReferenceSpec {
  Declared stage;  ///< A built-in stage, or the user's CPU function.
  Parameters parameters;
  std::map<std::string, std::string>
      inputs;  ///< The port of the user's stage that feeds each of its ports.
  std::map<std::string, std::string>
      follows;   ///< The parameter of the user's stage that sets each of its own.
  Names stored;  ///< The pipeline's inputs that hold the right outputs.

  /// The user's stage's arrays or specs, under this one's port names.
  template <class Value>
  [[nodiscard]] auto pick(const std::map<std::string, Value>& own) const {
    std::map<std::string, Value> picked;
    for (const auto& [port, name] : inputs) {
      if (own.contains(name)) picked.emplace(port, own.at(name));
    }
    return picked;
  }
};

namespace selftest {
class Draw;
struct StageExample;
}  // namespace selftest

/// All that is known of a stage outside its implementations.
struct StageDeclaration {
  std::string name;
  std::string family;
  std::string summary;
  std::string definition;
  Names citations;  ///< The publications that describe its method.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<ParameterDeclaration> parameters;
  std::vector<Counter> counters;
  Comparison comparison;
  Elements elements = Elements::real;
  bool float32_on_gpu = false;  ///< The GPU works in float32 even for a float64 input.
  /// Whether a file that it reads is first centred on k = 0, as its `origin` parameter says.
  bool takes_raw_kspace = false;

  /// Draws random inputs and parameters for the self-test. Every built-in stage has one.
  selftest::StageExample (*example)(selftest::Draw&) = nullptr;

  /// A stage that can move a detector's pixels gives here the parameters that do the same to flats
  /// and darks, or nothing if this call leaves the last two axes alone.
  std::optional<Parameters> (*detector_change)(const ArraySpec& input, const Parameters&) = nullptr;

  /// The shape rule. Throws InputError for inputs that the stage cannot take. A parameter that
  /// comes from another stage is absent until that stage has run, so no shape may depend on a
  /// real parameter's presence.
  std::function<Derivation(const InputSpecs&, const Parameters&)> derive;

  /// Present if, and only if, the stage is a user's code.
  std::optional<ReferenceSpec> reference_spec;
  bool in_caller = false;  ///< That code is a Callable.

  std::optional<Solver> solver;
  /// A solver's phases, once it is in the catalog.
  std::vector<StageDeclaration> phases;
  bool is_phase = false;
  /// For the phase that takes many steps in one call, the solver that it belongs to.
  const StageDeclaration* steps_of = nullptr;

  /// Whether a backend converts that input to the working precision.
  [[nodiscard]] bool converts(const std::string& port) const;

  /// Baselines and calls spell out every parameter, so one that they lack was added since.
  [[nodiscard]] Parameters as_recorded(Parameters given) const {
    for (const ParameterDeclaration& parameter : parameters) {
      if (parameter.before) given.values.emplace(parameter.name, *parameter.before);
    }
    return given;
  }

  /// Returns `given`, with defaults for the parameters that it lacks.
  [[nodiscard]] Parameters with_defaults(Parameters given) const {
    for (const ParameterDeclaration& parameter : parameters) {
      if (parameter.default_value) given.values.emplace(parameter.name, *parameter.default_value);
    }
    return given;
  }
};

/// Splits along the first `count` axes, for a stage that keeps its input's axes.
std::vector<Split> leading_splits(const ArraySpec& spec, int count);

/// Splits along all axes but those, for a stage that keeps the others' names.
std::vector<Split> splits_except(const ArraySpec& spec, const std::vector<int>& axes);

}  // namespace lockstep
