// Keeps the files that a run writes apart from those that it reads, and from those of other runs.
#pragma once

#include "runner/options/options.hpp"

namespace clmemtest {

// Refuses to write a file that the run also reads, or writes for another purpose, under whatever name. It
// sees only files that exist, so it is called both before and after they are created.
void check_written_files(const Options& options);
// Opens or creates a file, changes nothing in it, and locks it until this process ends. Refuses a file that
// cannot be written, or that another run has locked.
int open_and_lock(const char* option, const char* path, int flags);
// False only if another process holds the lock. Some file systems have no locks.
bool try_lock(int fd);
// Puts the name of a new or renamed file on the disk.
void sync_folder_of(const char* path);

}  // namespace clmemtest
