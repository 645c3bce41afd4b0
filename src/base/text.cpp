#include "base/text.hpp"

#include <strings.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace clmemtest {
namespace {

constexpr const char* digits = "0123456789";
constexpr const char* shell_safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";

// The length in bytes of the UTF-8 character at `text`, or 0 if it is invalid or not printable.
size_t printable_length(const u8* text) {
  if (text[0] < 0x80) return text[0] >= ' ' && text[0] != 0x7f ? 1 : 0;
  if (text[0] < 0xc2 || text[0] > 0xf4) return 0;
  const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
  u32 code = text[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  // Lower codes are overlong, or C1 control characters.
  static constexpr u32 lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool line_break = code == 0x2028 || code == 0x2029;
  return code >= lowest[length] && code <= 0x10ffff && !surrogate && !line_break ? length : 0;
}

// Reads a decimal number without sign or exponent. Returns the text after it, which is its unit, or null if
// there is no such number.
const char* parse_decimal(const char* text, double& value) {
  const size_t length = strspn(text, "0123456789.");
  char* end = nullptr;
  value = strtod(text, &end);
  if (length == 0 || end != text + length) return nullptr;
  return end + strspn(end, " ");
}

}  // namespace

size_t append_format(Span<char> buffer, size_t size, const char* format, va_list arguments) {
  const int added = vsnprintf(buffer.begin() + size, buffer.size() - size, format, arguments);
  return added < 0 ? size : static_cast<size_t>(min(size + added, buffer.size() - 1));
}

size_t append_text(Span<char> buffer, size_t size, const char* text) {
  const size_t length = strnlen(text, buffer.size() - 1 - size);
  memcpy(&buffer[size], text, length);
  buffer[size + length] = '\0';
  return size + length;
}

Line printable(const char* text, const char* also) {
  constexpr size_t longest = 900;  // leaves room for a prefix, and never cuts a character
  Line out;
  while (*text != '\0' && out.size() < longest) {
    const size_t length = printable_length(reinterpret_cast<const u8*>(text));
    if (length == 0 || strchr(also, *text) != nullptr || after_prefix(text, "<LAVA") != nullptr) {
      out.add("\\x%02x", static_cast<u8>(*text++));
    } else {
      out.add("%.*s", static_cast<int>(length), text);
      text += length;
    }
  }
  return *text == '\0' ? out : out.add("...");
}

Line shell_word(const char* text) {
  if (*text != '\0' && text[strspn(text, shell_safe)] == '\0') return Line("%s", text);
  Line out("'");
  for (; *text != '\0'; ++text) {
    if (*text == '\'') {
      out.append("'\\''");
    } else {
      out.add("%c", *text);
    }
  }
  return out.add("'");
}

Line printable_shell_word(const char* text) {
  if (strcmp(printable(text).c_str(), text) == 0) return shell_word(text);
  Line out("\"$(printf '");
  for (; *text != '\0'; ++text) {
    // Printf would take a leading '-' for an option.
    const bool as_it_is = *text != '-' && strchr(shell_safe, *text) != nullptr;
    out.add(as_it_is ? "%c" : "\\%03o", static_cast<u8>(*text));
  }
  return out.add("')\"");
}

Word size_text(u64 bytes) {
  if (bytes < KiB) return Word("%llu byte%s", bytes, bytes == 1 ? "" : "s");
  const char* prefix = "KiB";
  u64 unit = KiB;
  for (const char* larger : {"MiB", "GiB"}) {
    if (bytes < 1024 * unit) break;
    prefix = larger;
    unit *= 1024;
  }
  if (bytes % unit == 0) return Word("%llu %s", bytes / unit, prefix);
  return Word("%llu.%02llu %s", bytes / unit, bytes % unit * 100 / unit, prefix);
}

const char* after_prefix(const char* text, const char* prefix) {
  const size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

char* trim(char* text) {
  constexpr const char* blanks = " \t\r\n";
  text += strspn(text, blanks);
  for (size_t size = strlen(text); size > 0 && strchr(blanks, text[size - 1]) != nullptr;)
    text[--size] = '\0';
  return text;
}

bool parse_count(const char* text, u64& value) {
  const bool hex = strncasecmp(text, "0x", 2) == 0;
  if (hex) text += 2;
  if (*text == '\0' || text[strspn(text, hex ? "0123456789abcdefABCDEF" : digits)] != '\0') return false;
  errno = 0;
  value = strtoull(text, nullptr, hex ? 16 : 10);
  return errno == 0;
}

bool parse_size(const char* text, u64& bytes) {
  double value = 0;
  const char* unit = parse_decimal(text, value);
  if (unit == nullptr) return false;
  for (const char* prefix : {"", "k", "m", "g", "t"}) {
    for (const char* suffix : {"", "b", "i", "ib"}) {
      if (strcasecmp(unit, Word("%s%s", prefix, suffix).c_str()) != 0 || (*prefix == '\0' && *suffix == 'i'))
        continue;
      if (value >= 0x1p63) return false;
      bytes = static_cast<u64>(value);
      return true;
    }
    value *= 1024;
  }
  return false;
}

bool parse_seconds(const char* text, double& seconds) {
  constexpr struct {
    const char* name;
    double seconds;
  } units[] = {{"", 1},   {"ms", 0.001}, {"s", 1},    {"sec", 1},
               {"m", 60}, {"min", 60},   {"h", 3600}, {"d", 86400}};
  double value = 0;
  const char* name = parse_decimal(text, value);
  for (const auto& unit : units) {
    if (name == nullptr || strcasecmp(name, unit.name) != 0) continue;
    seconds = value * unit.seconds;
    return seconds < 1e9;
  }
  return false;
}

u32 crc32(const void* data, size_t size, u32 crc) {
  crc = ~crc;
  for (const u8 byte : Span(static_cast<const u8*>(data), size)) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (0xedb88320U & (0U - (crc & 1)));
  }
  return ~crc;
}

}  // namespace clmemtest
