// What pair_table.cpp tells pair_draws.cpp about the choices.
#pragma once

#include "suites/model/pair_table.hpp"

namespace clmemtest::pairs {

struct Factor {
  Choice first;  // its choices end where the next factor's begin
  bool (*applies_to)(const CommandRow&);
};
// The last entry only marks the end of the choices.
Span<const Factor> factors();

Choices illegal_for(const CommandRow& command);
// A pair is illegal if either choice names the other.
Choices illegal_with(Choice choice);
// The traits that the command's call must have.
Traits traits_of(const CommandRow& command, const Choices& draw);

}  // namespace clmemtest::pairs
