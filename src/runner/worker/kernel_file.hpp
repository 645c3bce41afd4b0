// Files of compiled kernels: a driver's own binary as it is, or one saved by this program behind a header.
#pragma once

#include "runner/options/options.hpp"

namespace clmemtest {

// The driver's binary from --kernel-binary, else the embedded one, else nothing. Refuses a bad file.
Span<const u8> chosen_kernel_binary(const Options& options);
// Replaces `path` only once the new file is complete.
bool save_kernel_binary(const char* path, Span<const u8> binary, Line& why);

}  // namespace clmemtest
