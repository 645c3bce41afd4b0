// A kind of memory, as the driver's calls for it. Everything above this works on any kind.
#pragma once

#include <cstring>

#include "harness/core/case.hpp"
#include "harness/objects/memory.hpp"

namespace clmemtest {

// The arguments that every command has, whether it goes to a queue or into a command buffer.
struct Command {
  cl_command_queue queue;
  cl_bool blocks;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
  const Recorded* recorded;
  Arena& arena;

  template <class Call, class... Args>
  cl_int enqueue(Call& call, Args... args) const {
    return call(queue, args..., wait_count, waits, event);
  }
  template <class Call, class RecordingCall, class... Args>
  cl_int enqueue_or_record(Call& call, RecordingCall& record, Args... args) const {
    return recorded != nullptr ? record(*recorded, args...) : enqueue(call, args...);
  }

  // Room for an argument until the scope ends. Only the tests about it depend on a driver taking a copy.
  u8* keep_argument(size_t size) const;
  const size_t* keep_argument(const Vec3& sizes) const;
  template <class T, size_t N>
  T* keep_argument(const List<T, N>& list) const {
    const size_t bytes = list.size() * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a handle
    return static_cast<T*>(memcpy(keep_argument(bytes), list.begin(), bytes));
  }
};

// An operation that a kind does not have is null.
struct Kind {
  const char* name;

  // A blank object that a copy on the device can exchange data with.
  Mem (*scratch)(const Case&, u64 size) = nullptr;
  // A blank one of the same kind, size and shape.
  Mem (*similar_object)(const Case&, const Mem&) = nullptr;
  cl_int (*release)(const Object&) = nullptr;

  // One of the two is of this kind. The other is too, or is host memory, or for an image a buffer.
  cl_int (*copy)(const Command&, const Mem& to, const Mem& from) = nullptr;
  cl_int (*fill)(const Command&, const Mem& to, const void* pattern, size_t pattern_size) = nullptr;
  cl_int (*migrate)(const Command&, Span<const Mem>, cl_mem_migration_flags) = nullptr;
  // Sets the mapping's `data`.
  cl_int (*map)(const Command&, const Mem&, Object& mapping) = nullptr;
  cl_int (*unmap)(const Command&, const Mem& mapping) = nullptr;
  cl_int (*bind)(cl_kernel, cl_uint index, const Mem&) = nullptr;
};

constexpr size_t longest_migration = 64;

}  // namespace clmemtest
