// Releasing objects, and learning when the driver has destroyed them.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

// How many seconds to wait for a callback. The specification sets no limit, so this is our policy.
constexpr double callback_timeout = 3;

// A new counter, set to zero, to pass as the user data of a callback. It outlives the case, so a callback
// that comes too late neither writes to freed memory nor counts for another case.
std::atomic<u32>& new_callback_count();

// Releases the object before its scope ends. Its expected contents are kept.
void release(const Case& c, const Mem& mem);
// Releases a handle that was passed to own(), before its scope ends.
void release_owned(const Case& c, void* handle);
// Whether a release by this function is allowed while commands still need the handle. The call layer makes
// every release, also one that is ruled out, so a case that can do without it asks first.
bool may_release_early(const Case& c, CallId release, const void* handle);

// Sets a destructor callback on the object, for which its scope will wait. Returns false if the driver
// refuses callbacks. Only life_destructor_callbacks counts that as a failure.
bool watch_destruction(const Case& c, const Mem& mem);
// Also sets a destructor callback, and makes the case fail if that callback never comes.
bool expect_destroyed(const Case& c, const Mem& mem);
// Fails the case if the object's destructor callback has come already. `needed_by` names what still needs the
// object, for the message. If `until` is given, the object is needed only until that command is complete.
void expect_alive(const Case& c, const Mem& mem, const char* needed_by, cl_event until = nullptr);

// Waits until `count` is at least `wanted`. Returns false if that takes longer than any working driver would
// need.
bool await_callbacks(const Case& c, const std::atomic<u32>& count, u32 wanted);
// Waits for the destructor callback of a released object, if it has one. Unless `matters` is set, the wait is
// very short.
void await_destruction(const Case& c, const Mem& mem, bool matters = true);

}  // namespace clmemtest
