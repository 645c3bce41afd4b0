#include "suites/table.hpp"

#include <cstring>

#include "suites/chosen.hpp"

namespace clmemtest {

#define DECLARATION(file) extern const Suite file##_tests;
#define ADDRESS(file) &file##_tests,
CHOSEN_FILES(DECLARATION)

namespace {

constexpr const Suite* suites[] = {CHOSEN_FILES(ADDRESS)};

// A file can hold tests of several families, of which -Dfamilies may have chosen only one.
bool is_in_chosen_family(const Row& row) {
  const Word family(" %.*s_", static_cast<int>(strcspn(row.name, "_")), row.name);
  return strstr(CHOSEN_FAMILIES, family.c_str()) != nullptr;
}

// The chosen rows, each completed with the rule of its suite.
struct ChosenRows {
  ChosenRows() {
    for (const Suite* suite : suites) {
      for (Row row : suite->rows) {
        row.data_rule = suite->data_rule;
        if (is_in_chosen_family(row)) table.add(&rows.add(row));
      }
    }
  }

  List<Row, most_tests> rows;
  Table table;
};

}  // namespace

const Table& all_tests() {
  static const ChosenRows chosen;
  return chosen.table;
}

}  // namespace clmemtest
