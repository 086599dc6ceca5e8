// SpMV in double precision against the faster of cuSPARSE's two CSR algorithms, each preprocessed.
#include <corbel/io.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include <cusparse.h>

#include "problem.hpp"
#include "support.hpp"

namespace corbel::bench {
namespace {

using Matrix = SparseMatrix<double>;

/// Of the files that are named, those with the most entries are measured.
constexpr std::size_t most_files = 5;

/// Each row has one entry in each of `length(generator)` equal ranges of the columns.
template <class Length>
Matrix random_matrix(std::int64_t n, Length length) {
  std::minstd_rand generator;
  Matrix a{n, n};
  for (std::int64_t i = 0; i < n; ++i) {
    const std::int64_t count = std::min(n, length(generator));
    for (std::int64_t k = 0; k < count; ++k) {
      a.indices.push_back(static_cast<int>(k * n / count + generator() % (n / count)));
      a.values.push_back(static_cast<double>(generator()) * 0x1p-30 - 1);
    }
    a.offsets.push_back(std::ssize(a.indices));
  }
  return a;
}

/// A row is longer than l with probability (4 / l)^1.2, as in graphs of the web.
std::int64_t power_law(std::minstd_rand& generator) {
  return static_cast<std::int64_t>(4 *
                                   std::pow(static_cast<double>(generator()) * 0x1p-31, -1 / 1.2));
}

double time_vendor(cusparseHandle_t handle, const Matrix& a, const Memory& x, const Memory& y) {
  const Memory offsets(std::vector<int>(a.offsets.begin(), a.offsets.end()));
  const Memory indices(a.indices);
  const Memory values(a.values);
  const double one = 1;
  const double zero = 0;
  double least = HUGE_VAL;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseDnVecDescr_t from = nullptr;
    cusparseDnVecDescr_t to = nullptr;
    REQUIRE(cusparseCreateCsr(&matrix, a.rows, a.columns, a.offsets.back(), offsets.data(),
                              indices.data(), values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    REQUIRE(cusparseCreateDnVec(&from, a.columns, x.data(), CUDA_R_64F));
    REQUIRE(cusparseCreateDnVec(&to, a.rows, y.data(), CUDA_R_64F));
    const auto call = [&](auto function, auto last) {
      REQUIRE(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, from, &zero, to,
                       CUDA_R_64F, algorithm, last));
    };
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    const Memory workspace(bytes + 1);
#if CUSPARSE_VERSION >= 12300
    call(cusparseSpMV_preprocess, workspace.data());
#endif
    least = std::min(least, seconds_on_card([&] { call(cusparseSpMV, workspace.data()); }));
    cusparseDestroySpMat(matrix);
    cusparseDestroyDnVec(from);
    cusparseDestroyDnVec(to);
  }
  return least;
}

std::vector<Problem> largest_real_problems(std::span<const std::string> sources) {
  std::vector<Problem> problems;
  const auto entries = [](const Problem& problem) {
    return std::get<Matrix>(problem.matrix).values.size();
  };
  for (const std::string& source : list_sources(sources)) {
    Problem problem = load_problem(source);
    if (!std::holds_alternative<Matrix>(problem.matrix)) continue;
    const auto smaller = std::find_if(problems.begin(), problems.end(), [&](const Problem& other) {
      return entries(other) < entries(problem);
    });
    problems.insert(smaller, std::move(problem));
    if (problems.size() > most_files) problems.pop_back();
  }
  return problems;
}

}  // namespace

void compare_spmv(std::span<const std::string> sources) {
  cusparseHandle_t handle = nullptr;
  REQUIRE(cusparseCreate(&handle));
  std::vector<double> ratios;
  const auto compare = [&](const std::string& name, const Matrix& a) {
    const Memory x = Memory::random(Element::f64, a.columns);
    const Memory y = Memory::random(Element::f64, a.rows);
    const double theirs = time_vendor(handle, a, x, y);
    const std::vector<double> expected = y.read(Element::f64);
    y.poison();
    ResidentMatrix<double> resident(a, {.device = Device::gpu});
    const double ours = seconds_on_card([&] {
      resident.multiply({.x = {x.data<double>(), a.columns}, .y = {y.data<double>(), a.rows}});
    });
    require_agreement(y.read(Element::f64), expected, 1e-11);
    ratios.push_back(theirs / ours);
    print_row({name, std::to_string(a.values.size()), figure(1e6 * theirs), figure(1e6 * ours),
               figure(ratios.back())});
  };
  print_header({"Matrix", "Entries", "cuSPARSE, µs", "Corbel, µs", "Ratio"});
  for (const char* model : {"poisson3d-200", "solid3d-60"})
    compare(model, model_problem<double>(model));
  compare("power law", random_matrix(2000000, power_law));
  compare("20,000², 8% full",
          random_matrix(20000, [](std::minstd_rand&) { return std::int64_t{1600}; }));
  for (const Problem& problem : largest_real_problems(sources))
    compare(problem.name, std::get<Matrix>(problem.matrix));
  print_summary("SpMV", ratios);
  cusparseDestroy(handle);
}

}  // namespace corbel::bench
