
// Appends an entry with its arguments to a log, so that each launch leaves a record even if its arguments
// equal those of the last. The log is `output`: the number of entries, the latest `value`, and then entries
// of three vectors. A launch has one work-item.
kernel void log_arguments_v1(global uint4* output, global const uint4* input, constant uint4* table, uint4 value,
                             volatile local uint4* first, volatile local uint4* second, uint local_vectors) {
  // If the driver has lost the size of a local argument, the two overlap, and `value` does not come back from
  // them.
  uint4 through_local = value;
  for (uint i = 0; i < local_vectors; ++i) first[i] = value;
  for (uint i = 0; i < local_vectors; ++i) second[i] = ~value;
  for (uint i = 0; i < local_vectors; ++i) through_local |= first[i] | ~second[i];
  if (!output) return;
  global uint4* entry = output + 2 + 3 * (*(global uint*)output)++;
  output[1] = value;
  entry[0] = input ? input[1] : (uint4)(0);
  entry[1] = table ? table[1] : (uint4)(0);
  entry[2] = through_local;
}
