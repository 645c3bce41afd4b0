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

// For a loop that is to leave by each route in turn.
constexpr Route all_routes[] = {Route::transfer, Route::map, Route::copy, Route::kernel};

constexpr cl_mem_flags use_host = CL_MEM_USE_HOST_PTR;
constexpr cl_mem_flags alloc_host = CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags copy_host = CL_MEM_COPY_HOST_PTR;

}  // namespace clmemtest
