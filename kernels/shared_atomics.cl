// Atomics on SVM that the host works on at the same time. OpenCL C 2.0, or 3.0 with the scope of all devices.

void add(global atomic_uint* sum, uint value) {
  atomic_fetch_add_explicit(sum, value, memory_order_relaxed, memory_scope_all_svm_devices);
}

// Adds each word to its sum once. Before that it adds and subtracts many times, which changes nothing unless
// an update is lost.
kernel void add_shared(global uint* sums, global const uint* words, uint4 range) {
  FOR_EACH_VECTOR(i, range) {
    global atomic_uint* sum = (global atomic_uint*)sums + i;
    for (uint turn = 1; turn < 2000; ++turn) {
      add(sum, turn);
      add(sum, -turn);
    }
    add(sum, words[i]);
  }
}
