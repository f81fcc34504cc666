#pragma once

#include <tuple>

#include "core/api/local/stage_runner.hpp"

namespace lockstep::api {

/// A linear map and its adjoint, as two stages whose calls are prepared once. Any thread may apply
/// it.
class Operator {
 public:
  /// `project` and `project_adjoint`. A volume of two axes has a sinogram of two. The views are
  /// those of the operand "scan" or "vectors", or else at the angles.
  static std::unique_ptr<Operator> projector(const Shape& volume, const Numbers& angles,
                                             InputSpecs operands, const Spellings& parameters);
  /// `encode` and `encode_adjoint`, with the operands "kspace" and "maps".
  static std::unique_ptr<Operator> encoding(const InputSpecs& operands);
  /// `nufft` and `nufft_adjoint`, with the operand "trajectory".
  static std::unique_ptr<Operator> nufft(const Shape& image, const InputSpecs& operands);
  /// The two modes of `fft_convolve`, with the operand "weights".
  static std::unique_ptr<Operator> convolution(const Shape& image, const InputSpecs& operands,
                                               const Spellings& parameters);

  /// What `forward` takes and gives, or with `adjoint` what the adjoint does.
  [[nodiscard]] const ArraySpec& input(bool adjoint) const {
    return sides_.at(adjoint ? 1 : 0).shown;
  }

  /// Applies it to an array, or to a batch of them along further first axes. The operands must be
  /// at the venue, and have the same values in every call.
  std::shared_ptr<const Completion> apply(const Context& context, Session& session,
                                          const Venue& venue, bool adjoint, const LentArray& array,
                                          const std::map<std::string, LentArray>& operands,
                                          const Allocator& allocate);

 private:
  /// How a batch becomes one call.
  enum class Batching { in_turn, leading_axis, slices };

  struct Side {
    const StageDeclaration* stage = nullptr;
    Parameters parameters;
    ArraySpec input;
    ArraySpec shown = input;  ///< The input as callers see it.
    /// If that has no spacing along its last axis, this is the one that the stage assumes, or 0.
    double unstated_spacing = 0;
  };

  /// The calls for one direction, type and size of batch. Each reads the one before.
  struct Chain {
    std::vector<Call> calls;
    std::size_t main = 0;  ///< The call that is no transpose.
    Prepared prepared;

    /// Runs them on each of `turns` arrays that lie end to end.
    PendingWork run(GuestBackend& backend, const Handles& operands, const std::byte* inputs,
                    std::byte* results, Index turns, const Context& context);
  };

  Operator(Side forward, Side adjoint, InputSpecs operands, Batching batching)
      : sides_{std::move(forward), std::move(adjoint)},
        operands_(std::move(operands)),
        batching_(batching) {}

  [[nodiscard]] ArraySpec batched(bool adjoint, Index count) const;
  std::shared_ptr<Chain> chain_for(const Venue& venue, bool adjoint, DType type, Index count);

  std::array<Side, 2> sides_;
  InputSpecs operands_;
  Batching batching_;
  std::mutex mutex_;
  std::map<std::tuple<std::optional<int>, Precision, bool, DType, Index>, std::shared_ptr<Chain>>
      chains_;
};

}  // namespace lockstep::api
