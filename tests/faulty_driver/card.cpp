// An FPGA card, that behaves like Xilinx's runtime (card) or Intel's (intel_card). The real driver's buffer
// stands for both the host copy and the card's memory: only the bad cell tells them apart.
#include <algorithm>
#include <cstring>
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

constexpr cl_mem_flags xilinx_pointer = 1U << 31;
constexpr cl_mem_flags intel_channels = 7 << 16;
constexpr size_t bad_address = 2 * MiB + 0x1231;

struct Place {
  unsigned bank;
  size_t address;
  size_t size;
  bool resident;
};

std::map<cl_mem, Place> places;
std::set<unsigned> image_banks;
std::set<cl_context> programmed;
cl_icd_dispatch next;

template <class T>
T read(const unsigned char* bytes) {
  T value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

// Like XRT, it trusts the sizes in the image.
void read_topology(const unsigned char* image) {
  for (size_t i = 0; i < read<uint32_t>(image + 448); ++i) {
    const unsigned char* section = image + 456 + 40 * i;
    const unsigned char* topology = image + read<uint64_t>(section + 24);
    for (unsigned bank = 0; read<uint32_t>(section) == 6 && bank < read<uint32_t>(topology); ++bank) {
      if (topology[8 + 40 * size_t{bank} + 1] != 0) image_banks.insert(bank);
    }
  }
}

cl_program CL_API_CALL load_image(cl_context context, cl_uint /*count*/, const cl_device_id* /*devices*/,
                                  const size_t* /*sizes*/, const unsigned char** images, cl_int* /*status*/,
                                  cl_int* error) {
  *error = CL_INVALID_BINARY;
  if (on("image:foreign")) return nullptr;
  const Guard guard(lock);
  if (on("card")) read_topology(images[0]);
  programmed.insert(context);
  const char* nothing = " ";
  return real.clCreateProgramWithSource(context, 1, &nothing, nullptr, error);
}

size_t lowest_free_address(unsigned bank, size_t size) {
  std::map<size_t, size_t> taken;
  for (const auto& [mem, place] : places) {
    if (place.bank == bank) taken[place.address] = place.size;
  }
  size_t address = 0;
  for (const auto& [start, length] : taken) {
    if (start - address >= size) break;
    address = start + length;
  }
  return address;
}

// Takes the vendor's way to name a bank out of the arguments. False if the card cannot place the buffer.
bool take_bank(cl_context context, cl_mem_flags& flags, void*& pointer, unsigned& bank) {
  if (on("intel_card")) {
    bank = std::max<unsigned>(1, (flags & intel_channels) >> 16) - 1;
    flags &= ~intel_channels;
    return true;
  }
  if (programmed.count(context) == 0 || image_banks.empty()) return false;
  bank = *image_banks.begin();
  if ((flags & xilinx_pointer) == 0) return image_banks.size() == 1;
  const auto* extended = static_cast<const unsigned char*>(pointer);
  bank = read<uint32_t>(extended) ^ 1U << 31;
  pointer = read<void*>(extended + sizeof(void*));
  flags &= ~xilinx_pointer;
  return image_banks.count(bank) != 0;
}

cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                                 cl_int* error) {
  unsigned bank = 0;
  if (const Guard guard(lock); !take_bank(context, flags, pointer, bank)) {
    *error = CL_OUT_OF_RESOURCES;
    return nullptr;
  }
  cl_mem mem = next.clCreateBuffer(context, flags, size, pointer, error);
  if (mem == nullptr) return mem;
  const Guard guard(lock);
  places[mem] = {bank, lowest_free_address(bank, size), size, false};
  const auto forget = [](cl_mem gone, void*) {
    const Guard inner(lock);
    places.erase(gone);
  };
  real.clSetMemObjectDestructorCallback(mem, forget, nullptr);
  return mem;
}

cl_mem parent_or_self(cl_mem mem) {
  auto* parent = mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT);
  return parent != nullptr ? parent : mem;
}

// Of an image, nothing is known.
Place place_of(cl_mem mem, bool arrives) {
  const Guard guard(lock);
  const auto found = places.find(mem);
  if (found == places.end()) return {0, 0, 0, true};
  found->second.resident = found->second.resident || arrives;
  return found->second;
}

void apply_bad_cell(cl_command_queue queue, cl_mem mem, const Place& place) {
  const size_t offset = bad_address - place.address;
  if (!place.resident || offset >= place.size || mistake_of("bad_cell") != std::to_string(place.bank)) return;
  char byte = 0;
  real.clFinish(queue);
  real.clEnqueueReadBuffer(queue, mem, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
  byte |= 0x10;
  real.clEnqueueWriteBuffer(queue, mem, CL_TRUE, offset, 1, &byte, 0, nullptr, nullptr);
}

}  // namespace

bool simulates_card() { return on("card") || on("intel_card"); }

cl_int execute_on_card(Command& c, cl_int (*carry_out)(Command&)) {
  const bool migrates = c.call == "migrate";
  const bool to_host = migrates && (c.flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0;
  for (cl_mem mem : c.list) {
    if (to_host && on("card:strict") && !place_of(parent_or_self(mem), false).resident)
      return CL_OUT_OF_RESOURCES;
  }
  const cl_int error = carry_out(c);
  if (error != CL_SUCCESS || c.to.mem == nullptr || c.queue == nullptr) return error;
  for (cl_mem mem : migrates ? c.list : std::vector<cl_mem>{c.to.mem})
    apply_bad_cell(c.queue, parent_or_self(mem),
                   place_of(parent_or_self(mem), (migrates && !to_host) || c.call == "copy"));
  return error;
}

void hook_card(cl_icd_dispatch& table) {
  if (!simulates_card()) return;
  next = table;
  table.clCreateBuffer = create_buffer;
  table.clCreateProgramWithBinary = load_image;
  table.clBuildProgram = [](auto...) { return CL_SUCCESS; };
  if (on("card:lacks_fill")) table.clEnqueueFillBuffer = nullptr;
  if (on("card:lacks_migrate")) table.clEnqueueMigrateMemObjects = nullptr;
}

}  // namespace faulty
