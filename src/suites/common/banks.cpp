#include "suites/common/banks.hpp"

namespace clmemtest {

void for_each_bank(Test& test, Callback<void(const Case&, const Place&)> body) {
  constexpr u32 bank_numbers = 256;  // as many as XRT can tell apart
  const Banks& banks = test.context.banks;
  const auto run = [&](const CaseName& name, const Place& place) {
    run_case(test, name, [&](const Case& c) { body(c, place); });
  };
  if (banks.empty()) run("all", {nullptr, test.device.global_memory, true});
  for (const Bank& bank : banks) run({"bank_%u", bank.index}, {&bank, bank.size, &bank == banks.begin()});
  for (u32 number = 0; test.listing() && number < bank_numbers; ++number) run({"bank_%u", number}, {});
}

u64 hold_most_memory(const Case& c, const Place& place, u64 target, Callback<void(u64)> body) {
  // The least that each bank has given to the running test, in this process.
  static struct {
    const char* test;
    u64 size;
  } least[most_banks];
  auto& before = least[place.bank != nullptr ? place.bank - c.test.context.banks.begin() : 0];
  if (before.test != c.test.name || c.test.round == 0) before = {c.test.name, target};
  const u64 size = with_most_memory(c, target, 4 * KiB, body);
  // What the host has free is never quite the same.
  if (size == 0 || size >= before.size - before.size / 32) return size;
  if (c.test.round != 0) {
    const Line text("a later round could hold only %s, not %s", size_text(size).c_str(),
                    size_text(before.size).c_str());
    c.test.session.reporter.remark(Remark::note, text.c_str());
  }
  before.size = size;
  return size;
}

Word key_in(const Place& place, const char* key) {
  return place.bank != nullptr ? Word("bank_%u.%s", place.bank->index, key) : Word("%s", key);
}

}  // namespace clmemtest
