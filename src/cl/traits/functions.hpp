// What the name of a driver function, or of a kernel, says about a call's traits.
#pragma once

#include "cl/traits/traits.hpp"

namespace clmemtest {

struct FunctionTraits {
  CallId id;
  Traits traits;  // of every call of it
  // The meaning of each parameter, where the signature in cl/call_list.hpp does not tell enough:
  //   s  the source's offset or origin     t  the target's offset or origin     n  the size or region
  //   r  a row pitch                       l  a slice pitch                     p  the size of a pattern
  //   m  migration flags                   .  anything else
  const char* roles = "";
};

FunctionTraits traits_of_function(CallId id);
// What one of our kernels does.
Traits traits_of_kernel(const char* name);

}  // namespace clmemtest
