#pragma once

namespace lockstep::test {

/// Bytes read plus bytes written each second by a 1 GiB copy within GPU 0; 0 in a build with no
/// CUDA.
double device_copy_rate();

}  // namespace lockstep::test
