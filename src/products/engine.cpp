#include "products/engine.hpp"

#include <fmt/core.h>
#include <omp.h>

#include "products/checksum.hpp"
#include "products/configurations.hpp"

namespace corbel::products {
namespace {

/// From here on, one matrix product is quicker than reading A for each column.
constexpr Offset columns_for_gemm = 8;

template <class Void>
MatmulOperand<Void> as_operand(const StridedView<Void>& a, Element type) {
  return {a.data, type, a.rows, a.columns, a.row_stride, a.column_stride};
}

}  // namespace

ProductOptions settled(ProductOptions options) {
  if (options.device < Device::automatic || options.device > Device::gpu) {
    throw InputError(fmt::format("the device is {}; it must be automatic, cpu or gpu",
                                 static_cast<int>(options.device)));
  }
  if (options.threads < 0) {
    throw InputError(fmt::format(
        "the number of threads is {}; it must be positive, or 0 for the default", options.threads));
  }
  if (options.largest_cluster < 0) {
    throw InputError(fmt::format("the largest cluster is {}; it must be positive, or 0 for any",
                                 options.largest_cluster));
  }
  if (options.threads == 0) options.threads = omp_get_max_threads();
  return options;
}

void GivenVectors::check(Offset rows, Offset columns) const {
  if (operation < Operation::none || operation > Operation::conjugate_transpose) {
    throw InputError(
        fmt::format("the operation is {}; it must be none, transpose or conjugate_transpose",
                    static_cast<int>(operation)));
  }
  check_input(x, "X");
  check_output(y, "Y");
  if (operation != Operation::none) std::swap(rows, columns);
  if (x.rows.count != columns || y.rows.count != rows || x.columns.count != y.columns.count) {
    throw InputError(
        fmt::format("op(A) is {0} x {1}, X is {2} x {3} and Y is {4} x {5}; X must be {1} x {3}, "
                    "and Y {0} x {3}",
                    rows, columns, x.rows.count, x.columns.count, y.rows.count, y.columns.count));
  }
  check_apart(y, "Y", x, "X");
}

Engine::Engine(Device device, const ProductOptions& options)
    : Engine(device == Device::gpu ? make_gpu_backend(options) : make_cpu_backend(options)) {}

Engine::Engine(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

MatmulConfiguration Engine::choose(const Gemm& gemm, int largest_cluster) {
  const std::tuple question{gemm.d.rows,     gemm.d.columns,      gemm.depth(),
                            gemm.batch,      gemm.left.type,      gemm.d.type,
                            gemm.arithmetic, gemm.result_bytes(), largest_cluster};
  if (question != last_question_)
    last_choice_ = choose_configuration(backend_->card(), gemm, largest_cluster);
  last_question_ = question;
  return last_choice_;
}

int Engine::multiply(const Gemm& gemm, MatmulConfiguration configuration,
                     const char* verified_rows) {
  if (gemm.depth() == 0) {
    backend_->add_parts(gemm, {.type = sum_type(gemm.left.type)}, 0);
  } else {
    while (!try_to_multiply(gemm, configuration, verified_rows)) configuration.cluster /= 2;
  }
  return configuration.cluster;
}

bool Engine::try_to_multiply(const Gemm& gemm, const MatmulConfiguration& configuration,
                             const char* verified_rows) {
  int parts = stored_parts(configuration);
  if (parts == 1 && verified_rows == nullptr) return backend_->gemm(gemm, configuration);

  const Element type = sum_type(gemm.left.type);
  const Offset stride = round_up(gemm.d.columns, 4);  // for the kernels' vector stores
  const Offset size = gemm.d.rows * stride;
  const Offset bytes = parts * gemm.batch * size * bytes_of(type);
  const Gemm bare{.left = gemm.left,
                  .right = gemm.right,
                  .d = {parts_.reserve(bytes), type, gemm.d.rows, gemm.d.columns, stride, 1, size},
                  .batch = gemm.batch,
                  .arithmetic = gemm.arithmetic};
  // All bits set is a NaN, so that an entry which is never written cannot pass.
  if (verified_rows != nullptr) backend_->fill(bare.d.data, 0xff, bytes);
  if (!backend_->gemm(bare, configuration)) return false;
  if (verified_rows != nullptr) {
    if (parts > 1) backend_->add_parts(bare, bare.d, std::exchange(parts, 1));
    verify(bare, verified_rows);
  }
  backend_->add_parts(gemm, bare.d, parts);
  return true;
}

void Engine::multiply(const Gemm& gemm) { multiply(gemm, choose(gemm, 0)); }

void Engine::verify(const Gemm& gemm, const char* rows) {
  verify_checksums(*backend_, checksums_, gemm, rows);
}

VectorTask Engine::stage(const GivenVectors& given) {
  const bool conjugated =
      given.type.is_complex && given.operation == Operation::conjugate_transpose;
  return {given.type,
          view_of(staging_.input(given.x)),
          view_of(staging_.output(given.y, given.beta != 0.0)),
          conjugated ? Entries::conjugated : Entries::plain,
          given.alpha,
          given.beta};
}

void Engine::multiply(StridedView<const void> a, VectorTask task) {
  if (task.alpha == 0.0) a.columns = task.x.rows = 0;
  const auto is_blas_matrix = [](const auto& view) {
    return view.rows > 1 && (view.row_stride == 1 || view.column_stride == 1);
  };
  if (task.type.is_complex || task.entries != Entries::plain || task.y.columns < columns_for_gemm ||
      !is_blas_matrix(task.x) || !is_blas_matrix(task.y)) {
    backend_->gemv(a, task);
    return;
  }
  const Element type = task.type.is_double ? Element::f64 : Element::f32;
  Gemm gemm{.left = as_operand(a, type),
            .right = as_operand(task.x, type).transposed(),
            .d = as_operand(task.y, type),
            .alpha = task.alpha.real(),
            .beta = task.beta.real()};
  if (gemm.beta != 0) gemm.c = gemm.d;
  multiply(with_row_major_result(gemm));
}

Gemm with_row_major_result(Gemm gemm) {
  if (gemm.d.column_stride == 1) return gemm;
  std::swap(gemm.left, gemm.right);
  gemm.d = gemm.d.transposed();
  gemm.c = gemm.c.transposed();
  gemm.bias = gemm.bias.transposed();
  return gemm;
}

StridedView<const void> operated(const Region& a, Operation operation) {
  Region result = with_unit_stride(a);
  if (operation != Operation::none) std::swap(result.rows, result.columns);
  return view_of(result);
}

}  // namespace corbel::products
