// The `call` and `traits` lines of a result file, from which a resumed run learns what earlier cases did.
//
//   # call: names 0 clGetPlatformIDs clGetPlatformInfo ...   the names of the traits, from this index on
//   # call: 12 0c2z3a 0d2z                                   calls from this number on, as indexes of traits
//   # traits: CASE[ sequence]: c d 1f                        the numbers of the calls of a case
//   # traits: +: 20 21                                       more of them
//
// Indexes and numbers are in base 36, but for the first on a `call` line. An index has two digits. The names
// are in the file so that a later version, with other traits, can still read it.
#pragma once

#include "runner/records/call_store.hpp"
#include "runner/records/case_table.hpp"
#include "runner/records/output_line.hpp"
#include "runner/records/records.hpp"

namespace clmemtest {

class TraitWriter {
 public:
  TraitWriter(const CallStore& store, LineSink& lines) : store_(store), lines_(lines) {}

  // For a resumed run, whose file already has the calls that are in the store.
  void continue_after_stored_calls() { calls_written_ = store_.size(); }
  void write_case(const CaseResult& result);

 private:
  void write_names();
  void write_new_calls();

  const CallStore& store_;
  LineSink& lines_;
  size_t calls_written_ = 0;
  bool names_written_ = false;
};

// A power cut can lose any line. A case whose calls are then not all known is taken to have none.
class TraitReader {
 public:
  explicit TraitReader(CallStore& store) : store_(store) {}

  void read_call_line(const char* text);
  void read_traits_line(const char* text, CaseTable& cases);
  void note_lost_line();

 private:
  static constexpr size_t most_indexes = 36 * 36;

  void read_names(const char* text);
  bool read_call(const char* digits);

  CallStore& store_;
  List<Traits, most_indexes> traits_by_index_;  // empty for a name that this version does not have
  CaseTable::Entry* entry_ = nullptr;           // that a further `traits` line continues
};

}  // namespace clmemtest
