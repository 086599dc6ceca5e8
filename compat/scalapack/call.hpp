// One call of a ScaLAPACK routine: its arguments are checked and reported as ScaLAPACK does it.
#pragma once

#include <corbel/dense.hpp>

#include <cstdint>
#include <functional>
#include <string_view>

#include "blacs.hpp"

namespace corbel::scalapack {

/// The four arguments that stand for a submatrix.
struct Matrix {
  dense::Scalars local;
  const int* first_row;
  const int* first_column;
  const Descriptor* descriptor;
};

/// A number of rows or columns. Positions are those among the routine's arguments, from 1.
struct Size {
  int value;
  int position;
};

/// WORK, RWORK or IWORK. Corbel uses none of them.
struct Workspace {
  dense::Scalars first;
  const int* length;
};

class Call {
 public:
  /// `position` is that of A's descriptor.
  Call(std::string_view routine, const Matrix& a, int position, int* info);

  dense::View view(const Matrix& matrix, Size rows, Size columns, int position);
  /// The place in `letters` of the argument's first letter, in either case.
  std::size_t choice(const char* argument, std::string_view letters, int position);
  /// Answers a query with `asks_for`, and accepts any length of 1 or more.
  void workspace(const Workspace& work, int position, std::int64_t asks_for = 1);
  void workspace(int* work, const int* length, int position);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] bool is_sound() const { return fault_ == 0; }

  /// Unless an argument is bad on some rank, or this is a query, sets INFO to what `work` returns.
  void run(const std::function<std::int64_t(dense::Grid&)>& work) noexcept;

 private:
  void refuse(int code);
  void check_length(int length, int position);
  void report(Status status, const char* message) noexcept;

  std::string_view routine_;
  Context context_;
  int* info_;
  int fault_ = 0;  ///< 100 x the position of the first bad argument, plus its field if it has any
  bool is_query_ = false;
};

}  // namespace corbel::scalapack
