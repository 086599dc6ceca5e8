// The memory of hybrid factors, on the device and on the host, and the traffic between the two.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "numeric/cuda/hybrid/slice_program.hpp"
#include "numeric/cuda/hybrid/slice_sweeps.hpp"
#include "numeric/cuda/hybrid/transfers.hpp"

namespace corbel::cuda {

/// A slice, with what is made for it once.
struct StoredSlice : schedule::Slice {
  SliceProgram program;
  SliceSweeps sweeps;
  Offset first_sign_word = 0;
};

/// Kernels run on the context's stream, and copies on one stream each way. The working memory is
/// two slots, two programs and the workspace while factoring; and while sweeping, as many slots as
/// fit before the vectors.
class HybridStore {
 public:
  /// Enqueues the kernels of a slice, whose program is at `program` and whose sides go to `image`.
  using Factor = std::function<void(const StoredSlice&, std::byte* program, std::byte* image)>;
  /// The same for a sweep, which needs one side and the tables of the image.
  using Sweep = std::function<void(const StoredSlice&, std::byte* image)>;

  HybridStore(Context& context, const Structure& structure, int scalar_bytes, Offset device_bytes,
              Index crowd);
  HybridStore(const HybridStore&) = delete;
  HybridStore& operator=(const HybridStore&) = delete;
  ~HybridStore();

  /// Calls `factor` for each slice, while the next one's program arrives and the last one's factors
  /// leave. The context's stream then waits for all of it.
  void factor(const void* values, const Factor& factor);
  /// Calls `sweep` for each slice, while later ones arrive. Only enqueues.
  void sweep(Direction direction, int side, const Sweep& sweep);
  /// Frees the working memory, until the next of those two.
  void release_working_memory();

  [[nodiscard]] const schedule::HybridPlan& plan() const { return plan_; }
  [[nodiscard]] const StoredSlice& slice(std::size_t s) const { return *slices_[s]; }
  /// A slice's sides in host memory: where they are kept, or else in `copy`.
  [[nodiscard]] const std::byte* sides_on_host(std::size_t s, Array<std::byte>& copy) const;

  // These are in device memory, or in host memory that kernels can reach.

  [[nodiscard]] std::byte* tally() const { return lasting_.data(); }
  [[nodiscard]] std::byte* pivots() const { return tally() + schedule::region_alignment; }
  [[nodiscard]] unsigned* signs() const;
  [[nodiscard]] std::byte* workspace() const;
  [[nodiscard]] std::byte* vectors() const;
  /// Null if the working memory has been released.
  [[nodiscard]] const std::byte* border_block() const;

 private:
  struct Slot {
    /// Recorded after the last work that reads what it holds.
    Event is_free;
    /// For the sweeps, the slice and side that it holds.
    std::pair<Index, int> holds{none, 0};
  };

  void allocate();
  void upload_program(std::size_t s, const void* values);
  void factor_slices(const void* values, const Factor& factor);
  PinnedBlock& host_image(std::size_t s);
  void order(cudaStream_t first, cudaStream_t then);
  void drain() noexcept;

  [[nodiscard]] bool is_resident(std::size_t s) const { return plan_.resident_places[s] != none; }
  [[nodiscard]] std::byte* resident_image(std::size_t s) const;
  [[nodiscard]] Offset side_bytes(std::size_t s) const;
  [[nodiscard]] std::byte* slot_memory(std::size_t slot) const;
  [[nodiscard]] std::byte* program_memory(std::size_t s) const;

  Context& context_;
  const Structure& structure_;
  int scalar_bytes_;
  schedule::HybridPlan plan_;
  std::vector<std::unique_ptr<StoredSlice>> slices_;
  /// Slice -> how many before it are not resident.
  std::vector<std::size_t> turns_;

  /// The record and the resident images.
  Buffer<std::byte> lasting_{context_};
  Buffer<std::byte> working_{context_};
  std::vector<std::unique_ptr<PinnedBlock>> host_images_;
  std::optional<PinnedBlock> host_workspace_;

  std::deque<Slot> slots_;
  std::array<Event, 2> program_is_free_;
  Event passing_;
  CopyStream uploads_;
  CopyStream downloads_;
};

}  // namespace corbel::cuda
