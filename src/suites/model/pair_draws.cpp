// Drawing what is still missing. Each draw starts from a pair that has not come up, and adds for each other
// factor the choice that meets the most missing pairs (after Cohen and others, "The AETG System", 1997).
#include "base/random.hpp"
#include "suites/model/pair_rules.hpp"

namespace clmemtest::pairs {
namespace {

// Visits the choices of each factor that applies to the command.
void for_each_factor(const CommandRow& command, Callback<void(const Choices&)> visit) {
  for (size_t i = 0; i + 1 < factors().size(); ++i) {
    Choices choices;
    for (size_t choice = factors()[i].first; choice < factors()[i + 1].first; ++choice)
      choices[choice] = true;
    if (factors()[i].applies_to(command)) visit(choices);
  }
}

class Drawer {
 public:
  Drawer(const Offer& offer, const CommandRow& command, u64 seed) : random_(seed) {
    Choices usable;
    for_each_factor(command, [&](const Choices& choices) {
      usable |= factors_.add(choices & offer.choices & ~illegal_for(command));
    });
    for (const Choices& factor : factors_) {
      for (size_t a = 0; a < choice_count; ++a) {
        if (factor[a]) legal_[a] = usable & ~factor & ~illegal_with(static_cast<Choice>(a));
      }
    }
    const bool only_second_device = offer.choices[second_device];
    for (size_t a = 0; a < choice_count; ++a) {
      for (size_t b = 0; b < choice_count; ++b) {
        legal_[a][b] = legal_[a][b] && legal_[b][a];
        missing_[a][b] = legal_[a][b] && (!only_second_device || a == second_device || b == second_device);
      }
    }
  }

  // False once no pair is missing.
  bool draw_next(Choices& draw) {
    for (size_t a = most_wanting(); missing_[a].any(); a = most_wanting()) {
      const size_t b = best_of(missing_[a], [&](size_t choice) { return missing_[choice].count(); });
      // This pair is done with in any case: if no draw can have it, it is not legal.
      missing_[a][b] = missing_[b][a] = false;
      draw.reset();
      draw[a] = draw[b] = true;
      if (!complete(draw, legal_[a] & legal_[b])) continue;
      for (size_t choice = 0; choice < choice_count; ++choice) {
        if (draw[choice]) missing_[choice] &= ~draw;
      }
      return true;
    }
    return false;
  }

 private:
  // One at random of those with the highest score. There must be a candidate.
  template <class Score>
  size_t best_of(const Choices& candidates, Score score) {
    size_t best = 0;
    u64 best_score = 0;
    for (size_t choice = 0; choice < choice_count; ++choice) {
      const u64 own = candidates[choice] ? u64{score(choice) + 1} << 32 | random_.next() >> 32 : 0;
      if (own > best_score) best = choice;
      best_score = max(best_score, own);
    }
    return best;
  }

  size_t most_wanting() {
    return best_of(Choices().set(), [&](size_t choice) { return missing_[choice].count(); });
  }

  bool complete(Choices& draw, Choices legal) {
    for (const Choices& factor : factors_) {
      if ((factor & draw).any()) continue;
      if ((factor & legal).none()) return false;
      const size_t best =
          best_of(factor & legal, [&](size_t choice) { return (missing_[choice] & draw).count(); });
      draw[best] = true;
      legal &= legal_[best];
    }
    return true;
  }

  Random random_;
  List<Choices, 32> factors_;
  Choices legal_[choice_count];    // for each choice, those that may come with it
  Choices missing_[choice_count];  // those of them that have not yet
};

}  // namespace

void for_each_draw(const Offer& offer, size_t command, u64 seed, Callback<void(const Choices&)> visit) {
  if ((offer.commands >> command & 1) == 0) return;
  Drawer drawer(offer, commands()[command], seed + command);
  for (Choices draw; drawer.draw_next(draw);) visit(draw);
}

void for_each_legal_set(const Offer& offer, Callback<void(const Traits&)> visit) {
  for (size_t i = 0; i < commands().size(); ++i)
    for_each_draw(offer, i, 0, [&](const Choices& draw) { visit(traits_of(commands()[i], draw)); });
}

}  // namespace clmemtest::pairs
