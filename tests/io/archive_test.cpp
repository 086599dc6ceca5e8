#include <archive.h>
#include <archive_entry.h>

#include "io/files.hpp"

namespace corbel::test {
namespace {

using Archives = Files;
using Members = std::vector<std::pair<const char*, std::string>>;

std::string pack(int format, int filter, const Members& members) {
  std::string bytes(1 << 16, '\0');
  std::size_t size = 0;
  archive* const writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, data] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(data));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    EXPECT_EQ(archive_write_data(writer, data.data(), data.size()), std::ssize(data));
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

std::string gzip(const std::string& data) {
  return pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, {{"data", data}});
}

std::string bzip2(const std::string& data) {
  return pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2, {{"data", data}});
}

std::string tarball(const Members& members) {
  return pack(ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_GZIP, members);
}

/// A 1 x 1 matrix.
std::string scalar(int value) {
  return "%%MatrixMarket matrix array real general\n1 1\n" + std::to_string(value) + '\n';
}

TEST_F(Archives, UnpacksByContentWhateverTheName) {
  const std::string text = scalar(7);
  const std::string long_text = text + std::string(1 << 20, '\n');
  for (const std::string& bytes :
       {gzip(text), bzip2(text), gzip(long_text), bzip2(long_text), gzip(gzip(text)),
        gzip(text.substr(0, 9)) + gzip(text.substr(9)), tarball({{"any.mtx", text}}),
        pack(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, {{"any.mtx", text}})}) {
    expect_read(bytes, {{7}});
  }
}

TEST_F(Archives, FindsTheMembersOfTheCollection) {
  const std::string bytes = tarball({{"m/m_coord.mtx", scalar(1)},
                                     {"m/m_b.mtx", scalar(2)},
                                     {"m/m.txt", "notes"},
                                     {"m/m.mtx", scalar(3)}});
  expect_read(bytes, {{3}});
  EXPECT_EQ(read_dense<double>(save(bytes)).values, std::vector{2.0});
  expect_refused(tarball({{"a.mtx", scalar(1)}, {"b.mtx", scalar(2)}}), "files: 'a.mtx' 'b.mtx'");
  expect_refused(tarball({{"m/m.mtx", scalar(1) + "2\n"}}), "in 'm/m.mtx': line 4");
}

TEST_F(Archives, RefusesDamage) {
  const std::string text = scalar(7);
  for (const std::string& whole : {gzip(text), bzip2(text)}) {
    for (std::size_t size = 1; size < whole.size(); ++size)
      expect_refused(whole.substr(0, size), "");
  }
  std::string wrong_checksum = gzip(text);
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  expect_refused(wrong_checksum, "damaged");
  const std::string tar =
      pack(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, {{"m/m.mtx", scalar(77)}});
  expect_refused(tar.substr(0, 512 + scalar(77).size() - 2), "truncated");
  expect_refused(gzip(gzip(gzip(gzip(gzip(text))))), "packed too many times");
  expect_refused("MATLAB 5.0 MAT-file", "a MATLAB file");
}

TEST_F(Archives, RefusesAHugeMatrixBeforeUnpackingIt) {
  const std::string bytes =
      gzip("%%MatrixMarket matrix coordinate real general\n9 9 100000000000000\n" +
           std::string(1 << 20, '\n'));
  // The end, which is cut off, is never reached.
  expect_refused(bytes.substr(0, bytes.size() - 9), "PiB of memory", Status::out_of_memory);
}

}  // namespace
}  // namespace corbel::test
