// All that a test body needs.
#pragma once

#include "harness/commands.hpp"
#include "harness/create.hpp"
#include "harness/events.hpp"
#include "harness/launch.hpp"
#include "harness/mapping.hpp"
#include "harness/queries.hpp"
#include "harness/routes.hpp"
#include "harness/shrink.hpp"
#include "suites/table.hpp"

namespace clmemtest {

// Around the sizes at which drivers change their ways: words, vectors, cache lines, pages and 16 bits.
constexpr u64 awkward_sizes[] = {1,   2,   3,    4,    5,    7,    8,     15,    16,    17,
                                 31,  32,  33,   63,   64,   65,   127,   128,   129,   255,
                                 256, 257, 1000, 4095, 4096, 4097, 12289, 65535, 65536, 65537};
constexpr u64 awkward_offsets[] = {0,   1,   2,   3,   4,    7,    8,    16,    31,    64,
                                   127, 128, 255, 256, 4095, 4096, 4097, 65535, 65536, 65537};

// For a loop that is to leave by each route in turn.
constexpr Route all_routes[] = {Route::transfer, Route::map, Route::copy, Route::kernel};

constexpr cl_mem_flags use_host = CL_MEM_USE_HOST_PTR;
constexpr cl_mem_flags alloc_host = CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags copy_host = CL_MEM_COPY_HOST_PTR;

}  // namespace clmemtest
