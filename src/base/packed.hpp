// Constant text that the compiler packs and the program unpacks: kernels, the table of tests and --help are a
// fifth of the file otherwise.
//
// It is a stream of bits: the size of the text, and then letters and repeats of earlier text. A letter is a 0
// and its rank. A repeat is a 1, its length less 3, and its distance less 1.
#pragma once

#include <pthread.h>

#include "base/types.hpp"

namespace clmemtest {

using Packed = Span<const u8>;

// Writes the text and a terminator to the start of `room`. Returns the size of the text.
size_t unpack(Packed text, Span<char> room);

namespace packing {

constexpr size_t shortest_repeat = 3;

// What counts as coming before every text, so that a short one too has something to repeat. Any words will
// do; these are in many kernels and tests.
inline constexpr char common_words[] =
    "#pragma OPENCL EXTENSION #ifdef #endif\n#define typedef struct FOR_EACH_VECTOR( write_imageui( "
    "barrier(CLK_ "
    "get_local_id(0) get_global_id(0);\nfor (uint i = 0; i < count; ++i) {\nreturn constant index value "
    "words "
    "kernel void _v1(global uint* , global const uchar* first start group store apart after before around "
    "transfers holds sizes changes follows replays budget pixels fills reads released blocking recorded "
    "shared "
    "order another awkward migrate neighbouring data keeps single within commands pointers kernels that from "
    "host "
    "large nothing through their offsets pattern images alignment overlapping each copies copy range devices "
    "writes between arguments memory refused of the buffers and a queue _errors\0\0\0\0\0d\1d\1\0";

// The most common first. Any other letter's rank is its code plus the size of this.
inline constexpr char common_letters[] =
    " earotisndl_ucfpm\0hg\n,wb)(\1yvEk;1OCAT0Mx42SRLI-*N+=D3Pz.}6#[@H{<G|]VF:U\\'Bq&8W";

// A number has a 0 for each digit that it needs beyond so many, and then the digits of itself plus 2^so many.
enum Digits { length_digits = 2, rank_digits = 4, distance_digits = 8 };

struct Ranks {
  constexpr Ranks() {
    for (size_t code = 0; code < 256; ++code) of[code] = static_cast<uint16_t>(sizeof common_letters + code);
    for (size_t rank = sizeof common_letters; rank-- > 0;)
      of[static_cast<u8>(common_letters[rank])] = static_cast<uint16_t>(rank);
  }
  uint16_t of[256] = {};
};

inline constexpr Ranks ranks;

template <size_t Capacity>
struct Bytes {
  constexpr void put_bit(size_t bit) {
    data[bits / 8] |= static_cast<u8>(bit << bits % 8);
    size = bits++ / 8 + 1;
  }
  constexpr void put_number(size_t number, Digits least) {
    number += size_t{1} << least;
    int digit = 63 - __builtin_clzll(number);
    for (bits += digit - least; digit >= 0; --digit) put_bit(number >> digit & 1);
  }

  u8 data[2 * Capacity + 4] = {};  // rare letters grow
  size_t size = 0;
  size_t bits = 0;
};

// Compilers limit the steps of one constant, so a repeat is sought only among the latest places that start
// alike.
template <size_t Capacity>
constexpr Bytes<Capacity> pack(const char* own, size_t own_size) {
  char text[sizeof common_words + Capacity] = {};
  static_assert(sizeof text <= UINT16_MAX);
  size_t size = 0;
  for (const char letter : common_words) text[size++] = letter;
  for (const char letter : Span<const char>(own, own_size)) text[size++] = letter;

  constexpr size_t buckets = 4093;
  uint16_t latest[buckets] = {};  // places count from 1
  uint16_t earlier[sizeof text] = {};
  Bytes<Capacity> out;
  out.put_number(own_size, distance_digits);
  for (size_t at = 0, packed_to = sizeof common_words; at < size; ++at) {
    if (at + shortest_repeat <= size) {
      uint16_t& bucket =
          latest[static_cast<size_t>(text[at] * 9409 + text[at + 1] * 97 + text[at + 2]) % buckets];
      earlier[at] = bucket;
      bucket = static_cast<uint16_t>(at + 1);
    }
    if (at < packed_to) continue;
    size_t best = 0;
    size_t distance = 0;
    for (size_t place = earlier[at], tries = 12; place != 0 && tries-- != 0; place = earlier[place - 1]) {
      size_t length = 0;
      while (at + length < size && text[place - 1 + length] == text[at + length]) ++length;
      if (length > best) distance = at - place;
      if (length > best) best = length;
    }
    out.put_bit(best >= shortest_repeat);
    if (best >= shortest_repeat) {
      out.put_number(best - shortest_repeat, length_digits);
      out.put_number(distance, distance_digits);
      packed_to = at + best;
    } else {
      out.put_number(ranks.of[static_cast<u8>(text[at])], rank_digits);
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

constexpr size_t count_entries(Span<const char> literal) {
  size_t count = 0;
  for (const char letter : literal) count += letter == '\0' ? 1 : 0;
  return count;
}

void unpack_entries(Packed text, Span<char> room, Span<const char*> entries);

}  // namespace packing

// Of a constexpr array of char.
template <const auto& literal>
inline constexpr Packed packed = packing::trimmed<packing::roomy_literal<literal>>.data;

// One of the strings of "first\0second\0third". Such a list needs no pointer in the file for each.
template <const auto& literal>
const char* packed_entry(size_t index) {
  static char text[sizeof literal];
  static const char* entries[packing::count_entries(literal)];
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { packing::unpack_entries(packed<literal>, text, entries); });
  return entries[index];
}

}  // namespace clmemtest
