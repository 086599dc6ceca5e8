// The entries are cut into chunks of whole lines. Counting the lines of each chunk tells it where
// its entries go, so that all chunks are parsed at once, straight into place.
#include "io/matrix_market.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/system.hpp"
#include "io/chunks.hpp"
#include "io/last_number.hpp"
#include "io/matrix_market_header.hpp"

namespace corbel::io {
namespace {

/// Small enough to balance the threads on files of a few megabytes.
constexpr std::size_t chunk_bytes = 256 << 10;

struct Chunk {
  std::string_view text;
  Offset lines = 0;
  Offset lines_before = 0;
  Offset first_place = 0;  ///< leaves room for an entry on every earlier line
  Offset entries = 0;
};

Offset count_lines(std::string_view text) {
  // Counters of one byte let the compiler compare and add a whole vector at a time.
  constexpr std::size_t block = 240;
  Offset lines = text.ends_with('\n') ? 0 : 1;
  for (; text.size() >= block; text.remove_prefix(block)) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < block; ++i) count += text[i] == '\n' ? 1 : 0;
    lines += count;
  }
  return lines + std::ranges::count(text, '\n');
}

std::vector<Chunk> cut_into_chunks(std::string_view text) {
  std::vector<Chunk> chunks;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n', chunk_bytes), text.size() - 1) + 1;
    chunks.push_back({.text = text.substr(0, size)});
    text.remove_prefix(size);
  }
  return chunks;
}

/// The most entries that so much text can hold: each number takes a digit and a separator.
Offset most_entries(const MatrixMarketHeader& header, std::string_view text) {
  const Offset numbers = header.indices_per_entry + header.numbers_per_entry;
  return (static_cast<Offset>(text.size()) + 1) / (2 * numbers);
}

bool holds_entry(std::string_view line) {
  line = trim(line);
  return !line.empty() && !starts_comment(line.front());
}

class EntryParser {
 public:
  EntryParser(const MatrixMarketHeader& header, Contents& contents)
      : indices_(header.indices_per_entry),
        numbers_(header.numbers_per_entry),
        extents_{contents.rows, contents.columns},
        contents_(contents) {}

  void parse(Chunk& chunk) const {
    std::string_view text = chunk.text;
    Offset place = chunk.first_place;
    for (Offset number = chunk.lines_before + 1; !text.empty(); ++number) {
      Entry entry;
      if (!(chunk.text.ends_with('\n') && take_usual_line(text, entry))) {
        Lines lines(text);
        const std::string_view line = lines.next();
        text = lines.rest();
        if (!holds_entry(line)) continue;
        entry = parse_any_line(line, number);
      }
      store(entry, place++);
    }
    chunk.entries = place - chunk.first_place;
  }

 private:
  struct Entry {
    std::array<Offset, 2> position{1, 1};
    std::array<double, 2> value{1, 0};
  };

  /// The fast path, for a correct line of plain numbers. `text` must end with a line end, which
  /// stops every scan. Leaves `text` alone if the line is of any other kind.
  bool take_usual_line(std::string_view& text, Entry& entry) const {
    constexpr std::ptrdiff_t most_digits = 10;
    const char* next = text.data();
    const char* const end = next + text.size();
    for (int k = 0; k < indices_; ++k) {
      while (is_blank(*next)) ++next;
      const char* const first = next;
      std::uint64_t index = 0;
      for (; is_digit(*next); ++next) index = 10 * index + static_cast<unsigned>(*next - '0');
      if (next - first > most_digits || !(is_blank(*next) || *next == '\n')) return false;
      entry.position[k] = static_cast<Offset>(index);
      if (index == 0 || entry.position[k] > extents_[k]) return false;
    }
    for (int k = 0; k < numbers_; ++k) {
      while (is_blank(*next)) ++next;
      const auto [stop, error] = std::from_chars(next, end, entry.value[k]);
      if (error != std::errc{} || !(is_blank(*stop) || *stop == '\n')) return false;
      next = stop;
    }
    while (is_blank(*next)) ++next;
    if (*next != '\n') return false;
    text = {next + 1, end};
    return true;
  }

  [[nodiscard]] Entry parse_any_line(std::string_view line, Offset number) const {
    std::string_view rest = line.substr(0, line.find_first_of("%#"));
    const auto take = [&] {
      const std::string_view word = take_word(rest);
      if (word.empty()) fail_on_count(line, number, "is incomplete");
      return word;
    };
    Entry entry;
    for (int k = 0; k < indices_; ++k) entry.position[k] = parse_index(take(), k, number);
    for (int k = 0; k < numbers_; ++k) {
      const std::string_view word = take();
      const auto value = parse_real(word);
      if (!value) fail_at(number, describe_bad_number(word));
      entry.value[k] = *value;
    }
    if (!take_word(rest).empty()) fail_on_count(line, number, "has too many numbers");
    return entry;
  }

  /// Takes 2.0e+00 for 2, as programs write that save triplets as one array of reals.
  [[nodiscard]] Offset parse_index(std::string_view word, int axis, Offset number) const {
    const char* const name = axis == 0 ? "row" : "column";
    const auto index = parse_real(word);
    if (!index || *index != std::floor(*index)) {
      fail_at(number, fmt::format("{} is not a {} number", quote(word), name));
    }
    if (*index < 1 || *index > static_cast<double>(extents_[axis])) {
      fail_at(number,
              fmt::format("{} {} is outside the {} x {} matrix{}", name, *index, extents_[0],
                          extents_[1], *index == 0 ? "; Matrix Market counts from 1, not 0" : ""));
    }
    return static_cast<Offset>(*index);
  }

