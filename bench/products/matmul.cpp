// Matrix products against cuBLASLt's first heuristic choice. A is row-major and B and D are
// column-major, the one layout in which it takes every type. Each result must pass the checksums,
// which catch any unwritten entry, and agree with cuBLASLt's in a sample of its columns.
#include <cublasLt.h>
#include <cuda_runtime.h>

#include "support.hpp"

namespace corbel::bench {
namespace {

struct Shape {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

constexpr Shape shapes[] = {{1024, 1024, 1024}, {4096, 4096, 4096}, {8192, 8192, 8192},
                            {16, 1000, 2048},   {128, 8192, 8192},  {4096, 14336, 4096},
                            {3136, 256, 64}};
/// Beside the heuristic's choice, this many of the next candidates are tried.
constexpr std::size_t most_candidates = 12;
/// Of the largest entry: a few roundings to bf16, which a tile that lacks one stage exceeds.
constexpr double tolerance = 0.015;

/// Columns that are a prime apart, and near enough to meet every tile.
std::vector<double> sample_columns(const MatmulOutput& d) {
  constexpr std::int64_t step = 61;
  const std::int64_t count = (d.columns + step - 1) / step;
  const std::size_t bytes = d.rows * bytes_of(d.type);
  const Memory sample(count * bytes);
  REQUIRE(
      cudaMemcpy2D(sample.data(), bytes, d.data, step * bytes, bytes, count, cudaMemcpyDefault));
  return sample.read(d.type);
}

cudaDataType cuda_type(Element type) {
  return type == Element::f16 ? CUDA_R_16F : type == Element::bf16 ? CUDA_R_16BF : CUDA_R_8F_E4M3;
}

double time_vendor(cublasLtHandle_t handle, const Matmul& p) {
  std::size_t workspace_bytes = std::size_t{32} << 20;  // what its manual recommends for Hopper
  const Memory workspace(workspace_bytes);
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a;
  cublasLtMatrixLayoutOpaque_t b;
  cublasLtMatrixLayoutOpaque_t d;
  cublasLtMatmulPreferenceOpaque_t preference;
  const cublasOperation_t transposed = CUBLAS_OP_T;
  REQUIRE(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  REQUIRE(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                         sizeof transposed));
  REQUIRE(cublasLtMatrixLayoutInit(&a, cuda_type(p.a.type), p.a.columns, p.a.rows, p.a.row_stride));
  REQUIRE(
      cublasLtMatrixLayoutInit(&b, cuda_type(p.b.type), p.b.rows, p.b.columns, p.b.column_stride));
  REQUIRE(
      cublasLtMatrixLayoutInit(&d, cuda_type(p.d.type), p.d.rows, p.d.columns, p.d.column_stride));
  REQUIRE(cublasLtMatmulPreferenceInit(&preference));
  REQUIRE(cublasLtMatmulPreferenceSetAttribute(&preference,
                                               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace_bytes, sizeof workspace_bytes));
  cublasLtMatmulHeuristicResult_t first{};
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(handle, &operation, &a, &b, &d, &d, &preference, 1, &first,
                                 &found);
  if (found == 0) return 0;
  const float one = 1;
  const float zero = 0;
  return seconds_on_card([&] {
    REQUIRE(cublasLtMatmul(handle, &operation, &one, p.a.data, &a, p.b.data, &b, &zero, p.d.data,
                           &d, p.d.data, &d, &first.algo, workspace.data(), workspace_bytes,
                           nullptr));
  });
}

}  // namespace

void compare_matmul(bool with_hopper) {
  cublasLtHandle_t handle = nullptr;
  REQUIRE(cublasLtCreate(&handle));
  Multiplier multiplier;
  std::vector<double> ratios;
  std::vector<double> best_ratios;
  print_header({"M x N x K", "Type", "cuBLASLt, TFLOP/s", "Heuristic", "Ratio", "Fastest candidate",
                "Ratio"});
  for (const Element type : {Element::bf16, Element::f16, Element::e4m3}) {
    for (const auto [m, n, k] : shapes) {
      const Memory a = Memory::random(type, m * k);
      const Memory b = Memory::random(type, k * n);
      const Memory d(m * n * 2);
      Matmul product{.a = {a.data(), type, m, k, k, 1},
                     .b = {b.data(), type, k, n},
                     .d = {d.data(), type == Element::f16 ? type : Element::bf16, m, n}};
      const double vendor = time_vendor(handle, product);
      const std::string shape =
          std::to_string(m) + " x " + std::to_string(n) + " x " + std::to_string(k);
      if (vendor == 0) {
        print_row({shape, to_string(type), "not supported", "", "", "", ""});
        continue;
      }
      const std::vector<double> expected = sample_columns(product.d);
      const auto ratio_of = [&](std::optional<MatmulConfiguration> configuration) {
        product.configuration = configuration;
        d.poison();
        const double seconds = seconds_on_card([&] { multiplier.matmul(product); });
        multiplier.verify(product);
        require_agreement(sample_columns(product.d), expected, tolerance);
        return vendor / seconds;
      };
      std::vector<MatmulConfiguration> candidates = multiplier.candidates(product);
      if (!with_hopper) {
        std::erase_if(candidates,
                      [](const auto& next) { return next.kernel == MatmulKernel::hopper; });
      }
      ratios.push_back(ratio_of(std::nullopt));
      best_ratios.push_back(ratios.back());
      std::size_t best = 0;
      for (std::size_t next = 1; next < candidates.size() && next <= most_candidates; ++next) {
        const double ratio = ratio_of(candidates[next]);
        if (ratio > best_ratios.back()) best = next;
        best_ratios.back() = std::max(best_ratios.back(), ratio);
      }
      print_row({shape, to_string(type), figure(2e-12 * static_cast<double>(m * n * k) / vendor),
                 to_string(candidates[0]), figure(ratios.back()), to_string(candidates[best]),
                 figure(best_ratios.back())});
    }
  }
  print_summary("The heuristic's choice", ratios);
  print_summary("The fastest candidate", best_ratios);
  cublasLtDestroy(handle);
}

}  // namespace corbel::bench
