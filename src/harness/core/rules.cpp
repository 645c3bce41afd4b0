#include "harness/core/rules.hpp"

namespace clmemtest {
namespace {

#define KIND(kind, name) FindingClass::kind,
#define NAME(kind, name) #name,
constexpr FindingClass classes[] = {RULES(KIND)};
constexpr const char* rule_names[] = {RULES(NAME)};

size_t index_of(Rule rule) { return static_cast<size_t>(rule < Rule::none ? rule : Rule::test_can_run); }

}  // namespace

FindingClass class_of(Rule rule) { return classes[index_of(rule)]; }

Word rule_id(Rule rule) {
  Word id;
  for (const char* at = rule_names[index_of(rule)]; *at != '\0'; ++at) id.add("%c", *at == '_' ? '-' : *at);
  return id;
}

bool is_policy(Rule rule) {
  for (const Rule policy : {Rule::test_can_run, Rule::call_copies_regions, Rule::reused_arguments_survive,
                            Rule::device_stays_usable, Rule::legal_call_returns, Rule::memory_can_be_used,
                            Rule::freed_memory_returns, Rule::import_lets_go, Rule::memory_stays_bounded,
                            Rule::resources_level_off, Rule::event_callback_comes, Rule::limits_agree}) {
    if (index_of(rule) == index_of(policy)) return true;
  }
  return false;
}

const char* class_name(FindingClass kind) {
  static constexpr const char* names[] = {"data", "crash", "hang",       "refusal",
                                          "leak", "query", "validation", "broken"};
  return names[static_cast<size_t>(kind)];
}

}  // namespace clmemtest
