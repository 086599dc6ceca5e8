// Parses a zip archive of NumPy arrays: a SciPy sparse matrix, or a single dense array.
#pragma once

#include <span>

#include "io/archive.hpp"
#include "io/contents.hpp"

namespace corbel::io {

Contents parse_npz(std::span<const ZipMember> members);

}  // namespace corbel::io
