#include "runner/diagnosis/summary.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr size_t most_lines = 20;
constexpr size_t width = 80 - (sizeof "# summary: " - 1);
constexpr int label_width = 9;

// Collects the lines, so that the faults can be given the room that the others leave.
class SummaryLines {
 public:
  // Text that is too long ends in an ellipsis.
  void add(const char* text, Colour colour = Colour::none) {
    const Line clean = printable(text);
    const bool fits = clean.size() <= width;
    rows_.add({Phrase("%.*s%s", static_cast<int>(fits ? width : width - 3), clean.c_str(), fits ? "" : "..."),
               colour});
  }
  void add_labelled(const char* label, const char* text, Colour colour = Colour::none) {
    add(Line("%-*s%s", label_width, label, text).c_str(), colour);
  }
  size_t size() const { return rows_.size(); }
  void print(LineSink& sink) const {
    for (const Row& row : rows_) sink.print_in_colour(Key::summary, row.text.c_str(), row.colour);
  }

 private:
  struct Row {
    Phrase text;
    Colour colour;
  };
  List<Row, most_lines> rows_;
};

void add_totals(const Conclusions& run, SummaryLines& summary) {
  const Totals& tests = run.counts.tests;
  Phrase text("%s passed, %u failed", counted(tests.count(TestStatus::pass), "test").c_str(),
              tests.count(TestStatus::fail));
  if (tests.count(TestStatus::known_failure) != 0)
    text.add(", %u failed as known", tests.count(TestStatus::known_failure));
  summary.add(text.add(", %u skipped", tests.count(TestStatus::skip)).c_str());
}

void add_features(const Conclusions& run, FeatureState::State state, Colour colour, SummaryLines& summary) {
  const char* label = FeatureState::name_of(state);
  Phrase names;
  for (const FeatureState& feature : run.features) {
    if (feature.state != state) continue;
    if (label_width + names.size() + 1 + strlen(feature.feature->name) > width) {
      summary.add_labelled(label, names.c_str(), colour);
      names = {};
      label = "";
    }
    names.add("%s%s", names.empty() ? "" : " ", feature.feature->name);
  }
  if (!names.empty()) summary.add_labelled(label, names.c_str(), colour);
}

void add_fault(const Conclusions& run, size_t index, SummaryLines& summary) {
  const Fault& fault = run.finder.faults()[index];
  const Failure& example = run.evidence.failures()[fault.example];
  Line text("%2zu %s: ", index + 1, fault.known ? "known" : "new");
  if (fault.traits.empty()) {
    text.add("%s%s", fault.kind == FindingClass::broken ? "" : "cannot tell when; see ",
             run.evidence.rerun_name(example).c_str());
  } else {
    text.add("%s", traits_text(fault.traits.without(Trait::illegal), ", ").c_str());
    if (fault.traits == Trait::illegal) text.add("any illegal call");
  }
  summary.add(Line("%-10s %s", class_name(fault.kind), text.c_str()).c_str(), colour_of(fault.kind));
}

// Where not all faults fit, the new ones come first, and one line counts the rest.
void add_faults(const Conclusions& run, size_t lines, SummaryLines& summary) {
  const Span<const Fault> faults = run.finder.faults();
  const size_t room = faults.size() <= lines ? faults.size() : lines - 1;
  size_t new_faults = 0;
  for (const Fault& fault : faults) new_faults += fault.known ? 0 : 1;
  size_t room_for_new = min(room, new_faults);
  size_t room_for_known = room - room_for_new;
  u32 left_out[static_cast<size_t>(FindingClass::broken) + 1] = {};
  for (size_t i = 0; i < faults.size(); ++i) {
    size_t& room_left = faults[i].known ? room_for_known : room_for_new;
    if (room_left == 0) {
      ++left_out[static_cast<size_t>(faults[i].kind)];
      continue;
    }
    --room_left;
    add_fault(run, i, summary);
  }
  if (room == faults.size()) return;
  Phrase text;
  for (size_t kind = 0; kind < count_of(left_out); ++kind) {
    if (left_out[kind] != 0)
      text.add("%s%u %s", text.empty() ? "" : ", ", left_out[kind],
               class_name(static_cast<FindingClass>(kind)));
  }
  summary.add(Line("and %zu more faults: %s", faults.size() - room, text.c_str()).c_str());
}

void add_closing_lines(const Conclusions& run, SummaryLines& summary) {
  const Counts& counts = run.counts;
  const Word total = size_text(run.facts.global_memory);
  if (counts.memory_touched == 0) {
    summary.add_labelled("memory", Phrase("none of the %s was tested in bulk", total.c_str()).c_str());
  } else {
    summary.add_labelled(
        "memory", Phrase("%s of %s touched%s", size_text(counts.memory_touched).c_str(), total.c_str(),
                         run.facts.memory_limit < run.facts.global_memory ? "; --full goes further" : "")
                      .c_str());
  }
  if (run.facts.bulk_size != 0)
    summary.add_labelled(
        "limited",
        Phrase("bulk work to %s; far offsets by windows", size_text(run.facts.bulk_size).c_str()).c_str());
  Phrase not_run;
  if (counts.cases_not_run != 0)
    not_run.add("%s after a crash or hang, or by Skip", counted(counts.cases_not_run, "case").c_str());
  if (counts.cases_ruled_out != 0)
    not_run.add("%s%s ruled out", not_run.empty() ? "" : "; ",
                counted(counts.cases_ruled_out, "case").c_str());
  if (!not_run.empty()) summary.add_labelled("not run", not_run.c_str());
  if (counts.unexpected_passes != 0) {
    summary.add(Line("unexpected %u passed, listed as failing: %s", counts.unexpected_passes,
                     counts.first_unexpected_pass.c_str())
                    .c_str(),
                Colour::yellow);
  }
  if (run.finder.faults().size() == 0) return;
  const Line command("%s TEST/CASE", run.facts.rerun_command.c_str());
  if (label_width + printable(command.c_str()).size() <= width)
    summary.add_labelled("rerun", command.c_str());
}

}  // namespace

Colour colour_of(FindingClass kind) { return affects_later_calls(kind) ? Colour::red : Colour::yellow; }

Word counted(size_t count, const char* noun) { return Word("%zu %s%s", count, noun, count == 1 ? "" : "s"); }

void print_summary(const Conclusions& run, const RunVerdict& verdict, LineSink& sink) {
  SummaryLines top;
  add_totals(run, top);
  add_features(run, FeatureState::avoid, Colour::red, top);
  add_features(run, FeatureState::ok, Colour::green, top);
  add_features(run, FeatureState::untested, Colour::yellow, top);
  add_features(run, FeatureState::absent, Colour::none, top);
  SummaryLines bottom;
  add_closing_lines(run, bottom);
  // The `end` line and the shell's prompt take a row each.
  const size_t verdict_rows = divide_up(strlen("# verdict: ") + verdict.text.size(), 80);
  const size_t lines = min(most_lines, 24 - 2 - min(verdict_rows, 5));
  add_faults(run, lines - top.size() - bottom.size(), top);
  top.print(sink);
  bottom.print(sink);
}

}  // namespace clmemtest
