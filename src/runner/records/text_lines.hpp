// The lines of a text file, as any system or editor may have saved it.
#pragma once

#include <cstring>

#include "base/types.hpp"

namespace clmemtest {

// A line ends with LF, CRLF or CR. A byte order mark before it and blanks after it are dropped.
class TextLines {
 public:
  explicit TextLines(Span<const char> text) : text_(text) {}

  // Steps to the next line. False at the end of the text.
  bool next() {
    if (offset_ == text_.size()) return false;
    const char* first = &text_[offset_];
    const char* last = first;
    while (last != text_.end() && *last != '\n' && *last != '\r') ++last;
    is_complete_ = last != text_.end();
    const bool is_crlf = text_.end() - last >= 2 && last[0] == '\r' && last[1] == '\n';
    offset_ = last - text_.begin() + (is_crlf ? 2 : is_complete_ ? 1 : 0);
    if (last - first >= 3 && memcmp(first, "\xef\xbb\xbf", 3) == 0) first += 3;
    while (last != first && (last[-1] == ' ' || last[-1] == '\t')) --last;
    line_ = {first, static_cast<size_t>(last - first)};
    ++number_;
    return true;
  }

  Span<const char> line() const { return line_; }
  u32 number() const { return number_; }
  // Whether the line has a line end. Only the last one can lack it.
  bool is_complete() const { return is_complete_; }
  // Where the next line starts.
  size_t offset() const { return offset_; }

 private:
  Span<const char> text_;
  Span<const char> line_;
  size_t offset_ = 0;
  u32 number_ = 0;
  bool is_complete_ = false;
};

}  // namespace clmemtest
