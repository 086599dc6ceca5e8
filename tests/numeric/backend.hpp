// What the contract tests need from an executor under test. Each backend defines these functions,
// for the four scalar types, in a source file that is linked with the tests.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "numeric/executor.hpp"
#include "numeric/factors.hpp"

namespace corbel::test::backend {

/// Why the tests cannot run on this machine; empty if they can.
std::string reason_to_skip();

/// Whether it is so slow that costly tests should take a sample of their cases.
bool is_emulated();

/// The device to shape fronts for.
Device device();

/// Whatever these need besides their arguments must live as long as the process.
template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure);
template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings);

/// A copy of host memory that `make_factors`'s objects can work on. `bytes` may be zero.
Storage upload(const void* host, std::size_t bytes);
/// Waits for the work of `make_factors`'s objects, then copies to host memory.
void download(void* host, const void* memory, std::size_t bytes);

}  // namespace corbel::test::backend
