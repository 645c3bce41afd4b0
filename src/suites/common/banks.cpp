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

Word key_in(const Place& place, const char* key) {
  return place.bank != nullptr ? Word("bank_%u.%s", place.bank->index, key) : Word("%s", key);
}

}  // namespace clmemtest
