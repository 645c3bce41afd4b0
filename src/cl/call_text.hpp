// A call's arguments as text, by its signature in cl/call_list.hpp.
#pragma once

#include "cl/names.hpp"

namespace clmemtest {

// Writes text until its buffer is full. Each call to the driver is written down, and printf would cost more
// than many of them do.
class TextWriter {
 public:
  explicit TextWriter(Span<char> buffer) : at_(buffer.begin()), end_(buffer.end() - 1) {}

  TextWriter& put(const char* text);
  TextWriter& put(const Name& name);
  TextWriter& number(u64 value, u32 base = 10);
  // Ends the string, and returns that end.
  char* finish();

 private:
  char* at_;
  char* end_;
};

// "(queue1, buffer2, ...)". `output` names the event or the sub-devices that the call is to make.
void write_arguments(TextWriter& writer, const char* letters, const u64* arguments, const Name& output);

}  // namespace clmemtest
