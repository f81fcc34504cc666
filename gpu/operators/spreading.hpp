#pragma once

#include <array>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/base/complex.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Goes between the samples of some frames' trajectories and periodic grids, by the gridding kernel
/// and with no atomics. Each frame has `images` grids, and as many runs of samples. Copies share
/// the tables.
class Spreading {
 public:
  /// Sorts the samples of `frames` frames from `first` on, and waits for that. The grid's lengths
  /// are multiples of 32. Throws InputError unless the coordinates are in cycles per pixel.
  Spreading(RealArray points, Index first, Index frames, Index samples, const Volumes& grid);

  void interpolate(const Complex<float>* grids, Index images, Complex<float>* values) const;

  /// The transpose. `weights` has a factor for each sample of each frame, or is null.
  void spread(const Complex<float>* values, const float* weights, Index images,
              Complex<float>* grids) const;

  /// A sample's first cell in its bin's tile, and that cell's place less the sample's.
  struct alignas(16) Sample {
    float x;
    float y;
    float z;
    int cell;
  };

  /// A block's work: one of `parts` equal parts of a bin's samples. The parts of a crowded bin have
  /// the scratch tiles from `slot` on.
  struct alignas(16) Job {
    int bin;
    int part;
    int parts;
    int slot;
  };

  /// What the kernels take.
  struct Tables {
    Volumes grid;
    int samples;  ///< The samples of each frame.
    const Sample* sorted;
    const int* order;   ///< Where each sorted sample came from.
    const int* starts;  ///< The first sorted sample of each bank of each bin.
  };

 private:
  /// Lists of jobs, one after another: every part, the parts of crowded bins, and the bins of each
  /// colour.
  static constexpr int every_part = 0;
  static constexpr int crowded_parts = 1;
  static constexpr int first_colour = 2;
  static constexpr int lists = first_colour + 8;

  void list_jobs(const std::vector<int>& bin_starts);
  [[nodiscard]] Index count_in(int list) const { return lists_[list + 1] - lists_[list]; }

  Index frames_;
  DeviceBuffer<Sample> sorted_;
  DeviceBuffer<int> order_;
  DeviceBuffer<int> starts_;
  DeviceBuffer<Job> jobs_{1};
  std::array<Index, lists + 1> lists_{};
  Tables tables_;
};

}  // namespace lockstep::gpu
