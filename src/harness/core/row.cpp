#include "harness/core/row.hpp"

namespace clmemtest {
namespace {

bool has_version(u32 version, u32 wanted, Line& why) {
  if (version >= wanted) return true;
  why.add("needs OpenCL %u.%u; the device has %u.%u", wanted / 100, wanted / 10 % 10, version / 100,
          version / 10 % 10);
  return false;
}

bool meets(const Context& context, const Needs& needs, Line& why) {
  const DeviceFacts& facts = context.facts;
  if (!has_version(facts.version, needs.version, why) ||
      !has_version(facts.claimed_version, needs.rules, why))
    return false;
  if (!facts.has(needs.capabilities))
    why.add("%s", missing_capability_text(needs.capabilities & ~facts.capabilities));
  return facts.has(needs.capabilities) &&
         (!needs.path_kernels || context.programs.offers(kernels::paths, why)) &&
         (needs.kernel == nullptr || context.programs.offers({&needs.kernel, 1}, why));
}

}  // namespace

Availability prepare(Platform& platform, const Needs& needs, Devices& group, Context*& context, Line& why) {
  platform.find(Group::alone, group, why);
  platform.open(group, context, why);
  // The chosen device is checked first. What it lacks is the clearer reason for a skip, and finding that out
  // needs no second context.
  if (!meets(*context, needs, why)) return Availability::lacking;
  if (needs.group == Group::alone) return Availability::available;
  if (needs.group == Group::any) {
    Needs wider = needs;
    Line ignored;
    wider.group = Group::several;
    if (prepare(platform, wider, group, context, ignored) == Availability::available)
      return Availability::available;
    wider.group = Group::alone;
    return prepare(platform, wider, group, context, why);
  }

  Availability availability = platform.find(needs.group, group, why);
  Devices together = group;
  if (needs.separate_contexts) together.truncate(1);
  if (availability == Availability::available) availability = platform.open(together, context, why);
  if (availability != Availability::available) return availability;
  return meets(*context, needs, why) ? Availability::available : Availability::lacking;
}

}  // namespace clmemtest
