// What the tests of imports share: dma-bufs that hold a frame of test data, and the CPU's access to them.
#pragma once

#include "harness/objects/dma_buf.hpp"

namespace clmemtest {

// Not a whole number of pages, so the dma-buf has a tail that is no part of the buffer.
constexpr u64 frame_size = 20000;

// Runs a case for each kind of dma-buf. Its name is the exporter's, followed by `variant`.
void for_each_exporter(Test& test, const char* variant, Callback<void(const Case&, Exporter)> body);
// The first `size` bytes of a new dma-buf, all of which holds test data.
Mem dma_buf_with_frame(const Case& c, Exporter exporter, u64 size = frame_size);

// The CPU's access to a dma-buf needs synchronization calls around it. Its access to host memory does not.
void access_on_cpu(const Case& c, const Mem& memory, Callback<void(const Mem&)> use);
void write_on_cpu(const Case& c, const Mem& memory);
void verify_on_cpu(const Case& c, const Mem& memory);
// Checks the rows that `image` has in the dma-buf, and writes new ones.
void verify_and_write_rows(const Case& c, const Window& rows, const Mem& image);

// Imports the dma-buf, uses and releases the object, and checks that the dma-buf has the
// references that it had before.
void expect_references_restored(const Case& c, const Mem& dma_buf, Callback<Mem()> import,
                                Callback<void(const Mem&)> use);

}  // namespace clmemtest
