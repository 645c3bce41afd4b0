// Putting data into memory, and getting it out again, by a chosen route.
//
// A route that the object's flags or the device rule out gives way to one that works, so a test whose subject
// is a kernel says so in its needs. All calls return with the queue finished.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

// Also for the names of cases.
const char* route_name(Route route);

// Fresh data.
void store(const Case& c, const Mem& mem, Route route = Route::other);
void store(const Case& c, const Mem& mem, Route route, const Source& source);

// The route that would be taken.
Route possible_route(const Case& c, const Mem& mem, Route route, bool writing);
// Compares without a verdict.
Mismatch inspect(const Case& c, const Mem& mem, Route route);
// Shows the bytes of `mem` to `look`, piece by piece, each with the range that it is.
void fetch(const Case& c, const Mem& mem, Route route, Callback<void(const u8*, const Mem&)> look);

}  // namespace clmemtest
