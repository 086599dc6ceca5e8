// The Multiplier: chooses the device, and takes each call through checks, staging and an engine.
#include <fmt/core.h>

#include "numeric/cuda/executor.hpp"
#include "products/configurations.hpp"
#include "products/engine.hpp"
#include "products/matmul_intake.hpp"
#include "solver/public_call.hpp"

namespace corbel {

using namespace products;

namespace {

bool has_entries(const Matmul& product) { return !region_of(product.d, product.batch).empty(); }

/// What the caller calls the rows of the Gemm's D.
const char* name_of_rows(const Gemm& given) {
  return given.d.column_stride == 1 ? "row" : "column";
}

}  // namespace

class Multiplier::Implementation {
 public:
  explicit Implementation(const ProductOptions& options) : options_(settled(options)) {}

  MatmulConfiguration matmul(const Matmul& product) {
    Engine& engine = begin(product);
    MatmulConfiguration configuration = configure(engine, product);
    if (!has_entries(product)) return configuration;
    const Gemm given = take_matmul(product, &engine.staging(), Result::written);
    configuration.cluster = engine.multiply(with_row_major_result(given), configuration,
                                            product.verify ? name_of_rows(given) : nullptr);
    engine.staging().end();
    if (product.verify) engine.backend().finish();
    return configuration;
  }

  std::vector<MatmulConfiguration> candidates(const Matmul& product) {
    return list_configurations(begin(product).backend().card(), outline(product),
                               options_.largest_cluster);
  }

  double time(const Matmul& product, int repeats) {
    if (repeats < 1) {
      throw InputError(fmt::format("the number of repeats is {}; it must be positive", repeats));
    }
    Engine& engine = begin(product);
    const MatmulConfiguration configuration = configure(engine, product);
    if (!has_entries(product)) return 0;
    Gemm gemm = take_matmul(product, &engine.staging(), Result::ignored);
    Workspace room(engine.backend());
    const Region d = make_room(engine.backend(), room, region_of(gemm.d, gemm.batch), false);
    gemm.d = operand_of(with_unit_stride(d), gemm.d.type);
    gemm = with_row_major_result(gemm);
    engine.multiply(gemm, configuration);
    const double seconds = engine.backend().seconds([&] {
      for (int k = 0; k < repeats; ++k) engine.multiply(gemm, configuration);
    });
    return seconds / repeats;
  }

  void verify(const Matmul& product) {
    Engine& engine = begin(product);
    if (product.activation != Activation::identity || is_in_place(product)) {
      throw InputError(
          "checksums cannot see through an activation, or recall a C that D has replaced; set "
          "`verify` in the product instead");
    }
    if (!has_entries(product)) return;
    const Gemm given = take_matmul(product, &engine.staging(), Result::read);
    engine.verify(with_row_major_result(given), name_of_rows(given));
  }

  void gemv(const Region& a, const GivenVectors& given) {
    check_input(a, "A");
    check_unit_stride(a, "A");
    given.check(a.rows.count, a.columns.count);
    check_apart(given.y, "Y", a, "A");
    Engine& engine = begin({a.data});
    if (given.y.empty()) return;
    const Region matrix = engine.staging().input(a);
    engine.multiply(operated(matrix, given.operation), engine.stage(given));
    engine.staging().end();
  }

 private:
  static Gemm outline(const Matmul& product) {
    return with_row_major_result(take_matmul(product, nullptr, Result::ignored));
  }

  MatmulConfiguration configure(Engine& engine, const Matmul& product) const {
    const Card card = engine.backend().card();
    const int cap = options_.largest_cluster;
    return product.configuration
               ? adapt_configuration(card, outline(product), cap, *product.configuration)
               : engine.choose(outline(product), cap);
  }

  Engine& begin(const Matmul& product) {
    check_matmul(product);
    return begin({product.a.data, product.b.data, product.d.data});
  }

  /// The engine for a call on these matrices.
  Engine& begin(std::initializer_list<const void*> matrices) {
    bool on_gpu = options_.device == Device::gpu;
    if (options_.device == Device::automatic) {
      for (const void* matrix : matrices) on_gpu = on_gpu || cuda::is_device_memory(matrix);
    }
    std::optional<Engine>& engine = on_gpu ? gpu_ : cpu_;
    if (!engine) engine.emplace(on_gpu ? Device::gpu : Device::cpu, options_);
    engine->staging().begin();
    return *engine;
  }

  ProductOptions options_;
  std::optional<Engine> cpu_;
  std::optional<Engine> gpu_;
};

Multiplier::Multiplier(const ProductOptions& options)
    : implementation_(std::make_unique<Implementation>(options)) {}
Multiplier::Multiplier(Multiplier&&) noexcept = default;
Multiplier& Multiplier::operator=(Multiplier&&) noexcept = default;
Multiplier::~Multiplier() = default;

Multiplier::Implementation& Multiplier::implementation() const {
  if (!implementation_) throw InputError("this Multiplier was moved from; assign one to it first");
  return *implementation_;
}

MatmulConfiguration Multiplier::matmul(const Matmul& product) {
  MatmulConfiguration ran;
  guarded([&] { ran = implementation().matmul(product); });
  return ran;
}

std::vector<MatmulConfiguration> Multiplier::candidates(const Matmul& product) {
  std::vector<MatmulConfiguration> list;
  guarded([&] { list = implementation().candidates(product); });
  return list;
}

double Multiplier::time(const Matmul& product, int repeats) {
  double seconds = 0;
  guarded([&] { seconds = implementation().time(product, repeats); });
  return seconds;
}

void Multiplier::verify(const Matmul& product) {
  guarded([&] { implementation().verify(product); });
}

template <Scalar T>
void Multiplier::gemv(std::type_identity_t<StridedView<const T>> a,
                      const VectorProduct<T>& product) {
  guarded([&] { implementation().gemv(region_of(a), GivenVectors(product)); });
}

#define INSTANTIATE(T) \
  template void Multiplier::gemv<T>(StridedView<const T>, const VectorProduct<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
