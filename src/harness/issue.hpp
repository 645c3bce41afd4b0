// Inside the harness: the one path by which commands reach the driver.
#pragma once

#include "harness/recording.hpp"

namespace clmemtest {

// The arguments that every clEnqueue* call has.
struct Enqueue {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
};

// The arguments that every clCommand* call has.
struct Record {
  void* function;
  ext::CommandBuffer buffer;
  cl_command_queue queue;
  bool has_properties;
  cl_uint point_count;
  const ext::SyncPoint* points;
  ext::SyncPoint* point;

  template <class... Args>
  cl_int operator()(Args... args) const {
    return reinterpret_cast<ext::RecordCommand<Args...>>(function)(buffer, queue, args..., point_count,
                                                                   points, point, nullptr);
  }
};

constexpr const cl_ulong* no_properties = nullptr;

// Each of these takes the call's name without its prefix, and returns whether the expected contents are to
// follow the command.
bool submit(Test& t, const How& how, const char* name, const Phrase& arguments,
            Callback<cl_int(const Enqueue&)> call);
bool record(Test& t, const How& how, const char* name, const Phrase& arguments,
            Callback<cl_int(const Record&)> call);

template <class Function, class... Args>
bool issue(Test& t, const How& how, const char* name, const Phrase& arguments, Function& function,
           Args... args) {
  return submit(t, how, name, arguments,
                [&](const Enqueue& e) { return function(e.queue, args..., e.wait_count, e.waits, e.event); });
}

// The arguments must have exactly the types of the call's parameters.
template <class... Args>
bool record_command(Test& t, const How& how, const char* name, const Phrase& arguments, Args... args) {
  return record(t, how, name, arguments,
                [&](const Record& r) { return r.has_properties ? r(no_properties, args...) : r(args...); });
}

template <class Function, class... Args>
bool issue_or_record(Test& t, const How& how, const char* name, const Phrase& arguments, Function& function,
                     Args... args) {
  if (how.recording != nullptr) return record_command(t, how, name, arguments, args...);
  return issue(t, how, name, arguments, function, args...);
}

// Three sizes as OpenCL takes them.
class Sizes {
 public:
  Sizes(Test& t, const Vec3& v) : values_{t.narrow(v.x), t.narrow(v.y), t.narrow(v.z)} {}
  // The driver must have taken a copy by now.
  ~Sizes() {
    for (volatile size_t& value : values_) value = 0;
  }
  const size_t* get() const { return values_; }

 private:
  size_t values_[3];
};

inline cl_bool blocks(const How& how) { return how.blocking ? CL_TRUE : CL_FALSE; }
inline const char* blocking_text(const How& how) { return how.blocking ? "blocking" : "non-blocking"; }

}  // namespace clmemtest
