#include "suites/memory/ram_under_test.hpp"

#include <utility>

namespace clmemtest {
namespace {

constexpr u64 page = 4 * KiB;

bool has_kernels(const Case& c, const MemoryRegion& region) {
  return region.kernels_can_access && can_run(c, kernels::paths) && can_run(c, kernels::pattern_invert);
}

}  // namespace

RamUnderTest::RamUnderTest(const Case& c, const MemoryRegion& region, u64 size, u64 buffers)
    : region(region),
      size(size),
      path(has_kernels(c, region) ? Path::kernel : Path::transfer),
      log(c, region),
      c_(c),
      buffer_count_(buffers) {}

void RamUnderTest::repeat(Callback<void()> round, u64 held_by_case) {
  const u64 own_size = max(page, round_down(size - held_by_case, page));
  buffer_size_ = round_up(divide_up(own_size, buffer_count_), page);
  for (u64 done = 0; done < own_size; done += buffer_size_)
    buffers_.add(blank_buffer(c_, min(own_size - done, buffer_size_), CL_MEM_READ_WRITE, region.bank));
  // The first write is poison. It also makes the driver allocate the memory, before the clock starts.
  write(c_.new_pattern());
  log.start();
  do {
    bad_word_ = unlimited;
    c_.verdict.mismatch = {};
    {
      const Scope scope(c_);
      round();
    }
    if (!c_.ok() && !c_.failed()) return;
    // Memory that was available for one round must stay so: from here on, running out is a failure.
    c_.verdict.may_run_out_of_memory = false;
    if (bad_word_ == unlimited) log.add_wrong(c_.verdict.mismatch);
    if (bad_word_ != unlimited && c_.explains_failures()) diagnose();
  } while (c_.another_round());
  log.print_totals(size);
}

bool RamUnderTest::suits_queued_passes(double seconds_of_round) const {
  constexpr u64 room_for_records = 8 * MiB;
  return path == Path::kernel && buffers_.size() == 1 && seconds_of_round < 0.01 &&
         c_.verdict.failed_rounds == 0 && buffers_[0].size <= c_.queue->dispatch_bytes[0] &&
         c_.budget.arena() >= room_for_records && size + room_for_records <= region.size / 2;
}

// The last rounds wait for their results again, so that none is left when the time is up.
void RamUnderTest::repeat_back_to_back(Callback<void()> round) {
  const auto has_time = [&] { return c_.seconds_left() > 0.25; };
  double seconds_of_round = 1;
  repeat([&] {
    if (has_time() && suits_queued_passes(seconds_of_round)) {
      QueuedPasses passes(c_, buffers_[0]);
      queued_ = &passes;
      for (round(); c_.ok() && has_time() && c_.another_round();) round();
      collect_queued_passes();
      queued_ = nullptr;
    }
    const double start = now();
    if (c_.ok()) round();
    seconds_of_round = now() - start;
  });
}

void RamUnderTest::collect_queued_passes() {
  queued_->collect([&](const Mismatch& wrong) { log.add_wrong(wrong.first, wrong); },
                   [&](const Mismatch& mismatch) {
                     conclude_comparison(c_, buffers_[0], path, mismatch, false);
                     if (mismatch.wrong != 0) bad_word_ = round_down(mismatch.first, 4);
                   });
  log.count(std::exchange(queued_bytes_, 0));
}

void RamUnderTest::write(const Case& c, const Pattern& pattern) {
  pattern_ = pattern;
  if (queued_ != nullptr) {
    queued_bytes_ += buffers_[0].size;
    return queued_->write(pattern);
  }
  for (size_t i = 0; i < buffers_.size() && c.ok(); ++i) {
    store(c, buffers_[i], path, {pattern, i * buffer_size_});
    log.count(buffers_[i].size);
  }
}

void RamUnderTest::queue_read(Pass pass) {
  if (queued_->is_full()) collect_queued_passes();
  if (!c_.ok()) return;
  queued_->read(pattern_, pass);
  queued_bytes_ += (pass == Pass::check ? 1 : 2) * buffers_[0].size;
  if (pass != Pass::check) pattern_ = pattern_.inverted();
}

Mismatch RamUnderTest::read_buffer(const Case& c, size_t index, Pass pass) {
  const Mem buffer = buffers_[index];
  const u64 start = index * buffer_size_;
  const u64 times_moved = pass == Pass::check ? 1 : 2;
  const auto found = [&](const Mismatch& wrong) {
    if (&c == &c_) log.add_wrong(start + wrong.first, wrong);
  };
  Mismatch all;
  if (path == Path::kernel) {
    all = sweep_pass(c, buffer, {pattern_, start}, pass, found);
    log.count(times_moved * all.compared);
    return all;
  }
  for (u64 done = 0; done < buffer.size && c.ok(); done += c.budget.chunk()) {
    const u64 bytes = min(c.budget.chunk(), buffer.size - done);
    const Mem part = buffer.part(pass == Pass::invert_downwards ? buffer.size - done - bytes : done, bytes);
    const Mismatch mismatch = inspect(c, part, path);
    if (mismatch.wrong != 0) found(mismatch);
    all.add(mismatch);
    if (pass != Pass::check) store(c, part, path, {pattern_.inverted(), start + part.offset});
    log.count(times_moved * mismatch.compared);
  }
  return all;
}

// The case fails only after the whole pass, so that the log gets every error that the pass can find.
void RamUnderTest::read(const Case& c, Pass pass) {
  if (queued_ != nullptr) return queue_read(pass);
  Mismatch first;
  size_t bad_buffer = 0;
  for (size_t turn = 0; turn < buffers_.size() && c.ok(); ++turn) {
    const size_t index = pass == Pass::invert_downwards ? buffers_.size() - 1 - turn : turn;
    const Mismatch mismatch = read_buffer(c, index, pass);
    c.verdict.checks += mismatch.compared;
    if (first.wrong != 0) continue;
    first = mismatch;
    bad_buffer = index;
  }
  if (pass != Pass::check) pattern_ = pattern_.inverted();
  if (first.wrong == 0) return;
  conclude_comparison(c, buffers_[bad_buffer], path, first, pass == Pass::check);
  bad_word_ = bad_buffer * buffer_size_ + round_down(first.first, 4);
}

void RamUnderTest::idle(double seconds) {
  if (c_.ok()) trace("idle %.0f", seconds * 1000);
  constexpr double longest_sleep = 0.1;
  for (const double end = now() + seconds; c_.ok() && (seconds = end - now()) > 0;) {
    sleep_for(seconds < longest_sleep ? seconds : longest_sleep);
    c_.test.session.worker_status.heartbeat();
    log.count(0);
  }
}

// Explains the first wrong word: by stuck bits, by another address that maps to the same cell, or by neither.
void RamUnderTest::diagnose() {
  const u64 address = bad_word_;
  set(address, 0);
  const u32 stuck_high = word_at(address);
  set(address, ~0U);
  const u32 stuck_low = ~word_at(address);
  if ((stuck_high | stuck_low) != 0) {
    return c_.explain("diagnosis: stuck bits in the word at %#llx: 0x%08x stay 1, 0x%08x stay 0", address,
                      stuck_high, stuck_low);
  }
  bad_word_ = unlimited;
  passes_quietly(c_, [&](const Case& quiet) {
    write(quiet, addresses);
    read(quiet, Pass::check);
  });
  const u64 victim = bad_word_;
  if (victim == unlimited)
    return c_.explain(
        "diagnosis: no stuck bit and no aliasing; the fault comes and goes, or depends on the data");
  const u64 other = find_alias(victim);
  if (other == victim)
    return c_.explain("diagnosis: the word at %#llx has no stuck bit, but others are bad or disturb it",
                      address);
  c_.explain(
      "diagnosis: aliased addresses: a write to %#llx lands on %#llx; they differ in address bits %#llx",
      other, victim, other ^ victim);
}

Mem RamUnderTest::vector_at(u64 address) const {
  return buffers_[address / buffer_size_].part(round_down(address % buffer_size_, 16), 16);
}

u32 RamUnderTest::word_at(u64 address) {
  u32 word = 0;
  passes_quietly(c_, [&](const Case& quiet) {
    fetch(quiet, vector_at(address), Path::transfer,
          [&](const u8* data, const Mem&) { __builtin_memcpy(&word, data + address % 16, sizeof word); });
  });
  return word;
}

void RamUnderTest::set(u64 address, u32 word) {
  passes_quietly(c_, [&](const Case& quiet) {
    store(quiet, vector_at(address), path, {Pattern::from_key(0, solid(word))});
  });
}

// With the address pattern, a word that another address aliases holds that address. A second write there
// confirms it. Returns `victim` if no alias is found.
u64 RamUnderTest::find_alias(u64 victim) {
  constexpr u32 probe_word = 0xa11a5ed5;
  const u32 found = word_at(victim);
  const u64 end = (buffers_.size() - 1) * buffer_size_ + buffers_.last().size;
  for (u64 lap = 0; lap * Pattern::lap_bytes < end; ++lap) {
    const u64 other = 4 * addresses.index_of(found, lap);
    if (other >= end || other == victim) continue;
    set(other, probe_word);
    if (word_at(victim) == probe_word) return other;
  }
  return victim;
}

void for_each_ram(Test& test, void (*body)(const Case&, RamUnderTest&)) {
  for_each_bank(test, [&](const Case& c, const MemoryRegion& region) {
    const u64 largest = max(page, round_down(min(c.device.max_alloc, SIZE_MAX / 4), page));
    const u64 wanted =
        min(c.device.shares_host_memory ? region.size / 2 : region.size / 16 * 15, SIZE_MAX / 2);
    const u64 target = max(
        page, round_down(c.budget.fit_bulk(min(wanted, (RamUnderTest::most_buffers - 1) * largest)), page));
    hold_most_memory(c, region, target, [&](u64 size) {
      RamUnderTest ram(c, region, size, divide_up(target, largest));
      body(c, ram);
    });
  });
}

}  // namespace clmemtest
