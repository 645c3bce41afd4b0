#include "suites/table.hpp"

namespace clmemtest {

// The families that fill the memory come last, so that a board which dies under load has reported the most.
constexpr const Family* families[] = {&flags_tests,        &transfer_tests, &model_tests,  &fill_tests,
                                      &rect_tests,         &map_tests,      &thread_tests, &sub_tests,
                                      &image_format_tests, &image_tests,    &svm_tests,    &migrate_tests,
                                      &order_tests,        &life_tests,     &cmdbuf_tests, &p2p_tests,
                                      &speed_tests,        &alloc_tests,    &ram_tests};

Table all_tests() {
  Table table;
  for (const Family* family : families) {
    for (const Row& row : *family) table.add(&row);
  }
  return table;
}

}  // namespace clmemtest
