// The summary and the verdict. Both come from records alone, which a resumed run gets from the result file.
#pragma once

#include "runner/records/output_line.hpp"
#include "runner/records/records.hpp"

namespace clmemtest {

class Summary final : public RecordSink {
 public:
  void case_ended(const CaseResult& result) override;
  void measured(const char* /*test*/, const Measure& /*measure*/) override {}
  void cases_not_run(const CasesNotRun& cases) override;
  void passed_unexpectedly(const UnexpectedPass& pass) override;
  void test_ended(const TestResult& result) override;

  // The lines between the last result and the `end` line.
  void print(const RunFacts& facts, LineSink& sink);

 private:
  static constexpr u32 any_rank = ~0U;

  struct Group {
    Text<120> key;
    Text<120> example;
    Word call;  // the first, where that is no part of the key
    u32 rank = 0;
    u32 count = 0;
    bool more_calls = false;
  };

  // Counts by key, such as findings by their cause.
  class Groups {
   public:
    Group& add(u32 rank, const char* key, const char* example, u32 count = 1);
    // The worst and largest first, in at most so many lines.
    void print(const char* label, const char* unit, size_t lines, LineSink& sink);

    size_t size() const;
    u32 total(u32 rank = any_rank) const;
    u32 worst() const;

   private:
    List<Group, 256> groups_;
  };

  Line verdict(const RunFacts& facts) const;

  Groups found_, known_, unexpected_, left_, skipped_;
  u32 passed_ = 0;
  u32 failed_ = 0;
  u32 failed_as_known_ = 0;
};

}  // namespace clmemtest
