#pragma once

#include "core/io/scanners/scanner_scan.hpp"
#include "core/io/scanners/settings.hpp"

namespace lockstep::io {

/// States the cone and its axis for a scan that has its views and its pixel's size. `unit` is the
/// size in mm of the file's unit of length.
void set_nikon_axis(ScannerScan& scan, const ScannerSettings& settings, double unit);

}  // namespace lockstep::io
