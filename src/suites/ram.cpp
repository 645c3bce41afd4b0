// The memory itself, across the whole budget: in kernels, or by transfers where there are none.
#include "base/system.hpp"
#include "harness/check/sweep.hpp"
#include "suites/common/banks.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_buffers = 256;
constexpr Pattern addresses{Pattern::address, 0, 0, {}};

// Buffers that count as one stretch of memory: each carries on the pattern of the one before.
class Ram {
 public:
  Ram(const Case& c, const Place& place, u64 size, u64 buffers)
      : c_(c),
        kernels_(place.kernels_reach && can_run(c, kernels::routes) && can_run(c, kernels::pattern_invert)),
        buffer_size_(round_up(size / buffers, 4 * KiB)) {
    for (u64 done = 0; done < size; done += buffer_size_)
      buffers_.add(blank_buffer(c, min(size - done, buffer_size_), CL_MEM_READ_WRITE, place.bank));
  }

  u64 moved = 0;  // bytes read and written

  void write(const Pattern& pattern) { write(c_, pattern); }
  void check() { check(c_); }

  void write(const Case& c, const Pattern& pattern) {
    pattern_ = pattern;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      store(c, buffers_[i], route(), {pattern, i * buffer_size_});
      moved += buffers_[i].size;
    }
  }

  void check(const Case& c) {
    for (size_t i = 0; i < buffers_.size() && c.ok(); ++i) {
      failed_buffer_ = i;
      verify(c, buffers_[i], route());
      moved += buffers_[i].size;
    }
  }

  // Each part is checked and then inverted before the next is looked at, so a write that lands elsewhere
  // shows.
  void invert(bool downwards) {
    for (size_t turn = 0; turn < buffers_.size() && c_.ok(); ++turn) {
      failed_buffer_ = downwards ? buffers_.size() - 1 - turn : turn;
      const Mem buffer = buffers_[failed_buffer_];
      const Source source{pattern_, failed_buffer_ * buffer_size_};
      if (kernels_) judge(c_, buffer, Route::kernel, sweep_invert(c_, buffer, source, downwards), false);
      for (u64 done = 0; !kernels_ && done < buffer.size && c_.ok(); done += c_.budget.chunk()) {
        const u64 size = min(c_.budget.chunk(), buffer.size - done);
        const Mem part = buffer.part(downwards ? buffer.size - done - size : done, size);
        verify(c_, part, Route::transfer);
        store(c_, part, Route::transfer, {pattern_.inverted(), source.offset + part.offset});
      }
      moved += 2 * buffer.size;
    }
    pattern_ = pattern_.inverted();
  }

  void diagnose() {
    if (c_.verdict.mismatch.wrong == 0) return;
    const u64 address = failed_buffer_ * buffer_size_ + round_down(c_.verdict.mismatch.first, 4);
    const u32 stuck_high = word_after_writing(address, 0);
    const u32 stuck_low = ~word_after_writing(address, ~0U);
    if ((stuck_high | stuck_low) != 0) {
      return c_.explain("diagnosis: stuck bits in the word at %#llx: 0x%08x stay 1, 0x%08x stay 0", address,
                        stuck_high, stuck_low);
    }
    Mismatch mismatch;
    passes_quietly(c_, [&](const Case& quiet) {
      write(quiet, addresses);
      check(quiet);
      mismatch = quiet.verdict.mismatch;
    });
    if (mismatch.wrong == 0)
      return c_.explain(
          "diagnosis: no stuck bit and no aliasing; the fault comes and goes, or depends on the data");
    const u64 victim = failed_buffer_ * buffer_size_ + round_down(mismatch.first, 4);
    const u64 other = find_alias(victim);
    if (other == victim)
      return c_.explain("diagnosis: the word at %#llx has no stuck bit, but others are bad or disturb it",
                        address);
    c_.explain(
        "diagnosis: aliased addresses: a write to %#llx lands on %#llx; they differ in address bits %#llx",
        other, victim, other ^ victim);
  }

 private:
  Route route() const { return kernels_ ? Route::kernel : Route::transfer; }
  Mem vector_at(u64 address) const {
    return buffers_[address / buffer_size_].part(round_down(address % buffer_size_, 16), 16);
  }

  u32 word_at(u64 address) {
    u32 word = 0;
    passes_quietly(c_, [&](const Case& quiet) {
      fetch(quiet, vector_at(address), Route::transfer,
            [&](const u8* data, const Mem&) { __builtin_memcpy(&word, data + address % 16, sizeof word); });
    });
    return word;
  }

  void set(u64 address, u32 word) {
    passes_quietly(c_, [&](const Case& quiet) {
      store(quiet, vector_at(address), route(), {Pattern::from_key(0, solid(word))});
    });
  }

  u32 word_after_writing(u64 address, u32 word) {
    set(address, word);
    return word_at(address);
  }

  // The victim holds the address of whoever wrote it last. A second write there confirms that.
  u64 find_alias(u64 victim) {
    constexpr u32 mark = 0xa11a5ed5;
    const u32 found = word_at(victim);
    const u64 size = (buffers_.size() - 1) * buffer_size_ + buffers_.last().size;
    for (u64 lap = 0; lap * Pattern::lap_bytes < size; ++lap) {
      const u64 other = 4 * addresses.index_of(found, lap);
      if (other >= size || other == victim) continue;
      set(other, mark);
      if (word_at(victim) == mark) return other;
    }
    return victim;
  }

  const Case& c_;
  bool kernels_;
  u64 buffer_size_;
  List<Mem, most_buffers> buffers_;
  size_t failed_buffer_ = 0;
  Pattern pattern_;
};

