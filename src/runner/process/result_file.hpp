// The --output file. It is written so that a run can be resumed after a power cut or a full disk.
#pragma once

#include "runner/records/output_line.hpp"

namespace clmemtest {

class ResultFile : NonCopyable {
 public:
  using VisitLine = Callback<void(const OutputLine&)>;

  // Locks the file against other runs, and changes nothing in it. Until then, the other calls do nothing.
  void open(const char* path, bool to_resume);
  // What an earlier run has left in it. Refuses a file that cannot be read.
  Span<const char> contents() const;

  // Makes the file hold just the lines that `for_each_line` visits, and goes on after them. If the file does
  // not start with those, it is replaced so that it is complete at every moment. Refuses if that fails.
  void go_on_after(Callback<void(VisitLine)> for_each_line);
  void start_anew();

  // False with errno set, and then nothing more is appended.
  bool append(const OutputLine& line);
  // After an append has failed: says, in bytes that the file already has, that the unfinished test did not
  // take the machine down, and whether it has a new failure.
  void mark_as_cut_off(bool has_failed) const;
  // Nothing more is appended.
  void finish();

 private:
  void truncate(u64 size);
  void replace(Callback<void(VisitLine)> for_each_line);

  const char* path_ = nullptr;
  int fd_ = -1;
  bool is_finished_ = false;
  bool has_failed_ = false;
  u64 size_ = 0;
  u64 run_line_offset_ = 0;  // of the test that has no result yet, or 0
};

}  // namespace clmemtest
