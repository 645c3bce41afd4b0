// Creating samplers.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

// The scope releases it.
inline cl_sampler make_sampler(const Case& c, cl_addressing_mode mode,
                               cl_filter_mode filter = CL_FILTER_NEAREST, cl_bool normalized = CL_FALSE) {
  if (!c.ok()) return nullptr;
  cl_int error = CL_SUCCESS;
  cl_sampler made = api.clCreateSampler(c.queue->context->handle, normalized, mode, filter, &error);
  if (check(c, error))
    own(c, made, [](void* it) { return api.clReleaseSampler(static_cast<cl_sampler>(it)); });
  return made;
}

}  // namespace clmemtest
