#pragma once

#include "core/api/storage.hpp"

namespace lockstep::api {

/// Writes any array of a pipeline, which may be unfinished below it, as `run` does. It opens the
/// inputs and starts a worker for itself, so it may run beside other work on them.
struct ExportRequest {
  Pipeline pipeline;
  std::string key;
  std::optional<Array> held;  ///< An array that is at hand, in place of the pipeline's.
  io::Extras making;          ///< Where that array came from.
  std::string backend;        ///< Empty for the GPU, or else the CPU.
  Path output;
  Storage storage;
};

/// An export that fails or is cancelled leaves nothing behind.
void export_array(const Context& context, const ExportRequest& request);

/// The bytes of the elements in such a file, before any compression. Throws InputError if the
/// format cannot hold the array.
Index stored_bytes(const Path& file, const ArraySpec& spec);

}  // namespace lockstep::api
