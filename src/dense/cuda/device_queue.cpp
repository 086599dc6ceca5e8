#include "dense/cuda/device_queue.hpp"

#include <fmt/core.h>

#include "dense/factor.hpp"

namespace corbel::cyclic {
namespace {

/// cuBLAS's herk has two thirds of its gemm's speed, so it gets only triangles up to this order.
constexpr Index largest_herk = 1024;
/// Larger ones have squares of this order on the diagonal, of which half is computed in vain.
constexpr Index diagonal_tile = 256;
/// From this many right-hand sides on, cuBLAS's trsm spends most of its time in its leaves.
constexpr Index least_lines_for_own_leaves = 256;

void check_status(int status, const char* routine) {
  if (status == 0) return;
  cudaGetLastError();
  throw DeviceError(
      fmt::format("{} failed with status {}; check the card and its free memory with "
                  "nvidia-smi, or solve on the CPU",
                  routine, status));
}

/// Ends a resource of the current GPU with `destroy`, whichever GPU is current by then.
template <class Resource, class Destroy>
std::shared_ptr<Resource> own(Resource* resource, Destroy destroy) {
  int device = 0;
  cudaGetDevice(&device);
  return {resource, [device, destroy](Resource* ended) {
            const cuda::DeviceScope scope(device);
            destroy(ended);
            cudaGetLastError();
          }};
}

std::shared_ptr<CUstream_st> make_stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  cudaStream_t stream = nullptr;
  cuda::check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "making a stream");
  cuda::check(
      cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
      "making a stream");
  return own(stream, [](cudaStream_t ended) { cudaStreamDestroy(ended); });
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  cuda::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return own(event, [](cudaEvent_t ended) { cudaEventDestroy(ended); });
}

std::shared_ptr<void> make_handle(const Vendor::Handles& library, const char* action,
                                  CUstream_st* stream) {
  Vendor::Handle handle = nullptr;
  check_status(library.create(&handle), action);
  std::shared_ptr<void> owned = own(handle, library.destroy);
  check_status(library.set_stream(handle, stream), action);
  return owned;
}

// The libraries number operations as Operation does.
int code(Operation operation) { return static_cast<int>(operation); }
int is_upper(Triangle triangle) { return triangle == Triangle::upper ? 1 : 0; }
int slot(Block a) { return static_cast<int>(a.type); }
int stride(Block a) { return static_cast<int>(std::max<Offset>(a.stride, a.rows)); }

}  // namespace

DeviceQueue::DeviceQueue(Priority priority)
    : stream_(make_stream(priority == Priority::high)),
      event_(make_event()),
      context_({.stream = stream_.get()}) {}

// A wait refers to the event as last recorded, so one event serves them all.
void DeviceQueue::wait_for(CUstream_st* other) {
  cuda::check(cudaEventRecord(event_.get(), other), "ordering streams");
  cuda::check(cudaStreamWaitEvent(stream(), event_.get(), 0), "ordering streams");
}

// The context copies between any two kinds of memory.
void DeviceQueue::upload(Block host, Block to) {
  const Offset size = size_of(to.type);
  context_.copy(to.data, stride(to) * size, host.data, stride(host) * size, to.rows * size,
                to.columns);
}

void DeviceQueue::download(Block from, Block host) {
  if (from.empty()) return;
  upload(from, host);
  finish();
}

Vendor::Handle DeviceQueue::blas() {
  if (!blas_) blas_ = make_handle(vendor_.blas, "starting cuBLAS", stream());
  return blas_.get();
}

Vendor::Handle DeviceQueue::solver() {
  if (!solver_) solver_ = make_handle(vendor_.solver, "starting cuSOLVER", stream());
  return solver_.get();
}

void DeviceQueue::run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a,
                           Block b, Number beta, Block c) {
  check_status(vendor_.gemm[slot(c)](blas(), code(a_operation), code(b_operation), c.rows,
                                     c.columns, a_operation == as_is ? a.columns : a.rows,
                                     Factor(c.type, alpha), a.data, stride(a), b.data, stride(b),
                                     Factor(c.type, beta), c.data, stride(c)),
               "cuBLAS's gemm");
}

