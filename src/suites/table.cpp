#include "suites/table.hpp"

#include <cstring>

#include "suites/chosen.hpp"

namespace clmemtest {

#define DECLARATION(file) extern const Suite file##_tests;
#define ADDRESS(file) &file##_tests,
CHOSEN_FILES(DECLARATION)
constexpr const Suite* suites[] = {CHOSEN_FILES(ADDRESS)};

Table all_tests() {
  Table table;
  for (const Suite* suite : suites) {
    for (const Row& row : suite->rows) {
      const Word family(" %.*s_", static_cast<int>(strcspn(row.name, "_")), row.name);
      if (strstr(CHOSEN_FAMILIES, family.c_str()) != nullptr) table.add(&row);
    }
  }
  return table;
}

Rule data_rule_of(const Row& row) {
  for (const Suite* suite : suites) {
    for (const Row& own : suite->rows) {
      if (&own == &row) return suite->data_rule;
    }
  }
  return Rule::transfer_moves_bytes;
}

}  // namespace clmemtest
