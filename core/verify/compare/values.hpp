#pragma once

#include <map>
#include <optional>

#include "core/execute/memory.hpp"
#include "core/execute/scratch_array.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep {

/// The part of a step that is judged at one time.
struct StepPart {
  std::optional<Box> box;  ///< A box of the step's only output; absent for all of it.
  bool picked = false;     ///< The step gets only the indices that it picks from its input.
};

/// How a step is cut so that its check fits in memory.
struct SlabCut {
  int axis = -1;  ///< An axis of the output; -1 if the step is judged at once.
  Index thickness = 0;
  bool picked = false;

  [[nodiscard]] std::vector<StepPart> parts(const ArraySpec& output) const;
  bool operator==(const SlabCut&) const = default;
};

/// The arrays that a run of a pipeline has reached, by key.
class Values {
 public:
  /// With a limit, arrays beyond that many bytes in all go to scratch files.
  explicit Values(Sources known = {}, std::optional<execute::MemoryLimit> room = {})
      : arrays(std::move(known)), room_(std::move(room)) {}

  /// The first key that the step needs and that has no value.
  [[nodiscard]] std::optional<std::string> missing(const Step& step) const;
  [[nodiscard]] InputSpecs specs(const Step& step) const;
  [[nodiscard]] Parameters parameters(const Step& step) const;
  /// Reads what the step needs for that part.
  [[nodiscard]] StageCase case_of(const Step& step, const StepPart& part,
                                  const Monitor& monitor) const;

  /// Reads an input once, from front to back.
  void load(const std::string& key, const Source& source, const Monitor& monitor);
  /// Takes a step's outputs. A slab's output has a value once all of its slabs are there.
  void store(const Step& step, const std::optional<Slab>& slab, const std::vector<Array>& outputs);
  /// Drops what no step after that one reads.
  void forget(const Plan& plan, std::size_t index);

  Sources arrays;

 private:
  /// Books room in memory for an array, if there is any.
  bool takes(const std::string& key, Index bytes);

  std::optional<execute::MemoryLimit> room_;
  std::map<std::string, Index> in_memory_;
  std::map<std::string, execute::ScratchArray> growing_;
};

}  // namespace lockstep
