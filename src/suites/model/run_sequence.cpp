#include "suites/model/run_sequence.hpp"

#include "harness/objects/context.hpp"
#include "suites/model/operations.hpp"

namespace clmemtest {
namespace {

void take_step(Sequence& sequence, size_t step) {
  // Drawn for a step that is left out too, so that the later steps keep their seeds.
  const u64 seed = sequence.c.random.next();
  if (!sequence.c.takes_step(step)) return;
  sequence.random = Random(seed);
  make_random_operation(sequence);
}

struct GatedAttempt {
  bool gate_stayed_closed = false;
  size_t blocked_step = no_step;  // whose call returned only once the gate was opened

  static constexpr size_t no_step = SIZE_MAX;
};

// Enqueues the whole sequence behind a closed gate. The gate opens early if a call takes longer than
// `patience` seconds; the sequence is then still run to its end and verified.
GatedAttempt attempt_behind_gate(const Case& c, unsigned features, size_t steps, double patience) {
  const Scope scope(c);
  Gate gate(c, 0);
  gate.open_after_stall(patience);
  Sequence sequence(c, Ordering::gated, features, gate.event());
  size_t last_closed_step = 0;
  for (size_t step = 0; step < steps; ++step) {
    if (gate.is_closed()) last_closed_step = step;
    take_step(sequence, step);
  }
  sequence.schedule.flush_all();
  const bool stayed_closed = gate.is_closed();
  gate.hold();
  gate.open();
  sequence.verify_all();
  return {stayed_closed, !stayed_closed && gate.freed_a_call() ? last_closed_step : GatedAttempt::no_step};
}

// Some drivers block in an enqueue call until the gate opens, and others are only slow, for instance while
// they compile. To tell the two apart without waiting for seconds, the sequence is tried with growing
// patience: until the gate stays closed, or until the same step has blocked twice in a row.
void run_gated(const Case& c, unsigned features, size_t steps) {
  const Random start = c.random;
  GatedAttempt previous;
  u64 attempts = 0;
  for (const double patience : {0.02, 0.08, 0.32, 2.0}) {
    c.random = start;
    ++attempts;
    const GatedAttempt attempt = attempt_behind_gate(c, features, steps, patience);
    const bool driver_blocks =
        attempt.blocked_step != GatedAttempt::no_step && attempt.blocked_step == previous.blocked_step;
    if (attempt.gate_stayed_closed || driver_blocks || !c.ok()) break;
    previous = attempt;
  }
  trace_picked("attempts", attempts);
}

}  // namespace

void run_sequence(const Case& c, Ordering ordering, unsigned features, size_t steps) {
  // The specification allows nothing but events to be released while a user event is unset.
  if (ordering == Ordering::gated)
    return run_gated(c, features & ~(with_releases | with_handle_releases), steps);
  const auto run = [&](const Case& in_context) {
    Sequence sequence(in_context, ordering, features, nullptr);
    for (size_t step = 0; step < steps; ++step) take_step(sequence, step);
    sequence.verify_all();
  };
  (features & with_context_release) != 0 ? in_own_context(c, run) : run(c);
}

}  // namespace clmemtest
