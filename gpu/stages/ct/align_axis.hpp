#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

struct ViewRotation {
  double center;
  double center_row;
  Index first_row;
  double cosine;
  double across;  ///< The columns that the source moves by for each row.
  double down;    ///< The rows that the source moves by for each column.
};

void rotate_views(Scan scan, ViewRotation turn, float* out);

}  // namespace lockstep::gpu
