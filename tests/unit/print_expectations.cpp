// Prints how the program reads an --expect file: a line NAME,Status for each entry, or else the error.
#include <cstdio>

#include "runner/selection/expectations.hpp"

int main(int argc, char** argv) {
  using namespace clmemtest;
  static Expectations expectations;
  Line error;
  if (argc != 2 || !expectations.add_file(argv[1], all_tests(), error)) {
    puts(error.c_str());
    return bad_usage;
  }
  for (const Expectations::Entry& entry : expectations.entries()) {
    printf("%s%s", entry.is_fault ? fault_prefix : "", entry.test);
    if (entry.case_name != nullptr) printf("/%s", entry.case_name);
    printf(",%s\n", entry.listed.text().c_str());
  }
}
