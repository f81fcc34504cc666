#pragma once

#include <string>

#include "core/io/file.hpp"

namespace lockstep::test {

/// Writes an ISMRMRD file whose HDF5 is sound, so that the fuzzer reaches what lies within it. The
/// bytes are the XML header, "\n--\n", and a record for each acquisition.
void write_raw_data(const io::Path& file, const std::string& bytes);

}  // namespace lockstep::test
