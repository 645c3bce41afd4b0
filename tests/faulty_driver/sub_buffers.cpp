// A command on a parent has PoCL go through its sub-buffers with no lock. One that is released while busy is
// freed by a thread of PoCL's, which may be just then. So the last reference stays here until it is the only
// one.
#include <set>

#include "driver.hpp"

namespace faulty {
namespace {

std::set<cl_mem> deferred;

}  // namespace

cl_int defer_sub_buffer_release(cl_mem mem) {
  const Guard guard(lock);
  return deferred.insert(mem).second ? CL_SUCCESS : real.clReleaseMemObject(mem);
}

void free_idle_sub_buffers() {
  const Guard guard(lock);
  for (auto entry = deferred.begin(); entry != deferred.end();) {
    const bool idle = mem_info<cl_uint>(*entry, CL_MEM_REFERENCE_COUNT) == 1;
    if (idle) real.clReleaseMemObject(*entry);
    entry = idle ? deferred.erase(entry) : std::next(entry);
  }
}

}  // namespace faulty
