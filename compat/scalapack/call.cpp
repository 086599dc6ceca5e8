#include "call.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <new>
#include <string>

#include "core/log.hpp"

namespace corbel::scalapack {
namespace {

constexpr int per_position = 100;
constexpr int context_field = 2;
constexpr int beyond_all_faults = 100 * per_position;

char to_upper(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

void store(dense::Scalars place, std::int64_t count) {
  // Rounded up, since the caller allocates that many.
  float single = static_cast<float>(count);
  if (static_cast<std::int64_t>(single) < count) single = std::nextafter(single, 2 * single);
  switch (place.type) {
    case dense::ScalarType::real_single:
      *static_cast<float*>(place.data) = single;
      break;
    case dense::ScalarType::real_double:
      *static_cast<double*>(place.data) = static_cast<double>(count);
      break;
    case dense::ScalarType::complex_single:
      *static_cast<std::complex<float>*>(place.data) = single;
      break;
    case dense::ScalarType::complex_double:
      *static_cast<std::complex<double>*>(place.data) = static_cast<double>(count);
      break;
  }
}

}  // namespace

Call::Call(std::string_view routine, const Matrix& a, int position, int* info)
    : routine_(routine), context_(a.descriptor->context), info_(info) {
  log_line(LogLevel::phase, "{} on a grid of {} x {}", routine, context_.rows, context_.columns);
  if (!context_.holds_this_rank()) refuse(position * per_position + context_field);
}

void Call::refuse(int code) { fault_ = fault_ == 0 ? code : std::min(fault_, code); }

dense::View Call::view(const Matrix& matrix, Size rows, Size columns, int position) {
  const Descriptor& d = *matrix.descriptor;
  if (!context_.holds_this_rank()) return {};
  if (d.context != context_.handle) {
    refuse(position * per_position + context_field);
    return {};
  }
  int info = 0;
  chk1mat_(&rows.value, &rows.position, &columns.value, &columns.position, matrix.first_row,
           matrix.first_column, &d.type, &position, &info);
  if (info != 0) {
    refuse(-info < per_position ? -info * per_position : -info);
    return {};
  }
  // ScaLAPACK lets a rank without columns give any stride, and an empty submatrix start anywhere.
  const std::int64_t stride = std::max<std::int64_t>(
      d.stride, dense::local_count(d.rows, d.row_block, context_.row, d.row_source, context_.rows));
  dense::View view{
      matrix.local,
      {d.rows, d.columns, d.row_block, d.column_block, d.row_source, d.column_source, stride}};
  if (rows.value == 0 || columns.value == 0) {
    return {matrix.local, {rows.value, columns.value, d.row_block, d.column_block}};
  }
  return view.part(*matrix.first_row - 1, *matrix.first_column - 1, rows.value, columns.value);
}

std::size_t Call::choice(const char* argument, std::string_view letters, int position) {
  const std::size_t place = letters.find(to_upper(*argument));
  if (place != std::string_view::npos) return place;
  refuse(position * per_position);
  return 0;
}

void Call::check_length(int length, int position) {
  is_query_ |= length == -1;
  if (length < 1 && !is_query_) refuse(position * per_position);
}

void Call::workspace(const Workspace& work, int position, std::int64_t asks_for) {
  check_length(*work.length, position);
  if (*work.length >= 1 || is_query_) store(work.first, asks_for);
}

void Call::workspace(int* work, const int* length, int position) {
  check_length(*length, position);
  if (*length >= 1 || is_query_) *work = 1;
}

void Call::run(const std::function<std::int64_t(dense::Grid&)>& work) noexcept {
  if (context_.holds_this_rank()) {
    std::array<int, 2> state{fault_ == 0 ? 0 : beyond_all_faults - fault_, is_query_};
    context_.take_largest(state.data(), state.size());
    fault_ = state[0] == 0 ? 0 : beyond_all_faults - state[0];
    is_query_ = state[1] != 0;
  }
  const int position = fault_ % per_position == 0 ? fault_ / per_position : fault_;
  *info_ = -position;
  if (position != 0) {
    std::string name(routine_);
    std::ranges::transform(name, name.begin(), to_upper);
    pxerbla_(&context_.handle, name.data(), &position, name.size());
    return;
  }
  if (is_query_) return;
  try {
    dense::Grid& grid = grid_of(context_);
    *info_ = static_cast<int>(work(grid));
    grid.release_workspace();
  } catch (const Error& error) {
    report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    report(Status::out_of_memory, "host memory ran out");
  } catch (const std::exception& error) {
    report(Status::interrupted, error.what());
  }
}

/// ScaLAPACK has no code for these, and prints its own failures too.
void Call::report(Status status, const char* message) noexcept {
  *info_ = -(beyond_all_faults + static_cast<int>(status));
  if ((context_.row == 0 && context_.column == 0) || status == Status::communication_failure) {
    std::fprintf(stderr, "Corbel's %.*s failed with INFO = %d: %s\n",
                 static_cast<int>(routine_.size()), routine_.data(), *info_, message);
  }
}

}  // namespace corbel::scalapack
