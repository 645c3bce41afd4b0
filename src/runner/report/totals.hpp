// The count of a stream's results, and their checksum.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

// A known failure is a skip to TAP, and is counted apart.
enum class Mark : u8 { pass, fail, skip, known };

// How the reason of a known failure starts.
constexpr const char* known_failure = "known failure";

// How the message of an unexpected pass starts.
constexpr const char* unexpected_pass = "unexpected pass: the --expect file lists ";

// Whether a `fail` message is one that no expectation covers. A failure from 0.1.0 has no other sign of that.
inline bool never_known(const char* message) {
  for (const char* start : {unexpected_pass, "--require", "the driver did not start", "the device is dead",
                            "the test compared nothing", "this test had failed"}) {
    if (after_prefix(message, start) != nullptr) return true;
  }
  return false;
}

struct Totals {
  u32 marks[4] = {};
  u32 results = 0;
  u32 checksum = 0;

  static const char* word(Mark mark) {
    return mark == Mark::pass ? "pass" : mark == Mark::fail ? "fail" : "skip";
  }
  u32 count(Mark mark) const { return marks[static_cast<size_t>(mark)]; }

  void add(const char* name, Mark mark) {
    ++marks[static_cast<size_t>(mark)];
    const Phrase entry("%u %s %s\n", ++results, name, word(mark));
    checksum = crc32(entry.c_str(), entry.size(), checksum);
  }
};

}  // namespace clmemtest
