#include "base/packed.hpp"

namespace clmemtest {

size_t unpack(Packed text, Span<char> room) {
  size_t size = 0;
  for (const u8* in = text.begin(); in != text.end(); ++in) {
    if (size + packing::longest_repeat >= room.size()) stop_as_broken("no room to unpack a text");
    if (*in < 128) {
      room[size++] = static_cast<char>(*in);
      continue;
    }
    const size_t end = size + (*in >> 3 & 15) + packing::shortest_repeat;
    const size_t distance = ((in[0] & 7U) << 8 | in[1]) + 1;
    for (++in; size < end; ++size) room[size] = room[size - distance];
  }
  room[size] = '\0';
  return size;
}

}  // namespace clmemtest
