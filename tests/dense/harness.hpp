// Runs a test on grids of many shapes, in all scalar types, with random layouts.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <gtest/gtest.h>

#include "dense/mesh.hpp"
#include "dense/reference.hpp"
#include "support/random.hpp"

namespace corbel::test {

enum class Target {
  cpu,
  late,      ///< see late_backend.hpp
  emulator,  ///< few cases, since it is slow
  gpu,       ///< the ranks share the GPUs
  mpi,       ///< the CPU, on the launcher's ranks
};
inline Target target = Target::cpu;
/// The ranks that the launcher started. Without them, ranks are threads.
inline std::optional<Communicator> launched;

/// One rank's view of a test case. All ranks draw the same random numbers.
struct Case {
  dense::Grid& grid;
  cyclic::Type type;
  Random random;
  /// No size needs to be larger. The first cases of a sweep have 0 and 1.
  Index largest;

  [[nodiscard]] cyclic::Mesh& mesh() const { return cyclic::Mesh::of(grid); }
  [[nodiscard]] int rank() const { return mesh().all().rank(); }
  [[nodiscard]] bool is_complex() const { return is_complex_type(type); }
  [[nodiscard]] double epsilon() const;

  /// Up to `largest`, and mostly above a quarter of it.
  Index size();
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random.below(static_cast<Index>(choices.size()))];
  }
  Operation operation() { return one_of({cyclic::as_is, cyclic::transposed, cyclic::adjoint}); }
  /// Parts in [-1, 1], which the type holds exactly.
  Number number();
  Plain matrix(Index rows, Index columns);
  Plain positive_definite(Index n);

  /// LAPACK's test: ‖difference‖ / (order * scale * epsilon) must be below 30.
  [[nodiscard]] testing::AssertionResult is_small(const Plain& difference, double scale,
                                                  Index order) const;
};

/// Calls `body` on every rank of 1x1, 1x2, 2x1, 2x2 and 2x3 grids. Use EXPECT, since all ranks must
/// go on. CORBEL_DENSE_ROUNDS multiplies the number of cases, and CORBEL_DENSE_SIZE sets `largest`.
void sweep(const std::function<void(Case&)>& body);
/// One case of that type. Under MPI it is skipped unless the ranks fit.
void on_grid(int rows, int columns, cyclic::Type type, const std::function<void(Case&)>& body);

/// Bytes in host memory or, by chance on a GPU, in device memory.
class Memory {
 public:
  Memory(Case& c, std::size_t bytes);
  /// After this the routines may use the memory, until the next `host`.
  [[nodiscard]] void* data();
  template <class T>
  [[nodiscard]] T* host() {
    fetch();
    return reinterpret_cast<T*>(host_.data());
  }

 private:
  void fetch();

  std::vector<Number> host_;
  std::shared_ptr<void> device_;
  bool lent_ = false;
};

/// A matrix dealt to the ranks, as a part of a larger one that has gaps between its columns.
class Dealt {
 public:
  /// In random blocks, from random ranks, at a random offset.
  Dealt(Case& c, const Plain& a);
  /// At (row, column) of a matrix with this layout, whose stride is ignored.
  Dealt(Case& c, const Plain& a, dense::Layout layout, Index row = 0, Index column = 0);

  [[nodiscard]] dense::View view();
  operator dense::View() { return view(); }
  operator dense::ConstView() { return view(); }
  /// Collective. Fails the test if anything outside the part has changed.
  [[nodiscard]] Plain collect();

  /// The whole matrix's row or column for each local one.
  std::vector<Index> local_rows;
  std::vector<Index> local_columns;

 private:
  struct Placement {
    dense::Layout layout;
    Index row;
    Index column;
  };
  static Placement place(Case& c, const Plain& a);
  Dealt(Placement at, Case& c, const Plain& a);

  Case& case_;
  dense::View view_;
  Memory memory_;
};

/// Entry `i` of an array of that type.
Number load(cyclic::Type type, const void* data, Offset i);
void store(cyclic::Type type, void* data, Offset i, Number value);

/// Whether `call` throws an Error with that status, whose message contains `words`.
testing::AssertionResult fails(Status status, const char* words, const std::function<void()>& call);

}  // namespace corbel::test
