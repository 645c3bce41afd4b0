#include "cl/bitstream.hpp"

#include <elf.h>

#include <cstring>

namespace clmemtest {
namespace {

using Bytes = Span<const u8>;
using VisitBank = Callback<void(const Bank&)>;

bool contains(Bytes bytes, u64 offset, u64 size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

// A range of `bytes`. It is empty if the range does not lie entirely within them.
Bytes part(Bytes bytes, u64 offset, u64 size) {
  return contains(bytes, offset, size) ? Bytes(bytes.begin() + offset, static_cast<size_t>(size)) : Bytes();
}

// Reads a value at `offset`. It is zero if it does not lie entirely within `bytes`.
template <class T>
T field(Bytes bytes, u64 offset) {
  T value{};
  if (contains(bytes, offset, sizeof value)) memcpy(&value, bytes.begin() + offset, sizeof value);
  return value;
}

bool has_text(Bytes bytes, u64 offset, const char* text, size_t size) {
  return contains(bytes, offset, size) && memcmp(bytes.begin() + offset, text, size) == 0;
}

// From XRT's xclbin.h: struct axlf, axlf_section_header and mem_data.
namespace xclbin {
constexpr char magic[] = "xclbin2";
constexpr u64 length_at = 304;
constexpr u64 section_count_at = 448;
constexpr u64 sections_at = 456;
constexpr u32 mem_topology = 6;
struct Section {
  u32 kind;
  char name[20];
  u64 offset;
  u64 size;
};
struct Memory {
  u8 type;
  u8 used;
  u8 padding[6];
  u64 kib;
  u64 address;
  char tag[16];
};
constexpr u64 memories_at = 8;
// DDR3, DDR4, DRAM, HBM, BRAM and URAM. The others are streams, or the host's memory.
constexpr u32 bank_types = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 6 | 1 << 7 | 1 << 8;
}  // namespace xclbin

bool read_topology(Bytes topology, VisitBank visit) {
  const u64 count = field<u32>(topology, 0);
  if (!contains(topology, xclbin::memories_at, count * sizeof(xclbin::Memory))) return count == 0;
  for (u32 i = 0; i < count; ++i) {
    const auto memory = field<xclbin::Memory>(topology, xclbin::memories_at + i * sizeof(xclbin::Memory));
    const bool is_bank = memory.type < 32 && (xclbin::bank_types >> memory.type & 1) != 0 &&
                         memcmp(memory.tag, "HOST", 4) != 0;
    if (is_bank && memory.used != 0 && memory.kib != 0)
      visit({i, memory.kib * KiB, Word("%.16s", memory.tag)});
  }
  return true;
}

bool read_xclbin(Bytes bitstream, VisitBank visit, Line& why) {
  if (!has_text(bitstream, 0, xclbin::magic, min(bitstream.size(), sizeof xclbin::magic))) {
    why.add("it is no xclbin, which is what XRT loads; a .bit or .bin file alone will not do");
    return false;
  }
  const u64 length = max(field<u64>(bitstream, xclbin::length_at), xclbin::sections_at);
  if (bitstream.size() < length) {
    why.add("it is cut short: it has %zu of at least %llu bytes", bitstream.size(), length);
    return false;
  }
  const u64 count = field<u32>(bitstream, xclbin::section_count_at);
  bool intact = contains(bitstream, xclbin::sections_at, count * sizeof(xclbin::Section));
  for (u64 i = 0; intact && i < count; ++i) {
    const auto section = field<xclbin::Section>(bitstream, xclbin::sections_at + i * sizeof(xclbin::Section));
    intact = contains(bitstream, section.offset, section.size) &&
             (section.kind != xclbin::mem_topology ||
              read_topology(part(bitstream, section.offset, section.size), visit));
  }
  if (!intact) why.add("it is damaged: its sections do not fit their sizes");
  return intact;
}

// Reads the banks from the board description in an aocx: a list of words that Intel's runtime parses in
// acl_auto_configure.cpp. We know version 23 of it. Only the first memory system counts, and only if it is
// not interleaved, since with interleaving every large buffer is spread over all banks.
void read_autodiscovery(Bytes section, VisitBank visit) {
  char text[1024] = {};
  memcpy(text, section.begin(), min(section.size(), sizeof text - 1));
  char* rest = text;
  const auto number_after = [&](u64 skipped) {
    const char* word = "";
    for (u64 i = 0; i <= skipped && word != nullptr; ++i) word = strtok_r(nullptr, " \n", &rest);
    u64 value = 0;
    return word != nullptr && parse_count(word, value) ? value : 0;
  };
  if (number_after(0) != 23) return;
  const u64 systems = number_after(4);  // skips a field count, a hash, the board and its byte order
  const u64 count = number_after(3);    // skips a field count, the system's name and its type
  const bool interleaved = number_after(1) != 0;
  if (systems == 0 || count < 2 || interleaved) return;
  const u64 fields = number_after(0);
  constexpr u64 most_channels = 7;
  for (u32 i = 0; i < count && count <= most_channels && fields >= 2; ++i) {
    const u64 start = number_after(i == 0 ? 0 : fields - 2);
    const u64 end = number_after(0);
    if (end > start) visit({i, end - start, Word("channel %u", i + 1)});
  }
}

// An aocx is a 32-bit ELF file. Any other file is passed on for Intel's runtime to judge.
bool read_aocx(Bytes bitstream, VisitBank visit, Line& why) {
  if (!has_text(bitstream, 0, ELFMAG "\1", SELFMAG + 1)) return true;
  const auto header = field<Elf32_Ehdr>(bitstream, 0);
  const auto section = [&](u64 i) {
    return field<Elf32_Shdr>(bitstream, header.e_shoff + i * sizeof(Elf32_Shdr));
  };
  if (header.e_shnum == 0 || !contains(bitstream, header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr))) {
    why.add("it is cut short: its list of sections is missing");
    return false;
  }
  static constexpr char wanted[] = ".acl.autodiscovery";
  for (u64 i = 0; i < header.e_shnum; ++i) {
    const Elf32_Shdr found = section(i);
    const Bytes text = part(bitstream, found.sh_offset, found.sh_size);
    if (text.size() != 0 &&
        has_text(bitstream, u64{section(header.e_shstrndx).sh_offset} + found.sh_name, wanted, sizeof wanted))
      read_autodiscovery(text, visit);
  }
  return true;
}

}  // namespace

bool read_banks(Vendor vendor, Span<const u8> bitstream, u32 wanted, Banks& banks, Line& why) {
  if (vendor != Vendor::xilinx && has_text(bitstream, 0, xclbin::magic, sizeof xclbin::magic)) {
    why.add("it is an xclbin, and the device is not one of XRT's; choose another with --device");
    return false;
  }
  Phrase all;
  bool fits = true;
  const auto visit = [&](const Bank& bank) {
    all.add(" %u", bank.index);
    if (wanted == every_bank || wanted == bank.index) fits = banks.try_add(bank);
  };
  if (vendor == Vendor::xilinx && !read_xclbin(bitstream, visit, why)) return false;
  if (vendor == Vendor::intel_fpga && !read_aocx(bitstream, visit, why)) return false;
  if (!fits) {
    why.add("it uses more than %zu banks; test them one by one with --bank", banks.size());
  } else if (wanted != every_bank && banks.empty()) {
    why.add("it has no bank %u for --bank; those that can be chosen are:%s", wanted,
            all.empty() ? " none" : all.c_str());
  }
  return fits && (wanted == every_bank || !banks.empty());
}

bool load_bitstream(cl_context context, cl_device_id device, Span<const u8> bitstream, Line& why) {
  const size_t size = bitstream.size();
  const u8* bytes = bitstream.begin();
  cl_int error = CL_SUCCESS;
  cl_program program = api.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &error);
  const char* call = error != CL_SUCCESS ? "clCreateProgramWithBinary" : "clBuildProgram";
  if (error == CL_SUCCESS) error = api.clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  if (error != CL_SUCCESS) {
    why.add("%s returned %s; it is damaged or for another board, or another program holds the device", call,
            error_text(error).c_str());
  }
  return error == CL_SUCCESS;
}

}  // namespace clmemtest
