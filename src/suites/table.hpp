// The table of all tests. The rows stand in the files of meson.build, beside their bodies.
#pragma once

#include "base/packed.hpp"
#include "harness/core/row.hpp"

namespace clmemtest {

constexpr size_t most_tests = 768;
using Table = List<const Row*, most_tests>;

// In the order in which they run.
const Table& all_tests();

// A file's rows as the program stores them: their addresses, and all else as packed text.
struct Suite {
  const Body::Function* bodies;
  const KernelId* const* kernels;  // each that a row needs, once
  Packed text;
};

namespace packing {

// The numbers of a row, in the order of its text.
template <class AnyRow, class Visit>
constexpr void for_each_number(AnyRow& row, Visit visit) {
  visit(row.data_rule);
  visit(row.rounds);
  visit(row.body.is_one_case);
  visit(row.needs.group);
  visit(row.needs.apart);
  visit(row.needs.path_kernels);
  visit(row.needs.rules);
  visit(row.needs.version);
  visit(row.needs.capabilities);
  visit(row.rule);
}

constexpr size_t longest_suite = 8 * KiB;

// The kernels that the rows need. The first is none.
struct Kernels {
  constexpr size_t index_of(const KernelId* kernel) {
    for (size_t i = 0; i < size; ++i) {
      if (data[i] == kernel) return i;
    }
    data[size] = kernel;
    return size++;
  }

  const KernelId* data[32] = {};
  size_t size = 1;
};

constexpr Kernels kernels_of(Span<const Row> rows) {
  Kernels kernels;
  for (const Row& row : rows) kernels.index_of(row.needs.kernel);
  return kernels;
}

// For each row: its name and its purpose, each with a terminator, its numbers, and the index of its kernel. A
// number is six bits a byte, the lowest first; 64 is added to each but the last.
constexpr Bytes<longest_suite> pack_rows(Span<const Row> rows, Rule data_rule) {
  char text[longest_suite] = {};
  size_t size = 0;
  Kernels kernels;
  const auto put_number = [&](auto field) {
    auto number = static_cast<u64>(field);
    for (; number >= 64; number /= 64) text[size++] = static_cast<char>(64 + number % 64);
    text[size++] = static_cast<char>(number);
  };
  for (Row row : rows) {
    row.data_rule = data_rule;
    for (const char* letter = row.name; (text[size++] = *letter) != '\0';) ++letter;
    for (const char* letter = row.purpose; (text[size++] = *letter) != '\0';) ++letter;
    for_each_number(row, put_number);
    put_number(kernels.index_of(row.needs.kernel));
  }
  return pack<longest_suite>(text, size);
}

template <const auto& rows, Rule data_rule>
inline constexpr auto roomy_rows = pack_rows(rows, data_rule);

template <const auto& rows>
struct Links {
  static constexpr Kernels needed = kernels_of(rows);

  constexpr Links() {
    for (size_t i = 0; i < count_of(rows); ++i) bodies[i] = rows[i].body.function;
    for (size_t i = 0; i < needed.size; ++i) kernels[i] = needed.data[i];
  }
  Body::Function bodies[count_of(rows)] = {};
  const KernelId* kernels[needed.size] = {};
};

template <const auto& rows>
inline constexpr Links<rows> links_of;

}  // namespace packing

// FILE.cpp ends with `extern constexpr Suite FILE_tests = suite_of<rows, Rule::...>;`. That rule is what
// wrong data breaks, unless a row names another.
template <const auto& rows, Rule data_rule>
inline constexpr Suite suite_of{packing::links_of<rows>.bodies, packing::links_of<rows>.kernels,
                                packing::trimmed<packing::roomy_rows<rows, data_rule>>.data};

}  // namespace clmemtest
