// A kind of memory (buffer, image, SVM and so on) is a table of the driver calls that work on it. The layers
// above use only this table, and so work on every kind.
#pragma once

#include <cstring>

#include "harness/core/case.hpp"
#include "harness/objects/memory.hpp"

namespace clmemtest {

// The arguments that every command has, whether it goes to a queue or into a command buffer. The two enqueue
// functions add them to a call's own arguments.
struct Command {
  cl_command_queue queue;
  cl_bool blocks;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
  const RecordingArguments* recorded;  // null unless the command goes into a command buffer
  Arena& arena;

  template <class Call, class... Args>
  cl_int enqueue(Call& call, Args... args) const {
    return call(queue, args..., wait_count, waits, event);
  }
  template <class Call, class RecordingCall, class... Args>
  cl_int enqueue_or_record(Call& call, RecordingCall& record, Args... args) const {
    return recorded != nullptr ? record(*recorded, args...) : enqueue(call, args...);
  }

  // Storage for an argument that is passed by pointer, valid until the scope ends. The driver gets this
  // storage wherever ArgumentCopies makes no copy.
  u8* keep_argument(size_t size) const;
  const size_t* keep_argument(const Vec3& sizes) const;
  template <class T, size_t N>
  T* keep_argument(const List<T, N>& list) const {
    const size_t bytes = list.size() * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a handle
    return static_cast<T*>(memcpy(keep_argument(bytes), list.begin(), bytes));
  }
};

// Operations that a kind does not have are null.
struct Kind {
  const char* name;

  // Creates a blank object that a device-side copy can use as the other operand.
  Mem (*scratch)(const Case&, u64 size) = nullptr;
  // Creates a blank object of the same kind, size and shape.
  Mem (*similar_object)(const Case&, const Mem&) = nullptr;
  cl_int (*release)(const Object&) = nullptr;

  // At least one operand is of this kind. The other may also be host memory or, for an image, a buffer.
  cl_int (*copy)(const Command&, const Mem& to, const Mem& from) = nullptr;
  cl_int (*fill)(const Command&, const Mem& to, const void* pattern, size_t pattern_size) = nullptr;
  cl_int (*migrate)(const Command&, Span<const Mem>, cl_mem_migration_flags) = nullptr;
  // Maps the range, and stores the returned pointer in `mapping.data`.
  cl_int (*map)(const Command&, const Mem&, Object& mapping) = nullptr;
  cl_int (*unmap)(const Command&, const Mem& mapping) = nullptr;
  // Sets the memory as a kernel argument.
  cl_int (*bind)(cl_kernel, cl_uint index, const Mem&) = nullptr;
};

// The most objects that one migration can list.
constexpr size_t longest_migration = 64;

}  // namespace clmemtest
