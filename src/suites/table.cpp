#include "suites/table.hpp"

namespace clmemtest {

// Small and basic tests first, so that a board which dies under load has reported the most.
constexpr const Family* families[] = {&flags_tests, &alloc_tests, &migrate_tests};

Table all_tests() {
  Table table;
  for (const Family* family : families) {
    for (const Row& row : *family) table.add(&row);
  }
  return table;
}

}  // namespace clmemtest
