// Patterns, the model of contents, and pixel formats.
#include <gtest/gtest.h>

#include <cstring>
#include <set>
#include <vector>

#include "base/content.hpp"
#include "base/random.hpp"
#include "cl/formats.hpp"

namespace clmemtest {
namespace {

std::vector<u8> bytes_of(const Source& source, size_t size) {
  std::vector<u8> bytes(size);
  source.generate({bytes.data(), size});
  return bytes;
}

TEST(Pattern, VectorsAgreeWithWordsAtAnyOffset) {
  Random random(1);
  for (int i = 0; i < 600; ++i) {
    const Pattern pattern{static_cast<Pattern::Kind>(i % 3),
                          u32(random.next()),
                          u32(random.next()),
                          {u32(random.next()) | 0xff00ff, u32(random.next())}};
    const u64 offset =
        i % 2 == 0 ? random.below(100) : Pattern::lap_bytes * random.between(1, 9) - random.below(100);
    const std::vector<u8> bytes = bytes_of({pattern, offset}, random.between(1, 200));
    for (size_t at = 0; at < bytes.size(); ++at) {
      const u32 word = pattern.word((offset + at) / 4);
      ASSERT_EQ(bytes[at], reinterpret_cast<const u8*>(&word)[(offset + at) % 4]);
    }
  }
}

TEST(Pattern, NoTwoPlacesOrKeysLookAlike) {
  const Pattern pattern = Pattern::from_key(scramble(1));
  const auto equal_bytes = [&](const Source& other) {
    return 4096 - compare({pattern}, 0, {bytes_of(other, 4096).data(), 4096}).wrong;
  };
  // By chance 16 of 4096 bytes are equal.
  for (int bit = 0; bit < 40; ++bit) EXPECT_LT(equal_bytes({pattern, 1ULL << bit}), 64U) << bit;
  for (u64 key = 2; key < 200; ++key) EXPECT_LT(equal_bytes({Pattern::from_key(scramble(key))}), 64U) << key;
}

TEST(Pattern, WordsTellTheirIndex) {
  Random random(2);
  for (int i = 0; i < 1000; ++i) {
    Pattern pattern = Pattern::from_key(random.next());
    pattern.kind = i % 2 == 0 ? Pattern::random : Pattern::address;
    const u64 index = random.next() >> 28;
    EXPECT_EQ(pattern.index_of(pattern.word(index), index >> 32), index);
    EXPECT_EQ(pattern.inverted().word(index), ~pattern.word(index));
  }
}

TEST(Pattern, WalkingBitVisitsEachPosition) {
  std::set<u32> words;
  for (u64 i = 0; i < 32; ++i) words.insert(Pattern{Pattern::walking, 5, 0, {}}.word(i));
  EXPECT_EQ(words.size(), 32U);
  for (const u32 word : words) EXPECT_EQ(__builtin_popcount(word), 1);
}

// These sizes are cut into shares, where there is more than one processor.
TEST(Content, LargeSpansAgreeWithSmallOnes) {
  const size_t size = 17 * MiB + 13;
  for (const u32 period : {0, 24}) {
    const Source source{Pattern::from_key(5), 3, period};
    std::vector<u8> bytes = bytes_of(source, size);
    for (size_t at = 0; at < size; at += MiB) {
      const size_t part = min(MiB, size - at);
      ASSERT_EQ(memcmp(&bytes[at], bytes_of(source.advanced(at), part).data(), part), 0) << at;
    }
    for (size_t at = 3 * MiB; at < size; at += MiB) bytes[at - 1] ^= 1;
    bytes[size - 1] ^= 1;
    const Mismatch found = compare(source, 100, {bytes.data(), size});
    EXPECT_EQ(found.compared, size);
    EXPECT_EQ(found.wrong, 16U);
    EXPECT_EQ(found.first, 100 + 3 * MiB - 1);
  }
}

TEST(Content, ReportsEveryWrongByte) {
  const Source source{Pattern::from_key(7), 3};
  std::vector<u8> bytes = bytes_of(source, 20000);
  bytes[9001] ^= 0x10;
  bytes[9000] ^= 0x02;
  bytes[19999] ^= 0x80;
  const Mismatch found = compare(source, 100, {bytes.data(), bytes.size()});
  EXPECT_EQ(found.compared, 20000U);
  EXPECT_EQ(found.wrong, 3U);
  EXPECT_EQ(found.first, 9100U);
  EXPECT_EQ(found.got, bytes[9000]);
  EXPECT_EQ(found.expected, bytes[9000] ^ 0x02);
  EXPECT_EQ(found.bits, 0x80001002U);
}

TEST(Content, PaddingBitsAreNotCompared) {
  const Source source{Pattern::from_key(7, {~0U, 0, 0x7fff7fff}), 2};
  std::vector<u8> bytes = bytes_of(source, 16);
  bytes[1] ^= 0x80;
  EXPECT_EQ(compare(source, 0, {bytes.data(), 16}).wrong, 0U);
  bytes[2] ^= 0x80;
  EXPECT_EQ(compare(source, 0, {bytes.data(), 16}).wrong, 1U);
}

// The plain model is an array, where -1 is a byte that may be anything.
TEST(Content, AgreesWithAnArray) {
  constexpr size_t size = 300;
  Random random(3);
  Content contents[2];
  std::vector<int> arrays[2] = {std::vector<int>(size, -1), std::vector<int>(size, -1)};
  for (int step = 0; step < 20000; ++step) {
    const size_t to = random.below(2);
    const size_t from = random.below(2);
    const size_t length = random.size_up_to(size / 2);
    const size_t at = random.below(size - length + 1);
    const size_t from_at = random.below(size - length + 1);
    const Source source{Pattern::from_key(random.below(3)), random.one_in(2) ? at % 8 : 0,
                        random.one_in(3) ? 8U : 0U};
    if (step % 7 == 0) {
      ASSERT_TRUE(contents[to].forget(at, length));
      std::fill_n(&arrays[to][at], length, -1);
    } else if (step % 2 == 0) {
      ASSERT_TRUE(contents[to].set(at, length, source));
      std::copy_n(bytes_of(source, length).data(), length, &arrays[to][at]);
    } else if (to != from || at + length <= from_at || from_at + length <= at) {
      ASSERT_TRUE(contents[to].copy(at, contents[from], from_at, length));
      std::copy_n(&arrays[from][from_at], length, &arrays[to][at]);
    }
    const std::vector<u8> bytes(arrays[to].begin(), arrays[to].end());
    const Mismatch found = contents[to].compare(0, {bytes.data(), size});
    ASSERT_EQ(found.wrong, 0U) << step;
    ASSERT_EQ(found.compared, size - std::count(arrays[to].begin(), arrays[to].end(), -1)) << step;
  }
  for (Content& content : contents) content.clear();
}

TEST(Content, MergesNeighboursAndRefusesTooManyRanges) {
  Content content;
  const Pattern pattern = Pattern::from_key(1);
  for (u64 i = 0; i < 2 * Content::most_ranges; ++i) ASSERT_TRUE(content.set(8 * GiB + i, 1, {pattern, i}));
  content.clear();
  for (u64 i = 0; i < Content::most_ranges; ++i) ASSERT_TRUE(content.set(2 * i, 1, {pattern}));
  EXPECT_FALSE(content.set(GiB, 1, {pattern}));
  content.clear();
}

float lane(const Format& format, const void* pixel, int index) {
  float value = 0;
  const cl_uint4 colour = format.colour_of(static_cast<const u8*>(pixel));
  memcpy(&value, &colour.s[index], sizeof value);
  return value;
}

TEST(Format, ColoursSurviveRoundingAndTruncation) {
  for (int value = 0; value < 65536; ++value) {
    const auto stored = static_cast<uint16_t>(value);
    const float scaled = lane(format_of(CL_R, CL_UNORM_INT16), &stored, 0) * 65535;
    ASSERT_EQ(static_cast<int>(scaled), value);
    ASSERT_EQ(static_cast<int>(scaled + 0.4F), value);
  }
}

TEST(Format, ChannelsReachTheirLanes) {
  const u8 bgra[] = {255, 0, 0, 0};
  EXPECT_EQ(lane(format_of(CL_BGRA, CL_UNORM_INT8), bgra, 2), 1);
  const uint16_t green = 0x07e0;
  EXPECT_EQ(lane(format_of(CL_RGB, CL_UNORM_SHORT_565), &green, 1), 1);
  EXPECT_EQ(lane(format_of(CL_RGB, CL_UNORM_SHORT_565), &green, 0), 0);
  const uint16_t half = 0xbe00;
  EXPECT_EQ(lane(format_of(CL_A, CL_HALF_FLOAT), &half, 3), -1.5);
  EXPECT_EQ(format_of(CL_RGB, CL_UNORM_INT8).pixel_bytes, 0);
}

TEST(Format, FloatDataIsNormal) {
  const Pattern floats = Pattern::from_key(1, format_of(CL_RGBA, CL_FLOAT).mask());
  const Pattern halves = Pattern::from_key(1, format_of(CL_RGBA, CL_HALF_FLOAT).mask());
  for (u64 i = 0; i < 10000; ++i) {
    ASSERT_GT((floats.word(i) >> 23) % 256 % 255, 0U);
    ASSERT_GT((halves.word(i) >> 10) % 32 % 31, 0U);
    ASSERT_GT((halves.word(i) >> 26) % 32 % 31, 0U);
  }
}

}  // namespace
}  // namespace clmemtest
