#pragma once

#include "core/api/batch/memory_share.hpp"
#include "core/api/batch/record.hpp"

namespace lockstep::batch {

/// An item whose inputs are open, or the reason why they are not.
class OpenItem {
 public:
  /// `budget` and `precision` are those of the worker that is to run it.
  OpenItem(const BatchRequest& request, const Item& item, const execute::Budget& budget,
           Precision precision);

  /// Reads the inputs now, if the item is to run in memory and the share has room for them.
  void read_ahead(MemoryShare& memory, const std::stop_token& stop);

  /// Waits until the share has what the item needs, and keeps that. Throws what opening or reading
  /// ahead threw.
  const api::PlannedPipeline& admit(MemoryShare& memory, const std::stop_token& stop);

  [[nodiscard]] bool has_failed() const { return error_ != nullptr; }

  Fingerprint made_from;
  std::string printed;  ///< The warnings of reading ahead.

 private:
  MemoryShare::Grant reading_;
  MemoryShare::Grant running_;
  api::PlannedPipeline planned_;
  std::exception_ptr error_;
  Index need_ = 0;
  bool in_memory_ = false;
  Index reading_bytes_ = 0;
  std::shared_ptr<Arrays> read_ = std::make_shared<Arrays>();
};

}  // namespace lockstep::batch
