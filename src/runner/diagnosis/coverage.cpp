#include "runner/diagnosis/coverage.hpp"

namespace clmemtest {
namespace {

class TraitPairs {
 public:
  void add(const Traits& call) {
    call.for_each([&](Trait trait) { partners_[static_cast<size_t>(trait)] |= call; });
  }
  bool has(Trait a, Trait b) const { return partners_[static_cast<size_t>(a)].has(b); }

  void for_each(Callback<void(Trait, Trait)> visit) const {
    for (size_t i = 0; i < trait_count; ++i) {
      const auto a = static_cast<Trait>(i);
      partners_[i].for_each([&](Trait b) {
        if (a < b) visit(a, b);
      });
    }
  }

 private:
  Traits partners_[trait_count];
};

}  // namespace

void print_coverage(const pairs::Offer& offer, const CallStore& calls, bool lists_the_rest, LineSink& sink) {
  TraitPairs legal;
  pairs::for_each_legal_set(offer, [&](const Traits& traits) { legal.add(traits); });
  TraitPairs met;
  for (u32 i = 0; i < calls.size(); ++i) {
    if (!calls[i].has(Trait::illegal)) met.add(calls[i]);
  }
  u32 legal_count = 0;
  u32 met_count = 0;
  legal.for_each([&](Trait a, Trait b) {
    ++legal_count;
    met_count += met.has(a, b) ? 1 : 0;
    if (lists_the_rest && !met.has(a, b)) sink.print(Key::uncovered, traits_text({a, b}, "+").c_str());
  });
  if (legal_count != 0)
    sink.print(Key::coverage, Phrase("%u of %u legal pairs of traits", met_count, legal_count).c_str());
}

}  // namespace clmemtest
