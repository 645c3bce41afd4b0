// Keeping the files that a run writes apart from those that it reads, and from other runs.
#pragma once

#include "runner/options.hpp"

namespace clmemtest {

// Refuses to write a file that the run also reads, or writes for another purpose, under whatever name. It
// sees only files that exist, so it is called before and after they are made.
void check_written_files(const Options& options);
// Opens or makes a file, changes nothing in it, and holds it until this process ends. Refuses one that cannot
// be written, or that another run holds.
int claim_file(const char* option, const char* path, int access);

}  // namespace clmemtest
