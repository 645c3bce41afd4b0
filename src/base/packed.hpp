// Constant text that the compiler packs and the program unpacks: kernels, the table of tests and --help are a
// fifth of the file otherwise.
//
// A byte below 128 stands for itself. Any other starts a repeat of earlier text, in the bits
// 1LLLLDDD DDDDDDDD: its length less 3, and its distance less 1.
#pragma once

#include "base/types.hpp"

namespace clmemtest {

using Packed = Span<const u8>;

// Writes the text and a terminator to the start of `room`. Returns the size of the text.
size_t unpack(Packed text, Span<char> room);

namespace packing {

constexpr size_t shortest_repeat = 3;
constexpr size_t longest_repeat = shortest_repeat + 15;
constexpr size_t farthest_repeat = 2048;

template <size_t Capacity>
struct Bytes {
  u8 data[Capacity] = {};
  size_t size = 0;
};

// `text` is ASCII. Compilers limit the steps of one constant, so a repeat is sought only among the latest
// places that start alike.
template <size_t Capacity>
constexpr Bytes<Capacity> pack(const char* text, size_t size) {
  constexpr size_t buckets = 4093;
  uint16_t latest[buckets] = {};  // places count from 1
  uint16_t earlier[Capacity] = {};
  Bytes<Capacity> out;
  for (size_t at = 0, packed_to = 0; at < size; ++at) {
    if (at + shortest_repeat <= size) {
      uint16_t& bucket = latest[static_cast<size_t>(text[at] * 9409 + text[at + 1] * 97 + text[at + 2]) % buckets];
      earlier[at] = bucket;
      bucket = static_cast<uint16_t>(at + 1);
    }
    if (at < packed_to) continue;
    const size_t most = size - at < longest_repeat ? size - at : longest_repeat;
    size_t best = 0;
    size_t distance = 0;
    for (size_t place = earlier[at], tries = 12; place != 0 && at - place < farthest_repeat && tries-- != 0;
         place = earlier[place - 1]) {
      size_t length = 0;
      while (length < most && text[place - 1 + length] == text[at + length]) ++length;
      if (length > best) distance = at - place;
      if (length > best) best = length;
      if (best == most) break;
    }
    if (best >= shortest_repeat) {
      out.data[out.size++] = static_cast<u8>(128 | (best - shortest_repeat) << 3 | distance >> 8);
      out.data[out.size++] = static_cast<u8>(distance);
      packed_to = at + best;
    } else {
      if (static_cast<u8>(text[at]) >= 128) stop_as_broken("only ASCII can be packed");
      out.data[out.size++] = static_cast<u8>(text[at]);
    }
  }
  return out;
}

// Only these bytes reach the program.
template <const auto& roomy>
struct Trimmed {
  constexpr Trimmed() {
    for (size_t i = 0; i < roomy.size; ++i) data[i] = roomy.data[i];
  }
  u8 data[roomy.size] = {};
};

template <const auto& roomy>
inline constexpr Trimmed<roomy> trimmed;

template <const auto& literal>
inline constexpr auto roomy_literal = pack<sizeof literal>(literal, sizeof literal - 1);

}  // namespace packing

// Of a constexpr array of char.
template <const auto& literal>
inline constexpr Packed packed = packing::trimmed<packing::roomy_literal<literal>>.data;

}  // namespace clmemtest
