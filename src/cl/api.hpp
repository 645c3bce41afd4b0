// The one way to the driver. api.clFoo(...) has the type of clFoo, and records the call before it is made.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "cl/extensions.hpp"
#include "cl/record.hpp"

namespace clmemtest {

// The platform whose extensions are called from here on.
void use_extensions_of(cl_platform_id platform);
// Null for a core call, and if the driver lacks it.
void* find_extension_call(CallId id);

template <class T>
u64 word_of(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<u64>(value);
  }
}

template <class T>
T from_word(u64 word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(static_cast<uintptr_t>(word));  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<T>(word);
  }
}

// Calls a function with arguments that come as words, and gives its result as one.
using Invoker = u64 (*)(void* function, const u64* words);

template <class Result, class... Args, size_t... index>
u64 invoke(Result (*function)(Args...), const u64* words, std::index_sequence<index...> /*indices*/) {
  if constexpr (std::is_void_v<Result>) {
    function(from_word<Args>(words[index])...);
    return 0;
  } else {
    return word_of(function(from_word<Args>(words[index])...));
  }
}

template <class Result, class... Args>
u64 invoker(void* function, const u64* words) {
  return invoke(reinterpret_cast<Result (*)(Args...)>(function), words, std::index_sequence_for<Args...>{});
}

// What all calls share, so that each costs few bytes. One that the driver lacks gives `if_missing`.
u64 make_recorded_call(CallId id, const u64* words, Invoker invoker, cl_int if_missing);

template <CallId id, class Function>
struct Call;

// A call that the driver lacks gives missing_call_error.
template <CallId id, class Result, class... Args>
struct Call<id, Result(Args...)> {
  Result (*address)(Args...);

  [[gnu::noinline]] Result operator()(Args... args) {
    const u64 words[] = {word_of(args)...};
    constexpr cl_int if_missing = std::is_same_v<Result, cl_int> ? missing_call_error : 0;
    return from_word<Result>(make_recorded_call(id, words, invoker<Result, Args...>, if_missing));
  }
};

// The arguments that every clCommand* call has.
struct Recorded {
  ext::CommandBuffer buffer;
  cl_command_queue queue;
  bool has_properties;
  cl_uint point_count;
  const ext::SyncPoint* points;
  ext::SyncPoint* point;
};

template <CallId id, class Own>
struct RecordingCall;

// It takes the signature of either generation of cl_khr_command_buffer.
template <CallId id, class... Own>
struct RecordingCall<id, void(Own...)> {
  void* address;

  cl_int operator()(const Recorded& r, Own... own) const {
    const u64 words[] = {word_of(r.buffer), word_of(r.queue),  !r.has_properties, word_of(own)...,
                         r.point_count,     word_of(r.points), word_of(r.point),  0};
    const Invoker call = r.has_properties ? invoker_with<const cl_ulong*, Own...> : without_properties;
    return from_word<cl_int>(make_recorded_call(id, words, call, missing_call_error));
  }

 private:
  template <class... Middle>
  static constexpr Invoker invoker_with = invoker<cl_int, ext::CommandBuffer, cl_command_queue, Middle...,
                                                  cl_uint, const ext::SyncPoint*, ext::SyncPoint*, void*>;

  static u64 without_properties(void* function, const u64* words) {
    u64 fewer[sizeof...(Own) + 6] = {words[0], words[1]};
    memcpy(fewer + 2, words + 3, sizeof fewer - 2 * sizeof(u64));
    return invoker_with<Own...>(function, fewer);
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
};
// NOLINTEND(bugprone-macro-parentheses)

extern Api api;

struct CallFacts {
  CallId id;
  uint16_t since;
  uint16_t icd_slot;  // its index in an ICD's dispatch table
};

// Gives each core call the address that `find` returns for it.
void fill_api(Callback<void*(const CallFacts&)> find);

// The first call of OpenCL `version` or earlier that the driver lacks, or null.
const char* missing_call(u32 version);
// The version that brought a call; 0 for one of an extension.
u32 version_of(CallId id);

}  // namespace clmemtest
