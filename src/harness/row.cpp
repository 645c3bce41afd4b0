#include "harness/row.hpp"

#include <cstdio>

#include "harness/events.hpp"

namespace clmemtest {
namespace {

bool meets(const Context& context, const Needs& needs, Line& why) {
  const Facts& facts = context.facts;
  if (facts.version < needs.version) {
    why.add("needs OpenCL %u.%u; the device has %u.%u", needs.version / 100, needs.version / 10 % 10,
            facts.version / 100, facts.version / 10 % 10);
    return false;
  }
  if (!facts.has(needs.features)) why.add("%s", lack_text(needs.features & ~facts.features));
  return facts.has(needs.features) && context.programs.offers(needs.kernels, why);
}

Supply prepare(Platform& platform, const Needs& needs, Devices& group, Context*& context, Line& why) {
  platform.find(Group::alone, group, why);
  platform.open(group, context, why);
  // The chosen device first: what it lacks is the better reason, and costs no second context.
  if (!meets(*context, needs, why)) return Supply::lacking;
  if (needs.group == Group::alone) return Supply::available;
  if (needs.group == Group::any) {
    Needs wider = needs;
    Line ignored;
    wider.group = Group::several;
    if (prepare(platform, wider, group, context, ignored) == Supply::available) return Supply::available;
    wider.group = Group::alone;
    return prepare(platform, wider, group, context, why);
  }

  Supply supply = platform.find(needs.group, group, why);
  Devices together = group;
  if (needs.apart) together.truncate(1);
  if (supply == Supply::available) supply = platform.open(together, context, why);
  return supply == Supply::available && !meets(*context, needs, why) ? Supply::lacking : supply;
}

}  // namespace

Outcome run_row(Session& session, const Row& row, u64 round, Line& why) {
  Devices group;
  Context* context = nullptr;
  session.pulse.step[0] = '\0';
  snprintf(session.pulse.call, sizeof session.pulse.call, "making the test's devices and context");
  session.pulse.slow = 1;
  const Supply supply = prepare(session.platform, row.needs, group, context, why);
  session.pulse.slow = 0;
  if (supply == Supply::lacking) return Outcome::skip;
  if (supply == Supply::broken) {
    session.reporter.remark(Remark::failure, why.c_str());
    return Outcome::fail;
  }

  Test t(session, row.name, round, *context, group);
  {
    const Scope scope(t);
    t.queue = add_queue(t);
    if (t.ok()) row.body(t);
  }
  if (t.checks == 0 && !t.failed()) t.fail("the test compared nothing");
  if (t.failed()) return Outcome::fail;
  if (t.skip_reason() == nullptr) return Outcome::pass;
  why.add("%s", t.skip_reason());
  return Outcome::skip;
}

}  // namespace clmemtest
