// The arguments of a driver call as text, written according to its signature in cl/call_list.hpp.
#pragma once

#include "cl/names.hpp"

namespace clmemtest {

// Large enough for the longest call that a test makes: one with a wait list of a thousand events.
using CallText = Text<14 * KiB>;

// Appends "(queue1, buffer2, ...)". `parameters` has a letter for each of the `arguments`. `output` is the
// name of the event, or of the first sub-device, that the call is going to create.
void write_arguments(CallText& text, const char* parameters, const u64* arguments, const Name& output);

}  // namespace clmemtest
