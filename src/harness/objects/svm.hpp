// Shared virtual memory (SVM).
#pragma once

#include "harness/objects/results.hpp"

namespace clmemtest {

extern const Kind svm_kind;

Mem blank_svm(const Case& c, u64 size, cl_mem_flags flags = CL_MEM_READ_WRITE, u32 alignment = 0);
// A block of ordinary host memory, used as fine-grained system SVM.
Mem blank_system_svm(const Case& c, u64 size);

}  // namespace clmemtest
