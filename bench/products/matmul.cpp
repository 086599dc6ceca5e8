// Matrix products against cuBLASLt's first heuristic choice. A is row-major and B and D are
// column-major, the one layout in which it takes every type. Each result must pass the checksums,
// which catch any unwritten entry, and agree with cuBLASLt's in a sample of its columns.
//
// Calls are timed as a program makes them, where the host limits the smallest, and replayed in a
// graph, which shows the kernels alone.
#include <algorithm>
#include <array>
#include <cstdio>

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

constexpr Shape usual_shapes[] = {{1024, 1024, 1024}, {4096, 4096, 4096}, {8192, 8192, 8192},
                                  {16, 1000, 2048},   {128, 8192, 8192},  {4096, 14336, 4096},
                                  {3136, 256, 64}};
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
  constexpr cudaDataType types[] = {CUDA_R_64F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF,
                                    CUDA_R_8F_E4M3};
  return types[static_cast<int>(type)];
}

cublasLtMatrixLayoutOpaque_t layout_of(const MatmulInput& a) {
  cublasLtMatrixLayoutOpaque_t layout;
  REQUIRE(cublasLtMatrixLayoutInit(&layout, cuda_type(a.type), a.rows, a.columns, a.column_stride));
  return layout;
}

class Vendor {
 public:
  explicit Vendor(cudaStream_t stream) : stream_(stream) { REQUIRE(cublasLtCreate(&handle_)); }
  Vendor(const Vendor&) = delete;
  Vendor& operator=(const Vendor&) = delete;
  ~Vendor() { cublasLtDestroy(handle_); }

