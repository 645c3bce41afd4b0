// Bounded text, and numbers as people type and read them.
#pragma once

#include <cstdarg>

#include "base/types.hpp"

namespace clmemtest {

// Appends to the string of `size` characters in `buffer`, cutting what does not fit. Returns the new size.
size_t append_format(Span<char> buffer, size_t size, const char* format, va_list arguments);
size_t append_text(Span<char> buffer, size_t size, const char* text);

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

using Word = Text<48>;
using Phrase = Text<200>;
using Line = Text<1000>;

// One line of valid UTF-8 that no TAP parser, LAVA or terminal acts on: what they would act on becomes \xNN,
// and so does each character of `also`.
Line printable(const char* text, const char* also = "");
// `text` as one word of a POSIX shell command.
Line shell_word(const char* text);
// The same in characters that printable() leaves as they are.
Line printable_shell_word(const char* text);
// "256 MiB", "1.5 GiB", "17 bytes".
Word size_text(u64 bytes);

// The rest of `text` after `prefix`, or null if it starts otherwise.
const char* after_prefix(const char* text, const char* prefix);
// Cuts the blanks at both ends, in place.
char* trim(char* text);

// Each is false unless the whole text is a value that fits.
bool parse_count(const char* text, u64& value);
bool parse_size(const char* text, u64& bytes);          // 4096, 512M, 512MiB, 1.5g; units are powers of 1024
bool parse_seconds(const char* text, double& seconds);  // 90, 0.5, 500ms, 30s, 10m, 2h, 1d

// The CRC-32 of zlib; pass an earlier result as `crc` to go on from it.
u32 crc32(const void* data, size_t size, u32 crc = 0);

}  // namespace clmemtest
