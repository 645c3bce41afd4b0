// The memory itself, across the whole budget: in kernels, or by transfers where there are none.
#include "base/system.hpp"
#include "harness/diagnosis.hpp"
#include "harness/sweep.hpp"
#include "suites/suite.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_banks = 256;
constexpr Pattern addresses{Pattern::address, 0, 0, {}};

// Buffers that count as one stretch of memory: each carries on the pattern of the one before.
class Ram {
 public:
  Ram(Test& t, u64 size, u64 banks)
      : t_(t),
        kernels_(offers(t, route_kernels | kernel_set(KernelId::pattern_invert))),
        bank_size_(round_up(size / banks, 4 * KiB)) {
    for (u64 done = 0; done < size; done += bank_size_)
      banks_.add(blank_buffer(t, min(size - done, bank_size_)));
  }

  u64 moved = 0;  // bytes read and written

  void write(const Pattern& pattern) {
    pattern_ = pattern;
    for (size_t i = 0; i < banks_.size(); ++i) {
      store(t_, banks_[i], route(), {pattern, i * bank_size_});
      moved += banks_[i].size;
    }
  }

  void check() {
    for (size_t i = 0; i < banks_.size() && t_.ok(); ++i) {
      failed_bank_ = i;
      verify(t_, banks_[i], route());
      moved += banks_[i].size;
    }
  }

  // Each part is checked and then inverted before the next is looked at, so a write that lands elsewhere
  // shows.
  void invert(bool downwards) {
    for (size_t turn = 0; turn < banks_.size() && t_.ok(); ++turn) {
      failed_bank_ = downwards ? banks_.size() - 1 - turn : turn;
      const Mem bank = banks_[failed_bank_];
      const Source source{pattern_, failed_bank_ * bank_size_};
      if (kernels_) judge(t_, bank, Route::kernel, sweep_invert(t_, bank, source, downwards), false);
      for (u64 done = 0; !kernels_ && done < bank.size && t_.ok(); done += t_.chunk()) {
        const u64 size = min(t_.chunk(), bank.size - done);
        const Mem part = bank.part(downwards ? bank.size - done - size : done, size);
        verify(t_, part, Route::transfer);
        store(t_, part, Route::transfer, {pattern_.inverted(), source.offset + part.offset});
      }
      moved += 2 * bank.size;
    }
    pattern_ = pattern_.inverted();
  }

  void diagnose() {
    if (t_.mismatch.wrong == 0) return;
    const u64 address = failed_bank_ * bank_size_ + round_down(t_.mismatch.first, 4);
    const u32 stuck_high = word_after_writing(address, 0);
    const u32 stuck_low = ~word_after_writing(address, ~0U);
    if ((stuck_high | stuck_low) != 0) {
      return t_.explain("diagnosis: stuck bits in the word at %#llx: 0x%08x stay 1, 0x%08x stay 0", address,
                        stuck_high, stuck_low);
    }
    t_.mismatch = {};
    t_.passes_quietly([&] {
      write(addresses);
      check();
    });
    if (t_.mismatch.wrong == 0)
      return t_.explain(
          "diagnosis: no stuck bit and no aliasing; the fault comes and goes, or depends on the data");
    const u64 victim = failed_bank_ * bank_size_ + round_down(t_.mismatch.first, 4);
    const u64 other = find_alias(victim);
    if (other == victim)
      return t_.explain("diagnosis: the word at %#llx has no stuck bit, but others are bad or disturb it",
                        address);
    t_.explain(
        "diagnosis: aliased addresses: a write to %#llx lands on %#llx; they differ in address bits %#llx",
        other, victim, other ^ victim);
  }

 private:
  Route route() const { return kernels_ ? Route::kernel : Route::transfer; }
  Mem vector_at(u64 address) const {
    return banks_[address / bank_size_].part(round_down(address % bank_size_, 16), 16);
  }

