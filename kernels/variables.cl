
// Program-scope variables of OpenCL C 2.0.
global uint stored[WORDS];
// These variables only have their initial values. `blank` has no initializer, so it must be all zeros.
volatile global uint counted[] = {0, 1, 2, 3}, blank[4];
volatile global uint* volatile global pointer = counted;

kernel void keep(global const uint* from, uint4 range) { FOR_EACH_VECTOR(i, range) stored[i] = from[i]; }

kernel void recall(global uint* to, uint4 range, uint initial) {
  FOR_EACH_VECTOR(i, range) to[i] = !initial ? stored[i] : i < 4 ? pointer[i] : blank[i - 4];
}
