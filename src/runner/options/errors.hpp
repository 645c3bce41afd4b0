// The program's exit status, and its messages on stderr.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

enum ExitStatus : int { nothing_failed = 0, test_failed = 1, bad_usage = 2, could_not_run = 3 };

// Each prints one line to stderr. refuse() then exits with bad_usage.
PRINTF_LIKE(1) void warn(const char* format, ...);
[[noreturn]] PRINTF_LIKE(1) void refuse(const char* format, ...);

// For code that leaves it to its caller where warnings go.
using OnWarning = Callback<void(const char*)>;

}  // namespace clmemtest
