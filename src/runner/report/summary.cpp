#include "runner/report/summary.hpp"

#include <cstdlib>
#include <cstring>

#include "runner/report/totals.hpp"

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

// Of a failure that has only its message. `unranked` if the line is none.
Rank guess_rank(const char* line, bool illegal_calls) {
  const char* text = after_prefix(line, "# fail: ");
  const Rank rank = after_prefix(line, "# crash: ") != nullptr     ? crash
                    : after_prefix(line, "# timeout: ") != nullptr ? hang
                    : text == nullptr                              ? unranked
                    : never_known(text)                            ? broken
                    : strstr(text, " returned CL_") != nullptr     ? refusal
                                                                   : data;
  return illegal_calls && rank != data && rank < broken ? validation : rank;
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
  found->in_this_test += count;
  return *found;
}

void Summary::Groups::end_test(bool keep) {
  for (Group& group : groups_) {
    if (!keep) group.count -= group.in_this_test;
    group.in_this_test = 0;
  }
  while (!groups_.empty() && groups_.last().count == 0) groups_.truncate(groups_.size() - 1);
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

void Summary::Groups::print(const char* label, const char* unit, size_t lines, Print print) {
  u32 rest = total();
  for (size_t shown = 0; !groups_.empty(); ++shown) {
    if (shown + 1 == lines && groups_.size() > 1) {
      return print("summary: ",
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
    print("summary: ", text.c_str());
    rest -= group.count;
    groups_.remove(best);
  }
}

void Summary::end_test(bool keep) {
  known_.end_test(keep);
  left_.end_test(keep);
  awaiting_finding_ = without_finding_ = 0;
}

void Summary::take_finding(const char* text) {
  char words[sizeof(Phrase)] = {};
  strncpy(words, text, sizeof words - 1);
  char* rule = words;
  const char* name = strsep(&rule, " ");
  const char* kind = strsep(&rule, " ");
  if (rule == nullptr) return;
  u32 rank = 0;
  while (rank < broken && strcmp(kind, classes[rank].name) != 0) ++rank;
  const Word call = strcmp(call_.c_str(), "none") != 0 ? Word(" in %s", call_.c_str()) : Word();
  // A check that is missing from several calls is mostly one check.
  const bool by_call = rank != validation;
  Group& group = (cause_is_known_ ? known_ : found_)
                     .add(rank, Phrase("%s%s", rule, by_call ? call.c_str() : "").c_str(), name);
  if (!by_call && group.call.empty()) group.call = call;
  group.more_calls = group.more_calls || (!by_call && strcmp(group.call.c_str(), call.c_str()) != 0);
  awaiting_finding_ = 0;
}

void Summary::take_result(const char* line) {
  const bool failed = *line == 'n';
  const char* name = line + strspn(line, "notk ");
  name += strspn(name, "0123456789 ");
  const char* skip = strstr(name, " # SKIP");
  const char* reason = skip == nullptr                   ? ""
                       : skip[strlen(" # SKIP")] != '\0' ? skip + strlen(" # SKIP ")
                                                         : reason_.c_str();
  const bool known = after_prefix(reason, known_failure) != nullptr;
  if (const u32 ranks = awaiting_finding_ | without_finding_; ranks != 0 && (failed || known)) {
    (known ? known_ : found_)
        .add(__builtin_ctz(ranks), "by its message alone",
             Phrase("%.*s", static_cast<int>(strcspn(name, " ")), name).c_str());
  }
  if (skip != nullptr && !known) skipped_.add(unranked, reason, "");
  failed_ += failed ? 1 : 0;
  failed_as_known_ += known ? 1 : 0;
  passed_ += !failed && skip == nullptr ? 1 : 0;
  end_test(true);
}

void Summary::take(const char* line) {
  if (after_prefix(line, "ok ") != nullptr || after_prefix(line, "not ok ") != nullptr) {
    take_result(line);
  } else if (const char* test = after_prefix(line, "# run: ")) {
    end_test(false);
    test_ = Phrase("%s", test);
  } else if (const char* cause = after_prefix(line, "# cause: ")) {
    call_ = Word("%.*s", static_cast<int>(strcspn(cause, " ")), cause);
    cause_is_known_ = strstr(cause, " known") != nullptr;
  } else if (const char* finding = after_prefix(line, "# finding: ")) {
    take_finding(finding);
  } else if (const char* left = after_prefix(line, "# left: ")) {
    char* rest = nullptr;
    const auto count = static_cast<u32>(strtoul(left, &rest, 10));
    if (const char* reason = after_prefix(rest, " cases ")) left_.add(unranked, reason, "", count);
  } else if (const char* reason = after_prefix(line, "# why: ")) {
    reason_ = Phrase("%s", reason);
  } else if (const char* pass = after_prefix(line, Phrase("# fail: %s", unexpected_pass).c_str())) {
    unexpected_.add(unranked, "passed, though --expect lists a failure",
                    after_prefix(pass, "this test") != nullptr
                        ? test_.c_str()
                        : Phrase("%.*s", static_cast<int>(strcspn(pass, " ")), pass).c_str());
  } else if (after_prefix(line, "# reach: a pass cannot") != nullptr) {
    reach_is_unproven_ = true;
  } else if (after_prefix(line, "# options: ") != nullptr) {
    quick_ = strstr(line, " --quick") != nullptr;
  } else if (after_prefix(line, "# resumed: ") != nullptr) {
    without_finding_ |= awaiting_finding_;
  } else if (const Rank rank = guess_rank(line, strstr(test_.c_str(), "_errors") != nullptr);
             rank != unranked) {
    awaiting_finding_ |= 1U << rank;
  }
}

Line Summary::verdict() const {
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
  if (quick_ && worst != data) text.add(" A run without --quick looks further.");
  if (reach_is_unproven_ && passed_ != 0)
    text.add(" A pass does not show that the device was reached: see the reach line.");
  if (unexpected_.size() != 0) text.add(" The --expect file lists failures that are gone: update it.");
  return text;
}

void Summary::print(const char* command, Print print) {
  const Line judged = verdict();
  const u32 causes = static_cast<u32>(found_.size());
  Line heading("%u test%s passed and %u failed", passed_, plural(passed_), failed_);
  if (causes != 0) heading.add(", from %u cause%s", causes, plural(causes));
  if (failed_as_known_ != 0) heading.add("; %u failed in known ways", failed_as_known_);
  if (causes + known_.size() != 0) heading.add("; to rerun a case: %s TEST/CASE", command);
  print("summary: ", heading.c_str());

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
    parts[i].groups.print(parts[i].label, parts[i].unit, lines[i], print);
  print("verdict: ", judged.c_str());
}

}  // namespace clmemtest
