#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "gpu/watch/catalog.hpp"

// The steps that a program asks of the GPU.
namespace lockstep::watch {

struct Launch {
  std::shared_ptr<Kernel> kernel;
  std::array<unsigned, 6> shape{};  ///< The grid, and then the block.
  unsigned shared = 0;
  std::string arguments;  ///< Each lies at its parameter's offset.
  /// Those that a rerun needs, which are the cluster's shape and whether it is cooperative.
  std::vector<CUlaunchAttribute> attributes;

  /// Takes the arguments in either of the forms that cuLaunchKernel does.
  void take_arguments(void** pointers, void** extra);
  void take_attribute(const CUlaunchAttribute& attribute);

  /// Launches it again, or else another `function` in its place.
  [[nodiscard]] CUresult start(CUstream stream, CUfunction function = nullptr) const;

  [[nodiscard]] double blocks() const { return 1.0 * shape[0] * shape[1] * shape[2]; }
  [[nodiscard]] double threads() const { return blocks() * shape[3] * shape[4] * shape[5]; }
};

/// The bytes that a copy reads or writes at one end.
struct Rows {
  enum class Place { host, device, array };

  Place place = Place::host;
  Range range;
  Bytes pitch = 0;  ///< Unless this is 0, only the first `width` bytes of each row belong.
  Bytes width = 0;

  /// `slices` of `height` rows. Any gap between slices counts as rows too.
  static Rows of(Place place, Address start, Bytes width, Bytes height = 1, Bytes pitch = 0,
                 Bytes slices = 1, Bytes slice_height = 0);

  [[nodiscard]] Span span(Span::Mark mark = Span::Mark::all, const Mirror& other = {}) const {
    return {range.begin, range.size(), other.of(range.begin), range.begin, pitch, width, mark};
  }
};

/// A copy, or with no source a memset.
struct Transfer {
  std::optional<Rows> from;
  Rows to;
  Bytes bytes = 0;

  /// An end whose kind is CU_MEMORYTYPE_UNIFIED is on the device if the driver says so.
  static Transfer of(const CUDA_MEMCPY3D& copy);
  static Transfer of(const CUDA_MEMCPY2D& copy);
  static Transfer of(CUmemorytype to_kind, Address to, CUmemorytype from_kind, Address from,
                     Bytes bytes);
  static Transfer fill(Address to, Bytes width, Bytes height = 1, Bytes pitch = 0);

  /// "upload", "download", "copy" or "fill".
  [[nodiscard]] const char* kind() const;
};

}  // namespace lockstep::watch
