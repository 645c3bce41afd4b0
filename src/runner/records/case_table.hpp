// How each case of one test has ended so far, found by its name in constant time.
#pragma once

#include "harness/core/session.hpp"
#include "runner/records/call_store.hpp"

namespace clmemtest {

// It is large and starts as all zeros, so in static storage only the part that is used costs memory.
class CaseTable : NonCopyable {
 public:
  // A unit test checks that this is at least ten times what the largest test needs.
  static constexpr size_t capacity = 16384;

  struct Entry {
    char name[longest_case_name];
    u32 slot;
    u32 failures;  // a bit for each pair of an outcome and a class
    bool passed;   // in some round
    bool is_sequence;
    bool steered;     // around a call that is ruled out
    CaseCalls calls;  // of its pass; for the reader of a result file, of its latest `traits` line

    bool has_failure(Outcome outcome, FindingClass kind) const;
    void add_failure(Outcome outcome, FindingClass kind);
    bool only_passed() const { return passed && failures == 0; }
  };

  const Entry* find(const char* name) const;
  // Null if the case is new and the table is full.
  Entry* find_or_add(const char* name);
  void clear();

  // In the order in which the cases were added.
  Span<Entry> entries() { return {entries_, size_}; }
  Span<const Entry> entries() const { return {entries_, size_}; }

 private:
  size_t slot_for(const char* name) const;

  Entry entries_[capacity] = {};
  size_t size_ = 0;
  u32 slots_[2 * capacity] = {};  // a hash table with linear probing: an entry's index plus 1, or 0 if free
};

}  // namespace clmemtest
