// GEMV against cuBLAS, on square, tall and wide column-major matrices that exceed the L2 cache.
#include <cublas_v2.h>

#include "support.hpp"

namespace corbel::bench {
namespace {

constexpr std::pair<int, int> shapes[] = {{8192, 8192},  {20001, 20001}, {1 << 20, 128},
                                          {1 << 22, 16}, {128, 1 << 20}, {16, 1 << 22}};

template <class T, class Vendor>
void compare_type(cublasHandle_t handle, Vendor vendor, Element type, std::vector<double>& ratios) {
  Multiplier multiplier;
  const T one = 1;
  const T zero = 0;
  for (const auto& shape : shapes) {
    const int rows = shape.first;
    const int columns = shape.second;
    const Memory a = Memory::random(type, std::int64_t{rows} * columns);
    for (const bool plain : {true, false}) {
      const int x_rows = plain ? columns : rows;
      const int y_rows = plain ? rows : columns;
      const Memory x = Memory::random(type, x_rows);
      const Memory y(y_rows * sizeof(T));
      const double theirs = seconds_on_card([&] {
        REQUIRE(vendor(handle, plain ? CUBLAS_OP_N : CUBLAS_OP_T, rows, columns, &one, a.data<T>(),
                       rows, x.data<T>(), 1, &zero, y.data<T>(), 1));
      });
      const std::vector<double> expected = y.read(type);
      y.poison();
      const double ours = seconds_on_card([&] {
        multiplier.gemv<T>({a.data<T>(), rows, columns},
                           {{x.data<T>(), x_rows},
                            {y.data<T>(), y_rows},
                            plain ? Operation::none : Operation::transpose});
      });
      require_agreement(y.read(type), expected, type == Element::f64 ? 1e-11 : 1e-3);
      ratios.push_back(theirs / ours);
      const double gigabytes = 1e-9 * rows * columns * sizeof(T);
      print_row({std::to_string(rows) + " x " + std::to_string(columns), to_string(type),
                 plain ? "A x" : "Aᵀ x", figure(gigabytes / theirs), figure(gigabytes / ours),
                 figure(ratios.back())});
    }
  }
}

}  // namespace

void compare_gemv() {
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle));
  std::vector<double> ratios;
  print_header({"A", "Type", "Product", "cuBLAS, GB/s", "Corbel, GB/s", "Ratio"});
  compare_type<double>(handle, cublasDgemv, Element::f64, ratios);
  compare_type<float>(handle, cublasSgemv, Element::f32, ratios);
  print_summary("GEMV", ratios);
  cublasDestroy(handle);
}

}  // namespace corbel::bench
