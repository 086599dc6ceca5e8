// The ResidentMatrix: a copy of A in a back end's memory, behind a thin typed surface.
#include <fmt/core.h>

#include "numeric/cuda/executor.hpp"
#include "products/csr.hpp"
#include "products/engine.hpp"
#include "solver/public_call.hpp"

namespace corbel {
namespace products {
namespace {

/// A sparse matrix on a back end.
struct StoredCsr {
  StoredCsr(Backend& backend, Pattern taken)
      : pattern(std::move(taken)),
        rows(backend.prepare(pattern)),
        values(backend),
        sources(backend) {}

  Pattern pattern;
  std::unique_ptr<SparseRows> rows;
  Workspace values;
  /// Of a transpose: the place of each value in the original, and whether they have changed since.
  Workspace sources;
  bool stale = true;
};

Device device_for(const ProductOptions& options, const void* values) {
  if (options.device != Device::automatic) return options.device;
  return cuda::is_device_memory(values) ? Device::gpu : Device::cpu;
}

}  // namespace

class Resident {
 public:
  Resident(ScalarType type, const GivenCsr& a, const void* values, Offset count,
           const ProductOptions& options)
      : Resident(type, a.rows, a.columns, values, options) {
    guarded([&] {
      sparse_.emplace(engine_.backend(), take_csr(a, settled(options)));
      set_values(values, count);
    });
  }

  Resident(ScalarType type, const Region& a, const ProductOptions& options)
      : Resident(type, a.rows.count, a.columns.count, a.data, options) {
    guarded([&] {
      check_input(a, "A");
      dense_ = make_room(engine_.backend(), dense_values_, a, true);
    });
  }

  void set_values(const void* values, Offset count) {
    if (!sparse_) throw InputError("only a sparse matrix takes new values; make a new dense one");
    if (count != sparse_->pattern.size() || (count > 0 && values == nullptr)) {
      throw InputError(fmt::format("A has {} entries, so it needs as many values, but it has {}",
                                   sparse_->pattern.size(), values != nullptr ? count : 0));
    }
    sparse_->values.assign(static_cast<const std::byte*>(values), count * type_.bytes());
    if (transpose_) transpose_->stale = true;
  }

  void multiply(const GivenVectors& given) {
    given.check(rows, columns);
    if (given.y.empty()) return;
    engine_.staging().begin();
    const VectorTask task = engine_.stage(given);
    if (!sparse_ || given.alpha == 0.0) {
      engine_.multiply(operated(dense_, given.operation), task);
    } else {
      const StoredCsr& a = given.operation == Operation::none ? *sparse_ : transpose();
      a.rows->multiply(a.values.data(), task);
    }
    engine_.staging().end();
  }

  const Offset rows;
  const Offset columns;
  const Device device;

 private:
  Resident(ScalarType type, Offset row_count, Offset column_count, const void* values,
           const ProductOptions& options)
      : rows(row_count),
        columns(column_count),
        device(device_for(options, values)),
        type_(type),
        engine_(device, settled(options)),
        dense_{nullptr, type.bytes(), {rows, 1}, {columns, rows}} {}

  const StoredCsr& transpose() {
    Backend& backend = engine_.backend();
    const Offset count = sparse_->pattern.size();
    if (!transpose_) {
      TransposedCsr transposed = transpose_csr(sparse_->pattern, static_cast<Index>(columns));
      auto stored = std::make_unique<StoredCsr>(backend, std::move(transposed.pattern));
      stored->sources.assign(transposed.sources.data(), count);
      stored->values.reserve(count * type_.bytes());
      transpose_ = std::move(stored);
    }
    if (transpose_->stale) {
      backend.gather(type_, sparse_->values.data(),
                     static_cast<const Offset*>(transpose_->sources.data()), count,
                     transpose_->values.data());
      transpose_->stale = false;
    }
    return *transpose_;
  }

  ScalarType type_;
  Engine engine_;
  Workspace dense_values_{engine_.backend()};
  /// A sparse matrix has the shape alone, which serves when alpha is 0.
  Region dense_;
  std::optional<StoredCsr> sparse_;
  std::unique_ptr<StoredCsr> transpose_;
};

}  // namespace products

using namespace products;

template <Scalar T>
class ResidentMatrix<T>::Implementation : public Resident {
  using Resident::Resident;
};

template <Scalar T>
ResidentMatrix<T>::ResidentMatrix(const CsrView<T>& a, const ProductOptions& options)
    : implementation_(std::make_unique<Implementation>(
          scalar_type_of<T>, GivenCsr{a.rows, a.columns, a.offsets, a.indices, a.base},
          a.values.data(), std::ssize(a.values), options)) {}

template <Scalar T>
ResidentMatrix<T>::ResidentMatrix(const SparseMatrix<T>& a, const ProductOptions& options)
    : ResidentMatrix(CsrView<T>{a.rows, a.columns, a.offsets, a.indices, a.values}, options) {}

template <Scalar T>
ResidentMatrix<T>::ResidentMatrix(StridedView<const T> a, const ProductOptions& options)
    : implementation_(std::make_unique<Implementation>(scalar_type_of<T>, region_of(a), options)) {}

template <Scalar T>
ResidentMatrix<T>::ResidentMatrix(ResidentMatrix&&) noexcept = default;
template <Scalar T>
ResidentMatrix<T>& ResidentMatrix<T>::operator=(ResidentMatrix&&) noexcept = default;
template <Scalar T>
ResidentMatrix<T>::~ResidentMatrix() = default;

template <Scalar T>
auto ResidentMatrix<T>::implementation() const -> Implementation& {
  if (!implementation_) throw InputError("this matrix was moved from; assign one to it first");
  return *implementation_;
}

template <Scalar T>
void ResidentMatrix<T>::multiply(const VectorProduct<T>& product) {
  guarded([&] { implementation().multiply(GivenVectors(product)); });
}

template <Scalar T>
std::vector<T> ResidentMatrix<T>::multiply(std::span<const T> x, Operation operation) {
  std::vector<T> y(operation == Operation::none ? rows() : columns());
  multiply(
      {.x = {x.data(), std::ssize(x)}, .y = {y.data(), std::ssize(y)}, .operation = operation});
  return y;
}

template <Scalar T>
void ResidentMatrix<T>::set_values(std::span<const T> values) {
  implementation().set_values(values.data(), std::ssize(values));
}

template <Scalar T>
std::int64_t ResidentMatrix<T>::rows() const {
  return implementation().rows;
}

template <Scalar T>
std::int64_t ResidentMatrix<T>::columns() const {
  return implementation().columns;
}

template <Scalar T>
Device ResidentMatrix<T>::device() const {
  return implementation().device;
}

#define INSTANTIATE(T) template class ResidentMatrix<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
