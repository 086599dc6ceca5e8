// The memory that a strided array covers: checking it, comparing it, and copying it.
#pragma once

#include <array>
#include <limits>

#include "products/backend.hpp"

namespace corbel::products {

/// Kernels round a dimension up to whole tiles in 32 bits.
inline constexpr Offset largest_dimension = std::numeric_limits<Index>::max() - 1023;

struct Region {
  struct Axis {
    Offset count = 1;
    Offset stride = 0;  ///< in elements
  };

  const void* data = nullptr;
  int element_bytes = 1;
  Axis rows{};
  Axis columns{};
  Axis batch{};
  int alignment = element_bytes;  ///< half of that for a complex number

  [[nodiscard]] bool empty() const {
    return rows.count == 0 || columns.count == 0 || batch.count == 0;
  }
};

/// Throws InputError unless the region can be read. The matrices of a batch may overlap.
void check_input(const Region& region, const char* name);
/// Throws InputError unless, beyond that, every entry has a place of its own.
void check_output(const Region& region, const char* name);
/// Throws InputError if two checked regions share a byte. They may interleave, as blocks of one
/// matrix do.
void check_apart(const Region& output, const char* output_name, const Region& input,
                 const char* input_name);

/// Throws InputError unless one of a checked matrix's strides is 1, or does not matter.
void check_unit_stride(const Region& region, const char* name);
/// The same entries, with strides that do not matter set as BLAS would have them.
Region with_unit_stride(Region region);

/// A copy without gaps in the workspace, in the same order. It is left unset unless `filled`.
Region make_room(Backend& backend, Workspace& workspace, const Region& region, bool filled);
void copy_region(Backend& backend, const Region& to, const Region& from);

/// Brings the arrays of one call to a back end's memory, where they are not there already.
class Staging {
 public:
  explicit Staging(Backend& backend) : backend_(backend) {}

  void begin();
  Region input(const Region& region);
  /// The call's one output. Its present entries are brought too if `filled`.
  Region output(const Region& region, bool filled);
  /// Hands the output back, and waits if anything was copied.
  void end();

 private:
  Region bring(const Region& region, bool filled);

  Backend& backend_;
  std::vector<Workspace> rooms_;
  std::size_t used_ = 0;
  Region given_output_;
  Region output_;
};

template <class Void>
Region region_of(const MatmulOperand<Void>& a, Offset batch) {
  return {a.data,
          bytes_of(a.type),
          {a.rows, a.row_stride},
          {a.columns, a.column_stride},
          {batch, a.batch_stride}};
}

template <class T>
Region region_of(const StridedView<T>& a) {
  return {a.data, sizeof(T), {a.rows, a.row_stride}, {a.columns, a.column_stride}, {}, alignof(T)};
}

inline MatmulOutput operand_of(const Region& a, Element type) {
  return {const_cast<void*>(a.data), type,          a.rows.count, a.columns.count, a.rows.stride,
          a.columns.stride,          a.batch.stride};
}

inline StridedView<void> view_of(const Region& a) {
  return {const_cast<void*>(a.data), a.rows.count, a.columns.count, a.rows.stride,
          a.columns.stride};
}

}  // namespace corbel::products
