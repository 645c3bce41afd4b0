// The sorts of memory that the flight tests move data between.
#pragma once

#include "suites/common/moves.hpp"

namespace clmemtest {

enum class Site : u8 { host, buffer, use_host_buffer, alloc_host_buffer, image, coarse_svm, fine_svm };

// With fresh data, or a skip if the device has none. An image has a power of two of bytes.
Mem memory_in(const Case& c, Site site, u64 size);
Shape plane_of(u64 size);
// Fine-grained SVM as the host sees it, for a store or a check that waits for no queue. Host memory is
// itself.
Mem seen_by_host(const Case& c, const Mem& mem);

}  // namespace clmemtest
