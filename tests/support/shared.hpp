// Where the shared matrices and format files are. They are not part of the repository.
#pragma once

#include <filesystem>

#include <gtest/gtest.h>

namespace corbel::test {

/// The folder that CORBEL_SHARED_DIR names, or else `shared` beside the repository.
std::filesystem::path shared_directory();

}  // namespace corbel::test

/// Skips the running test where the shared data is absent.
#define CORBEL_SKIP_WITHOUT_SHARED()                                                   \
  if (!std::filesystem::is_directory(::corbel::test::shared_directory() / "matrices")) \
  GTEST_SKIP() << "no data in " << ::corbel::test::shared_directory() << "; set CORBEL_SHARED_DIR"
