#include "runner/process/driver_output.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr u64 most_lines_per_test = 20;

void report(OnMessage on_message, const char* text) {
  on_message({Message::driver_output, Line("%s", text)});
}

}  // namespace

void DriverOutput::take(Span<const char> bytes, OnMessage on_message) {
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\r') {
      end_line(on_message);
    } else if (length_ < sizeof line_ - 1) {
      line_[length_++] = byte == '\0' || byte == '\t' ? ' ' : byte;
    }
  }
}

void DriverOutput::end_line(OnMessage on_message) {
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
  if (++new_lines_ > most_lines_per_test) return;
  report(on_message, line_);
  // It takes the place of the oldest line that never came again. If there is none, it is shown each time.
  for (size_t tries = count_of(seen_); tries > 0; --tries) {
    Seen& seen = seen_[next_++ % count_of(seen_)];
    if (seen.count > 1) continue;
    memcpy(seen.text, line_, sizeof line_);
    seen.count = 1;
    return;
  }
}

void DriverOutput::end_task(OnMessage on_message, bool crashed) {
  end_line(on_message);
  if (crashed && last_repeat_ != nullptr && ++new_lines_ <= most_lines_per_test)
    report(on_message, last_repeat_->text);
  last_repeat_ = nullptr;
}

void DriverOutput::end_test(OnMessage on_message) {
  if (new_lines_ > most_lines_per_test)
    report(on_message, Word("and %llu more lines", new_lines_ - most_lines_per_test).c_str());
  new_lines_ = 0;
}

void DriverOutput::end_run(OnMessage on_message) const {
  for (const Seen& seen : seen_) {
    if (seen.count > 1) report(on_message, Line("%llu times in all: %s", seen.count, seen.text).c_str());
  }
}

}  // namespace clmemtest
