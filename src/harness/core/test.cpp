#include "harness/core/test.hpp"

namespace clmemtest {

Test::Test(Session& session, CaseWatcher& watcher, Resources& resources, const char* name, u64 round,
           Context& context, const Devices& devices)
    : session(session),
      settings(session.settings),
      watcher(watcher),
      resources(resources),
      name(name),
      round(round),
      context(context),
      device(context.facts),
      devices(devices),
      budget(session, context.facts, round == 0) {}

void Test::note(const char* format, ...) {
  Line text;
  FORMAT_INTO(text, format);
  const u32 checksum = crc32(text.c_str(), text.size());
  for (const u32 earlier : notes_) {
    if (earlier == checksum) return;
  }
  if (!notes_.full()) notes_.add(checksum);
  if (round == 0) session.reporter.remark(Remark::note, text.c_str());
}

void Test::measure(const char* key, double value, const char* unit) {
  if (round == 0) print_measure(key, value, unit);
}

void Test::print_measure(const char* key, double value, const char* unit) const {
  session.reporter.measure({key, value, unit});
}

}  // namespace clmemtest
