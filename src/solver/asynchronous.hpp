// Refactors and solves with no decision on the host, and judges the record afterwards.
#pragma once

#include <array>

#include "numeric/queue.hpp"
#include "solver/engine.hpp"

namespace corbel {

/// An executor with no Queue does the same work at once.
template <class T>
class Asynchronous {
 public:
  explicit Asynchronous(Engine<T>& engine) : engine_(engine) {}

  void refactor(std::span<const T> values);
  void solve(Operation operation, DenseView<const T> b, DenseView<T> x);
  AsyncStatus take_status();

  /// Tells the ladder what the device has done without it. Every synchronous call starts with this,
  /// which costs nothing unless work was enqueued or has ever been captured.
  void catch_up();

 private:
  /// What has run outside a capture by the present method, and so has its memory.
  struct Rehearsed {
    Offset method = none;
    bool refactor = false;
    std::array<Offset, 2> columns{};  ///< of solves with A, and with its transpose
  };

  [[nodiscard]] Queue<T>* queue();
  Rehearsed& rehearsed();
  void begin(bool is_rehearsed, std::initializer_list<const void*> arrays);
  void solve_panel(Operation operation, DenseView<const T> b, DenseView<T> x);
  void judge(const Record& record);
  void raise(AsyncOutcome outcome, const std::string& reason);

  Engine<T>& engine_;
  Rehearsed rehearsed_;
  bool is_pending_ = false;
  bool was_captured_ = false;
  AsyncStatus status_;
  /// Against the last unreviewed factors. It holds for every solve with them.
  std::string doubt_;
  /// Whether those factors are known to be unfinished.
  bool has_failed_ = false;
};

}  // namespace corbel
