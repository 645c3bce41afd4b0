// Text, the arena, and the host's free memory.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include "base/arena.hpp"
#include "base/random.hpp"
#include "base/system.hpp"
#include "base/usage.hpp"

namespace clmemtest {
namespace {

TEST(Text, IsCutAtItsCapacity) {
  Text<8> text("%s", "abcde");
  EXPECT_STREQ(text.add("%d", 12345).add("more").c_str(), "abcde12");
  EXPECT_EQ(text.size(), 7U);
}

TEST(Text, Sizes) {
  const std::pair<const char*, u64> good[] = {
      {"4096", 4096},       {"512M", 512 * MiB}, {"512MiB", 512 * MiB}, {"512mb", 512 * MiB},
      {"1.5g", 1536 * MiB}, {".5K", 512},        {"2 Ti", 2048 * GiB},  {"7B", 7}};
  u64 bytes = 0;
  for (const auto& [text, expected] : good) EXPECT_TRUE(parse_size(text, bytes) && bytes == expected) << text;
  for (const char* text : {"", "M", "-1M", "1.2.3M", "1e3", "0x10", "inf", "1Q", "1MM", "1i", "9999999999T"})
    EXPECT_FALSE(parse_size(text, bytes)) << text;
  EXPECT_STREQ(size_text(1536 * MiB).c_str(), "1.50 GiB");
}

TEST(Text, TimesAndCounts) {
  double seconds = 0;
  u64 count = 0;
  EXPECT_TRUE(parse_seconds("1.5h", seconds) && seconds == 5400);
  EXPECT_TRUE(parse_seconds("500ms", seconds) && seconds == 0.5);
  EXPECT_FALSE(parse_seconds("1h30m", seconds));
  EXPECT_TRUE(parse_count("010", count) && count == 10);
  EXPECT_TRUE(parse_count("0xffffffffffffffff", count) && count == unlimited);
  for (const char* text : {"", "-1", "+1", " 1", "1.0", "0x", "18446744073709551616"})
    EXPECT_FALSE(parse_count(text, count)) << text;
}

TEST(Text, PrintableKeepsTextAndEscapesTheRest) {
  EXPECT_STREQ(printable("caf\xc3\xa9 \xf0\x9f\x99\x82 #1").c_str(), "caf\xc3\xa9 \xf0\x9f\x99\x82 #1");
  EXPECT_STREQ(printable("a\n#", "#").c_str(), "a\\x0a\\x23");
  EXPECT_STREQ(printable("\xc0\x8a\xc2\x85\xe2\x80\xa8\xed\xa0\x80\xe2").c_str(),
               R"(\xc0\x8a\xc2\x85\xe2\x80\xa8\xed\xa0\x80\xe2)");
}

TEST(Text, PrintableTakesAnyBytes) {
  Random random(4);
  for (int i = 0; i < 500; ++i) {
    std::string text(random.size_up_to(3000), ' ');
    for (char& byte : text) byte = static_cast<char>(random.between(1, 255));
    const std::string clean = printable(text.c_str()).c_str();
    ASSERT_EQ(clean.find_first_of("\n\r\033"), std::string::npos);

    ASSERT_LT(clean.size(), 910U);
  }
}

TEST(Text, ShellWords) {
  EXPECT_STREQ(shell_word("/lib/a.so").c_str(), "/lib/a.so");
  EXPECT_STREQ(shell_word("it's $HOME").c_str(), R"('it'\''s $HOME')");
  EXPECT_STREQ(shell_word("").c_str(), "''");
}

TEST(Text, ChecksumIsZlibs) { EXPECT_EQ(crc32("6789", 4, crc32("12345", 5)), 0xcbf43926U); }

TEST(List, StopsTheProcessRatherThanDropAnEntry) {
  List<int, 2> list;
  list.add(1);
  list.add(2);
  EXPECT_FALSE(list.try_add(3));
  EXPECT_EXIT(list.add(3), testing::ExitedWithCode(broken_exit_status), "full");
}

TEST(Arena, AlignsRefusesAndPoisons) {
  Arena arena;
  ASSERT_TRUE(arena.reserve(MiB));
  u8* first = arena.take(3, 1);
  u8* second = arena.take(100, 4096);
  EXPECT_EQ(second - first, 4096);
  EXPECT_EQ(arena.take(arena.left() + 1, 1), nullptr);
  EXPECT_EQ(arena.take(unlimited, 1), nullptr);
  first[2] = second[99] = 1;
  arena.rewind(3);
  EXPECT_EQ(first[2], 1);
  EXPECT_EQ(second[99], Arena::poison);
  EXPECT_EQ(second[100], 0);
  EXPECT_EQ(arena.take(MiB - 3, 1), first + 3);
}

class HostMemory : public testing::Test {
 protected:
  void SetUp() override {
    put("proc/meminfo", "MemTotal: 9000 kB\nMemFree:    100 kB\nMemAvailable:   8000 kB\n");
  }
  void TearDown() override { std::filesystem::remove_all(root_); }
  void put(const std::string& path, const char* text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }
  u64 on_device() const { return drm_memory(root_.c_str()); }
  u64 available() const { return free_host_memory(root_.c_str()); }
  std::optional<double> temperature() const {
    double celsius = 0;
    return read_temperature(celsius, root_.c_str()) ? std::optional(celsius) : std::nullopt;
  }

