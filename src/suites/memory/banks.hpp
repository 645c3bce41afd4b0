// Helpers for the tests that fill the device's memory. On an FPGA these tests go through each memory bank.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// The memory that one case fills: a bank, or all global memory of a device without banks.
struct MemoryRegion {
  const Bank* bank;  // null on a device without banks
  u64 size;
  bool kernels_can_access;  // an FPGA's kernel is connected to one bank only
};

// Runs a case `bank_N` for each bank that the bitstream uses, or else the one case `all`.
void for_each_bank(Test& test, Callback<void(const Case&, const MemoryRegion&)> body);
// Calls with_largest_size_that_fits() in units of pages. A note says so if a later round of the test gets
// less than an earlier one, which hints at a leak.
u64 hold_most_memory(const Case& c, const MemoryRegion& region, u64 target, Callback<void(u64)> body);

// The key of a measurement: "size", or "bank_1.size".
Word measure_key(const MemoryRegion& region, const char* key);

}  // namespace clmemtest
