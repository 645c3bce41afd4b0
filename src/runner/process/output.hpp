// Where the lines go: all of them to the --output file, and to stdout those that are meant for it.
#pragma once

#include "runner/process/progress_display.hpp"
#include "runner/process/result_file.hpp"

namespace clmemtest {

class Output final : NonCopyable, public LineSink {
 public:
  Output(const Options& options, int stdout_fd, ResultFile& file);

  // For a line that the file already has.
  void write_to_stdout(const OutputLine& line);
  // Null unless stderr is a terminal that can show one.
  StatusLine* status_line() { return has_status_line_ ? &status_line_ : nullptr; }

  void note_write_error(const char* path, int error);
  // Why some output could not be written, or null.
  const char* error() const { return error_.empty() ? nullptr : error_.c_str(); }
  // A long test prints nothing, so no write would show that the reader of stdout has gone.
  void check_stdout();

 private:
  void write(const OutputLine& line) override;

  const Options& options_;
  int stdout_fd_;
  ResultFile& file_;
  bool has_colour_;
  bool has_status_line_;
  StatusLine status_line_;
  Line error_;
};

}  // namespace clmemtest
