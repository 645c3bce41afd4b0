
// Adds an entry with what it was given to a log, so that launches differ even if their arguments do not.
// A log has the number of its entries, the latest value, and then the entries. One work-item runs.
kernel void log_arguments_v1(global uint4* output, global const uint4* input, constant uint4* table, uint4 value,
                             volatile local uint4* first, volatile local uint4* second, uint cells) {
  // If a local argument has lost its size, the two overlap.
  uint4 kept = value;
  for (uint i = 0; i < cells; ++i) first[i] = value;
  for (uint i = 0; i < cells; ++i) second[i] = ~value;
  for (uint i = 0; i < cells; ++i) kept |= first[i] | ~second[i];
  if (!output) return;
  global uint4* entry = output + 2 + 3 * (*(global uint*)output)++;
  output[1] = value;
  entry[0] = input ? input[1] : (uint4)(0);
  entry[1] = table ? table[1] : (uint4)(0);
  entry[2] = kept;
}
