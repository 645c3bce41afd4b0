// Releasing objects, and learning when the driver has destroyed them.
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

// For a callback's user data. One that comes after its case has given up on it then counts for no other.
std::atomic<u32>& new_callback_count();

// Gives up the object before its scope ends. Its content stays known.
void release(const Case& c, const Mem& mem);
// The same for what own() took.
void release_owned(const Case& c, void* handle);

// Asks the driver to report when it destroys the object. The scope waits for that. False if the driver
// refuses, which only life_destructor_callbacks holds against it.
bool watch(const Case& c, const Mem& mem);
// The same, and it is a failure if the report never comes.
bool expect_destroyed(const Case& c, const Mem& mem);
// Fails the case if the report has come. `needed_by` names who needs the object, at least until `until` is
// complete.
void expect_alive(const Case& c, const Mem& mem, const char* needed_by, cl_event until = nullptr);

// Waits until `count` is at least `wanted`. False if that takes longer than seems possible for a driver that
// works.
bool await_callbacks(const Case& c, const std::atomic<u32>& count, u32 wanted);
// For a released object that is watched. Without `matters` it hardly waits.
void await_destruction(const Case& c, const Mem& mem, bool matters = true);

}  // namespace clmemtest
