// What the tests that fill the memory share. On an FPGA they go through each bank.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// Where a case puts its buffers.
struct Place {
  const Bank* bank;  // null on a device without banks
  u64 size;
  bool kernels_reach;  // an FPGA's kernel is wired to one bank
};

// A case `bank_N` for each bank that the image uses, or else the one case `all`.
void for_each_bank(Test& test, Callback<void(const Case&, const Place&)> body);
// with_most_memory(), in pages. Says so if a later round gets less than an earlier one.
u64 hold_most_memory(const Case& c, const Place& place, u64 target, Callback<void(u64)> body);

// The key of a measurement: "size", or "bank_1.size".
Word key_in(const Place& place, const char* key);

}  // namespace clmemtest
