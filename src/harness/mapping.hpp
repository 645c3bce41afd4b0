// Mapping and unmapping buffers, images and SVM.
#pragma once

#include "harness/how.hpp"

namespace clmemtest {

// Checks the rules for the pointer and the pitches. The mapping is a view: store and verify work on it.
Mem map(Test& t, const Mem& mem, cl_map_flags flags, const How& how = plainly);
Mem map_pixels(Test& t, const Mem& image, const Box& box, cl_map_flags flags, const How& how = plainly);
void unmap(Test& t, const Mem& mapping, const How& how = plainly);

// Visits the stretches of memory that the host can touch: their address, and the range that each stands for.
void for_each_stretch(const Mem& mem, Callback<void(u8*, const Mem&)> visit);

}  // namespace clmemtest
