// A *turn* runs each ready lane of one warp until it waits or returns. Warps and blocks keep the
// processor for bursts of turns of very different lengths, so that any can overtake any other.
#include "scheduler.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <vector>

#include "fiber.hpp"
#include "junk.hpp"

namespace corbel::emulator {
namespace {

/// A burst is a power of two of turns, below two to this.
constexpr unsigned warp_burst_bits = 6;
constexpr unsigned block_burst_bits = 10;
/// Turns that every block must spend asleep, with no news, before that is called a deadlock.
constexpr int deadlock_turns = 20000;

struct Warp {
  unsigned live = 0;     ///< lanes that have not returned
  unsigned ready = 0;    ///< of those, the ones that wait for nothing
  unsigned waiting = 0;  ///< at a meeting of the warp
  unsigned votes = 0;
  int line = 0;
  /// Two meetings alternate, so that slow lanes can read one while fast lanes fill the next.
  unsigned phase = 0;
  std::array<Fiber*, warp_size> fibers{};  ///< null until the lane starts
  std::array<Meeting, 2> meetings;
};

struct Block {
  unsigned index = 0;
  int live = 0;
  int line = 0;
  int idle_turns = 0;
  BlockVote arriving;
  BlockVote met;
  Memory shared;
  std::vector<Warp> warps;
};

class Scheduler {
 public:
  void run(const Launch& launch) {
    launch_ = launch;
    random_ = launch.seed;
    started_blocks_ = 0;
    reverse_ = below(2) == 1;
    prepare();
    blockDim = dim3(launch.threads);
    gridDim = dim3(launch.blocks);
    for (Block* block : resident_) start(*block);
    block_turns_ = 0;
    turn_left_ = 0;
    slept_ = false;
    running_ = &host_;
    advance();
    resume();
  }

  BlockVote meet_block(bool vote, int line) {
    Block& block = *block_;
    if (block.arriving.present++ > 0 && block.line != line) {
      fail("threads of one block wait at different barriers", line);
    }
    block.line = line;
    block.arriving.votes += vote ? 1 : 0;
    warp_->ready &= ~(1U << lane_);
    release_if_complete(block);
    yield();
    return block.met;
  }

  const Meeting& meet_warp(unsigned mask, bool vote, int line) {
    Warp& warp = *warp_;
    if ((mask & warp.live) != warp.live) fail("a mask leaves out lanes of its warp", line);
    if (warp.waiting != 0 && warp.line != line) {
      fail("lanes of one warp wait at different shuffles or votes", line);
    }
    const Meeting& meeting = warp.meetings[warp.phase];
    warp.line = line;
    warp.waiting |= 1U << lane_;
    warp.votes |= (vote ? 1U : 0U) << lane_;
    warp.ready &= ~(1U << lane_);
    release_if_complete(warp);
    yield();
    return meeting;
  }

  void sleep() {
    slept_ = true;
    yield();
  }

  void note_progress() { progress_ = true; }
  void* next_slot() { return warp_->meetings[warp_->phase].slots[lane_].data(); }
  void* shared_memory() { return block_->shared.get(); }

 private:
  /// A number below `count`, from the high bits of a linear congruential generator.
  unsigned below(std::size_t count) {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<unsigned>((random_ >> 32) * count >> 32);
  }

  /// Makes every allocation of a launch.
  void prepare() {
    const unsigned count = std::min(launch_.blocks, launch_.resident_blocks);
    if (blocks_.size() < count) blocks_.resize(count);
    resident_.clear();
    for (unsigned k = 0; k < count; ++k) {
      blocks_[k].warps.resize((launch_.threads + warp_size - 1) / warp_size);
      blocks_[k].shared = allocate_junk(launch_.shared_bytes);
      if (!blocks_[k].shared) throw std::bad_alloc();
      resident_.push_back(&blocks_[k]);
    }
    const std::size_t threads = std::size_t{count} * launch_.threads;
    idle_.reserve(threads);
    while (fibers_.size() < threads) idle_.push_back(&fibers_.emplace_back(work, fibers_.size()));
  }

  void start(Block& block) {
    block.index = reverse_ ? launch_.blocks - 1 - started_blocks_ : started_blocks_;
    ++started_blocks_;
    block.live = static_cast<int>(launch_.threads);
    block.idle_turns = 0;
    fill_with_junk(block.shared.get(), launch_.shared_bytes);
    int lanes = block.live;
    for (Warp& warp : block.warps) {
      warp.live = warp.ready = lanes >= warp_size ? ~0U : (1U << lanes) - 1;
      lanes -= warp_size;
    }
  }

  static void release_if_complete(Warp& warp) {
    if (warp.waiting == 0 || warp.waiting != warp.live) return;
    warp.meetings[warp.phase].present = warp.live;
    warp.meetings[warp.phase].votes = warp.votes;
    warp.phase ^= 1;
    warp.ready = warp.live;
    warp.waiting = warp.votes = 0;
  }

  static void release_if_complete(Block& block) {
    if (block.arriving.present != block.live) return;
    block.met = block.arriving;
    block.arriving = {};
    for (Warp& warp : block.warps) warp.ready = warp.live;
  }

