// An OpenCL 1.2 embedded-profile driver on host memory, with two devices, no compiler and no images.
// A command runs inside its enqueue call, which first waits for the events that it was given.
//
// Environment: HOST_DRIVER_GLOBAL_MEMORY (bytes, 512 MiB), HOST_DRIVER_MAX_ALLOC (a quarter of that), and
// HOST_DRIVER_UNIFIED=0, with which the devices claim memory of their own.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace host_driver {

constexpr size_t alignment = 128;
constexpr cl_uint device_count = 2;

enum class Kind { destroyed, context = 0x686f7374, queue, memory, event };

template <Kind own_kind>
struct Object {
  Kind kind = own_kind;
  std::atomic<cl_uint> references{1};

  bool is_live() const { return kind == own_kind; }
};

struct Mapping {
  Mapping* next;
  char* start;
  size_t size;
  bool writes;
};

struct Destructor {
  Destructor* next;
  void(CL_CALLBACK* function)(cl_mem, void*);
  void* argument;
};

}  // namespace host_driver

// NOLINTBEGIN(bugprone-reserved-identifier): the OpenCL headers chose these names
struct _cl_context : host_driver::Object<host_driver::Kind::context> {
  bool members[host_driver::device_count];
};

struct _cl_command_queue : host_driver::Object<host_driver::Kind::queue> {
  cl_context context;
};

struct _cl_event : host_driver::Object<host_driver::Kind::event> {
  cl_context context;
  cl_command_queue queue;  // null for a user event
  cl_command_type type;
  cl_int status;
  struct {
    void(CL_CALLBACK* call)(cl_event, cl_int, void*);
    void* data;
    cl_int status;
  } callbacks[16];  // of a user event that is not set yet
  size_t callback_count;
};

struct _cl_mem : host_driver::Object<host_driver::Kind::memory> {
  cl_context context;
  cl_mem parent;
  cl_mem_flags flags;
  size_t size;
  char* data;
  host_driver::Mapping* mappings;
  host_driver::Destructor* destructors;
};
// NOLINTEND(bugprone-reserved-identifier)

namespace host_driver {

// Guards the status of events, the lists of buffers, and the amount of memory in use.
inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
};

// From malloc, since operator new would need the C++ library at run time.
template <class T>
T* make() {
  void* place = malloc(sizeof(T));
  if (place == nullptr) abort();
  return new (place) T();
}

template <class T>
bool is_valid(const T* object) {
  return object != nullptr && object->is_live();
}

template <class T>
T* retained(T* object) {
  ++object->references;
  return object;
}

template <class T>
cl_int retain(T* object, cl_int if_invalid) {
  if (!is_valid(object)) return if_invalid;
  retained(object);
  return CL_SUCCESS;
}

template <class T, class Destroy>
cl_int release(T* object, cl_int if_invalid, Destroy destroy) {
  if (!is_valid(object)) return if_invalid;
  if (--object->references != 0) return CL_SUCCESS;
  object->kind = Kind::destroyed;
  destroy();
  free(object);
  return CL_SUCCESS;
}

// Stores the outcome of a call that returns a handle, and says whether it is a failure.
inline bool fails(cl_int error, cl_int* place) {
  if (place != nullptr) *place = error;
  return error != CL_SUCCESS;
}

// The last three parameters of every query.
struct Reply {
  size_t room;
  void* place;
  size_t* size_place;

  cl_int bytes(const void* data, size_t size) const {
    if (place != nullptr && room < size) return CL_INVALID_VALUE;
    if (place != nullptr) memcpy(place, data, size);
    if (size_place != nullptr) *size_place = size;
    return CL_SUCCESS;
  }
  cl_int text(const char* text) const { return bytes(text, strlen(text) + 1); }
  template <class T>
  cl_int value(T value) const {
    return bytes(&value, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a handle
  }
};

// What every enqueue call is given.
struct Command {
  cl_command_queue queue;
  cl_command_type type;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
  cl_bool blocking = CL_FALSE;

  cl_int check() const;
  cl_int check(cl_mem buffer, cl_mem_flags forbidding = 0) const;
  // False if an event ended in an error.
  bool wait() const;
  cl_int conclude(bool ran) const;

  template <class Work>
  cl_int run(Work work) const {
    const bool ready = wait();
    if (ready) work();
    return conclude(ready);
  }
};

constexpr cl_mem_flags no_host_read = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags no_host_write = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

inline bool holds(cl_mem buffer, size_t offset, size_t size) {
  return offset <= buffer->size && size <= buffer->size - offset;
}

inline bool overlap(const char* a, size_t a_size, const char* b, size_t b_size) {
  return a < b + b_size && b < a + a_size;
}

cl_ulong global_memory();
cl_ulong max_alloc();

}  // namespace host_driver
