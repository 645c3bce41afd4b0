// The last screen of a run, for people: the summary and the verdict.
#pragma once

#include "runner/diagnosis/feature_states.hpp"
#include "runner/records/output_line.hpp"

namespace clmemtest {

struct Counts {
  Totals tests;
  u32 cases_not_run = 0;  // after crashes and time-outs, or listed as Skip
  u32 cases_ruled_out = 0;
  u32 unexpected_passes = 0;
  Phrase first_unexpected_pass;
  u64 memory_touched = 0;  // the most that one test held and checked
};

struct Conclusions {
  const Evidence& evidence;
  const FaultFinder& finder;
  const FeatureStates& features;
  const Counts& counts;
  const RunFacts& facts;
};

struct RunVerdict {
  Line text;
  Colour colour;
};
RunVerdict verdict_of(const Conclusions& run);

// At most 20 lines of at most 80 columns, and fewer if the verdict would push them off a screen of 24 rows.
void print_summary(const Conclusions& run, const RunVerdict& verdict, LineSink& sink);

Colour colour_of(FindingClass kind);
// "1 case", "2 cases".
Word counted(size_t count, const char* noun);

}  // namespace clmemtest
