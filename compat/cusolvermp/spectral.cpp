// Eigenvalues and singular values. The caller's workspace is not used.
#include <corbel/spectral.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "call.hpp"

using namespace corbel;
using namespace corbel::cusolvermp;

struct cusolverMpGesvdDescriptor {  // NOLINT(readability-identifier-naming)
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  int wants_residual = 0;
  double norm = unknown;
  double reciprocal_condition = unknown;
  int64_t values = 0;
};

namespace {

std::optional<dense::View> vectors(const Call& call, cusolverEigMode_t job, const Matrix& matrix,
                                   int64_t rows, int64_t columns) {
  if (job == CUSOLVER_EIG_MODE_NOVECTOR) return std::nullopt;
  if (job == CUSOLVER_EIG_MODE_VECTOR) return call.view(matrix, rows, columns);
  throw InputError("the job must be CUSOLVER_EIG_MODE_VECTOR or CUSOLVER_EIG_MODE_NOVECTOR");
}

/// Older clients ask for vectors with 'Z'.
cusolverEigMode_t job_of(char letter) {
  if (letter == 'N' || letter == 'n') return CUSOLVER_EIG_MODE_NOVECTOR;
  if (std::string_view("VvZz").find(letter) != std::string_view::npos)
    return CUSOLVER_EIG_MODE_VECTOR;
  throw InputError("the job must be 'V' or 'N'");
}

dense::Pencil to_pencil(cusolverEigType_t pencil) {
  if (pencil == CUSOLVER_EIG_TYPE_1) return dense::Pencil::ax_bx;
  if (pencil == CUSOLVER_EIG_TYPE_2) return dense::Pencil::abx;
  if (pencil == CUSOLVER_EIG_TYPE_3) return dense::Pencil::bax;
  throw InputError("the type of the problem must be CUSOLVER_EIG_TYPE_1, 2 or 3");
}

template <class Real>
void summarize(const Call& call, const void* values, int64_t count,
               cusolverMpGesvdDescriptor& summary) {
  std::vector<Real> host(count);
  copy(host.data(), values, count * sizeof(Real), call.stream);
  summary.values = count;
  summary.norm = 0;
  for (const double value : host) summary.norm = std::hypot(summary.norm, value);
  summary.reciprocal_condition = summary.norm > 0 ? double{host.back()} / host.front() : 0;
}

}  // namespace

cusolverStatus_t cusolverMpSyevd(cusolverMpHandle_t handle, const char* job,
                                 cublasFillMode_t triangle, int64_t n, void* a, int64_t ia,
                                 int64_t ja, cusolverMpMatrixDescriptor_t a_layout, void* values,
                                 void* z, int64_t iz, int64_t jz,
                                 cusolverMpMatrixDescriptor_t z_layout, cudaDataType_t type, void*,
                                 size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    dense::syevd(call.grid, to_triangle(triangle), call.view(matrix, n, n), call.reals(values),
                 vectors(call, job_of(required(job, "job")), {z, iz, jz, z_layout}, n, n));
    return 0;
  });
}

cusolverStatus_t cusolverMpSygvd(cusolverMpHandle_t handle, cusolverEigType_t pencil,
                                 cusolverEigMode_t job, cublasFillMode_t triangle, int64_t n,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                 int64_t jb, cusolverMpMatrixDescriptor_t b_layout, void* values,
                                 void* z, int64_t iz, int64_t jz,
                                 cusolverMpMatrixDescriptor_t z_layout, cudaDataType_t type, void*,
                                 size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    const int64_t minor =
        dense::sygvd(call.grid, to_pencil(pencil), to_triangle(triangle), call.view(matrix, n, n),
                     call.view({b, ib, jb, b_layout}, n, n), call.reals(values),
                     vectors(call, job, {z, iz, jz, z_layout}, n, n));
    return minor == 0 ? 0 : n + minor;
  });
}

cusolverStatus_t cusolverMpGesvd(cusolverMpHandle_t handle, cusolverMpGesvdDescriptor_t summary,
                                 cusolverEigMode_t u_job, cusolverEigMode_t vt_job, int64_t m,
                                 int64_t n, void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* values, void* u,
                                 int64_t iu, int64_t ju, cusolverMpMatrixDescriptor_t u_layout,
                                 void* vt, int64_t ivt, int64_t jvt,
                                 cusolverMpMatrixDescriptor_t vt_layout, cudaDataType_t type, void*,
                                 size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    const int64_t k = std::min(m, n);
    dense::gesvd(call.grid, call.view(matrix, m, n), call.reals(values),
                 vectors(call, u_job, {u, iu, ju, u_layout}, m, k),
                 vectors(call, vt_job, {vt, ivt, jvt, vt_layout}, k, n));
    if (summary != nullptr) {
      const bool is_single = call.reals(values).type == dense::ScalarType::real_single;
      (is_single ? summarize<float> : summarize<double>)(call, values, k, *summary);
    }
    return 0;
  });
}

cusolverStatus_t cusolverMpGesvdDescriptorCreate(cusolverMpGesvdDescriptor_t* summary) {
  return guard(__func__, [&] {
    required(summary, "summary") = nullptr;
    *summary = new cusolverMpGesvdDescriptor;
  });
}

cusolverStatus_t cusolverMpGesvdDescriptorDestroy(cusolverMpGesvdDescriptor_t summary) {
  return guard(__func__, [&] { delete summary; });
}

cusolverStatus_t cusolverMpGesvdDescriptorSetAttribute(
    cusolverMpGesvdDescriptor_t summary, cusolverMpGesvdDescriptorAttribute_t attribute,
    const void* value, size_t bytes) {
  return guard(__func__, [&] {
    if (attribute != CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_COMPUTE_RESIDUAL ||
        bytes != sizeof(int)) {
      throw InputError("only COMPUTE_RESIDUAL, an int, can be set");
    }
    required(summary, "summary").wants_residual = required(static_cast<const int*>(value), "value");
  });
}

cusolverStatus_t cusolverMpGesvdDescriptorGetAttribute(
    cusolverMpGesvdDescriptor_t summary, cusolverMpGesvdDescriptorAttribute_t attribute,
    void* value, size_t bytes, size_t* written) {
  return guard(__func__, [&] {
    const cusolverMpGesvdDescriptor& found = required(summary, "summary");
    const auto give = [&](auto number) {
      if (written != nullptr) *written = sizeof(number);
      if (value == nullptr || bytes < sizeof(number))
        throw InputError("the value has too little room");
      std::memcpy(value, &number, sizeof(number));
    };
    switch (attribute) {
      case CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_COMPUTE_RESIDUAL:
        return give(found.wants_residual);
      case CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_A_NORM_FROBENIUS:
        return give(found.norm);
      case CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_RCOND:
        return give(found.reciprocal_condition);
      case CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_RESIDUAL_FROBENIUS_ESTIMATE:
        return give(found.unknown);
      case CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_NUM_SINGULAR_FOUND:
        return give(found.values);
    }
    throw InputError("there is no such attribute");
  });
}
