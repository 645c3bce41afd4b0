
// A packet has 20 bytes: its index and its data. With `reserve`, a work-item moves its `count` packets under
// one reservation.
#define PACKETS 1024
typedef struct { uint index, words[4]; } Packet;

kernel void send(write_only pipe Packet packets, global const uint* from, uint first, uint count, uint reserve) {
  reserve_id_t id;
  if (reserve && !is_valid_reserve_id(id = reserve_write_pipe(packets, count))) count = 0;
  for (uint i = 0; i < count; ++i) {
    Packet packet = {first + get_global_id(0) * count + i};
    vstore4(vload4(packet.index, from), 0, packet.words);
    reserve ? write_pipe(packets, id, i, &packet) : write_pipe(packets, &packet);
  }
  if (reserve && count) commit_write_pipe(packets, id);
}

// A single work-item stores the packets in the order in which they arrive, which tests that order. Several
// work-items get them in any order, and store each at its index.
kernel void receive(read_only pipe Packet packets, global uint* to, uint first, uint count, uint reserve) {
  reserve_id_t id;
  if (reserve && !is_valid_reserve_id(id = reserve_read_pipe(packets, count))) count = 0;
  for (uint i = 0; i < count; ++i) {
    Packet packet;
    if (reserve ? read_pipe(packets, id, i, &packet) : read_pipe(packets, &packet)) continue;
    if (get_global_size(0) == 1) packet.index = first + i;
    if (packet.index < PACKETS) vstore4(vload4(0, packet.words), packet.index, to);
  }
  if (reserve && count) commit_read_pipe(packets, id);
}
