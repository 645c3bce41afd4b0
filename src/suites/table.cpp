#include "suites/table.hpp"

#include <cstring>
#include <optional>

#include "suites/chosen.hpp"

namespace clmemtest {

#define DECLARATION(file) extern const Suite file##_tests;
#define ADDRESS(file) &file##_tests,
CHOSEN_FILES(DECLARATION)

namespace {

constexpr const Suite* suites[] = {CHOSEN_FILES(ADDRESS)};

char texts[most_tests * 128];
std::optional<Row> rows[most_tests + 1];  // empty, they take no room in the file
Table table;

const char* take_string(const char*& text) {
  const char* start = text;
  text += strlen(text) + 1;
  return start;
}

u64 take_number(const char*& text) {
  const u64 digit = static_cast<u8>(*text++);
  return digit < 64 ? digit : digit - 64 + 64 * take_number(text);
}

Row take_row(const char*& text, const Suite& suite, size_t index) {
  Row row{take_string(text), take_string(text), need::nothing, {}};
  row.body.function = suite.bodies[index];
  packing::for_each_number(
      row, [&](auto& field) { field = static_cast<std::decay_t<decltype(field)>>(take_number(text)); });
  row.needs.kernel = suite.kernels[take_number(text)];
  return row;
}

}  // namespace

const Table& all_tests() {
  if (!table.empty()) return table;
  size_t used = 0;
  for (const Suite* suite : suites) {
    const char* text = texts + used;
    used += unpack(suite->text, {texts + used, sizeof texts - used});
    for (size_t index = 0; text != texts + used; ++index) {
      const Row row = take_row(text, *suite, index);
      const Word family(" %.*s_", static_cast<int>(strcspn(row.name, "_")), row.name);
      if (strstr(CHOSEN_FAMILIES, family.c_str()) != nullptr) table.add(&rows[table.size()].emplace(row));
    }
  }
  return table;
}

}  // namespace clmemtest
