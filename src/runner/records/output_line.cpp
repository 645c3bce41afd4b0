#include "runner/records/output_line.hpp"

#include <cstring>

namespace clmemtest {
namespace {

struct KeyRow {
  Key key;
  const char* prefix;
  Audience audience;
};

constexpr KeyRow keys[] = {
    {Key::tap_version, "TAP version ", Audience::always},
    {Key::plan, "1..", Audience::always},
    {Key::ok, "ok ", Audience::always},
    {Key::not_ok, "not ok ", Audience::always},
    {Key::bail_out, "Bail out! ", Audience::always},
    {Key::lava, "# <LAVA_SIGNAL_TESTCASE ", Audience::always},
    {Key::clmemtest, "# clmemtest: ", Audience::always},
    {Key::format, "# format: ", Audience::always},
    {Key::seed, "# seed: ", Audience::always},
    {Key::options, "# options: ", Audience::always},
    {Key::quiet, "# quiet: ", Audience::always},
    {Key::inputs, "# inputs: ", Audience::always},
    {Key::kernel, "# kernel: ", Audience::always},
    {Key::library, "# library: ", Audience::always},
    {Key::platform, "# platform: ", Audience::always},
    {Key::device, "# device: ", Audience::always},
    {Key::chosen, "# chosen: ", Audience::always},
    {Key::driver, "# driver: ", Audience::always},
    {Key::limits, "# limits: ", Audience::always},
    {Key::version, "# version: ", Audience::always},
    {Key::corrected, "# corrected: ", Audience::always},
    {Key::bank, "# bank ", Audience::always},
    {Key::reach, "# reach: ", Audience::always},
    {Key::bulk, "# bulk: ", Audience::always},
    {Key::run, "# run: ", Audience::unless_quiet},
    {Key::cut, "# cut: ", Audience::unless_quiet},
    {Key::bad, "# bad: ", Audience::unless_quiet},
    {Key::note, "# note: ", Audience::unless_quiet},
    {Key::measure, "# measure: ", Audience::unless_quiet},
    {Key::fail, "# fail: ", Audience::unless_quiet},
    {Key::crash, "# crash: ", Audience::unless_quiet},
    {Key::timeout, "# timeout: ", Audience::unless_quiet},
    {Key::detail, "# detail: ", Audience::unless_quiet},
    {Key::rerun, "# rerun: ", Audience::unless_quiet},
    {Key::cause, "# cause: ", Audience::unless_quiet},
    {Key::finding, "# finding: ", Audience::unless_quiet},
    {Key::output, "# output: ", Audience::unless_quiet},
    {Key::kmsg, "# kmsg: ", Audience::unless_quiet},
    {Key::progress, "# progress: ", Audience::unless_quiet},
    {Key::call, "# call: ", Audience::file_only},
    {Key::traits, "# traits: ", Audience::file_only},
    {Key::interrupted, "# interrupted: ", Audience::always},
    {Key::resumed, "# resumed: ", Audience::always},
    {Key::passed, "# passed: ", Audience::unless_quiet},
    {Key::steered, "# steered: ", Audience::unless_quiet},
    {Key::left, "# left: ", Audience::unless_quiet},
    {Key::unselected, "# unselected: ", Audience::unless_quiet},
    {Key::time, "# time: ", Audience::unless_quiet},
    {Key::why, "# why: ", Audience::always},
    {Key::uncovered, "# uncovered: ", Audience::always},
    {Key::coverage, "# coverage: ", Audience::unless_quiet},
    {Key::fault, "# fault: ", Audience::always},
    {Key::explains, "# explains: ", Audience::unless_quiet},
    {Key::feature, "# feature: ", Audience::always},
    {Key::summary, "# summary: ", Audience::always},
    {Key::verdict, "# verdict: ", Audience::always},
    {Key::end, "# end: ", Audience::always},
    {Key::other, "", Audience::unless_quiet},
};

constexpr bool keys_are_in_order() {
  for (size_t i = 0; i < count_of(keys); ++i) {
    if (keys[i].key != static_cast<Key>(i)) return false;
  }
  return keys[count_of(keys) - 1].key == Key::other;
}
static_assert(keys_are_in_order());

}  // namespace

const char* prefix_of(Key key) { return keys[static_cast<size_t>(key)].prefix; }

Audience audience_of(Key key) { return keys[static_cast<size_t>(key)].audience; }

OutputLine split_line(const char* line) {
  // The prefix of the last row is empty, so the search ends there at the latest.
  const KeyRow* row = keys;
  while (after_prefix(line, row->prefix) == nullptr) ++row;
  return {row->key, line + strlen(row->prefix)};
}

void LineSink::print(OutputLine line) {
  const Line text = printable(line.text);
  line.text = text.c_str();
  write(line);
}

}  // namespace clmemtest