// A triangle is two of half its order and a square. The squares of one size lie at equal distances,
// so they make one batch, which fills the card as a single product would.
void DeviceQueue::herk_by_squares(Triangle triangle, Operation operation, double alpha, Block a,
                                  Block c) {
  const bool by_rows = operation == as_is;
  const Operation mirrored = by_rows ? adjoint : as_is;
  const auto lines = [&](Index first, Index count) {
    return by_rows ? a.row_range(first, count) : a.column_range(first, count);
  };
  const auto multiply = [&](Index row, Index column, Number beta, Block first_target,
                            Offset target_step, Index count, Offset distance) {
    const Offset step = by_rows ? distance : distance * a.stride;
    check_status(
        vendor_.gemm_batch[slot(c)](blas(), code(operation), code(mirrored), first_target.rows,
                                    first_target.columns, by_rows ? a.columns : a.rows,
                                    Factor(c.type, alpha), lines(row, 1).data, stride(a), step,
                                    lines(column, 1).data, stride(a), step, Factor(c.type, beta),
                                    first_target.data, stride(first_target), target_step, count),
        "cuBLAS's batched gemm");
  };
  const auto beside_diagonal = [&](Index first, Index half, Index rest, Index count) {
    const bool lower = triangle == Triangle::lower;
    const Index row = lower ? first + half : first;
    const Index column = lower ? first : first + half;
    const Offset distance = Offset{half} + rest;
    multiply(row, column, 1, c.part(row, column, lower ? rest : half, lower ? half : rest),
             distance * (c.stride + 1), count, distance);
  };

  const Index tiles = c.rows / diagonal_tile;
  const Index tiled = tiles * diagonal_tile;
  Block squares{nullptr, c.type, diagonal_tile, tiled};
  squares.data = work_.reserve(squares.bytes());
  multiply(0, 0, 0, squares.column_range(0, diagonal_tile), Offset{diagonal_tile} * diagonal_tile,
           tiles, diagonal_tile);
  add_to_diagonal_tiles(triangle, squares, c);
  const Index left_over = c.rows - tiled;
  if (left_over > 0) {
    run_herk(triangle, operation, alpha, lines(tiled, left_over),
             c.part(tiled, tiled, left_over, left_over));
  }
  for (Index half = diagonal_tile; half < c.rows; half *= 2) {
    const Index pairs = c.rows / half / 2;
    const Index paired = pairs * 2 * half;
    if (pairs > 0) beside_diagonal(0, half, half, pairs);
    if (c.rows - paired > half) beside_diagonal(paired, half, c.rows - paired - half, 1);
  }
}

void DeviceQueue::run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) {
  if (c.rows > largest_herk) return herk_by_squares(triangle, operation, alpha, a, c);
  check_status(vendor_.herk[slot(c)](blas(), is_upper(triangle), code(operation), c.rows,
                                     operation == as_is ? a.columns : a.rows, Factor(c.type, alpha),
                                     a.data, stride(a), Factor(c.type, 1), c.data, stride(c)),
               "cuBLAS's herk");
}

void DeviceQueue::run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal,
                           Block a, Block b) {
  const bool left = side == Side::left;
  if ((left ? b.columns : b.rows) < least_lines_for_own_leaves) {
    return check_status(
        vendor_.trsm[slot(b)](blas(), left ? 0 : 1, is_upper(triangle), code(operation),
                              diagonal == Diagonal::unit ? 1 : 0, b.rows, b.columns,
                              Factor(b.type, 1), a.data, stride(a), b.data, stride(b)),
        "cuBLAS's trsm");
  }
  const Index leaf = leaf_order(size_of(b.type));
  if (a.rows <= leaf) return solve_leaf(side, triangle, operation, diagonal, a, b);

  const Index half = ((a.rows - 1) / leaf + 1) / 2 * leaf;
  const Index rest = a.rows - half;
  const bool lower = triangle == Triangle::lower;
  const Block between = lower ? a.part(half, 0, rest, half) : a.part(0, half, half, rest);
  std::pair first{a.part(0, 0, half, half), left ? b.row_range(0, half) : b.column_range(0, half)};
  std::pair second{a.part(half, half, rest, rest),
                   left ? b.row_range(half, rest) : b.column_range(half, rest)};
  const bool acts_as_lower = lower == (operation == as_is);
  if (acts_as_lower != left) std::swap(first, second);
  const auto& [first_corner, known] = first;
  const auto& [second_corner, unknown] = second;
  run_trsm(side, triangle, operation, diagonal, first_corner, known);
  run_gemm(left ? operation : as_is, left ? as_is : operation, -1, left ? between : known,
           left ? known : between, 1, unknown);
  run_trsm(side, triangle, operation, diagonal, second_corner, unknown);
}

// Growing waits for the card. Panels shrink, so it happens at the start of a factorization.
int DeviceQueue::reserve_work(const Vendor::Four<Vendor::WorkSize>& size, int m_or_upper, Block a) {
  int elements = 0;
  check_status(size[slot(a)](solver(), m_or_upper, a.columns, a.data, stride(a), &elements),
               "cuSOLVER's workspace query");
  // getrf is not told the size, and would write far beyond a short workspace.
  if (elements < 0) {
    throw DeviceError(fmt::format(
        "a panel of {} rows needs more workspace than cuSOLVER can count; solve on the CPU",
        a.rows));
  }
  work_.reserve(std::max(elements, 1) * size_of(a.type));
  return elements;
}

void DeviceQueue::run_potrf(Triangle triangle, Block a, Block info) {
  const int size = reserve_work(vendor_.potrf_size, is_upper(triangle), a);
  check_status(vendor_.potrf[slot(a)](solver(), is_upper(triangle), a.rows, a.data, stride(a),
                                      work_.data(), size, info.as<int>()),
               "cuSOLVER's potrf");
}

void DeviceQueue::run_getrf(Block a, Block pivots) {
  reserve_work(vendor_.getrf_size, a.rows, a);
  check_status(vendor_.getrf[slot(a)](solver(), a.rows, a.columns, a.data, stride(a), work_.data(),
                                      pivots.as<int>(), unread_info_.reserve(1)),
               "cuSOLVER's getrf");
}

void DeviceQueue::run_geqrf(Block a, Block tau) {
  const int size = reserve_work(vendor_.geqrf_size, a.rows, a);
  check_status(vendor_.geqrf[slot(a)](solver(), a.rows, a.columns, a.data, stride(a), tau.data,
                                      work_.data(), size, unread_info_.reserve(1)),
               "cuSOLVER's geqrf");
}

}  // namespace corbel::cyclic
