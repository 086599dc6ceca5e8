// Turns what a file lists into a matrix.
#pragma once

#include <corbel/io.hpp>

#include "io/contents.hpp"

namespace corbel::io {

/// Fills in mirror images, sorts each row and sums duplicates in the order of the file. Throws if
/// the entries contradict the stated symmetry.
MatrixFile assemble(Contents contents);

}  // namespace corbel::io
