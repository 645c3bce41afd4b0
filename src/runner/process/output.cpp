#include "runner/process/output.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "runner/process/signals.hpp"

namespace clmemtest {
namespace {

// LAVA's console is a terminal too, but a parser reads it.
bool takes_escape_codes(const Options& options, int fd) {
  const char* terminal = getenv("TERM");
  return isatty(fd) != 0 && !options.lava && (terminal == nullptr || strcmp(terminal, "dumb") != 0);
}

bool user_wants_colour() {
  const char* refusal = getenv("NO_COLOR");
  return getenv("TERM") != nullptr && (refusal == nullptr || *refusal == '\0');
}

// Only the first word after the key, which no TAP parser looks at.
Line in_colour(const OutputLine& line) {
  const int code = line.colour == Colour::red ? 31 : line.colour == Colour::green ? 32 : 33;
  const int length = static_cast<int>(strcspn(line.text, " "));
  return Line("%s\033[1;%dm%.*s\033[0m%s\n", prefix_of(line.key), code, length, line.text,
              line.text + length);
}

}  // namespace

Output::Output(const Options& options, int stdout_fd, ResultFile& file)
    : options_(options),
      stdout_fd_(stdout_fd),
      file_(file),
      has_colour_(takes_escape_codes(options, stdout_fd) && user_wants_colour()),
      has_status_line_(takes_escape_codes(options, STDERR_FILENO)) {}

void Output::note_write_error(const char* path, int error) {
  error_ = Line("cannot write '%s': %s", path, strerror(error));
}

void Output::check_stdout() {
  pollfd reader{stdout_fd_, 0, 0};
  if (error_.empty() && poll(&reader, 1, 0) > 0) error_ = Line("stdout was closed");
}

void Output::write(const OutputLine& line) {
  if (!file_.append(line)) note_write_error(options_.output, errno);
  write_to_stdout(line);
}

void Output::write_to_stdout(const OutputLine& line) {
  if (line.audience == Audience::file_only || (line.audience == Audience::unless_quiet && options_.quiet))
    return;
  // Through a pipe, as to tee, the line may end up on the same terminal too.
  status_line_.erase();
  const Line text = has_colour_ && line.colour != Colour::none ? in_colour(line) : line.with_prefix();
  if (!write_unless_stopped(stdout_fd_, text.c_str(), text.size()))
    error_ = Line("cannot write to stdout: %s", strerror(errno));

  // The file lacks nothing, so only stdout gets this line.
  if (line.key == Key::options && options_.quiet)
    write_to_stdout({Key::quiet, "findings and passed cases are left out; an --output file has them"});
  // A serial line is slow, and the name of a test must be out before the test can take the board down.
  if (line.key == Key::run) drain_terminal(stdout_fd_);
}

}  // namespace clmemtest
