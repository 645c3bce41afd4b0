#include "runner/report/explainer.hpp"

namespace clmemtest {

void Explainer::begin_test(const PlannedTest& test) {
  test_ = &test;
  rounds_ = {};
  avoided_ = {};
  explained_new_ = explained_known_ = 0;
  is_open_ = explains_ = false;
}

void Explainer::set_avoided(Span<const Traits> avoided) {
  for (const Traits& traits : avoided) avoided_.append(without_option(traits).c_str());
}

void Explainer::begin_failure(bool known, bool is_repeat) {
  u32& explained = known ? explained_known_ : explained_new_;
  is_open_ = true;
  explains_ = !is_repeat && explained_new_ + explained_known_ < most_explained &&
              (!known || explained_known_ < most_explained / 2);
  if (explains_) ++explained;
  // Calls take many lines, so they come with the first new and the first known failure, and with crashes.
  shows_calls_ = explained == 1;
}

void Explainer::message(Outcome outcome, const char* text) {
  shows_calls_ = shows_calls_ || outcome != Outcome::fail;
  const Key key = outcome == Outcome::crash     ? Key::crash
                  : outcome == Outcome::timeout ? Key::timeout
                                                : Key::fail;
  if (explains_) lines_.print_durably(key, text);
}

void Explainer::detail(const char* text) {
  if (explains_) lines_.print(Key::detail, text);
}

void Explainer::call(const char* text) {
  if (shows_calls_) detail(Line("after: %s", text).c_str());
}

void Explainer::end_failure(const CaseReport& report) {
  if (explains_) {
    Line command("%s%s%s", command_.c_str(), rounds_.c_str(), report.steered ? avoided_.c_str() : "");
    if (test_->required) command.add(" --require %s", test_->name);
    lines_.print(Key::rerun, command.add(" %s/%s", test_->name, report.name).c_str());
  }
  is_open_ = explains_ = false;
}

}  // namespace clmemtest
