#include "base/packed.hpp"

#include <cstring>

namespace clmemtest {
namespace {

using namespace packing;

struct Reader {
  size_t bit() {
    const size_t at = bits++;
    return text[at / 8] >> at % 8 & 1;
  }
  size_t number(Digits least) {
    int digits = least;
    while (bit() == 0) ++digits;
    size_t value = 1;
    while (digits-- > 0) value = 2 * value + bit();
    return value - (size_t{1} << least);
  }

  Packed text;
  size_t bits = 0;
};

}  // namespace

size_t unpack(Packed text, Span<char> room) {
  Reader in{text};
  const size_t size = in.number(distance_digits);
  if (size >= room.size()) stop_as_broken("no room to unpack a text");
  for (size_t at = 0; at < size;) {
    if (in.bit() == 0) {
      const size_t rank = in.number(rank_digits);
      room[at++] = rank < sizeof common_letters ? common_letters[rank]
                                                : static_cast<char>(rank - sizeof common_letters);
      continue;
    }
    const size_t end = at + in.number(length_digits) + shortest_repeat;
    for (const size_t distance = in.number(distance_digits) + 1; at < end; ++at)
      room[at] = distance <= at ? room[at - distance] : common_words[sizeof common_words + at - distance];
  }
  room[size] = '\0';
  return size;
}

void packing::unpack_entries(Packed text, Span<char> room, Span<const char*> entries) {
  unpack(text, room);
  const char* next = room.begin();
  for (const char*& entry : entries) {
    entry = next;
    next += strlen(next) + 1;
  }
}

}  // namespace clmemtest
