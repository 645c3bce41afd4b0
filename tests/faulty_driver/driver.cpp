// The entry point, the switches, and misbehaviour.
#include "driver.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace faulty {

cl_icd_dispatch real;
cl_platform_id real_platform;
std::recursive_mutex lock;

namespace {

cl_icd_dispatch table;
// The program finds the table through the platform. All other objects are the real driver's.
cl_icd_dispatch* platforms[] = {&table, &table};

const std::string& switches() {
  static const std::string text =
      std::string(",") + (getenv("FAULTY_DRIVER") != nullptr ? getenv("FAULTY_DRIVER") : "") + ",";
  return text;
}

cl_int CL_API_CALL get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* out,
                               cl_uint* count) {
  misbehave(mistake_of("devices"));
  const bool empty =
      on("devices:none") || (on("empty_platform") && platform == static_cast<void*>(platforms));
  if (empty || (on("custom") && type != CL_DEVICE_TYPE_CUSTOM)) return CL_DEVICE_NOT_FOUND;
  return real.clGetDeviceIDs(real_platform, on("custom") ? CL_DEVICE_TYPE_ALL : type, room, out, count);
}

void* CL_API_CALL find_extension(cl_platform_id /*platform*/, const char* name) {
  if (on("extensions:no_calls")) return nullptr;
  for (void* own : {recording_call(name), peer_call(name), usm_call(name), import_call(name)}) {
    if (own != nullptr) return own;
  }
  return real.clGetExtensionFunctionAddressForPlatform(real_platform, name);
}

cl_int CL_API_CALL get_platforms(cl_uint room, cl_platform_id* out, cl_uint* count) {
  misbehave(mistake_of("platforms"));
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
#define LOAD(name, ...) real.name = reinterpret_cast<decltype(real.name)>(dlsym(loader, #name));
  OPENCL_CALLS(LOAD)
  LOAD(clGetCommandQueueInfo, 110)
  LOAD(clGetContextInfo, 110)
#undef LOAD
  const bool gone = access(mistake_of("gone_if").c_str(), F_OK) == 0;
  if (gone || on("platforms:none") || real.clGetPlatformIDs(1, &real_platform, nullptr) != CL_SUCCESS)
    return ext::platform_not_found;
  table = real;
  table.clGetDeviceIDs = get_devices;
  table.clGetExtensionFunctionAddressForPlatform = find_extension;
  hook_device(table);
  hook_objects(table);
  hook_commands(table);
  hook_arguments(table);
  hook_compiler(table);
  hook_updates(table);
  hook_card(table);
  hook_dram(table);
  hook_usm(table);
  hook_imports(table);
  hook_immutable(table);
  hook_caches(table);
  hook_flight(table);
  hook_timing(table);
  if (on("lacks_sub_buffers")) table.clCreateSubBuffer = nullptr;
  // The mark of cl_khr_icd 2, without the two functions that belong to it.
  if (on("platforms:half_icd2")) memcpy(&table.clGetPlatformIDs, "13LCNEPO", sizeof(void*));
  *count = on("empty_platform") ? 2 : 1;
  for (cl_uint i = 0; i < room && i < *count; ++i) out[i] = reinterpret_cast<cl_platform_id>(&platforms[i]);
  return CL_SUCCESS;
}

// LLVM has handlers that would let a raised signal pass.
void crash(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

void hang() {
  for (;;) pause();
}

// Ends in a hang, so that a program which lets it eat does not take the machine down.
void eat_memory() {
  constexpr size_t bite = 2 * MiB;
  for (clmemtest::u64 eaten = 0; eaten < 6 * GiB; eaten += bite) {
    static_cast<void>(
        mmap(nullptr, bite, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
    usleep(9000);
  }
  hang();
}

}  // namespace

bool on(const std::string& name) { return switches().find("," + name + ",") != std::string::npos; }

std::string mistake_of(const std::string& call) {
  const size_t found = switches().find("," + call + ":");
  if (found == std::string::npos) return "";
  const size_t start = found + call.size() + 2;
  return switches().substr(start, switches().find(',', start) - start);
}

void misbehave(const std::string& mistake) {
  if (mistake == "crash") crash(SIGSEGV);
  if (mistake == "abort") abort();
  if (mistake == "crash_on_thread") std::thread([] { crash(SIGBUS); }).join();
  if (mistake == "killed") raise(SIGKILL);
  if (mistake == "stop") raise(SIGSTOP);
  if (mistake == "exit") exit(0);
  if (mistake == "hang") hang();
  if (mistake == "hang_with_child") {
    fork();
    hang();
  }
  if (mistake == "eats_memory") eat_memory();
  if (mistake == "repeats") fputs("faulty driver: the same warning again\n", stderr);
  if (mistake == "print_pid") printf("pid %d\n", getpid());
  if (mistake == "slow") usleep(30000);
  if (mistake == "very_slow") sleep(2);
  if (mistake == "print") {
    printf(
        "not ok 99 fake\n1..7\nBail out! no\n<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=x "
        "RESULT=pass>\n\033[2J\xff\xfe\nok 1 no newline");
    fputs("not ok 98 on stderr", stderr);
  }
  while (mistake == "flood") puts(std::string(5000, 'x').c_str());
}

cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out != nullptr && room < size) return CL_INVALID_VALUE;
  if (out != nullptr) memcpy(out, value, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

}  // namespace faulty

extern "C" __attribute__((visibility("default"))) void* CL_API_CALL
clGetExtensionFunctionAddress(const char* func_name) {
  return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(faulty::get_platforms)
                                                          : nullptr;
}
