// The table of driver functions, through which every call to the driver goes. api.clFoo(...) has the type of
// clFoo, records the call (see cl/record.hpp), and makes it with copies of the arguments that
// the driver must not keep (see cl/argument_copies.hpp).
#pragma once

#include <type_traits>

#include "cl/extensions.hpp"
#include "cl/record.hpp"

namespace clmemtest {

// Asks the driver for the address of an extension's function. Null if the driver lacks it.
void* find_extension_call(CallId id);

// Records a call, and makes it through `function`, which is null if the driver lacks it. A call that is not
// made gives missing_call_error or excluded_call_error, or a null pointer with that error in its errcode_ret.
template <class Result, class... Args>
Result make_recorded_call(CallId id, const u64* arguments, Result (*function)(Args...), Args... args) {
  CallRecord record(id, arguments);
  if (function == nullptr || record.excluded()) {
    [[maybe_unused]] const cl_int error = record.end_as_not_made();
    if constexpr (std::is_same_v<Result, cl_int>) return error;
    return Result();
  }
  if constexpr (std::is_void_v<Result>) {
    function(record.copies().in_place_of(args)...);
    record.end(0);
  } else {
    const Result result = function(record.copies().in_place_of(args)...);
    record.end(word_of(result));
    return result;
  }
}

// One driver function. An extension's function is looked up when it is first called.
template <CallId id, class Function>
struct Call;

template <CallId id, class Result, class... Args>
struct Call<id, Result(Args...)> {
  Result (*address)(Args...);

  Result operator()(Args... args) {
    if (is_extension_call(id) && address == nullptr)
      address = reinterpret_cast<decltype(address)>(find_extension_call(id));
    const u64 arguments[] = {word_of(args)...};
    return make_recorded_call(id, arguments, address, args...);
  }
};

// The arguments that all clCommand* functions of cl_khr_command_buffer have in common.
struct RecordingArguments {
  ext::CommandBuffer buffer;
  cl_command_queue queue;
  bool has_properties;  // the driver's version of the extension has a `properties` parameter
  cl_uint point_count;
  const ext::SyncPoint* points;
  ext::SyncPoint* point;
};

// A clCommand* function, whose parameters depend on the version of the extension. `Specific` are the
// parameters that belong to this command alone.
template <CallId id, class Function>
struct RecordingCall;

template <CallId id, class... Specific>
struct RecordingCall<id, void(Specific...)> {
  void* address;

  cl_int operator()(const RecordingArguments& common, Specific... specific) {
    if (address == nullptr) address = find_extension_call(id);
    // The third entry stands for `properties`; see '?' in cl/call_list.hpp.
    const u64 arguments[] = {
        word_of(common.buffer), word_of(common.queue),  !common.has_properties, word_of(specific)...,
        common.point_count,     word_of(common.points), word_of(common.point),  0};
    if (!common.has_properties) return call(arguments, common, specific...);
    const cl_ulong* no_properties = nullptr;
    return call(arguments, common, no_properties, specific...);
  }

 private:
  template <class... Middle>
  cl_int call(const u64* arguments, const RecordingArguments& common, Middle... middle) const {
    void* no_mutable_handle = nullptr;
    return make_recorded_call(id, arguments, reinterpret_cast<ext::RecordCommand<Middle...>>(address),
                              common.buffer, common.queue, middle..., common.point_count, common.points,
                              common.point, no_mutable_handle);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
struct Api {
#define CORE(name, since, signature) Call<CallId::name, decltype(::name)> name;
#define EXTENSION(name, type, signature) Call<CallId::name, std::remove_pointer_t<type>> name;
#define RECORDING(name, type, signature) RecordingCall<CallId::name, type> name;
  OPENCL_CALLS(CORE)
  EXTENSION_CALLS(EXTENSION)
  RECORDING_CALLS(RECORDING)
#undef CORE
#undef EXTENSION
#undef RECORDING

  cl_platform_id platform;  // the platform that is asked for the functions of extensions
};
// NOLINTEND(bugprone-macro-parentheses)

// A process works with one driver at a time, so it has one table. Library (cl/library.hpp) fills it in.
extern Api api;

// Sets the address of each core function to what `find` returns for it. `icd_slot` is the function's index in
// the dispatch table of an ICD.
void fill_api(Callback<void*(CallId id, size_t icd_slot)> find);

// Whether the driver has all the functions that we use of this OpenCL version and of earlier ones.
bool has_calls_of(u32 version);

}  // namespace clmemtest
