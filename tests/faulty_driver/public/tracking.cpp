// What the public bugs have to know: which objects the program holds, and what each command uses.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "bugs.hpp"

namespace faulty::bugs {

std::function<void(void*, const Handle&)> after_last_release;
std::function<cl_int(Enqueue&)> on_enqueue;
decltype(real.clRetainContext) retain_context;

namespace {

cl_icd_dispatch below;
// Never destroyed, since the real driver's threads may call back while the process exits.
auto& held = *new std::map<void*, Handle>;

void add(void* object, Handle::Kind kind, void* made_from, void* owner = nullptr) {
  const Guard guard(lock);
  const auto source = held.find(made_from);
  void* context = source != held.end() ? source->second.in_context : nullptr;
  if (held.count(owner) != 0) ++held[owner].count;
  held[object] = {kind, 1, owner, kind == Handle::context ? object : context};
}

// Returns the objects that have no handle left.
std::vector<std::pair<void*, Handle>> drop(void* object) {
  const Guard guard(lock);
  std::vector<std::pair<void*, Handle>> ended;
  while (held.count(object) != 0 && --held[object].count == 0) {
    ended.emplace_back(object, held[object]);
    held.erase(object);
    object = ended.back().second.owner;
  }
  return ended;
}

template <class T, class First, class... Rest>
void note_creation(T object, First first, Rest...) {
  if constexpr (std::is_same_v<T, cl_context>) {
    add(object, Handle::context, nullptr);
  } else if constexpr (std::is_same_v<T, cl_mem>) {
    add(object, Handle::memory, first, mem_info<cl_mem>(object, CL_MEM_ASSOCIATED_MEMOBJECT));
  } else if constexpr (std::is_same_v<First, cl_kernel>) {
    const Guard guard(lock);
    if (held.count(first) == 0) return;
    add(object, Handle::kernel, first, held[first].owner);
    held[object].arguments = held[first].arguments;
  } else if constexpr (std::is_same_v<T, cl_kernel>) {
    add(object, Handle::kernel, first, first);
  } else {
    add(object, std::is_same_v<T, cl_command_queue> ? Handle::queue : Handle::other, first);
  }
}

template <auto slot>
void track_creation(cl_icd_dispatch& table) {
  if (table.*slot == nullptr) return;
  table.*slot = [](auto... args) {
    auto* object = (below.*slot)(args...);
    if (object != nullptr) note_creation(object, args...);
    return object;
  };
}

template <auto retain, auto release>
void track_count(cl_icd_dispatch& table) {
  table.*retain = [](auto* object) {
    const Guard guard(lock);
    if (held.count(object) != 0) ++held[object].count;
    return (below.*retain)(object);
  };
  table.*release = [](auto* object) {
    const auto ended = drop(object);
    const cl_int error = (below.*release)(object);
    for (const auto& [gone, handle] : ended) {
      if (after_last_release) after_last_release(gone, handle);
    }
    return error;
  };
}

void note_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  cl_mem mem = nullptr;
  if (size == sizeof(cl_mem) && value != nullptr) memcpy(&mem, value, size);
  const Guard guard(lock);
  if (held.count(kernel) != 0) held[kernel].arguments[index] = mem;
}

template <class T>
void note_use(Enqueue& command, T argument) {
  if constexpr (std::is_same_v<T, cl_mem>) {
    command.uses.push_back({argument, false});
  } else if constexpr (std::is_same_v<T, cl_kernel>) {
    const Guard guard(lock);
    if (held.count(argument) == 0) return;
    for (const auto& [index, mem] : held[argument].arguments) {
      if (held.count(mem) != 0 && held[mem].kind == Handle::memory)
        command.uses.push_back({mem, (mem_info<cl_mem_flags>(mem, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0});
    }
  }
}

// `blocks` is the place of the flag for that among the arguments after the queue.
constexpr int never = -1;

template <int blocks, class Function, class... Args>
auto enqueue(const char* call, Function function, cl_command_queue queue, Args... args) {
  using Result = decltype(function(queue, args...));
  constexpr bool maps = std::is_pointer_v<Result>;
  constexpr size_t count = sizeof...(Args) - (maps ? 4 : 3);
  std::tuple<Args...> all(args...);
  Enqueue command{call, queue};
  if constexpr (blocks != never) command.blocking = std::get<blocks>(all) != CL_FALSE;
  (note_use(command, args), ...);
  if constexpr (maps) command.uses.back().writes = std::get<2>(all) != CL_MAP_READ;
  for (const char* verb : {"Write", "Copy", "Fill"}) {
    if (command.call.rfind(verb, 0) == 0) command.uses.back().writes = true;
  }
  if constexpr (std::is_same_v<Function, decltype(real.clEnqueueMigrateMemObjects)>) {
    for (cl_uint i = 0; i < std::get<0>(all); ++i) command.uses.push_back({std::get<1>(all)[i], false});
    command.discards = (std::get<2>(all) & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
  }
  command.waits.assign(std::get<count + 1>(all), std::get<count + 1>(all) + std::get<count>(all));
  cl_event* wanted = command.event = std::get<count + 2>(all);
  Result result{};
  command.make = [&]() -> cl_int {
    std::get<count>(all) = command.waits.size();
    std::get<count + 1>(all) = command.waits.empty() ? nullptr : command.waits.data();
    std::get<count + 2>(all) = command.event;
    result = std::apply([&](auto... own) { return function(queue, own...); }, all);
    if constexpr (maps) {
      return result != nullptr ? CL_SUCCESS : CL_MAP_FAILURE;
    } else {
      return result;
    }
  };
  const cl_int error = on_enqueue ? on_enqueue(command) : command.make();
  if (error == CL_SUCCESS && wanted != nullptr) add(*wanted, Handle::other, queue);
  return result;
}

template <class Function>
void* watch_usm(void* found) {
  static Function inner;
  inner = reinterpret_cast<Function>(found);
  constexpr int blocks = std::is_same_v<Function, decltype(real.clEnqueueSVMMemcpy)> ? 0 : never;
  const Function own = [](auto... args) { return enqueue<blocks>("USM", inner, args...); };
  return reinterpret_cast<void*>(own);
}

void* CL_API_CALL find_extension(cl_platform_id platform, const char* name) {
  void* found = below.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (found == nullptr) return nullptr;
  if (strcmp(name, "clEnqueueMemcpyINTEL") == 0) return watch_usm<decltype(real.clEnqueueSVMMemcpy)>(found);
  if (strcmp(name, "clEnqueueMemFillINTEL") == 0) return watch_usm<decltype(real.clEnqueueSVMMemFill)>(found);
  return found;
}

void track_commands(cl_icd_dispatch& table) {
#define WATCH(name, blocks) \
  table.clEnqueue##name = [](auto... args) { return enqueue<blocks>(#name, below.clEnqueue##name, args...); }
  WATCH(ReadBuffer, 1);
  WATCH(WriteBuffer, 1);
  WATCH(ReadBufferRect, 1);
  WATCH(WriteBufferRect, 1);
  WATCH(ReadImage, 1);
  WATCH(WriteImage, 1);
  WATCH(MapBuffer, 1);
  WATCH(MapImage, 1);
  WATCH(SVMMemcpy, 0);
  WATCH(SVMMap, 0);
  WATCH(CopyBuffer, never);
  WATCH(CopyBufferRect, never);
  WATCH(CopyImage, never);
  WATCH(CopyImageToBuffer, never);
  WATCH(CopyBufferToImage, never);
  WATCH(FillBuffer, never);
  WATCH(FillImage, never);
  WATCH(UnmapMemObject, never);
  WATCH(MigrateMemObjects, never);
  WATCH(NDRangeKernel, never);
  WATCH(MarkerWithWaitList, never);
  WATCH(BarrierWithWaitList, never);
  WATCH(SVMMemFill, never);
  WATCH(SVMUnmap, never);
  WATCH(SVMMigrateMem, never);
  WATCH(SVMFree, never);
#undef WATCH
  table.clGetExtensionFunctionAddressForPlatform = find_extension;
}

template <class Function>
void load_if_missing(Function& slot, const char* name) {
  if (slot == nullptr) slot = reinterpret_cast<Function>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name));
}

}  // namespace

const std::map<void*, Handle>& handles() { return held; }

size_t count_handles(const std::function<bool(const Handle&)>& counts) {
  const Guard guard(lock);
  return std::count_if(held.begin(), held.end(), [&](const auto& entry) { return counts(entry.second); });
}

void track_handles(cl_icd_dispatch& table) {
  below = table;
#define COUNT(name)                                          \
  load_if_missing(below.clRetain##name, "clRetain" #name);   \
  load_if_missing(below.clRelease##name, "clRelease" #name); \
  track_count<&cl_icd_dispatch::clRetain##name, &cl_icd_dispatch::clRelease##name>(table)
  COUNT(Context);
  COUNT(CommandQueue);
  COUNT(MemObject);
  COUNT(Sampler);
  COUNT(Program);
  COUNT(Kernel);
  COUNT(Event);
#undef COUNT
  retain_context = below.clRetainContext;
#define TRACK(name) track_creation<&cl_icd_dispatch::name>(table)
  TRACK(clCreateContext);
  TRACK(clCreateContextFromType);
  TRACK(clCreateCommandQueue);
  TRACK(clCreateCommandQueueWithProperties);
  TRACK(clCreateBuffer);
  TRACK(clCreateBufferWithProperties);
  TRACK(clCreateSubBuffer);
  TRACK(clCreateImage);
  TRACK(clCreateImageWithProperties);
  TRACK(clCreateImage2D);
  TRACK(clCreateImage3D);
  TRACK(clCreatePipe);
  TRACK(clCreateSampler);
  TRACK(clCreateProgramWithSource);
  TRACK(clCreateProgramWithBinary);
  TRACK(clCreateKernel);
  TRACK(clCloneKernel);
  TRACK(clCreateUserEvent);
#undef TRACK
  table.clSetKernelArg = [](auto... args) {
    note_argument(args...);
    return below.clSetKernelArg(args...);
  };
  table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* pointer) {
    note_argument(kernel, index, 0, nullptr);
    return below.clSetKernelArgSVMPointer(kernel, index, pointer);
  };
  track_commands(table);
}

}  // namespace faulty::bugs
