// The memory that a ram_ test allocates once and then goes over round after round: with kernels, or with
// transfers on a device that has none.
#pragma once

#include "suites/memory/burn_in.hpp"
#include "suites/memory/queued_passes.hpp"

namespace clmemtest {

constexpr Pattern addresses{Pattern::address, 0, 0, {}};

// Buffers that are treated as one range of addresses: each continues the pattern of the one before it.
class RamUnderTest : NonCopyable {
 public:
  RamUnderTest(const Case& c, const MemoryRegion& region, u64 size, u64 buffers);

  const MemoryRegion& region;
  const u64 size;   // the most that the case may hold
  const Path path;  // Path::kernel if the device can run the kernels, else Path::transfer
  BurnInLog log;

  // Allocates `size` bytes, less what the case holds itself, and runs `round` as often as --repeat or
  // --duration asks.
  void repeat(Callback<void()> round, u64 held_by_case = 0);
  // Like repeat(), for a round that consists of nothing but write(), invert() and check(). In a burn-in of
  // short rounds those then do not wait for their results, until an error is found.
  void repeat_back_to_back(Callback<void()> round);

  void write(const Pattern& pattern) { write(c_, pattern); }
  void check() { read(c_, Pass::check); }
  // Checks and inverts one part after another, so a write that lands at another address is found when that is
  // checked.
  void invert(bool downwards) { read(c_, downwards ? Pass::invert_downwards : Pass::invert_upwards); }
  void idle(double seconds);

 private:
  static constexpr size_t most_buffers = 256;
  friend void for_each_ram(Test&, void (*)(const Case&, RamUnderTest&));

  bool suits_queued_passes(double seconds_of_round) const;
  void queue_read(Pass pass);
  void collect_queued_passes();

  void write(const Case& c, const Pattern& pattern);
  void read(const Case& c, Pass pass);
  Mismatch read_buffer(const Case& c, size_t index, Pass pass);

  void diagnose();
  Mem vector_at(u64 address) const;
  u32 word_at(u64 address);
  void set(u64 address, u32 word);
  u64 find_alias(u64 victim);

  const Case& c_;
  u64 buffer_count_;
  u64 buffer_size_ = 0;
  List<Mem, most_buffers> buffers_;
  Pattern pattern_;
  QueuedPasses* queued_ = nullptr;
  u64 queued_bytes_ = 0;      // that its passes move, and that the log has not counted yet
  u64 bad_word_ = unlimited;  // the address of the first wrong word of the latest pass that found one
};

// Runs a case for each bank, with as much of the bank as can be allocated.
void for_each_ram(Test& test, void (*body)(const Case&, RamUnderTest&));

template <auto body>
constexpr Row ram_row(const char* name, const char* purpose) {
  return {name, purpose, mark::bulk, with<for_each_ram, body>, Rule::none, Rounds::by_itself};
}

}  // namespace clmemtest
