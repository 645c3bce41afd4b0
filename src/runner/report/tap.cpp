#include "runner/report/tap.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"
#include "runner/process/signals.hpp"
#include "runner/report/summary.hpp"

namespace clmemtest {
namespace {

Summary summary;

// LAVA's console is a terminal too.
bool wants_colour(const Options& options, int fd) {
  const char* terminal = getenv("TERM");
  const char* refusal = getenv("NO_COLOR");
  return isatty(fd) != 0 && !options.lava && terminal != nullptr && strcmp(terminal, "dumb") != 0 &&
         (refusal == nullptr || *refusal == '\0');
}

// Only the first word of a summary or verdict: nothing that a TAP parser looks at.
Line coloured(const Line& line) {
  const char* word = line.c_str() + strlen("# summary: ");
  const int length = static_cast<int>(strcspn(word, " "));
  const Word spaced(" %.*s ", length, word);
  const int colour = strstr(" data crash hang refusal ", spaced.c_str()) != nullptr                   ? 31
                     : strstr(" leak query validation broken unexpected ", spaced.c_str()) != nullptr ? 33
                     : strcmp(" clean ", spaced.c_str()) == 0                                         ? 32
                                                                                                      : 0;
  if (colour == 0) return line;
  return Line("%.*s\033[1;%dm%.*s\033[0m%s", static_cast<int>(word - line.c_str()), line.c_str(), colour,
              length, word, word + length);
}

// "name key value unit" as a LAVA result with an id of its own.
Line lava_measurement(const char* measure) {
  char words[sizeof(Line)] = {};
  strncpy(words, measure, sizeof words - 1);
  char* rest = words;
  const char* name = strsep(&rest, " ");
  const char* key = strsep(&rest, " ");
  const char* value = strsep(&rest, " ");
  return Line("# <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s-%s RESULT=pass MEASUREMENT=%s UNITS=%s>", name, key,
              value, rest);
}

}  // namespace

Tap::Tap(const Options& options, int fd, Journal& journal) : options_(options), fd_(fd), journal_(journal) {}

void Tap::cannot_write(const char* path, int error) {
  trouble_ = Line("cannot write '%s': %s", path, strerror(error));
}

void Tap::write_out(const void* data, size_t size) {
  if (!write_unless_stopped(fd_, data, size)) trouble_ = Line("cannot write to stdout: %s", strerror(errno));
}

void Tap::print(Line line, bool durable) {
  if (bar_shown_) draw_bar("");
  summary.take(line.c_str());
  line.add("\n");
  if (!journal_.append(line, durable)) cannot_write(options_.output, errno);
  if (colour_) line = coloured(line);
  write_out(line.c_str(), line.size());
}

void Tap::begin(size_t tests) {
  journal_.keep(0);
  print(Line("TAP version 13"));
  print(Line("1..%zu", tests));
}

void Tap::resume(const Earlier& earlier) {
  journal_.keep(earlier.text.size());
  repeat(earlier);
}

void Tap::repeat(const Earlier& earlier) {
  began_ = true;
  totals_ = earlier.totals;
  const u8* start = earlier.text.begin();
  for (const u8& byte : earlier.text) {
    if (byte != '\n') continue;
    write_out(start, &byte + 1 - start);
    summary.take(Line("%.*s", static_cast<int>(min(&byte - start, sizeof(Line))), start).c_str());
    start = &byte + 1;
  }
}

void Tap::comment(const char* key, const char* text, bool durable) {
  print(Line("# %s%s", key, printable(text).c_str()), durable);
}

void Tap::remark(Remark kind, const char* text) {
  static constexpr const char* keys[] = {"", "note: ", "measure: ", "fail: ", "detail: ", "output: "};
  comment(keys[static_cast<size_t>(kind)], text);
  if (kind == Remark::measure && options_.lava) print(lava_measurement(text));
}

void Tap::announce(const char* name) {
  print(Line("# run: %s", name), true);
  // A serial line sends slowly: the name must be out before the test can take the board down.
  drain_terminal(fd_);
  began_ = true;
  last_progress_ = 0;
}

void Tap::result(const char* name, Mark mark, const char* reason) {
  totals_.add(name, mark);
  Line line("%sok %u %s", mark == Mark::fail ? "not " : "", totals_.results, name);
  if (mark == Mark::skip || mark == Mark::known) {
    line.add(" # SKIP");
    options_.lava ? comment("why: ", reason) : void(line.add(" %.800s", printable(reason, "#").c_str()));
  }
  if (options_.lava)
    print(Line("# <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s RESULT=%s>", name, Totals::word(mark)));
  print(line);
}

void Tap::draw_bar(const char* bar) {
  const Line text("\r%s\033[K", bar);
  write_unless_stopped(STDERR_FILENO, text.c_str(), text.size());
  bar_shown_ = *bar != '\0';
}

void Tap::progress(const char* name, double seconds, u32 permille) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  // Comments grow rarer, so that a week's run has about a thousand.
  const double interval = terminal ? 1 : std::max({10.0, seconds / 16, options_.duration / 1000});
  if (seconds < last_progress_ + interval) return;
  last_progress_ = seconds;
  Line text("%s %.0f s", name, seconds);
  if (permille != 0) text.add(" %u%%", permille / 10);
  if (!terminal) return comment("progress: ", text.c_str());
  draw_bar(
      Line("[%-20.*s] %.56s", static_cast<int>(permille / 50), "====================", text.c_str()).c_str());
}

void Tap::end(const char* command) {
  colour_ = wants_colour(options_, fd_);
  summary.print(command, [&](const char* key, const char* text) { comment(key, text); });
  colour_ = false;
  print(Line("# end: pass=%u fail=%u skip=%u known=%u checksum=%08x", totals_.count(Mark::pass),
             totals_.count(Mark::fail), totals_.count(Mark::skip), totals_.count(Mark::known),
             totals_.checksum),
        true);
}

const char* Tap::trouble() {
  // A long test prints nothing, so a reader that has gone is looked for.
  pollfd reader{fd_, 0, 0};
  if (trouble_.empty() && poll(&reader, 1, 0) > 0) trouble_ = Line("stdout was closed");
  return trouble_.empty() ? nullptr : trouble_.c_str();
}

void Tap::bail_out(const char* text) {
  // A run that never started says why in the journal too.
  if (began_ || stop_signal() != 0 || failed_to_write()) journal_.close();
  print(Line("Bail out! %s", printable(text).c_str()));
}

}  // namespace clmemtest
