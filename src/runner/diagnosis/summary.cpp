#include "runner/diagnosis/summary.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr size_t most_lines = 20;

// Worst first.
enum Rank : u32 { data, crash, hang, refusal, leak, query, validation, broken, unranked };
constexpr struct {
  const char* name;
  const char* verdict;
} classes[] = {
    {"data", "Do not trust this driver with your data: it gave wrong results"},
    {"crash", "The driver crashed on legal calls"},
    {"hang", "The driver hung on legal calls"},
    {"refusal", "The driver refused legal calls"},
    {"leak", "The driver did not free what was released"},
    {"query", "The driver answered queries wrongly"},
    {"validation", "The driver mishandled illegal calls, which a correct program never makes,"},
    {"broken", "The tests could not do their job, which says nothing about the driver,"},
};

const char* plural(u32 count) { return count == 1 ? "" : "s"; }

Colour colour_of(u32 rank) {
  return rank <= refusal ? Colour::red : rank < unranked ? Colour::yellow : Colour::none;
}

}  // namespace

Summary::Group& Summary::Groups::add(u32 rank, const char* key, const char* example, u32 count) {
  // The last places are kept for one group of each rank.
  const Text<120> wanted("%s", key);
  Group* found = nullptr;
  for (Group& group : groups_) {
    if (group.rank == rank && strcmp(group.key.c_str(), wanted.c_str()) == 0) found = &group;
  }
  if (found == nullptr) {
    constexpr const char* others = "others";
    if (groups_.size() >= 256 - (unranked + 1) && strcmp(key, others) != 0)
      return add(rank, others, example, count);
    groups_.add({wanted, Text<120>("%s", example), {}, rank});
    found = &groups_.last();
  }
  found->count += count;
  return *found;
}

size_t Summary::Groups::size() const { return groups_.size(); }

u32 Summary::Groups::total(u32 rank) const {
  u32 sum = 0;
  for (const Group& group : groups_) sum += rank == any_rank || rank == group.rank ? group.count : 0;
  return sum;
}

u32 Summary::Groups::worst() const {
  u32 rank = 0;
  while (rank < unranked && total(rank) == 0) ++rank;
  return rank;
}

void Summary::Groups::print(const char* label, const char* unit, size_t lines, LineSink& sink) {
  u32 rest = total();
  for (size_t shown = 0; !groups_.empty(); ++shown) {
    if (shown + 1 == lines && groups_.size() > 1) {
      return sink.print(
          Key::summary,
          Phrase("%-10s %4u %-5s %s %zu %s%s", *label != '\0' ? label : "...", rest,
                 Word("%ss", unit).c_str(), worst() != unranked ? "from" : "for", groups_.size(),
                 shown != 0 ? "more " : "", worst() != unranked ? "causes" : "reasons")
              .c_str());
    }
    size_t best = 0;
    for (size_t i = 0; i < groups_.size(); ++i) {
      const Group& a = groups_[i];
      const Group& b = groups_[best];
      if (a.rank < b.rank || (a.rank == b.rank && a.count > b.count)) best = i;
    }
    const Group& group = groups_[best];
    const char* kind = group.rank < unranked ? classes[group.rank].name : "";
    Line text("%-10s %4u %-5s ", *label != '\0' ? label : kind, group.count,
              Word("%s%s", unit, plural(group.count)).c_str());
    if (*label != '\0' && *kind != '\0') text.add("%s ", kind);
    text.add("%s%s%s%s%s", group.key.c_str(), group.call.c_str(), group.more_calls ? " and others" : "",
             group.example.empty() ? "" : ": ", group.example.c_str());
    sink.print_in_colour(Key::summary, text.c_str(), *label == '\0' ? colour_of(group.rank) : Colour::none);
    rest -= group.count;
    groups_.remove(best);
  }
}

