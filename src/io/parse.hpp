// Recognizes a file by its first bytes, unpacks it, and hands it to the parser of its format.
#pragma once

#include <corbel/io.hpp>

#include "io/contents.hpp"

namespace corbel::io {

/// A table of bare numbers has no mark of its own, so it is taken for a matrix only where `name`
/// ends in .csv, .tsv or .txt.
Contents parse(std::string_view bytes, std::string_view name, FilePart part);

}  // namespace corbel::io
