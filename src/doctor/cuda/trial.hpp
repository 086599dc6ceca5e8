// Tries a library's matrix products on poisoned outputs, against exact results, and times them.
#pragma once

#include <corbel/products.hpp>

#include <functional>
#include <vector>

#include "doctor/probes/gpu.hpp"

namespace corbel::doctor {

/// D = Aᵀ B in device memory. A is k x m, B is k x n, and all are column-major without gaps: the
/// layout of a neural network's linear layer, and the only one that every library has for FP8.
struct Product {
  Element input;
  Element output;
  int m;
  int n;
  int k;
  const void* a = nullptr;
  const void* b = nullptr;
  void* d = nullptr;
};

/// Enqueues a product on the default stream.
using Algorithm = std::function<void()>;

/// A library's algorithms for a product: its own choice first, and none if it has none.
using Library = std::function<std::vector<Algorithm>(const Product&)>;

/// Records under `keys` how many algorithms were tried, the first damage, and the rates.
void try_products(const Library& library, const key::Products& keys, const Effort& effort,
                  Recorder& recorder);

}  // namespace corbel::doctor
