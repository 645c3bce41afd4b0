#include "cl/traits/traits.hpp"

#include <strings.h>

#include <cstring>

#include "base/random.hpp"

namespace clmemtest {
namespace {

#define ROW(name, meaning) {#name, meaning},
constexpr struct {
  const char* name;
  const char* meaning;
} rows[] = {TRAITS(ROW)};
#undef ROW

const auto& row_of(Trait trait) { return rows[static_cast<size_t>(trait) - call_trait_count]; }

const char* identifier_of(Trait trait) {
  return is_function(trait) ? call_name(static_cast<CallId>(trait)) : row_of(trait).name;
}

// Names are written with '-' where their identifiers have '_'.
Word replaced(const char* text, size_t length, char from, char to) {
  char letters[sizeof(Word)] = {};
  for (size_t i = 0; i < min(length, sizeof letters - 1); ++i) letters[i] = text[i] == from ? to : text[i];
  return Word("%s", letters);
}

Trait trait_named(const char* name, size_t length) {
  const Word identifier = replaced(name, length, '-', '_');
  size_t index = 0;
  while (index < trait_count && strcasecmp(identifier.c_str(), identifier_of(static_cast<Trait>(index))) != 0)
    ++index;
  return static_cast<Trait>(index);
}

}  // namespace

Traits Traits::functions() const {
  Traits functions;
  for_each([&](Trait trait) { functions.add_if(is_function(trait), trait); });
  return functions;
}

u64 Traits::hash() const {
  u64 sum = 0;
  for (const u64 word : words_) sum = scramble(sum + word);
  return sum;
}

Word trait_name(Trait trait) {
  return replaced(identifier_of(trait), strlen(identifier_of(trait)), '_', '-');
}

const char* trait_meaning(Trait trait) {
  return is_function(trait) ? "a call of this function" : row_of(trait).meaning;
}

Line traits_text(const Traits& traits, const char* separator) {
  Line text;
  traits.for_each(
      [&](Trait trait) { text.add("%s%s", text.empty() ? "" : separator, trait_name(trait).c_str()); });
  return text;
}

bool parse_traits(const char* text, Traits& traits) {
  bool all_known = true;
  do {
    const size_t length = strcspn(text, "+");
    const Trait trait = trait_named(text, length);
    traits.add_if(trait != Trait::none, trait);
    all_known = all_known && trait != Trait::none;
    text += length;
  } while (*text++ == '+');
  return all_known;
}

}  // namespace clmemtest
