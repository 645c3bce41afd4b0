// The memory that a ram_ test takes once, and goes over round after round: in kernels, or by transfers where
// there are none.
#pragma once

#include "harness/check/sweep.hpp"
#include "suites/common/burn_in.hpp"

namespace clmemtest {

constexpr Pattern addresses{Pattern::address, 0, 0, {}};

// Buffers that count as one stretch of memory: each carries on the pattern of the one before.
class Ram : NonCopyable {
 public:
  Ram(const Case& c, const Place& place, u64 size, u64 buffers);

  const Place& place;
  const u64 size;   // the most that the case may hold
  const Path path;  // the device's own, if it has kernels
  BurnInLog log;

  // Takes all of `size` but for what the case holds itself, and runs `round` as often as was asked.
  void repeat(Callback<void()> round, u64 held_by_case = 0);

  void write(const Pattern& pattern) { write(c_, pattern); }
  void check() { read(c_, Pass::check); }
  // Each part is checked and then inverted before the next is looked at, so a write that lands elsewhere
  // shows.
  void invert(bool downwards) { read(c_, downwards ? Pass::invert_downwards : Pass::invert_upwards); }
  void idle(double seconds);

 private:
  static constexpr size_t most_buffers = 256;
  friend void for_each_ram(Test&, void (*)(const Case&, Ram&));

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
  u64 bad_word_ = unlimited;  // the address of the first, in the latest pass that found any
};

// A case for each bank, with as much of it as can be had.
void for_each_ram(Test& test, void (*body)(const Case&, Ram&));

template <auto body>
constexpr Row ram_row(const char* name, const char* purpose) {
  return {name, purpose, need::nothing, with<for_each_ram, body>, Rule::none, Rounds::by_itself};
}

}  // namespace clmemtest