  void retire_thread() {
    warp_->fibers[lane_] = nullptr;
    warp_->live &= ~(1U << lane_);
    warp_->ready &= warp_->live;
    release_if_complete(*warp_);
    --block_->live;
    release_if_complete(*block_);
    note_progress();
    if (block_->live > 0) return;
    block_turns_ = 0;
    if (started_blocks_ < launch_.blocks) {
      start(*block_);
    } else {
      std::erase(resident_, block_);
    }
  }

  void check_for_deadlock() {
    if (progress_) {
      for (Block* block : resident_) block->idle_turns = 0;
      progress_ = false;
    }
    block_->idle_turns = std::min(block_->idle_turns + 1, deadlock_turns);
    const auto stuck = [](const Block* block) { return block->idle_turns == deadlock_turns; };
    if (std::ranges::all_of(resident_, stuck)) {
      fail("deadlock: every resident block spins on something that none of them will do");
    }
  }

  void choose_warp() {
    std::vector<Warp>& warps = block_->warps;
    const std::size_t first = below(warps.size());
    for (std::size_t k = first; k < first + warps.size(); ++k) {
      const std::size_t index = k < warps.size() ? k : k - warps.size();
      if (warps[index].ready == 0) continue;
      warp_ = &warps[index];
      first_thread_ = static_cast<unsigned>(index) * warp_size;
      warp_turns_ = 1 << below(warp_burst_bits);
      return;
    }
    fail("deadlock: some lanes wait for their warp, and the others at the block's barrier",
         block_->line);
  }

  void begin_turn() {
    if (slept_) {
      check_for_deadlock();
      block_turns_ = 0;
      slept_ = false;
    }
    if (--block_turns_ <= 0) {
      block_ = resident_[below(resident_.size())];
      blockIdx.x = block_->index;
      block_turns_ = 1 << below(block_burst_bits);
      warp_turns_ = 0;
    }
    if (--warp_turns_ <= 0 || warp_->ready == 0) choose_warp();
    // Lanes run in the order of their numbers' exclusive or with a random one.
    turn_key_ = below(warp_size);
    turn_left_ = warp_->ready;
    if (turn_left_ != ~0U) {
      turn_left_ = 0;
      for (unsigned rest = warp_->ready; rest != 0; rest &= rest - 1) {
        turn_left_ |= 1U << (std::countr_zero(rest) ^ turn_key_);
      }
    }
  }

  /// Makes the next thread the current one.
  void advance() {
    if (turn_left_ == 0) begin_turn();
    lane_ = std::countr_zero(turn_left_) ^ turn_key_;
    turn_left_ &= turn_left_ - 1;
    threadIdx.x = first_thread_ + lane_;
  }

  void switch_to(Fiber* next) {
    Fiber* previous = running_;
    running_ = next;
    if (next != previous) previous->switch_to(*next);
  }

  /// Runs the current thread. If it is new it takes the last fiber to fall idle, so a kernel that
  /// never waits never switches.
  void resume() {
    Fiber*& fiber = warp_->fibers[lane_];
    if (fiber == nullptr) {
      fiber = idle_.back();
      idle_.pop_back();
    }
    switch_to(fiber);
  }

  void yield() {
    advance();
    resume();
  }

  /// What every fiber does.
  static void work();

  Launch launch_;
  std::uint64_t random_ = 0;
  bool reverse_ = false;
  unsigned started_blocks_ = 0;
  std::vector<Block> blocks_;
  std::vector<Block*> resident_;

  Fiber host_;
  Fiber* running_ = nullptr;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;

  Block* block_ = nullptr;
  Warp* warp_ = nullptr;
  unsigned first_thread_ = 0;
  unsigned lane_ = 0;
  int block_turns_ = 0;
  int warp_turns_ = 0;
  unsigned turn_key_ = 0;
  unsigned turn_left_ = 0;
  bool slept_ = false;
  bool progress_ = false;
};

constinit thread_local Scheduler* active = nullptr;

void Scheduler::work() {
  Scheduler& self = *active;
  for (;;) {
    self.launch_.invoke(self.launch_.kernel, self.launch_.argument);
    self.retire_thread();
    self.idle_.push_back(self.running_);
    if (self.resident_.empty()) {
      self.switch_to(&self.host_);
    } else {
      self.yield();
    }
  }
}

}  // namespace

void run(const Launch& launch) {
  thread_local Scheduler scheduler;
  active = &scheduler;
  scheduler.run(launch);
}

BlockVote meet_block(bool vote, int line) { return active->meet_block(vote, line); }
const Meeting& meet_warp(unsigned mask, bool vote, int line) {
  return active->meet_warp(mask, vote, line);
}
void* next_slot() { return active->next_slot(); }
void yield() { active->sleep(); }
void note_progress() { active->note_progress(); }

void fail(const char* message, int line) {
  std::fprintf(stderr, "emulated GPU, block %u of %u, thread %u of %u: %s", blockIdx.x, gridDim.x,
               threadIdx.x, blockDim.x, message);
  if (line != 0) std::fprintf(stderr, " (line %d)", line);
  std::fputc('\n', stderr);
  std::abort();
}

}  // namespace corbel::emulator

void* emulated_shared_memory() { return corbel::emulator::active->shared_memory(); }