void Summary::case_ended(const CaseResult& result) {
  if (result.outcome == Outcome::pass) return;
  Groups& groups = result.known ? known_ : found_;
  const auto rank = static_cast<u32>(result.kind);
  if (result.from_message_only) {
    groups.add(rank, "by its message alone", result.test);
    return;
  }
  const Word call = result.call != CallId::none ? Word(" in %s", call_name(result.call)) : Word();
  // A check that is missing from several calls is mostly one check.
  const bool by_call = rank != validation;
  Group& group =
      groups.add(rank, Phrase("%s%s", rule_id(result.rule).c_str(), by_call ? call.c_str() : "").c_str(),
                 Phrase("%s/%s", result.test, result.name).c_str());
  if (!by_call && group.call.empty()) group.call = call;
  group.more_calls = group.more_calls || (!by_call && strcmp(group.call.c_str(), call.c_str()) != 0);
}

void Summary::cases_not_run(const CasesNotRun& cases) { left_.add(unranked, cases.text, "", cases.count); }

void Summary::passed_unexpectedly(const UnexpectedPass& pass) {
  unexpected_.add(unranked, "passed, though --expect lists a failure",
                  pass.case_name != nullptr ? Phrase("%s/%s", pass.test, pass.case_name).c_str() : pass.test);
}

void Summary::test_ended(const TestResult& result) {
  if (result.status == TestStatus::skip) skipped_.add(unranked, result.reason, "");
  passed_ += result.status == TestStatus::pass ? 1 : 0;
  failed_ += result.status == TestStatus::fail ? 1 : 0;
  failed_as_known_ += result.status == TestStatus::known_failure ? 1 : 0;
}

Line Summary::verdict(const RunFacts& facts) const {
  const u32 worst = found_.worst();
  const u32 known = known_.total();
  Line text;
  if (worst != unranked) {
    const u32 count = found_.total(worst);
    text.add("%s %s in %u %scase%s.", classes[worst].name, classes[worst].verdict, count,
             known != 0 ? "new " : "", plural(count));
    if (worst != data && worst != broken)
      text.add(" No %swrong data was seen.", known_.worst() == data ? "new " : "");
    if (worst != broken && found_.total(broken) != 0) text.add(" Some tests could not do their job.");
  } else if (known != 0) {
    text.add("clean Nothing new was found.");
  } else if (passed_ + failed_ == 0) {
    text.add("clean All tests were skipped, so this run says nothing about the driver.");
  } else {
    text.add("clean No fault was found in the driver.");
  }
  if (known != 0) text.add(" Known failures remain, at worst of the class %s.", classes[known_.worst()].name);
  if (facts.quick && worst != data) text.add(" A run without --quick looks further.");
  if (facts.reach_is_unproven && passed_ != 0)
    text.add(" A pass does not show that the device was reached: see the reach line.");
  if (unexpected_.size() != 0) text.add(" The --expect file lists failures that are gone: update it.");
  return text;
}

void Summary::print(const RunFacts& facts, LineSink& sink) {
  const Line judged = verdict(facts);
  const Colour colour = found_.size() != 0 ? colour_of(found_.worst()) : Colour::green;
  const u32 causes = static_cast<u32>(found_.size());
  Line heading("%u test%s passed and %u failed", passed_, plural(passed_), failed_);
  if (causes != 0) heading.add(", from %u cause%s", causes, plural(causes));
  if (failed_as_known_ != 0) heading.add("; %u failed in known ways", failed_as_known_);
  if (causes + known_.size() != 0)
    heading.add("; to rerun a case: %s TEST/CASE", facts.rerun_command.c_str());
  sink.print(Key::summary, heading.c_str());

  const struct {
    Groups& groups;
    const char* label;
    const char* unit;
  } parts[] = {{found_, "", "case"},
               {unexpected_, "unexpected", "case"},
               {known_, "known", "case"},
               {left_, "left", "case"},
               {skipped_, "skipped", "test"}};
  // Each part gets a line. New findings then take what they need, and the others share the rest.
  size_t lines[count_of(parts)] = {};
  size_t spare = most_lines - 1;
  for (size_t round = 0; round < 2 * most_lines; ++round) {
    for (size_t i = 0; i < count_of(parts); ++i) {
      if (spare == 0 || lines[i] == parts[i].groups.size() || (i != 0 && round != 0 && round < most_lines))
        continue;
      ++lines[i];
      --spare;
    }
  }
  for (size_t i = 0; i < count_of(parts); ++i)
    parts[i].groups.print(parts[i].label, parts[i].unit, lines[i], sink);
  sink.print_in_colour(Key::verdict, judged.c_str(), colour);
}

}  // namespace clmemtest
