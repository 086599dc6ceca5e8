#include "core/system.hpp"

#include <thread>

#include <sys/stat.h>

#include "core/offset_array.hpp"
#include "core/system_machine.hpp"
#include "core/system_pages.hpp"
#include "io/files.hpp"

namespace corbel::test {
namespace {

namespace fs = std::filesystem;
using System = Files;

TEST_F(System, FormatsSizes) {
  EXPECT_EQ(system::format_bytes(1023), "1023 bytes");
  EXPECT_EQ(system::format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(system::format_bytes(0x1p34), "16.0 GiB");
}

TEST_F(System, FaultsInPagesWithoutChangingThem) {
  constexpr Offset bytes = Offset{130} << 20;
  Array<char> block(bytes);
  block[bytes / 2] = 'x';
  system::fault_in(block.data(), bytes, 2);
  EXPECT_EQ(block[bytes / 2], 'x');
  for (Offset place = 0; place < bytes; place += 4096) block[place] = 'y';
  EXPECT_GE(system::peak_resident_bytes(), bytes);
}

TEST(OffsetArray, TakesTheWidthThatItsLargestNeeds) {
  constexpr Offset largest_narrow = std::numeric_limits<std::int32_t>::max();
  OffsetArray offsets;
  for (const Offset largest : {largest_narrow + 1, largest_narrow}) {
    offsets.reset(2, largest);
    offsets.set(0, none);
    offsets.set(1, largest);
    EXPECT_EQ(offsets[0], none);
    EXPECT_EQ(offsets[1], largest);
    EXPECT_EQ(offsets.size_bytes(), largest == largest_narrow ? 8 : 16);
  }
}

TEST_F(System, RefusesMoreMemoryThanThereIs) {
  EXPECT_GT(system::available_memory(), 1 << 24);
  EXPECT_NO_THROW(system::require_memory(1 << 24, "this"));
  expect_error([] { system::require_memory(0x1p60, "that"); }, "that needs 1.0 EiB",
               Status::out_of_memory);
}

TEST_F(System, ReplacesAFileOnlyAtCommit) {
  const fs::path path = save("old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path.filename(), folder_ / "link");
  system::OutputFile(path).write("abandoned");
  EXPECT_EQ(bytes_of(path), "old");

  system::OutputFile file(folder_ / "link");
  file.write("new");
  EXPECT_EQ(bytes_of(path), "old");
  file.commit();
  EXPECT_EQ(system::InputFile(path).bytes(), "new");
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2);
}

TEST_F(System, ReadsAndWritesPipes) {
  const fs::path path = folder_ / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
  system::OutputFile::check(path);
  const std::string text(300'000, 'x');
  const std::jthread writer([&] {
    system::OutputFile file(path);
    file.write(text);
    file.commit();
  });
  EXPECT_EQ(system::InputFile(path).bytes(), text);
}

}  // namespace
}  // namespace corbel::test