  u32 word_at(u64 address) {
    u32 word = 0;
    t_.passes_quietly([&] {
      fetch(t_, vector_at(address), Route::transfer,
            [&](const u8* data, const Mem&) { __builtin_memcpy(&word, data + address % 16, sizeof word); });
    });
    return word;
  }

  void set(u64 address, u32 word) {
    t_.passes_quietly([&] { store(t_, vector_at(address), route(), {Pattern::from_key(0, solid(word))}); });
  }

  u32 word_after_writing(u64 address, u32 word) {
    set(address, word);
    return word_at(address);
  }

  // The victim holds the address of whoever wrote it last. A second write there confirms that.
  u64 find_alias(u64 victim) {
    constexpr u32 mark = 0xa11a5ed5;
    const u32 found = word_at(victim);
    const u64 size = (banks_.size() - 1) * bank_size_ + banks_.last().size;
    for (u64 lap = 0; lap * Pattern::lap_bytes < size; ++lap) {
      const u64 other = 4 * addresses.index_of(found, lap);
      if (other >= size || other == victim) continue;
      set(other, mark);
      if (word_at(victim) == mark) return other;
    }
    return victim;
  }

  Test& t_;
  bool kernels_;
  u64 bank_size_;
  List<Mem, most_banks> banks_;
  size_t failed_bank_ = 0;
  Pattern pattern_;
};

void there_and_back(Ram& ram, const Pattern& pattern) {
  ram.write(pattern);
  ram.invert(false);
  ram.invert(true);
  ram.check();
}

void address_in_address(Test& /*t*/, Ram& ram) {
  for (const Pattern& pattern : {addresses, addresses.inverted()}) {
    ram.write(pattern);
    ram.check();
  }
}

void moving_inversions(Test& t, Ram& ram) {
  for (const u32 word : {0U, 0x55555555U}) there_and_back(ram, t.fresh(solid(word)));
}

// The bit moves on with each word. Further rounds start it elsewhere.
void walking_bits(Test& t, Ram& ram) {
  const auto first = static_cast<u32>(t.random.below(32));
  for (u32 shift = 0; shift < 32; shift += t.settings.full ? 1 : 16) {
    ram.write({Pattern::walking, first + shift, 0, {}});
    ram.invert(shift % 2 != 0);
    ram.check();
  }
}

void random_data(Test& t, Ram& ram) { there_and_back(ram, t.fresh()); }

void exercise(Test& t, void (*passes)(Test&, Ram&)) {
  const u64 global = t.device.global_memory;
  const u64 largest = max(4 * KiB, round_down(min(t.device.max_alloc, SIZE_MAX / 4), 4 * KiB));
  const u64 wanted = min(t.device.shares_host_memory ? global / 2 : global / 16 * 15, SIZE_MAX / 2);
  const u64 target = max(4 * KiB, t.fit(min(wanted, (most_banks - 1) * largest)));
  with_most_memory(t, target, 4 * KiB, [&](u64 size) {
    Ram ram(t, size, divide_up(target, largest));
    // The first write is poison, and pays for the allocation.
    ram.write(t.fresh());
    ram.moved = 0;
    const double start = now();
    passes(t, ram);
    t.measure("size", static_cast<double>(size) / MiB, "MiB");
    t.measure_rate("traffic", ram.moved, now() - start);
    if (t.failed()) ram.diagnose();
  });
}

constexpr Row rows[] = {
    {"ram_address", "each word holds its own address, then the complement", need::nothing,
     with<exercise, address_in_address>},
    {"ram_moving_inversions", "solid patterns, checked and inverted upwards and downwards", need::nothing,
     with<exercise, moving_inversions>},
    {"ram_walking_bits", "a one that walks through zeros, and a zero through ones", need::nothing,
     with<exercise, walking_bits>},
    {"ram_random", "random data, checked and inverted upwards and downwards", need::nothing,
     with<exercise, random_data>},
};

}  // namespace

constexpr Family ram_tests = rows;

}  // namespace clmemtest
