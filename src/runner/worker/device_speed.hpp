// Sizing the bulk work of a run by the speed of the device, so that the run takes about a minute.
#pragma once

#include "harness/core/row.hpp"

namespace clmemtest {

// Measures the rate, in GB/s, at which memory is written and checked once by kernels and once by transfers.
extern const Row speed_probe;

// One of a few fixed steps, so that the same device nearly always gets the same.
u64 bulk_size_for(double gigabytes_per_second, bool quick);

}  // namespace clmemtest
