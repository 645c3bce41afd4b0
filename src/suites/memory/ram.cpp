// The memory itself, across the whole budget. With --duration or --repeat these tests are a burn-in.
#include "suites/memory/ram_under_test.hpp"

namespace clmemtest {
namespace {

void invert_up_and_down(RamUnderTest& ram, const Pattern& pattern) {
  ram.write(pattern);
  ram.invert(false);
  ram.invert(true);
  ram.check();
}

void address_in_address(const Case& /*c*/, RamUnderTest& ram) {
  ram.repeat_back_to_back([&] { invert_up_and_down(ram, addresses); });
}

void moving_inversions(const Case& c, RamUnderTest& ram) {
  ram.repeat_back_to_back([&] {
    for (const u32 word : {0U, 0x55555555U}) invert_up_and_down(ram, c.new_pattern(solid(word)));
  });
}

// The set bit moves on by one from each word to the next. Each round starts it at another position.
void walking_bits(const Case& c, RamUnderTest& ram) {
  ram.repeat_back_to_back([&] {
    const auto first = static_cast<u32>(c.random.below(32));
    for (u32 shift = 0; shift < 32; shift += c.test.settings.full ? 1 : 16) {
      ram.write({Pattern::walking, first + shift, 0, {}});
      ram.invert(shift % 2 != 0);
      ram.check();
    }
  });
}

void random_data(const Case& c, RamUnderTest& ram) {
  ram.repeat_back_to_back([&] { invert_up_and_down(ram, c.new_pattern()); });
}

// While a device is idle its clocks and voltages drop in steps, and after a while the driver powers it down.
// This test goes from pauses of several lengths to full load.
void bursts(const Case& c, RamUnderTest& ram) {
  ram.repeat([&] {
    const bool has_time = c.seconds_left() > 2 || (c.test.settings.full && c.verdict.rounds == 0);
    ram.write(c.new_pattern());
    for (const double seconds : {0.002, 0.025}) {
      ram.idle(has_time ? seconds * static_cast<double>(c.random.size_up_to(64)) : seconds);
      ram.invert(c.verdict.rounds % 2 != 0);
    }
    ram.check();
  });
}

// A DRAM cell leaks towards one value, so each bit is left alone once as 0 and once as 1.
void retention(const Case& c, RamUnderTest& ram) {
  ram.repeat([&] {
    constexpr u64 above_one_refresh = 70;  // milliseconds; DRAM is refreshed at least every 64
    constexpr u64 longest = 60'000;
    const auto left = static_cast<u64>(c.seconds_left() * 1000);
    const u64 wait = c.test.settings.full && c.verdict.rounds == 0 && left == 0
                         ? 2000
                         : clamp(left / 2, above_one_refresh, longest);
    ram.write(c.new_pattern());
    ram.idle(static_cast<double>(wait) / 1000);
    ram.invert(false);
    ram.idle(static_cast<double>(wait) / 1000);
    ram.check();
  });
}

constexpr Row rows[] = {
    ram_row<address_in_address>("ram_address",
                                "each word of the memory holds its own address, then the complement"),
    ram_row<moving_inversions>("ram_moving_inversions",
                               "the memory holds solid patterns that are inverted upwards and downwards"),
    ram_row<walking_bits>("ram_walking_bits",
                          "the memory holds a one that walks through zeros, and a zero through ones"),
    ram_row<random_data>("ram_random", "the memory holds random data that is inverted upwards and downwards"),
    ram_row<bursts>("ram_bursts", "the memory holds its data when full load follows idleness"),
    ram_row<retention>("ram_retention", "the memory holds its data while nothing reads or writes it"),
};

}  // namespace

extern constexpr Suite ram_tests{rows, Rule::memory_holds_data};

}  // namespace clmemtest
