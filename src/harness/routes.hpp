// Putting data into memory, and checking every byte of it, by a chosen route.
//
// A route that the object's flags or the device rule out gives way to one that works, so a test whose subject
// is a kernel says so in its needs. Both calls return with the queue finished.
#pragma once

#include "harness/how.hpp"

namespace clmemtest {

const char* route_name(Route route);

// Fresh data.
void store(Test& t, const Mem& mem, Route route = Route::other);
void store(Test& t, const Mem& mem, Route route, const Source& source);

// Fails the test unless `mem` holds what it should. Host memory and mappings are looked at directly.
void verify(Test& t, const Mem& mem, Route route = Route::other);

// The route that would be taken.
Route possible_route(const Test& t, const Mem& mem, Route route, bool writing);
// Compares without a verdict.
Mismatch inspect(Test& t, const Mem& mem, Route route);
// Shows the bytes of `mem` to `look`, piece by piece, each with the range that it is.
void fetch(Test& t, const Mem& mem, Route route, Callback<void(const u8*, const Mem&)> look);

}  // namespace clmemtest
