// The --trace file. cl/record.hpp writes its lines.
#pragma once

#include "runner/options/options.hpp"

namespace clmemtest {

// Opens and locks it, and changes nothing in it.
int open_trace(const Options& options);
// From here on trace() writes to it. A resumed run keeps what is there, and any other empties the file.
void begin_trace(const char* path, int fd, bool is_resumed);

}  // namespace clmemtest
