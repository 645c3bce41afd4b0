#include "suites/memory/banks.hpp"

namespace clmemtest {

void for_each_bank(Test& test, Callback<void(const Case&, const MemoryRegion&)> body) {
  constexpr u32 bank_numbers = 256;  // as many as XRT can tell apart
  const Banks& banks = test.context.banks;
  const auto run = [&](const CaseName& name, const MemoryRegion& region) {
    run_case(test, name, [&](const Case& c) { body(c, region); });
  };
  if (banks.empty()) run("all", {nullptr, test.device.global_memory, true});
  for (const Bank& bank : banks) run({"bank_%u", bank.index}, {&bank, bank.size, &bank == banks.begin()});
  for (u32 number = 0; test.listing() && number < bank_numbers; ++number) run({"bank_%u", number}, {});
}

u64 hold_most_memory(const Case& c, const MemoryRegion& region, u64 target, Callback<void(u64)> body) {
  const size_t bank = region.bank != nullptr ? region.bank - c.test.context.banks.begin() : 0;
  Session::LeastHeld& before = c.test.session.least_held[bank];
  if (before.test != c.test.name || c.test.round == 0) before = {c.test.name, target};
  const u64 size = with_largest_size_that_fits(c, target, 4 * KiB, body);
  // A small difference is ignored, since the target depends on the host's free memory.
  if (size == 0 || size >= before.size - before.size / 32) return size;
  if (c.test.round != 0) {
    const Line text("a later round could hold only %s, not %s", size_text(size).c_str(),
                    size_text(before.size).c_str());
    c.test.session.reporter.remark(Remark::note, text.c_str());
  }
  before.size = size;
  return size;
}

Word measure_key(const MemoryRegion& region, const char* key) {
  return region.bank != nullptr ? Word("bank_%u.%s", region.bank->index, key) : Word("%s", key);
}

}  // namespace clmemtest
