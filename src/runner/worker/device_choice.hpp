// Which device the tests run on.
#pragma once

#include "cl/library.hpp"
#include "runner/options/options.hpp"

namespace clmemtest {

// Null if none matches. `chosen_as` says which rule picked it.
const ListedDevice* choose_device(const Options& options, Span<const ListedDevice> devices,
                                  const char*& chosen_as);

}  // namespace clmemtest
