#pragma once

#include "core/io/file.hpp"

// The order of files, by the numbers in their names.
namespace lockstep::io {

struct NumberedFile {
  explicit NumberedFile(Path path, bool decimals = false);

  Path file;
  std::string pattern;  ///< Its name without the ending, and with * for each number.
  std::vector<double> numbers;
  std::vector<std::pair<int, double>> order;
};

/// A point between digits is a decimal one, unless it then makes two names equal, as 1.1 and 1.10.
std::vector<NumberedFile> in_natural_order(const std::vector<Path>& files, bool decimals = true);

/// Throws InputError if a later number of the names counts the files in another order than the
/// first gives, as in tomo_ANGLE_NUMBER.tif. A list of angles could follow either.
void require_plain_order(const std::vector<NumberedFile>& members, const Path& path);

/// By one of the numbers in their names, from 1.
void sort_by_number(std::vector<NumberedFile>& members, Index which);

/// Where the numbering is uneven, in words; empty if it is not.
std::string find_gap(const std::vector<NumberedFile>& members);

}  // namespace lockstep::io
