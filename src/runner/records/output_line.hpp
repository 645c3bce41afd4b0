// The kinds of line that the program prints, and the interface through which it prints them.
#pragma once

#include "base/text.hpp"

namespace clmemtest {

// The kind of a line, which decides how it starts. Key::seed is "# seed: ", and Key::not_ok is "not ok ".
// clang-format off
enum class Key : u8 {
  // TAP itself, and LAVA's signals.
  tap_version, plan, ok, not_ok, bail_out, lava,
  // The header.
  clmemtest, format, seed, options, quiet, inputs, kernel, library, platform, device, chosen, driver, limits,
  version, corrected, bank, reach, bulk,
  // While a test runs.
  run, cut, bad, note, measure, fail, crash, timeout, detail, rerun, cause, finding, output, kmsg, progress,
  call, traits, interrupted, resumed,
  // Just before a test's result.
  passed, steered, left, unselected, time, why,
  // After the last result.
  uncovered, coverage, fault, explains, feature, summary, verdict, end,
  // A line of a stored file that has none of the keys above.
  other,
};
// clang-format on

// Who gets a line. The --output file gets all of them.
enum class Audience : u8 { file_only, unless_quiet, always };

// The colour of the first word after the key, on a terminal.
enum class Colour : u8 { none, green, yellow, red };

const char* prefix_of(Key key);
Audience audience_of(Key key);

struct OutputLine {
  Key key;
  const char* text;  // what follows the key's prefix; one line of printable characters
  Audience audience = audience_of(key);
  bool durable = false;  // it must be on the disk before the run goes on
  Colour colour = Colour::none;

  // The whole line, with its newline.
  Line with_prefix() const { return Line("%s%s\n", prefix_of(key), text); }
};

// Takes a line of the program's output apart. The result points into `line`.
OutputLine split_line(const char* line);

class LineSink {
 public:
  // These take any text, and escape what a TAP parser or a terminal would act on.
  void print(Key key, const char* text) { print({key, text}); }
  void print_durably(Key key, const char* text) { print({key, text, audience_of(key), true}); }
  void print_in_colour(Key key, const char* text, Colour colour) {
    print({key, text, audience_of(key), false, colour});
  }
  void print(OutputLine line);

 protected:
  virtual void write(const OutputLine& line) = 0;
  ~LineSink() = default;
};

}  // namespace clmemtest
