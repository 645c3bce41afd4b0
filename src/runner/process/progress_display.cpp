#include "runner/process/progress_display.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runner/process/signals.hpp"

namespace clmemtest {
namespace {

// A run that is over sooner needs no status line.
constexpr double seconds_before_status_line = 1;
// Often enough for the eye, and seldom enough for a serial line.
constexpr double seconds_between_draws = 0.25;

Phrase progress_text(const Progress& progress) {
  Phrase text("%s %.0f s", progress.test, progress.seconds);
  return progress.permille != 0 ? text.add(" %u%%", progress.permille / 10) : text;
}

}  // namespace

Line status_text(const Totals& totals, u64 planned_tests, const Progress& progress) {
  const u64 tenths = (1000ULL * totals.results() + progress.permille) / max(1, planned_tests) / 100;
  Line text("[%-10.*s] %u/%llu tests", static_cast<int>(tenths), "==========", totals.results(),
            planned_tests);
  if (totals.count(TestStatus::fail) != 0) text.add(", %u failed", totals.count(TestStatus::fail));
  if (progress.test != nullptr) text.add(": %s", progress_text(progress).c_str());
  return Line("%.79s", text.c_str());
}

void StatusLine::draw(const Line& text) {
  if (strcmp(text.c_str(), shown_.c_str()) == 0) return;
  shown_ = text;
  const Line bytes("\r%s\033[K", text.c_str());
  write_unless_stopped(STDERR_FILENO, bytes.c_str(), bytes.size());
}

ProgressDisplay::ProgressDisplay(const Options& options, const Clock& clock, LineSink& lines,
                                 StatusLine* status_line)
    : options_(options),
      clock_(clock),
      lines_(lines),
      status_line_(status_line),
      next_draw_(clock.now() + seconds_before_status_line) {}

void ProgressDisplay::update(const Totals& totals, u64 planned_tests, const Progress& progress) {
  if (status_line_ != nullptr) {
    if (clock_.now() < next_draw_) return;
    next_draw_ = clock_.now() + seconds_between_draws;
    return status_line_->draw(status_text(totals, planned_tests, progress));
  }
  // Comments grow rarer, so that a week's run has about a thousand.
  const double interval = std::max({10.0, progress.seconds / 16, options_.duration / 1000});
  if (progress.test == nullptr || progress.seconds < last_comment_ + interval) return;
  last_comment_ = progress.seconds;
  lines_.print(Key::progress, progress_text(progress).c_str());
}

}  // namespace clmemtest