  /// Takes its heuristic's first choice, if there is one. 8-bit products keep their default, which
  /// adds up in f32 as ours do, and not the less accurate "fast accumulation".
  bool plan(const Matmul& p) {
    cublasLtMatmulPreferenceOpaque_t preference;
    const cublasOperation_t of_a = p.a.row_stride == 1 ? CUBLAS_OP_N : CUBLAS_OP_T;
    REQUIRE(cublasLtMatmulDescInit(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    REQUIRE(cublasLtMatmulDescSetAttribute(&operation_, CUBLASLT_MATMUL_DESC_TRANSA, &of_a,
                                           sizeof of_a));
    a_ = layout_of(of_a == CUBLAS_OP_N ? p.a : p.a.transposed());
    b_ = layout_of(p.b);
    d_ = layout_of(p.d);
    REQUIRE(cublasLtMatmulPreferenceInit(&preference));
    REQUIRE(cublasLtMatmulPreferenceSetAttribute(&preference,
                                                 CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                 &workspace_bytes, sizeof workspace_bytes));
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(handle_, &operation_, &a_, &b_, &d_, &d_, &preference, 1,
                                   &first_, &found);
    return found > 0;
  }

  void multiply(const Matmul& p) {
    const auto alpha = static_cast<float>(p.alpha);
    const auto beta = static_cast<float>(p.beta);
    REQUIRE(cublasLtMatmul(handle_, &operation_, &alpha, p.a.data, &a_, p.b.data, &b_, &beta,
                           p.d.data, &d_, p.d.data, &d_, &first_.algo, workspace_.data(),
                           workspace_bytes, stream_));
  }

 private:
  /// What its manual recommends for Hopper.
  static constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

  cudaStream_t stream_;
  Memory workspace_{workspace_bytes};
  cublasLtHandle_t handle_ = nullptr;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t a_{};
  cublasLtMatrixLayoutOpaque_t b_{};
  cublasLtMatrixLayoutOpaque_t d_{};
  cublasLtMatmulHeuristicResult_t first_{};
};

using Call = std::function<void()>;

/// Something that makes `count` calls, or replays them in a graph.
Call burst_of(const Call& call, int count, bool in_graph, cudaStream_t stream) {
  Call burst = [=] {
    for (int k = 0; k < count; ++k) call();
  };
  if (!in_graph) return burst;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  burst();
  REQUIRE(cudaStreamEndCapture(stream, &graph));
  REQUIRE(cudaGraphInstantiate(&ready, graph, 0));
  cudaGraphDestroy(graph);
  const std::shared_ptr<CUgraphExec_st> owner(ready, cudaGraphExecDestroy);
  return [=] { REQUIRE(cudaGraphLaunch(owner.get(), stream)); };
}

/// The median seconds of each of two calls. They take turns at bursts, since a card slows down as
/// it nears its limit of power.
std::array<double, 2> time_in_turns(const std::array<Call, 2>& calls, bool in_graph,
                                    cudaStream_t stream) {
  constexpr double burst_seconds = 0.003;
  constexpr int rounds = 11;
  const double guess = seconds_of(burst_of(calls[0], 4, false, stream), stream) / 4;
  const int count = static_cast<int>(std::clamp(burst_seconds / guess, 2.0, 500.0));
  const Call bursts[] = {burst_of(calls[0], count, in_graph, stream),
                         burst_of(calls[1], count, in_graph, stream)};
  std::array<std::array<double, rounds>, 2> seconds{};
  for (int round = 0; round < rounds; ++round) {
    for (const int who : {round % 2, 1 - round % 2})
      seconds[who][round] = seconds_of(bursts[who], stream) / count;
  }
  for (auto& series : seconds) std::ranges::sort(series);
  return {seconds[0][rounds / 2], seconds[1][rounds / 2]};
}

struct Request {
  explicit Request(std::span<const std::string> arguments) {
    for (const std::string& argument : arguments) {
      long long m = 0;
      long long n = 0;
      long long k = 0;
      if (argument == "--all") {
        all = true;
      } else if (argument == "--portable") {
        portable = true;
      } else if (argument == "--update") {
        update = true;
      } else if (std::sscanf(argument.c_str(), "%lldx%lldx%lld", &m, &n, &k) == 3 &&
                 std::min({m, n, k}) > 0) {
        shapes.push_back({m, n, k});
      } else {
        throw InputError(argument +
                         " is not --all, --portable, --update or a shape such as 16x1000x2048");
      }
    }
    if (shapes.empty()) shapes.assign(std::begin(usual_shapes), std::end(usual_shapes));
  }

  bool all = false;       ///< checks and times every candidate too
  bool portable = false;  ///< leaves out the Hopper kernels
  bool update = false;    ///< as in a factorization: an f32 D += A B, all column-major
  std::vector<Shape> shapes;
};

class Comparison {
 public:
  Comparison(const Request& request, cudaStream_t stream)
      : request_(request), stream_(stream), vendor_(stream), multiplier_({.stream = stream}) {}

  void print(Element type, const Shape& shape) {
    const auto [m, n, k] = shape;
    const Element result = request_.update        ? Element::f32
                           : type == Element::f16 ? type
                                                  : Element::bf16;
    const Memory a = Memory::random(type, m * k);
    const Memory b = Memory::random(type, k * n);
    const Memory d(m * n * bytes_of(result));
    Matmul product{
        .a = {a.data(), type, m, k}, .b = {b.data(), type, k, n}, .d = {d.data(), result, m, n}};
    if (!request_.update) product.a = {a.data(), type, m, k, k, 1};
    product.c = product.d;
    product.beta = request_.update ? 1 : 0;
    const std::string name =
        std::to_string(m) + " x " + std::to_string(n) + " x " + std::to_string(k);
    if (!vendor_.plan(product))
      return print_row({name, to_string(type), "not supported", "", "", "", "", ""});
    clear(product);
    vendor_.multiply(product);
    const std::vector<double> expected = sample_columns(product.d);

    std::vector<MatmulConfiguration> candidates = multiplier_.candidates(product);
    if (request_.portable) {
      std::erase_if(candidates,
                    [](const auto& next) { return next.kernel == MatmulKernel::hopper; });
      product.configuration = candidates.front();
    }
    const std::string chosen = run_checked(product, expected);
    const std::array<Call, 2> calls{[&] { vendor_.multiply(product); },
                                    [&] { multiplier_.matmul(product); }};
    const auto [theirs, ours] = time_in_turns(calls, false, stream_);
    const auto [their_kernels, our_kernels] = time_in_turns(calls, true, stream_);
    ratios_.push_back(theirs / ours);
    graph_ratios_.push_back(their_kernels / our_kernels);
    print_row({name, to_string(type), figure(1e6 * theirs), figure(1e6 * ours),
               figure(2e-12 * static_cast<double>(m * n * k) / ours), figure(ratios_.back()),
               figure(graph_ratios_.back()), chosen});
    if (!request_.all) return;
    for (const MatmulConfiguration& candidate : candidates) {
      product.configuration = candidate;
      const std::string ran = run_checked(product, expected);
      const double seconds =
          multiplier_.time(product, static_cast<int>(std::clamp(1e-3 / ours, 2.0, 100.0)));
      print_row({"", "", "", figure(1e6 * seconds), "", figure(theirs / seconds), "", ran});
    }
  }

  void print_summaries() const {
    if (ratios_.empty()) return;
    print_summary("Called on a stream", ratios_);
    print_summary("Replayed in a graph", graph_ratios_);
  }

 private:
  /// Fills D with NaN, or with zeros if the product adds to it.
  static void clear(const Matmul& p) {
    REQUIRE(
        cudaMemset(p.d.data, p.beta == 0 ? 0xff : 0, p.d.rows * p.d.columns * bytes_of(p.d.type)));
  }

  std::string run_checked(Matmul product, const std::vector<double>& expected) {
    clear(product);
    const MatmulConfiguration ran = multiplier_.matmul(product);
    product.beta = 0;
    product.c = {};
    multiplier_.verify(product);
    require_agreement(sample_columns(product.d), expected, tolerance);
    return to_string(ran);
  }

  const Request& request_;
  cudaStream_t stream_;
  Vendor vendor_;
  Multiplier multiplier_;
  std::vector<double> ratios_;
  std::vector<double> graph_ratios_;
};

}  // namespace

void compare_matmul(std::span<const std::string> arguments) {
  const Request request(arguments);
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream));
  const std::shared_ptr<CUstream_st> owner(stream, cudaStreamDestroy);
  Comparison comparison(request, stream);
  print_header({"M x N x K", "Type", "cuBLASLt, µs", "Corbel, µs", "TFLOP/s", "Ratio", "In a graph",
                "Configuration"});
  for (const Element type : {Element::bf16, Element::f16, Element::e4m3}) {
    // cuBLASLt takes 8 bits in one layout alone.
    if (request.update && type == Element::e4m3) continue;
    for (const Shape& shape : request.shapes) comparison.print(type, shape);
  }
  comparison.print_summaries();
}

}  // namespace corbel::bench
