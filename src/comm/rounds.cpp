#include "comm/rounds.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <new>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "comm/checksum.hpp"

namespace corbel::comm {
namespace {

struct Label {
  int to;
  Tag tag;
  std::uint64_t start;
  std::uint64_t bytes;
};

/// So many labels travel with the summary, which spares most rounds two gathers.
constexpr std::size_t inline_labels = 16;

/// A rank's messages of one round lie end to end, as one stream of bytes.
struct Summary {
  std::uint64_t rank;
  std::uint64_t round;
  std::uint64_t messages;
  std::uint64_t stream_bytes;
  std::uint64_t labels_seal;
  std::array<Label, inline_labels> labels;
  std::uint64_t seal;
};

/// Zeros, or the alarm in each word. Damage neither makes an alarm nor hides one, unless it is
/// total.
using Vote = std::array<std::uint64_t, 4>;
constexpr std::uint64_t alarm = 0xa1a2'3c5a'96e1'0ff5;

struct Arrival {
  Envelope envelope;
  std::uint64_t start;
  std::unique_ptr<char[]> data;  ///< null if there was no memory
};

/// Copies what two stretches of a stream have in common.
void copy_overlap(char* to, std::size_t to_start, std::size_t to_bytes, const char* from,
                  std::size_t from_start, std::size_t from_bytes) {
  const std::size_t first = std::max(to_start, from_start);
  const std::size_t last = std::min(to_start + to_bytes, from_start + from_bytes);
  if (first < last) std::memcpy(to + (first - to_start), from + (first - from_start), last - first);
}

class RoundTransport final : public Transport {
 public:
  RoundTransport(std::string name, int rank, int size, Allgather allgather)
      : Transport({.name = std::move(name), .rank = rank, .size = size, .moves_in_rounds = true}),
        allgather_(std::move(allgather)),
        sent_(size),
        inboxes_(size),
        summaries_(size),
        votes_(size + 1),
        slice_bytes_(std::max(least_slice_bytes, part_bytes / size)),
        slices_(std::make_unique_for_overwrite<char[]>((size + 1) * slice_bytes_)) {}

  void send(int to, Tag tag, const void* data, std::size_t bytes) override {
    // The copies of a broadcast share their place in the stream.
    const bool repeats =
        !sources_.empty() && sources_.back() == data && labels_.back().bytes == bytes;
    const Label label{to, tag, repeats ? labels_.back().start : stream_bytes_, bytes};
    sources_.push_back(static_cast<const char*>(data));
    labels_.push_back(label);
    stream_bytes_ = label.start + bytes;
  }

  std::uint64_t sent(int to) override { return sent_[to]; }

  std::optional<Envelope> peek(int from) override {
    if (inboxes_[from].empty()) return std::nullopt;
    return inboxes_[from].front().envelope;
  }

  void take(int from, const Envelope& envelope, void* data, const Patience& /*patience*/) override {
    const Arrival arrival = std::move(inboxes_[from].front());
    inboxes_[from].pop_front();
    if (data == nullptr) return;
    if (!arrival.data) throw std::bad_alloc();
    std::memcpy(data, arrival.data.get(), envelope.bytes);
  }

  void idle(const Patience& patience) override {
    limit_ = patience.limit;
    gather_summaries();
    gather_streams(expect_arrivals());
    for (const Label& label : labels_) ++sent_[label.to];
    labels_.clear();
    sources_.clear();
    stream_bytes_ = 0;
    ++round_;
  }

 private:
  static constexpr std::size_t least_slice_bytes = std::size_t{16} << 10;

  /// All ranks throw if one has found damage: it could not go on, and they would wait for ever.
  void agree_on(bool is_intact) {
    Vote& mine = votes_.back();
    mine.fill(is_intact ? 0 : alarm);
    gather(&mine, votes_.data(), sizeof(Vote));
    const auto is_alarm = [](const Vote& vote) { return std::ranges::count(vote, alarm) > 0; };
    if (std::ranges::none_of(votes_, is_alarm)) return;
    throw CommunicationError(
        "what the ranks gave did not arrive intact in its place; check the rank and size that each "
        "rank was created with, and that the allgather orders by those ranks");
  }

  [[nodiscard]] std::size_t largest(std::uint64_t Summary::*field) const {
    return *std::ranges::max_element(summaries_, {}, field).*field;
  }

  /// Both buffers are members: after a timeout the allgather may still use them.
  void gather(const void* mine, void* all, std::size_t bytes) {
    const Patience patience{limit_};
    try {
      for (pending_ = allgather_(mine, all, bytes); pending_ && !pending_();) {
        if (patience.is_spent()) {
          throw CommunicationError(fmt::format(
              "rank {} had no answer in {:g} s; check that every rank makes this call, or raise "
              "CORBEL_COMM_TIMEOUT",
              traits().rank, limit_));
        }
        pause_polling(patience);
      }
      pending_ = nullptr;
    } catch (const std::exception& error) {
      throw CommunicationError(error.what());
    }
  }

