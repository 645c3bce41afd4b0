
// Packets of 20 bytes. With `reserves`, a work-item moves its `count` packets under one reservation.
#define PACKETS 1024
typedef struct { uint place, words[4]; } Packet;

kernel void send(write_only pipe Packet packets, global const uint* from, uint first, uint count, uint reserves) {
  reserve_id_t id;
  if (reserves && !is_valid_reserve_id(id = reserve_write_pipe(packets, count))) count = 0;
  for (uint i = 0; i < count; ++i) {
    Packet packet = {first + get_global_id(0) * count + i};
    vstore4(vload4(packet.place, from), 0, packet.words);
    reserves ? write_pipe(packets, id, i, &packet) : write_pipe(packets, &packet);
  }
  if (reserves && count) commit_write_pipe(packets, id);
}

// A lone work-item stores the packets as they come. Several store them where they belong.
kernel void receive(read_only pipe Packet packets, global uint* to, uint first, uint count, uint reserves) {
  reserve_id_t id;
  if (reserves && !is_valid_reserve_id(id = reserve_read_pipe(packets, count))) count = 0;
  for (uint i = 0; i < count; ++i) {
    Packet packet;
    if (reserves ? read_pipe(packets, id, i, &packet) : read_pipe(packets, &packet)) continue;
    if (get_global_size(0) == 1) packet.place = first + i;
    if (packet.place < PACKETS) vstore4(vload4(0, packet.words), packet.place, to);
  }
  if (reserves && count) commit_read_pipe(packets, id);
}
