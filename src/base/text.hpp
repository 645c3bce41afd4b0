// Strings of a fixed capacity, and conversions between text and numbers, sizes and times.
#pragma once

#include <cstdarg>

#include "base/types.hpp"

namespace clmemtest {

// These two append to the string of `size` characters in `buffer`, and return its new size. What does not fit
// is cut off.
size_t append_format(Span<char> buffer, size_t size, const char* format, va_list arguments);
size_t append_text(Span<char> buffer, size_t size, const char* text);

// A string that is built with printf formats, and is silently truncated at its capacity.
template <size_t Capacity>
class Text {
 public:
  Text() = default;
  PRINTF_LIKE(2) explicit Text(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_list(format, arguments);
    va_end(arguments);
  }
  PRINTF_LIKE(2) Text& add(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_list(format, arguments);
    va_end(arguments);
    return *this;
  }
  // Appends `text` as it is, which is quicker than add("%s", text).
  Text& append(const char* text) {
    size_ = append_text(data_, size_, text);
    return *this;
  }
  void add_list(const char* format, va_list arguments) {
    size_ = append_format(data_, size_, format, arguments);
  }

  const char* c_str() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  char data_[Capacity] = {};
  size_t size_ = 0;
};

// The usual capacities: for a name or a number, for a part of a message, and for a whole message.
using Word = Text<48>;
using Phrase = Text<200>;
using Line = Text<1000>;

// Makes untrusted text safe to print as one line of valid UTF-8. Whatever a TAP parser, LAVA or a terminal
// would act on becomes \xNN, and so does each character that is in `also`.
Line printable(const char* text, const char* also = "");
// Quotes `text` as one word of a POSIX shell command.
Line shell_word(const char* text);
// Like shell_word(), but the result has only characters that printable() leaves unchanged.
Line printable_shell_word(const char* text);
// A size for people to read, such as "256 MiB", "1.50 GiB" or "17 bytes".
Word size_text(u64 bytes);

// The rest of `text` after `prefix`, or null if `text` does not start with it.
const char* after_prefix(const char* text, const char* prefix);
// Removes white space from both ends, in place, and returns the new start.
char* trim(char* text);

// These parsers return false unless the whole text is a valid value within range.
bool parse_count(const char* text, u64& value);
bool parse_size(const char* text, u64& bytes);          // 4096, 512M, 512MiB, 1.5g; units are powers of 1024
bool parse_seconds(const char* text, double& seconds);  // 90, 0.5, 500ms, 30s, 10m, 2h, 1d

// The CRC-32 that zlib computes. To continue a checksum, pass the earlier result as `crc`.
u32 crc32(const void* data, size_t size, u32 crc = 0);

}  // namespace clmemtest
