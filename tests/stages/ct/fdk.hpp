#pragma once

#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {

inline Array through_fdk(Backend& backend, const ArraySpec& scan, const ParameterValues& filter,
                         const ParameterValues& placing) {
  return apply_stage(
      backend, "fdk_backproject",
      apply_stage(backend, "fdk_filter", ct::project_ellipsoids(scan, ellipsoids), filter),
      placing);
}

}  // namespace lockstep::test
