// The summary and the verdict. Both come from the lines of the stream alone, so a resumed run gets them from
// the result file as a whole run gets them from its own output.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

// It is too large for a small stack.
class Summary {
 public:
  using Print = Callback<void(const char* key, const char* text)>;

  void take(const char* line);
  // `command` repeats a case that is named after it.
  void print(const char* command, Print print);

 private:
  static constexpr u32 any_rank = ~0U;

  struct Group {
    Text<120> key;
    Text<120> example;
    Word call;  // the first, where that is no part of the key
    u32 rank = 0;
    u32 count = 0;
    u32 in_this_test = 0;
    bool more_calls = false;
  };

  // Counts by key, such as findings by their cause.
  class Groups {
   public:
    Group& add(u32 rank, const char* key, const char* example, u32 count = 1);
    // A test that starts again does not keep what it has added.
    void end_test(bool keep);
    // The worst and largest first, in at most so many lines.
    void print(const char* label, const char* unit, size_t lines, Print print);

    size_t size() const;
    u32 total(u32 rank = any_rank) const;
    u32 worst() const;

   private:
    List<Group, 256> groups_;
  };

  void take_result(const char* line);
  void take_finding(const char* text);
  void end_test(bool keep);
  Line verdict() const;

  Groups found_, known_, unexpected_, left_, skipped_;
  Phrase test_;
  Word call_;
  Phrase reason_;  // of the next skip, with --lava
  bool cause_is_known_ = false;
  bool quick_ = false;
  bool reach_is_unproven_ = false;
  // Bits by rank, for failures that have no finding: they are from 0.1.0, or the run ended too soon.
  u32 awaiting_finding_ = 0;
  u32 without_finding_ = 0;
  u32 passed_ = 0;
  u32 failed_ = 0;
  u32 failed_as_known_ = 0;
};

}  // namespace clmemtest