  [[noreturn]] void fail_on_count(std::string_view line, Offset number, const char* fault) const {
    constexpr std::array positions{"", "ROW ", "ROW COLUMN "};
    constexpr std::array values{"", "VALUE", "REAL IMAGINARY"};
    fail_at(number,
            fmt::format("the entry {} {}; by the banner, each line should be {}", quote(line),
                        fault, trim(std::string(positions[indices_]) + values[numbers_])));
  }

  void store(const Entry& entry, Offset place) const {
    if (indices_ > 0) {
      contents_.row_indices[place] = static_cast<Index>(entry.position[0] - 1);
      contents_.column_indices[place] = static_cast<Index>(entry.position[1] - 1);
    }
    if (numbers_ == 2) {
      contents_.values[2 * place] = entry.value[0];
      contents_.values[2 * place + 1] = entry.value[1];
    } else {
      contents_.values[place] = entry.value[0];
    }
  }

  int indices_;
  int numbers_;
  std::array<Offset, 2> extents_;
  Contents& contents_;
};

/// Moves a chunk's entries down to `place`, over the room that blank lines and comments left.
void move_entries(Contents& contents, const Chunk& chunk, Offset place) {
  const auto move = [&](auto& array, Offset width) {
    std::copy_n(array.begin() + width * chunk.first_place, width * chunk.entries,
                array.begin() + width * place);
  };
  move(contents.values, contents.numbers_per_value());
  if (contents.dense) return;
  move(contents.row_indices, 1);
  move(contents.column_indices, 1);
}

[[noreturn]] void fail_on_surplus(const MatrixMarketHeader& header, const Chunk& chunk,
                                  Offset entries_before) {
  Lines lines(chunk.text, chunk.lines_before);
  for (Offset entries = entries_before; entries <= header.entries;) {
    if (holds_entry(lines.next())) ++entries;
  }
  fail_at(lines.number(),
          fmt::format("the file goes on after the {} entries that line {} promises; correct the "
                      "size line or the banner",
                      header.entries, header.size_line));
}

std::string promised_size(const MatrixMarketHeader& header) {
  const auto entry_bytes =
      static_cast<double>(sizeof(double) * header.contents.numbers_per_value() +
                          sizeof(Index) * header.indices_per_entry);
  return system::format_bytes(entry_bytes * static_cast<double>(header.entries));
}

[[noreturn]] void fail_on_shortage(const MatrixMarketHeader& header, Offset last_line,
                                   Offset found) {
  fail_at(last_line,
          fmt::format(
              "the file ends after at most {} of the {} entries ({}) that line {} promises: it is "
              "truncated, or its size line is wrong",
              found, header.entries, promised_size(header), header.size_line));
}

}  // namespace

bool is_matrix_market(std::string_view text) {
  Lines lines(text);
  return find_banner(lines).has_value();
}

void check_matrix_market_start(std::string_view text) {
  text = text.substr(0, text.rfind('\n') + 1);
  Lines lines(text);
  if (!find_banner(lines)) return;
  while (!holds_entry(lines.next())) {
    if (lines.at_end()) return;
  }
  lines = Lines(text);
  const MatrixMarketHeader header = parse_matrix_market_header(lines);
  check_size(header.contents, static_cast<double>(header.entries));
}

Contents parse_matrix_market(std::string_view text) {
  Lines lines(text);
  const MatrixMarketHeader header = parse_matrix_market_header(lines);
  Contents contents = header.contents;
  // A count that the text cannot hold is the file's fault, not a want of memory.
  const Offset possible = most_entries(header, lines.rest());
  if (header.entries <= possible) check_size(contents, static_cast<double>(header.entries));

  const int threads = omp_get_max_threads();
  std::vector<Chunk> chunks = cut_into_chunks(lines.rest());
  const auto chunk_count = static_cast<Offset>(chunks.size());
  if (header.entries > possible && chunk_count > 1) {
    fail_at(
        header.size_line,
        fmt::format("the size line promises {} entries ({}), but the file has room for only {}: it "
                    "is truncated, or its size line is wrong",
                    header.entries, promised_size(header), possible));
  }
  parallel_for(threads, chunk_count, 1,
               [&](Offset c) { chunks[c].lines = count_lines(chunks[c].text); });
  Offset last_line = header.size_line;
  Offset room = 0;
  for (Chunk& chunk : chunks) {
    chunk.lines_before = std::exchange(last_line, last_line + chunk.lines);
    chunk.first_place = room;
    room += std::min(chunk.lines, most_entries(header, chunk.text));
  }
  // A short file is parsed all the same, since a spoilt line makes a better message.
  if (room < header.entries && chunk_count > 1) fail_on_shortage(header, last_line, room);
  if (room > header.entries) check_size(contents, static_cast<double>(room));
  resize(contents, room);

  parse_chunks(chunk_count, [&](Offset c) { EntryParser(header, contents).parse(chunks[c]); });
  Offset entries = 0;
  for (const Chunk& chunk : chunks) {
    if (entries + chunk.entries > header.entries) fail_on_surplus(header, chunk, entries);
    if (entries != chunk.first_place) move_entries(contents, chunk, entries);
    entries += chunk.entries;
  }
  if (entries < header.entries) fail_on_shortage(header, last_line, entries);
  check_last_number(lines.rest(), last_line, contents.warnings);
  resize(contents, entries);
  return contents;
}

}  // namespace corbel::io
