// Tells a failure that the host's limits have caused from a fault of the driver's.
#pragma once

#include <sys/types.h>

#include "runner/worker/task.hpp"

namespace clmemtest {

// Each text names a limit that the worker has come close to, and is empty if there is none.
struct HostLimits {
  Phrase memory;  // ulimit -v or -d
  Phrase disk;    // a full disk under the drivers' kernel caches, or ulimit -f
};

// The limit that explains this failure, or null. No limit explains wrong data or a wrong answer.
const char* host_limit_that_explains(const CaseReport& failure, const ResourceUse& use,
                                     const HostLimits& limits);

class HostLimitWatch {
 public:
  // Notes the size of the worker, which can no longer be asked for once it has crashed.
  void sample(pid_t worker);
  // `test_memory` is what one test may hold.
  HostLimits limits(u64 test_memory) const;

 private:
  u64 largest_address_space_ = 0;
  u64 largest_data_ = 0;
};

}  // namespace clmemtest