 private:
  std::filesystem::path root_ = testing::TempDir() + "clmemtest-" + std::to_string(getpid());
};

using DeviceMemory = HostMemory;

TEST_F(DeviceMemory, SumsTheRegionsOfEachDescriptor) {
  EXPECT_EQ(on_device(), 0U);
  put("proc/self/fdinfo/1",
      "pos:\t0\ndrm-total-vram:\t3 MiB\ndrm-shared-vram:\t1 MiB\ndrm-total-gtt:\t8 KiB\n");
  put("proc/self/fdinfo/2", "pos:\t0\ndrm-total-cycles-rcs:\t777\ndrm-total-system:\t5\n");
  EXPECT_EQ(on_device(), 3 * MiB + 8 * KiB + 5);
}

using Thermal = HostMemory;

TEST_F(Thermal, HottestZoneThatWorks) {
  EXPECT_EQ(temperature(), std::nullopt);
  put("sys/class/thermal/thermal_zone0/temp", "-274000\n");
  put("sys/class/thermal/thermal_zone1/temp", "");
  EXPECT_EQ(temperature(), std::nullopt);
  put("sys/class/thermal/thermal_zone3/temp", "-12500\n");
  EXPECT_EQ(temperature(), -12.5);
  put("sys/class/thermal/thermal_zone2/temp", "61250\n");
  EXPECT_EQ(temperature(), 61.25);
}

TEST_F(HostMemory, WithoutCgroups) {
  EXPECT_EQ(available(), 8000 * KiB);
  put("proc/meminfo", "MemFree: 100 kB\n");
  EXPECT_EQ(available(), 100 * KiB);
}

TEST_F(HostMemory, TightestCgroupAboveCountsLessItsCache) {
  put("proc/self/cgroup", "0::/lab/job\n");
  put("sys/fs/cgroup/lab/job/memory.max", "max\n");
  put("sys/fs/cgroup/lab/memory.max", "5000\n");
  put("sys/fs/cgroup/lab/memory.current", "3000\n");
  put("sys/fs/cgroup/lab/memory.stat", "active_file 7\ninactive_file 1000\n");
  EXPECT_EQ(available(), 3000U);
}

TEST_F(HostMemory, ResourceLimitsCount) {
  constexpr u64 limit = 1ULL << 50;  // leaves room for a sanitizer's address space
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    put("proc/self/status", Line("%s %llu kB\n", key, limit / KiB - 7).c_str());
    rlimit before{};
    ASSERT_EQ(getrlimit(resource, &before), 0);
    const rlimit lowered{limit, before.rlim_max};
    ASSERT_EQ(setrlimit(resource, &lowered), 0);
    EXPECT_EQ(available(), 7 * KiB) << key;
    ASSERT_EQ(setrlimit(resource, &before), 0);
  }
}

TEST_F(HostMemory, FirstVersionInAContainer) {
  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/not/mounted/here\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "4500\n");
  EXPECT_EQ(available(), 500U);
}

}  // namespace
}  // namespace clmemtest
