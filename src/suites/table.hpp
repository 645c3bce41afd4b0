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
  struct Links {
    Body::Function body;
    const KernelId* kernel;
  };

  const Links* links;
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
  visit(row.needs.route_kernels);
  visit(row.needs.rules);
  visit(row.needs.version);
  visit(row.needs.features);
  visit(row.rule);
}

constexpr size_t longest_suite = 8 * KiB;

// For each row: its name and its purpose, each with a terminator, and its numbers. A number is six bits a
// byte, the lowest first; 64 is added to each but the last.
constexpr Bytes<longest_suite> pack_rows(Span<const Row> rows, Rule data_rule) {
  char text[longest_suite] = {};
  size_t size = 0;
  for (Row row : rows) {
    row.data_rule = data_rule;
    for (const char* letter = row.name; (text[size++] = *letter) != '\0';) ++letter;
    for (const char* letter = row.purpose; (text[size++] = *letter) != '\0';) ++letter;
    for_each_number(row, [&](auto field) {
      auto number = static_cast<u64>(field);
      for (; number >= 64; number /= 64) text[size++] = static_cast<char>(64 + number % 64);
      text[size++] = static_cast<char>(number);
    });
  }
  return pack<longest_suite>(text, size);
}

template <const auto& rows, Rule data_rule>
inline constexpr auto roomy_rows = pack_rows(rows, data_rule);

template <const auto& rows>
struct LinksOf {
  constexpr LinksOf() {
    for (size_t i = 0; i < count_of(rows); ++i) links[i] = {rows[i].body.function, rows[i].needs.kernel};
  }
  Suite::Links links[count_of(rows)] = {};
};

template <const auto& rows>
inline constexpr LinksOf<rows> links_of;

}  // namespace packing

// FILE.cpp ends with `extern constexpr Suite FILE_tests = suite_of<rows, Rule::...>;`. That rule is what wrong
// data breaks, unless a row names another.
template <const auto& rows, Rule data_rule>
inline constexpr Suite suite_of{packing::links_of<rows>.links,
                                packing::trimmed<packing::roomy_rows<rows, data_rule>>.data};

}  // namespace clmemtest
