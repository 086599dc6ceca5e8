// What an emulated thread can ask of the scheduler. Threads switch only inside these calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

namespace corbel::emulator {

inline constexpr int warp_size = 32;

/// What the lanes of a warp brought to one meeting. It is valid until the reader's next one.
struct Meeting {
  static constexpr std::size_t slot_bytes = 96;

  unsigned present = 0;  ///< the lanes that have not returned from the kernel
  unsigned votes = 0;
  std::array<std::array<std::byte, slot_bytes>, warp_size> slots;

  template <class T>
  [[nodiscard]] T of(int lane) const {
    T value;
    std::memcpy(static_cast<void*>(&value), slots[lane].data(), sizeof(T));
    return value;
  }
};

struct BlockVote {
  int present = 0;
  int votes = 0;
};

// Threads that meet must give the same `line`: that is how divergence is found.

/// Waits for the block's other threads.
BlockVote meet_block(bool vote, int line);
/// Waits for the warp's other lanes. `mask` must name them all.
const Meeting& meet_warp(unsigned mask, bool vote, int line);
/// The calling lane's slot in its next meeting.
void* next_slot();
/// Lets other threads run.
void yield();
/// Tells the search for deadlocks that spinning threads may have something new to see.
void note_progress();
/// Prints the message, with the block and thread, and aborts.
[[noreturn]] void fail(const char* message, int line = 0);

/// Shows each lane the whole warp's values, at the cost of one shuffle.
template <class T>
const Meeting& gather(const T& value, unsigned mask = ~0U, int line = __builtin_LINE()) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= Meeting::slot_bytes);
  std::memcpy(next_slot(), &value, sizeof(T));
  return meet_warp(mask, false, line);
}

}  // namespace corbel::emulator

/// The block's dynamic shared memory.
void* emulated_shared_memory();
