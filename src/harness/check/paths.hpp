// Writing test data to memory and reading it back, by a chosen Path.
//
// If the object's flags or the device rule a path out, another one is used in its place. So a test that is
// about kernels must list them in its needs. All functions return with the queue finished.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// The name of a path, as used in messages and in the names of cases.
const char* path_name(Path path);

// Fills `mem` with a new pattern, or with `source`, and updates its expected contents.
void store(const Case& c, const Mem& mem, Path path = Path::other);
void store(const Case& c, const Mem& mem, Path path, const Source& source);

// The path that is really taken when `path` is asked for.
Path possible_path(const Case& c, const Mem& mem, Path path, bool writing);
// Calls `use` with possible_path(), and returns that path. If `use` meets a call that is ruled out, it is
// called again with other paths until one works. That does not apply to a path which a test names, since the
// case is then about that path, unless the case is a random sequence.
Path on_allowed_path(const Case& c, const Mem& mem, Path path, bool writing, Callback<void(Path)> use);
// Compares `mem` with its expected contents and returns the result. Wrong data does not fail the case.
Mismatch inspect(const Case& c, const Mem& mem, Path path);
// Reads `mem` piece by piece, and passes the bytes and the range of each piece to `look`.
void fetch(const Case& c, const Mem& mem, Path path, Callback<void(const u8*, const Mem&)> look);

}  // namespace clmemtest
