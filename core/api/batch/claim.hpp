#pragma once

#include "core/api/batch/record.hpp"

namespace lockstep::batch {

/// Marks an item's outputs as a batch's, and as unfinished, for as long as the item runs. It makes
/// their folders, keeps other batches out, and removes what a killed or failed run leaves.
class Claim {
 public:
  /// Throws InputError if a record cannot be written, or another batch holds it.
  Claim(const BatchRequest& request, const Item& item);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// Records that the outputs are complete.
  void finish(const Fingerprint& made_from, const BatchItem& outcome);

 private:
  const Item& item_;
  std::vector<Record> records_;
  std::vector<Descriptor> files_;
};

}  // namespace lockstep::batch
