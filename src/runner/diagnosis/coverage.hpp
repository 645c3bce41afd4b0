// Which of the legal pairs of traits the calls of a run have had. suites/model/pair_table.hpp says which are
// legal.
#pragma once

#include "runner/records/call_store.hpp"
#include "runner/records/output_line.hpp"
#include "suites/model/pair_table.hpp"

namespace clmemtest {

// Prints the `coverage` line and, with `lists_the_rest`, an `uncovered` line for each pair that no call has
// had.
void print_coverage(const pairs::Offer& offer, const CallStore& calls, bool lists_the_rest, LineSink& sink);

}  // namespace clmemtest
