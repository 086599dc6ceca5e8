#include "io/archive.hpp"

#include <corbel/error.hpp>

#include <cerrno>
#include <memory>
#include <new>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/system.hpp"
#include "io/text.hpp"

namespace corbel::io {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

Archive own(archive* handle) {
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, archive_free};
}

std::string last_error(archive* handle) {
  if (archive_errno(handle) == ENOMEM) throw std::bad_alloc();
  const char* const reason = archive_error_string(handle);
  return quote(reason != nullptr ? reason : "unknown fault");
}

class Reader {
 public:
  /// Each of `features` turns on one format or filter.
  Reader(const char* kind, std::string_view bytes,
         std::initializer_list<int (*)(archive*)> features)
      : kind_(kind), archive_(own(archive_read_new())) {
    for (const auto enable : features) {
      // A mere warning means that libarchive would run an outside program.
      if (enable(archive_.get()) != ARCHIVE_OK) {
        throw InputError(fmt::format("this libarchive cannot read {} ({}); unpack the file first",
                                     kind_, last_error(archive_.get())));
      }
    }
    if (archive_read_open_memory(archive_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) fail();
  }

  /// Moves to the next regular file, if there is one.
  bool next() {
    for (;;) {
      const int status = archive_read_next_header(archive_.get(), &entry_);
      if (status == ARCHIVE_EOF) return false;
      // Warnings are about names that the locale cannot spell.
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
      if (archive_entry_filetype(entry_) == AE_IFREG) return true;
    }
  }

  [[nodiscard]] std::string name() const {
    const char* const path = archive_entry_pathname(entry_);
    return path != nullptr ? path : "";
  }

  [[nodiscard]] Offset stated_size() const { return archive_entry_size(entry_); }
  [[nodiscard]] bool has_holes() const { return archive_entry_sparse_count(entry_) > 0; }
  [[nodiscard]] Offset position() const { return archive_filter_bytes(archive_.get(), 0); }

  Array<char> read(const Preview& preview = {}) {
    return read_all(
        [&](std::span<char> room) {
          const la_ssize_t count = archive_read_data(archive_.get(), room.data(), room.size());
          if (count < 0) fail();
          return static_cast<std::size_t>(count);
        },
        preview);
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError(
        fmt::format("the {} data is truncated or damaged ({}); copy or download it again", kind_,
                    last_error(archive_.get())));
  }

  const char* kind_;
  Archive archive_;
  archive_entry* entry_ = nullptr;
};

/// Carries bytes out through libarchive's C callback, and exceptions back.
struct Destination {
  const std::function<void(std::string_view)>& write;
  FirstError error{};

  static la_ssize_t receive(archive* /*handle*/, void* self, const void* data, std::size_t size) {
    auto& destination = *static_cast<Destination*>(self);
    destination.error.guard([&] { destination.write({static_cast<const char*>(data), size}); });
    // Told of a failure, libarchive would leak its compressor. The caller rethrows it instead.
    return static_cast<la_ssize_t>(size);
  }
};

}  // namespace

bool is_bzip2(std::string_view bytes) {
  return bytes.starts_with("BZh") && bytes.size() > 3 && is_digit(bytes[3]);
}

bool is_tar(std::string_view bytes) {
  constexpr std::size_t magic_place = 257;
  return bytes.size() > magic_place && bytes.substr(magic_place).starts_with("ustar") &&
         bytes.substr(0, magic_place).find('\0') != std::string_view::npos;
}

bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

Array<char> bunzip2(std::string_view bytes, const Preview& preview) {
  Reader reader("bzip2", bytes,
                {archive_read_support_filter_bzip2, archive_read_support_format_raw,
                 archive_read_support_format_empty});
  return reader.next() ? reader.read(preview) : Array<char>();
}

std::vector<Member> list_tar(std::string_view bytes) {
  std::vector<Member> members;
  for (Reader reader("tar", bytes, {archive_read_support_format_tar}); reader.next();) {
    // If the archive is cut short, the next step says so.
    const auto start = static_cast<std::size_t>(std::min(reader.position(), std::ssize(bytes)));
    if (reader.has_holes()) continue;
    members.push_back({reader.name(), bytes.substr(start, reader.stated_size())});
  }
  return members;
}

std::vector<ZipMember> unzip(std::string_view bytes) {
  std::vector<ZipMember> members;
  for (Reader reader("zip", bytes, {archive_read_support_format_zip_seekable}); reader.next();) {
    system::require_memory(static_cast<double>(reader.stated_size()),
                           "unpacking " + quote(reader.name()));
    members.push_back({reader.name(), reader.read()});
  }
  return members;
}

void zip(std::span<const ZipSource> sources, const std::function<void(std::string_view)>& write) {
  Destination destination{write};
  const Archive writer = own(archive_write_new());
  const auto check = [&](la_ssize_t status) {
    destination.error.rethrow();
    if (status < 0) throw InputError("cannot write the zip data: " + last_error(writer.get()));
  };
  check(archive_write_set_format_zip(writer.get()));
  // Higher levels take several times as long, and gain little on floating-point numbers.
  archive_write_set_format_option(writer.get(), "zip", "compression-level", "1");
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  check(archive_write_open(writer.get(), &destination, nullptr, Destination::receive, nullptr));

  for (const ZipSource& source : sources) {
    constexpr int readable_by_all = 0644;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    if (!entry) throw std::bad_alloc();
    archive_entry_set_pathname(entry.get(), source.name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_perm(entry.get(), readable_by_all);
    archive_entry_set_size(entry.get(), std::ssize(source.header) + std::ssize(source.data));
    check(archive_write_header(writer.get(), entry.get()));
    for (std::string_view rest : {std::string_view(source.header), source.data}) {
      while (!rest.empty()) {
        const std::string_view piece = rest.substr(0, longest_zlib_piece);
        check(archive_write_data(writer.get(), piece.data(), piece.size()));
        rest.remove_prefix(piece.size());
      }
    }
  }
  check(archive_write_close(writer.get()));
}

}  // namespace corbel::io
