#include "runner/report/trait_lines.hpp"

#include <cstdlib>
#include <cstring>

#include "runner/report/stored_fields.hpp"

namespace clmemtest {
namespace {

constexpr u32 base = 36;
static_assert(trait_count <= base * base);
// A line ends once it is so long, which leaves room for one more item.
constexpr size_t full_line = 700;

Word digits_of(size_t number, size_t least_digits = 1) {
  Word text = number >= base || least_digits > 1 ? digits_of(number / base) : Word();
  return text.add("%c", "0123456789abcdefghijklmnopqrstuvwxyz"[number % base]);
}

bool parse_digits(const char* text, u32& number) {
  char* end = nullptr;
  const unsigned long value = strtoul(text, &end, base);
  number = static_cast<u32>(value);
  return end != text && *end == '\0' && value == number;
}

}  // namespace

void TraitWriter::write_names() {
  for (size_t index = 0; index < trait_count;) {
    Line text("names %zu", index);
    while (index < trait_count && text.size() < full_line)
      text.add(" %s", trait_name(static_cast<Trait>(index++)).c_str());
    lines_.print(Key::call, text.c_str());
  }
  names_written_ = true;
}

void TraitWriter::write_new_calls() {
  while (calls_written_ < store_.size()) {
    Line text("%zu", calls_written_);
    while (calls_written_ < store_.size() && text.size() < full_line) {
      text.append(" ");
      store_[calls_written_++].for_each(
          [&](Trait trait) { text.append(digits_of(static_cast<size_t>(trait), 2).c_str()); });
    }
    lines_.print(Key::call, text.c_str());
  }
}

void TraitWriter::write_case(const CaseResult& result) {
  // A failure without calls gets a line too, or the reader would give it those of the case's earlier finding.
  if (result.calls.count == 0 && result.outcome == Outcome::pass && !result.is_sequence) return;
  if (!names_written_ && store_.size() != 0) write_names();
  write_new_calls();
  Line text("%s%s:", result.name, result.is_sequence ? " sequence" : "");
  for (const u32 number : store_.numbers_of(result.calls)) {
    if (text.size() >= full_line) {
      lines_.print(Key::traits, text.c_str());
      text = Line("+:");
    }
    text.append(" ").append(digits_of(number).c_str());
  }
  lines_.print(Key::traits, text.c_str());
}

void TraitReader::read_names(const char* text) {
  Words words(text);
  u32 first = 0;
  if (!words.take_count(first) || first > traits_by_index_.size()) return;
  traits_by_index_.truncate(first);
  while (*words.rest() != '\0' && !traits_by_index_.full())
    parse_traits(words.take().c_str(), traits_by_index_.add({}));
}

bool TraitReader::read_call(const char* digits) {
  Traits call;
  for (; *digits != '\0'; digits += 2) {
    u32 index = 0;
    if (digits[1] == '\0' || !parse_digits(Word("%.2s", digits).c_str(), index) ||
        index >= traits_by_index_.size())
      return false;
    call |= traits_by_index_[index];
  }
  return store_.add_trait_set(call);
}

void TraitReader::read_call_line(const char* text) {
  if (const char* names = after_prefix(text, "names ")) return read_names(names);
  Words words(text);
  u32 first = 0;
  if (!words.take_count(first) || first != store_.size()) return;
  while (*words.rest() != '\0') {
    if (!read_call(words.take().c_str())) return;
  }
}

void TraitReader::read_traits_line(const char* text, CaseTable& cases) {
  Words words(text);
  const Phrase head = words.take(":");
  if (strcmp(head.c_str(), "+") != 0) {
    Words fields(head.c_str());
    entry_ = cases.find_or_add(fields.take().c_str());
    if (entry_ == nullptr) return;
    entry_->is_sequence = strcmp(fields.rest(), "sequence") == 0;
    entry_->calls = {};
  }
  for (Words numbers(words.rest() + strspn(words.rest(), " "));
       entry_ != nullptr && *numbers.rest() != '\0';) {
    u32 number = 0;
    if (parse_digits(numbers.take().c_str(), number) && store_.extend_case(entry_->calls, number)) continue;
    note_lost_line();
  }
}

void TraitReader::note_lost_line() {
  if (entry_ != nullptr) entry_->calls = {};
  entry_ = nullptr;
}

}  // namespace clmemtest
