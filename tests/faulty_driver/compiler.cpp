// A compiler's mistakes, made by changing the source: compiler:NAME for each in the table below. Also pipes,
// which PoCL lacks; with pipe:one_short they hold a packet too few.
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

struct Edit {
  const char* mistake;  // null for one that is always made
  const char* from;
  const char* to;
};

// A pipe is a buffer: two counters, the capacity, and a ring of packets. A reservation is its first place,
// and there is one at a time.
constexpr const char* pipe_functions = R"(
typedef struct { uint written, read, capacity; Packet ring[1]; } Ring;
uint ring_claim(volatile global uint* counter, uint end) {
  const uint first = atomic_inc(counter);
  if (first < end) return first;
  atomic_dec(counter);
  return ~0u;
}
bool ring_valid(uint id) { return id != ~0u; }
uint ring_reserve_write(global Ring* r, uint count) {
  return r->written + count <= r->read + r->capacity ? r->written : ~0u;
}
uint ring_reserve_read(global Ring* r, uint count) { return r->read + count <= r->written ? r->read : ~0u; }
#define RING __attribute__((overloadable)) int
RING ring_write(global Ring* r, uint id, uint i, Packet* p) { r->ring[(id + i) % r->capacity] = *p; return 0; }
RING ring_read(global Ring* r, uint id, uint i, Packet* p) { *p = r->ring[(id + i) % r->capacity]; return 0; }
RING ring_write(global Ring* r, Packet* p) {
  const uint id = ring_claim(&r->written, r->read + r->capacity);
  return ring_valid(id) ? ring_write(r, id, 0, p) : -1;
}
RING ring_read(global Ring* r, Packet* p) {
  const uint id = ring_claim(&r->read, r->written);
  return ring_valid(id) ? ring_read(r, id, 0, p) : -1;
}
kernel void send(global Ring*)";

const Edit edits[] = {
    {nullptr, "kernel void send(write_only pipe Packet", pipe_functions},
    {nullptr, "read_only pipe Packet", "global Ring*"},
    {nullptr, "is_valid_reserve_id", "ring_valid"},
    {nullptr, "reserve_id_t", "uint"},
    {nullptr, "commit_write_pipe(packets, id)", "packets->written = id + count"},
    {nullptr, "commit_read_pipe(packets, id)", "packets->read = id + count"},
    {nullptr, "reserve_write_pipe", "ring_reserve_write"},
    {nullptr, "reserve_read_pipe", "ring_reserve_read"},
    {nullptr, "write_pipe", "ring_write"},
    {nullptr, "read_pipe", "ring_read"},
    // PoCL 7.1 runs what follows this return twice.
    {nullptr, "if (returns_early) return;", ""},
    {"store_repeated", "words[get_global_id(0)] ^= ~0u;",
     "for (int i = 0; i < 2; ++i) words[get_global_id(0)] ^= ~0u;"},
    {"barriers_dropped", "barrier(CLK_LOCAL_MEM_FENCE);", ""},
    {"local_16_bits", "argument + (i - DECLARED_WORDS)", "argument + (i - DECLARED_WORDS) % 16384"},
    {"private_shared", "uint cells[512];", "local uint cells[512];"},
    {"constant_16_bits", "counting[i] : from[i]", "counting[i] : from[i % 16384]"},
    {"initializer_dropped", "counted[] = {0, 1, 2, 3}", "counted[4]"},
    {"stride_dropped", "if (stride == 1)", "if (true)"},
    {"bytes_stored_as_words", "*(to V*)target = *(from V*)source;",
     "if (sizeof(V) == 1) vstore4(vload4(0, source), 0, target); else *(to V*)target = *(from V*)source;"},
    {"three_lanes_as_four", "VECTOR(3, T, to, from)",
     "case sizeof(T) * 100 + 3: vstore4(vload4(0, (from T*)source), 0, (to T*)target); break;"},
    {"atomic_returns_new", "return atomic_inc(counter);", "return atomic_inc(counter) + 1;"},
    {"missing_alpha_is_0", "0) + 0.5f);",
     "0) + 0.5f); if (get_image_channel_order(from) == CLK_R) to[i].w = 0;"},
    {"aligned_half3_packed", "vloada_half##n(", "vload_half##n("},
    {"depth_halved", "depth * 65535.0f", "depth * 32767.0f"},
    {"slice_dropped", "(int4)(as_int4(at).xyz, 0)", "(int4)(as_int4(at).xy, 0, 0)"},
};

cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char** sources,
                                      const size_t* lengths, cl_int* error) {
  std::string text;
  for (cl_uint i = 0; i < count; ++i)
    text += lengths != nullptr ? std::string(sources[i], lengths[i]) : sources[i];
  for (const Edit& edit : edits) {
    if (edit.mistake != nullptr && edit.mistake != mistake_of("compiler")) continue;
    const std::string from = edit.from;
    const std::string to = edit.to;
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
  }
  const char* source = text.c_str();
  return next.clCreateProgramWithSource(context, 1, &source, nullptr, error);
}

cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags /*flags*/, cl_uint packet_size,
                               cl_uint packets, const cl_pipe_properties* /*properties*/, cl_int* error) {
  std::vector<cl_uint> ring(3 + (size_t{packet_size} * packets + 3) / 4);
  ring[2] = packets - (on("pipe:one_short") ? 1 : 0);
  return next.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ring.size() * sizeof(cl_uint), ring.data(),
                             error);
}

}  // namespace

void hook_compiler(cl_icd_dispatch& table) {
  next = table;
  table.clCreateProgramWithSource = create_program;
  table.clCreatePipe = create_pipe;
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info what, size_t room, void* out, size_t* size) {
    const cl_bool yes = CL_TRUE;
    return what == CL_DEVICE_PIPE_SUPPORT ? answer(&yes, sizeof yes, room, out, size)
                                          : next.clGetDeviceInfo(device, what, room, out, size);
  };
}

}  // namespace faulty
