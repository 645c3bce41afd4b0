// Putting data into memory, and getting it out again, by a chosen path.
//
// A path that the object's flags or the device rule out gives way to one that works, so a test whose subject
// is a kernel says so in its needs. All calls return with the queue finished.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Also for the names of cases.
const char* path_name(Path path);

// Fresh data.
void store(const Case& c, const Mem& mem, Path path = Path::other);
void store(const Case& c, const Mem& mem, Path path, const Source& source);

// The path that would be taken.
Path possible_path(const Case& c, const Mem& mem, Path path, bool writing);
// Compares without a verdict.
Mismatch inspect(const Case& c, const Mem& mem, Path path);
// Shows the bytes of `mem` to `look`, piece by piece, each with the range that it is.
void fetch(const Case& c, const Mem& mem, Path path, Callback<void(const u8*, const Mem&)> look);

}  // namespace clmemtest
