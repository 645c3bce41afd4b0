#include "runner/process/driver_output.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr u64 most_lines_per_task = 20;

}  // namespace

void DriverOutput::take(Span<const char> bytes, Reporter& reporter) {
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\r') {
      end_line(reporter);
    } else if (length_ < sizeof line_ - 1) {
      line_[length_++] = byte == '\0' || byte == '\t' ? ' ' : byte;
    }
  }
}

void DriverOutput::end_line(Reporter& reporter) {
  if (length_ == 0) return;
  line_[length_] = '\0';
  length_ = 0;
  last_repeat_ = nullptr;
  for (Seen& seen : seen_) {
    if (strcmp(seen.text, line_) != 0) continue;
    ++seen.count;
    last_repeat_ = &seen;
    return;
  }
  if (++new_lines_ > most_lines_per_task) return;
  reporter.remark(Remark::output, line_);
  // It takes the place of the oldest line that never came again. If there is none, it is shown each time.
  for (size_t tries = count_of(seen_); tries > 0; --tries) {
    Seen& seen = seen_[next_++ % count_of(seen_)];
    if (seen.count > 1) continue;
    memcpy(seen.text, line_, sizeof line_);
    seen.count = 1;
    return;
  }
}

void DriverOutput::end_task(Reporter& reporter, bool crashed) {
  end_line(reporter);
  if (new_lines_ > most_lines_per_task)
    reporter.remark(Remark::output, Word("and %llu more lines", new_lines_ - most_lines_per_task).c_str());
  if (crashed && last_repeat_ != nullptr) reporter.remark(Remark::output, last_repeat_->text);
  last_repeat_ = nullptr;
  new_lines_ = 0;
}

void DriverOutput::end_run(Reporter& reporter) const {
  for (const Seen& seen : seen_) {
    if (seen.count > 1)
      reporter.remark(Remark::output, Line("%llu times in all: %s", seen.count, seen.text).c_str());
  }
}

}  // namespace clmemtest
