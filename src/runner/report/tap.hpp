// The TAP stream, on stdout and in the journal.
#pragma once

#include "runner/report/journal.hpp"

namespace clmemtest {

class Tap {
 public:
  Tap(const Options& options, int fd, Journal& journal);

  void begin(size_t tests);
  // Prints the earlier stream again, on stdout alone.
  void repeat(const Earlier& earlier);
  // The same, and the journal goes on from its end.
  void resume(const Earlier& earlier);

  void remark(Remark kind, const char* text);
  // A durable line is on the disk before it is on stdout.
  void comment(const char* key, const char* text, bool durable = false);
  // Once this returns, the journal names the test even if the power fails.
  void announce(const char* name);
  void result(const char* name, Mark mark, const char* reason);
  // Shows how far a long test has come.
  void progress(const char* name, double seconds, u32 permille);
  // `command` repeats a case that is named after it.
  void end(const char* command);
  // Leaves a journal that can be resumed.
  void bail_out(const char* text);

  void cannot_write(const char* path, int error);

  const Totals& totals() const { return totals_; }
  // Why no more can be written, or null.
  const char* trouble();
  bool failed_to_write() const { return !trouble_.empty(); }

 private:
  void print(Line line, bool durable = false);
  void write_out(const void* data, size_t size);
  void draw_bar(const char* bar);

  const Options& options_;
  int fd_;
  Journal& journal_;
  Totals totals_;
  Line trouble_;
  bool colour_ = false;
  bool began_ = false;
  bool bar_shown_ = false;
  double last_progress_ = 0;
};

}  // namespace clmemtest
