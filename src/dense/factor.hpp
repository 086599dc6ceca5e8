// A number in the form that BLAS reads for a scalar type.
#pragma once

#include "dense/matrix.hpp"

namespace corbel::cyclic {

/// A real routine, or herk, reads only the real part, which comes first.
class Factor {
 public:
  Factor(Type type, Number value)
      : wide_(value), narrow_(value), is_single_(real_type(type) == Type::real_single) {}

  operator const void*() const { return is_single_ ? static_cast<const void*>(&narrow_) : &wide_; }

 private:
  alignas(16) Number wide_;
  alignas(8) std::complex<float> narrow_;
  bool is_single_;
};

}  // namespace corbel::cyclic
