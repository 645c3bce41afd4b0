// The table of all tests. Each family's rows stand in its file, beside their bodies.
#pragma once

#include "harness/row.hpp"

namespace clmemtest {

using Family = Span<const Row>;

extern const Family flags_tests, alloc_tests, migrate_tests, cmdbuf_tests, p2p_tests, transfer_tests,
    model_tests, fill_tests, rect_tests, map_tests, thread_tests, sub_tests, image_format_tests, image_tests,
    svm_tests, order_tests, life_tests, ram_tests, speed_tests;

constexpr size_t most_tests = 512;
using Table = List<const Row*, most_tests>;

// In the order in which they run.
Table all_tests();

}  // namespace clmemtest