  void gather_summaries() {
    summary_ = {static_cast<std::uint64_t>(traits().rank),
                round_,
                labels_.size(),
                stream_bytes_,
                checksum(labels_.data(), labels_.size() * sizeof(Label)),
                {},
                0};
    std::copy_n(labels_.begin(), std::min(labels_.size(), inline_labels), summary_.labels.begin());
    summary_.seal = long_checksum(&summary_, offsetof(Summary, seal));
    gather(&summary_, summaries_.data(), sizeof(Summary));
    bool is_intact = true;
    for (int from = 0; from < traits().size; ++from) {
      const Summary& theirs = summaries_[from];
      is_intact = is_intact && theirs.seal == long_checksum(&theirs, offsetof(Summary, seal)) &&
                  std::cmp_equal(theirs.rank, from) && theirs.round == round_;
    }
    agree_on(is_intact);
  }

  /// `most` is the largest number of messages of any rank.
  [[nodiscard]] std::span<const Label> labels_of(int from, std::size_t most) const {
    const Summary& theirs = summaries_[from];
    return {most <= inline_labels ? theirs.labels.data() : &all_labels_[from * most],
            theirs.messages};
  }

  void gather_labels(std::size_t most) {
    all_labels_.assign(most * (traits().size + 1), {});
    Label* mine = &all_labels_[most * traits().size];
    std::ranges::copy(labels_, mine);
    gather(mine, all_labels_.data(), most * sizeof(Label));
    bool is_intact = true;
    for (int from = 0; from < traits().size; ++from) {
      const std::span labels = labels_of(from, most);
      is_intact =
          is_intact && checksum(labels.data(), labels.size_bytes()) == summaries_[from].labels_seal;
    }
    agree_on(is_intact);
  }

  /// Returns, by sender, the new messages for this rank, still to be filled.
  std::vector<std::vector<Arrival*>> expect_arrivals() {
    const std::size_t most = largest(&Summary::messages);
    if (most > inline_labels) gather_labels(most);
    std::vector<std::vector<Arrival*>> arrivals(traits().size);
    for (int from = 0; from < traits().size; ++from) {
      for (const Label& label : labels_of(from, most)) {
        if (label.to != traits().rank) continue;
        // A rank without memory must still finish the round.
        std::unique_ptr<char[]> data(new (std::nothrow) char[label.bytes]);
        inboxes_[from].push_back({{label.tag, label.bytes}, label.start, std::move(data)});
        if (inboxes_[from].back().data) arrivals[from].push_back(&inboxes_[from].back());
      }
    }
    return arrivals;
  }

  void gather_streams(const std::vector<std::vector<Arrival*>>& arrivals) {
    const std::size_t longest = largest(&Summary::stream_bytes);
    char* mine = slices_.get() + traits().size * slice_bytes_;
    for (std::size_t start = 0; start < longest; start += slice_bytes_) {
      const std::size_t bytes = std::min(slice_bytes_, longest - start);
      if (start + bytes > stream_bytes_) std::memset(mine, 0, bytes);
      for (std::size_t k = 0; k < labels_.size(); ++k) {
        copy_overlap(mine, start, bytes, sources_[k], labels_[k].start, labels_[k].bytes);
      }
      gather(mine, slices_.get(), bytes);
      for (int from = 0; from < traits().size; ++from) {
        for (const Arrival* arrival : arrivals[from]) {
          copy_overlap(arrival->data.get(), arrival->start, arrival->envelope.bytes,
                       slices_.get() + from * bytes, start, bytes);
        }
      }
    }
  }

  Allgather allgather_;
  std::function<bool()> pending_;
  double limit_ = 0;
  std::uint64_t round_ = 0;

  std::vector<Label> labels_;
  std::vector<const char*> sources_;
  std::size_t stream_bytes_ = 0;
  std::vector<std::uint64_t> sent_;
  std::vector<std::deque<Arrival>> inboxes_;

  Summary summary_{};
  std::vector<Summary> summaries_;
  std::vector<Vote> votes_;        ///< by rank, and then this rank's
  std::vector<Label> all_labels_;  ///< likewise
  std::size_t slice_bytes_;
  std::unique_ptr<char[]> slices_;  ///< likewise
};

}  // namespace

std::unique_ptr<Transport> make_round_transport(std::string name, int rank, int size,
                                                Allgather allgather) {
  return std::make_unique<RoundTransport>(std::move(name), rank, size, std::move(allgather));
}

}  // namespace corbel::comm