void there_and_back(Ram& ram, const Pattern& pattern) {
  ram.write(pattern);
  ram.invert(false);
  ram.invert(true);
  ram.check();
}

void address_in_address(const Case& /*c*/, Ram& ram) {
  for (const Pattern& pattern : {addresses, addresses.inverted()}) {
    ram.write(pattern);
    ram.check();
  }
}

void moving_inversions(const Case& c, Ram& ram) {
  for (const u32 word : {0U, 0x55555555U}) there_and_back(ram, c.fresh(solid(word)));
}

// The bit moves on with each word. Further rounds start it elsewhere.
void walking_bits(const Case& c, Ram& ram) {
  const auto first = static_cast<u32>(c.random.below(32));
  for (u32 shift = 0; shift < 32; shift += c.test.settings.full ? 1 : 16) {
    ram.write({Pattern::walking, first + shift, 0, {}});
    ram.invert(shift % 2 != 0);
    ram.check();
  }
}

void random_data(const Case& c, Ram& ram) { there_and_back(ram, c.fresh()); }

using Passes = void (*)(const Case&, Ram&);

void exercise_place(const Case& c, const Place& place, Passes passes) {
  const u64 global = place.size;
  const u64 largest = max(4 * KiB, round_down(min(c.device.max_alloc, SIZE_MAX / 4), 4 * KiB));
  const u64 wanted = min(c.device.shares_host_memory ? global / 2 : global / 16 * 15, SIZE_MAX / 2);
  const u64 target = max(4 * KiB, c.budget.fit(min(wanted, (most_buffers - 1) * largest)));
  with_most_memory(c, target, 4 * KiB, [&](u64 size) {
    Ram ram(c, place, size, divide_up(target, largest));
    // The first write is poison, and pays for the allocation.
    ram.write(c.fresh());
    ram.moved = 0;
    const double start = now();
    passes(c, ram);
    c.measure(key_in(place, "size").c_str(), static_cast<double>(size) / MiB, "MiB");
    c.measure_rate(key_in(place, "traffic").c_str(), ram.moved, now() - start);
    if (c.failed()) ram.diagnose();
  });
}

void exercise(Test& test, Passes passes) {
  for_each_bank(test, [&](const Case& c, const Place& place) { exercise_place(c, place, passes); });
}

constexpr Row rows[] = {
    {"ram_address", "each word of the memory holds its own address, then the complement", need::nothing,
     with<exercise, address_in_address>},
    {"ram_moving_inversions", "the memory holds solid patterns that are inverted upwards and downwards",
     need::nothing, with<exercise, moving_inversions>},
    {"ram_walking_bits", "the memory holds a one that walks through zeros, and a zero through ones",
     need::nothing, with<exercise, walking_bits>},
    {"ram_random", "the memory holds random data that is inverted upwards and downwards", need::nothing,
     with<exercise, random_data>},
};

}  // namespace

extern constexpr Suite ram_tests{rows, Rule::memory_holds_data};

}  // namespace clmemtest
