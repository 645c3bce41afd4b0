#include "runner/worker/host_limits.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "base/system.hpp"

namespace clmemtest {
namespace {

// An allocation that fails leaves no mark on the size of a process. So a limit counts as reached when it has
// no room for two copies of a test's memory, and this much for the driver's compiler and threads.
constexpr u64 driver_memory = 256 * MiB;
// A compiler's intermediate files take a few MiB.
constexpr u64 compiler_files = 16 * MiB;

u64 soft_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : unlimited;
}

bool is_full(const char* folder) {
  struct statvfs disk {};
  if (folder == nullptr || statvfs(folder, &disk) != 0) return false;
  // A disk that is read-only has no room either, but then a driver keeps no cache there.
  if ((disk.f_flag & ST_RDONLY) != 0 || disk.f_blocks == 0) return false;
  return static_cast<u64>(disk.f_bavail) * disk.f_frsize < compiler_files ||
         (disk.f_files != 0 && disk.f_favail == 0);
}

Phrase disk_limit() {
  if (const u64 limit = soft_limit(RLIMIT_FSIZE); limit < compiler_files)
    return Phrase("ulimit -f allows files of only %s", size_text(limit).c_str());

  // Drivers keep compiled kernels in a folder that a variable of their own names, or else in the user's
  // cache.
  const char* home = getenv("HOME");
  const Line home_cache("%s/.cache", home != nullptr ? home : "");
  const char* cache = getenv("XDG_CACHE_HOME");
  if (cache == nullptr) cache = access(home_cache.c_str(), F_OK) == 0 ? home_cache.c_str() : home;
  const char* temporary = getenv("TMPDIR");
  const char* const folders[] = {getenv("POCL_CACHE_DIR"),
                                 getenv("MESA_SHADER_CACHE_DIR"),
                                 getenv("CUDA_CACHE_PATH"),
                                 getenv("NEO_CACHE_DIR"),
                                 cache,
                                 temporary != nullptr ? temporary : "/tmp"};
  for (const char* folder : folders) {
    if (is_full(folder))
      return Phrase("the disk is full under '%.100s', where a driver may compile kernels", folder);
  }
  return {};
}

}  // namespace

const char* host_limit_that_explains(const CaseReport& failure, const ResourceUse& use,
                                     const HostLimits& limits) {
  const bool crashed = failure.rule == Rule::legal_call_survives;
  if (!crashed && class_of(failure.rule) != FindingClass::refusal) return nullptr;
  const bool built_no_kernels = failure.rule == Rule::kernels_build;
  if (!limits.disk.empty() && (built_no_kernels || use.used_kernels)) return limits.disk.c_str();
  const bool may_lack_memory =
      crashed || built_no_kernels || use.ran_out_of_memory || failure.rule == Rule::memory_can_be_used;
  return !limits.memory.empty() && may_lack_memory ? limits.memory.c_str() : nullptr;
}

void HostLimitWatch::sample(pid_t worker) {
  if (soft_limit(RLIMIT_AS) == unlimited && soft_limit(RLIMIT_DATA) == unlimited) return;
  char text[sizeof(Phrase)] = {};
  read_file(Word("/proc/%d/statm", worker).c_str(), {text, sizeof text - 1});
  u64 pages[6] = {};  // all, resident, shared, code, unused, data
  char* rest = text;
  for (u64& field : pages) field = strtoull(rest, &rest, 10);
  const auto page_size = static_cast<u64>(sysconf(_SC_PAGESIZE));
  largest_address_space_ = max(largest_address_space_, pages[0] * page_size);
  largest_data_ = max(largest_data_, pages[5] * page_size);
}

HostLimits HostLimitWatch::limits(u64 test_memory) const {
  HostLimits found{{}, disk_limit()};
  const auto check = [&](int resource, const char* option, u64 used) {
    const u64 limit = soft_limit(resource);
    const u64 room = limit - min(limit, used + driver_memory);
    if (limit == unlimited || room / 2 >= test_memory) return;
    found.memory = Phrase("ulimit %s allows the worker only %s of memory", option, size_text(limit).c_str());
  };
  check(RLIMIT_DATA, "-d", largest_data_);
  check(RLIMIT_AS, "-v", largest_address_space_);
  return found;
}

}  // namespace clmemtest
