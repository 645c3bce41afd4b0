// Gives the empty device of XRT 2.13 a memory of its own, so that its DMA does something. Preloaded, it
// stands between XRT's OpenCL layer and the class xrt::bo below that.
//   XRT_MEMORY_LOG=FILE    gets a line for each DMA: to or from, the bank, the offset, the number of bytes
//   XRT_MEMORY_RATE=N      lets the DMA move at most N bytes a microsecond
//   XRT_MEMORY_BAD_BANK=N  has a bit stuck at 1 in each of that bank's buffers of 128 KiB or more
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#define BO_CREATE "_ZN3xrt2boC1EPvmNS0_5flagsEj"
#define BO_CREATE_ON "_ZN3xrt2boC1EPvS1_mNS0_5flagsEj"
#define BO_SYNC "_ZN3xrt2bo4syncE18xclBOSyncDirectionmm"
#define BO_COPY "_ZN3xrt2bo4copyERKS0_mmm"
#define BO_MAP "_ZN3xrt2bo3mapEv"

using Bo = std::shared_ptr<void>;  // its only member
enum Direction { to_device, from_device };

void bo_create(Bo* bo, void* device, size_t size, unsigned flags, unsigned bank) asm(BO_CREATE);
void bo_create_on(Bo* bo, void* device, void* host, size_t size, unsigned flags,
                  unsigned bank) asm(BO_CREATE_ON);
void bo_sync(Bo* bo, Direction direction, size_t size, size_t offset) asm(BO_SYNC);
void bo_copy(Bo* to, Bo* from, size_t size, size_t from_offset, size_t to_offset) asm(BO_COPY);

namespace {

constexpr size_t bad_byte = 0x11231;
constexpr unsigned device_only = 1U << 28;

struct Buffer {
  std::weak_ptr<void> owner;
  char* host;
  unsigned bank;
  size_t size;
  std::shared_ptr<char> memory;
};

std::mutex lock;
std::vector<Buffer> buffers;

template <class Function>
Function* real(const char* symbol) {
  static void* const library = dlopen("libxrt_coreutil.so.2", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(library, symbol));
}

char* host_copy(Bo* bo) { return real<char*(Bo*)>(BO_MAP)(bo); }

void add(Bo* bo, size_t size, unsigned bank) {
  const std::lock_guard<std::mutex> guard(lock);
  for (size_t i = buffers.size(); i-- > 0;) {
    if (buffers[i].owner.expired()) buffers.erase(buffers.begin() + static_cast<long>(i));
  }
  // Pages of this cost the host nothing until they are used.
  buffers.push_back({*bo, host_copy(bo), bank, size, {static_cast<char*>(calloc(size, 1)), free}});
}

// A sub-buffer's host copy lies within its parent's, so the address finds the memory of both.
void move_bytes(Bo* bo, Direction direction, size_t size, size_t offset) {
  static const char* const bad_bank = getenv("XRT_MEMORY_BAD_BANK");
  static const char* const rate = getenv("XRT_MEMORY_RATE");
  static FILE* const log =
      getenv("XRT_MEMORY_LOG") != nullptr ? fopen(getenv("XRT_MEMORY_LOG"), "ae") : nullptr;
  char* host = host_copy(bo) + offset;
  const std::lock_guard<std::mutex> guard(lock);
  for (Buffer& buffer : buffers) {
    if (buffer.owner.expired() || host < buffer.host || host + size > buffer.host + buffer.size) continue;
    char* device = buffer.memory.get() + (host - buffer.host);
    direction == to_device ? memcpy(device, host, size) : memcpy(host, device, size);
    if (bad_bank != nullptr && strtoul(bad_bank, nullptr, 10) == buffer.bank && buffer.size >= 128 << 10)
      buffer.memory.get()[bad_byte] |= 0x10;
    if (rate != nullptr) usleep(size / strtoul(rate, nullptr, 10));
    if (log == nullptr) continue;
    fprintf(log, "%s %u %td %zu\n", direction == to_device ? "to" : "from", buffer.bank, host - buffer.host,
            size);
    fflush(log);
  }
}

}  // namespace

void bo_create(Bo* bo, void* device, size_t size, unsigned flags, unsigned bank) {
  real<decltype(bo_create)>(BO_CREATE)(bo, device, size, flags, bank);
  if ((flags & device_only) == 0) add(bo, size, bank);
}

void bo_create_on(Bo* bo, void* device, void* host, size_t size, unsigned flags, unsigned bank) {
  real<decltype(bo_create_on)>(BO_CREATE_ON)(bo, device, host, size, flags, bank);
  add(bo, size, bank);
}

void bo_sync(Bo* bo, Direction direction, size_t size, size_t offset) {
  real<decltype(bo_sync)>(BO_SYNC)(bo, direction, size, offset);
  move_bytes(bo, direction, size, offset);
}

// Without a copy engine XRT goes through the host, with two syncs that do not pass through bo_sync.
void bo_copy(Bo* to, Bo* from, size_t size, size_t from_offset, size_t to_offset) {
  move_bytes(from, from_device, size, from_offset);
  real<decltype(bo_copy)>(BO_COPY)(to, from, size, from_offset, to_offset);
  move_bytes(to, to_device, size, to_offset);
}
