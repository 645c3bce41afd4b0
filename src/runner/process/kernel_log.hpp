// The kernel log, for --kmsg.
#pragma once

#include "runner/records/output_line.hpp"

namespace clmemtest {

class KernelLog {
 public:
  // False with errno set. Until it is opened, the other calls do nothing.
  bool open();
  void mark(const char* name, const char* event);
  // Shows the warnings since the last call as comments, a bounded number for each test.
  void relay(LineSink& lines);
  void end_test(LineSink& lines);

 private:
  int fd_ = -1;
  u32 warnings_ = 0;
};

}  // namespace clmemtest
