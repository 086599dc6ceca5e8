#include "products/matmul_intake.hpp"

#include <tuple>

#include <fmt/core.h>

#include "numeric/cuda/executor.hpp"

namespace corbel {
namespace products {
namespace {

void check_known(Element type, const char* name) {
  if (type < Element::f64 || type > Element::e5m2) {
    throw InputError(
        fmt::format("the type of {} is {}; it must be f64, f32, f16, bf16, e4m3 or e5m2", name,
                    static_cast<int>(type)));
  }
}

void check_types(const Matmul& product) {
  const Element a = product.a.type;
  const Element b = product.b.type;
  check_known(a, "A");
  check_known(b, "B");
  if (a != b && bytes_of(a) + bytes_of(b) != 2) {
    throw InputError(
        fmt::format("A is {} and B is {}; they must have one type, or both be of 8 bits",
                    to_string(a), to_string(b)));
  }
  const auto check_beside = [&](Element type, const char* name) {
    check_known(type, name);
    if (sum_type(type) != sum_type(a)) {
      throw InputError(fmt::format("A is {} and {} is {}; either every operand is f64, or none is",
                                   to_string(a), name, to_string(type)));
    }
  };
  check_beside(product.d.type, "D");
  if (product.beta != 0) check_beside(product.c.type, "C");
  if (product.bias.data != nullptr) check_beside(product.bias.type, "the bias");
}

Region bias_region(const Matmul& product) {
  const Bias& bias = product.bias;
  return {
      bias.data, bytes_of(bias.type), {bias.per_column ? product.d.columns : product.d.rows, 1}};
}

Region scale_region(const float* scale) { return {scale, sizeof(float)}; }

/// x as a float whose last bit is set if that is inexact. Rounding it to a narrower format then
/// gives what rounding x would, where the nearest float could land on a tie that x is not.
float rounded_to_odd(double x) {
  const auto nearest = static_cast<float>(x);
  if (nearest == x || !std::isfinite(nearest)) return nearest;
  const unsigned truncated =
      same_bits<unsigned>(nearest) - (std::abs(nearest) > std::abs(x) ? 1 : 0);
  return same_bits<float>(truncated | 1);
}

}  // namespace

bool is_in_place(const Matmul& product) {
  if (product.beta == 0 || product.c.data != product.d.data) return false;
  const Region c = with_unit_stride(region_of(product.c, product.batch));
  const Region d = with_unit_stride(region_of(product.d, product.batch));
  return c.element_bytes == d.element_bytes && c.rows.stride == d.rows.stride &&
         c.columns.stride == d.columns.stride && c.batch.stride == d.batch.stride;
}

void check_matmul(const Matmul& product) {
  const auto& [a, b, c, d] = std::tie(product.a, product.b, product.c, product.d);
  check_types(product);
  if (product.batch < 0 || product.batch > largest_dimension) {
    throw InputError(fmt::format("the batch has {} products; it must have from 0 to {}",
                                 product.batch, largest_dimension));
  }
  if (product.activation < Activation::identity || product.activation > Activation::gelu) {
    throw InputError(fmt::format("the activation is {}; it must be identity, relu or gelu",
                                 static_cast<int>(product.activation)));
  }
  if (a.columns != b.rows || a.rows != d.rows || b.columns != d.columns) {
    throw InputError(fmt::format(
        "A is {} x {}, B is {} x {} and D is {} x {}; they must be m x k, k x n and m x n", a.rows,
        a.columns, b.rows, b.columns, d.rows, d.columns));
  }
  if (product.beta != 0 && (c.rows != d.rows || c.columns != d.columns)) {
    throw InputError(fmt::format("beta is {}, so C must be {} x {} as D is, but it is {} x {}",
                                 product.beta, d.rows, d.columns, c.rows, c.columns));
  }
  const Region result = region_of(d, product.batch);
  check_output(result, "D");
  check_unit_stride(result, "D");
  const auto check_read = [&](const Region& region, const char* name) {
    check_input(region, name);
    check_unit_stride(region, name);
    check_apart(result, "D", region, name);
  };
  check_read(region_of(a, product.batch), "A");
  check_read(region_of(b, product.batch), "B");
  if (product.beta != 0 && !is_in_place(product)) check_read(region_of(c, product.batch), "C");
  if (product.bias.data != nullptr) check_read(bias_region(product), "the bias");
  for (const float* scale : {product.scale_a, product.scale_b, product.scale_d}) {
    if (scale != nullptr) check_read(scale_region(scale), "a scale");
  }
}

Gemm take_matmul(const Matmul& product, Staging* staging, Result result) {
  const auto bring = [&](const Region& region) {
    return staging != nullptr ? staging->input(region) : region;
  };
  const auto operand = [&](MatmulInput given) -> MatmulInput {
    const Region region = with_unit_stride(region_of(given, product.batch));
    return operand_of(with_unit_stride(bring(region)), given.type);
  };
  const auto factor = [&](MatmulInput given) {
    if (product.alpha == 0) given.columns = 0;
    return operand(given);
  };
  const auto scale = [&](const float* given) {
    return static_cast<const float*>(bring(scale_region(given)).data);
  };
  const bool rounds = product.tf32 && product.a.type == Element::f32;
  Gemm gemm{.left = factor(product.a),
            .right = factor(product.b.transposed()),
            .alpha = product.alpha,
            .beta = product.beta,
            .batch = product.batch,
            .activation = product.activation,
            .arithmetic = rounds ? Arithmetic::tf32 : Arithmetic::plain,
            .scale_a = scale(product.scale_a),
            .scale_b = scale(product.scale_b),
            .scale_d = scale(product.scale_d)};
  if (product.beta != 0) gemm.c = operand(product.c);
  if (product.bias.data != nullptr) {
    const bool per_column = product.bias.per_column;
    gemm.bias = {bring(bias_region(product)).data,
                 product.bias.type,
                 product.d.rows,
                 product.d.columns,
                 per_column ? 0 : 1,
                 per_column ? 1 : 0};
  }
  Region d = with_unit_stride(region_of(product.d, product.batch));
  if (result == Result::written) d = staging->output(d, false);
  if (result == Result::read) d = bring(d);
  gemm.d = operand_of(with_unit_stride(d), product.d.type);
  return gemm;
}

}  // namespace products

const char* to_string(Element type) noexcept {
  constexpr const char* names[] = {"f64", "f32", "f16", "bf16", "e4m3", "e5m2"};
  return type >= Element::f64 && type <= Element::e5m2 ? names[static_cast<int>(type)] : "unknown";
}

void convert_elements(const void* from, Element from_type, void* to, Element to_type,
                      std::int64_t count) {
  using namespace products;
  check_known(from_type, "the source");
  check_known(to_type, "the result");
  if (count < 0 || (count > 0 && (from == nullptr || to == nullptr))) {
    throw InputError(fmt::format(
        "{} numbers cannot be converted: the count is negative, or an array is null", count));
  }
  if (count > 0 && (cuda::is_device_memory(from) || cuda::is_device_memory(to))) {
    throw InputError("numbers are converted in host memory only; copy them there first");
  }
  check_apart({to, bytes_of(to_type), {count, 1}}, "the result",
              {from, bytes_of(from_type), {count, 1}}, "the source");
  for (Offset k = 0; k < count; ++k) {
    const auto value = load_element<double>(from, from_type, k);
    store_element(to, to_type, k, bytes_of(to_type) < 4 ? rounded_to_odd(value) : value);
  }
}

}  // namespace corbel
