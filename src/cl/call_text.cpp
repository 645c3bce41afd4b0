#include "cl/call_text.hpp"

#include <cstring>

#include "cl/formats.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {
namespace {

template <class T>
const T* pointer_in(u64 word) {
  return reinterpret_cast<const T*>(static_cast<uintptr_t>(word));  // NOLINT(performance-no-int-to-ptr)
}

void write_hex(Pen& pen, u64 value) { pen.put(value < 10 ? "" : "0x").number(value, 16); }

void write_named(Pen& pen, const char* name, u64 value) {
  name != nullptr ? void(pen.put("CL_").put(name)) : write_hex(pen, value);
}

void write_flags(Pen& pen, u64 flags, const char* prefix, const char* (*name_of)(u32)) {
  if (flags == 0) pen.put("0");
  for (u32 bit = 0; flags != 0; ++bit) {
    if ((flags >> bit & 1) == 0) continue;
    name_of(bit) != nullptr ? void(pen.put(prefix).put(name_of(bit))) : write_hex(pen, 1ULL << bit);
    flags ^= 1ULL << bit;
    if (flags != 0) pen.put("|");
  }
}

void write_handle(Pen& pen, const void* handle) {
  handle != nullptr ? pen.put(name_of_handle(handle)) : pen.put("NULL");
}

void write_pointer(Pen& pen, const void* pointer) {
  u64 offset = 0;
  pointer != nullptr ? pen.put(name_of_memory(pointer, offset)) : pen.put("NULL");
  if (offset != 0) pen.put("+").number(offset);
}

void write_list(Pen& pen, u64 count, Callback<void(size_t)> write_item) {
  pen.put("{");
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) pen.put(", ");
    write_item(i);
  }
  pen.put("}");
}

void write_bytes(Pen& pen, const u8* bytes, u64 size) {
  pen.put("<");
  for (const u8 byte : Span(bytes, narrow(size))) pen.number(byte >> 4, 16).number(byte & 15, 16);
  pen.put(">");
}

// A kernel's argument may be a handle, and its execution information a list of pointers.
void write_value(Pen& pen, const u8* bytes, u64 size) {
  const void* first = nullptr;
  u64 offset = 0;
  if (size >= sizeof first) memcpy(&first, bytes, sizeof first);
  if (size == sizeof first && name_of_handle(first).kind != nullptr) {
    pen.put("&").put(name_of_handle(first));
  } else if (size % sizeof first == 0 && name_of_memory(first, offset).kind != nullptr) {
    write_list(pen, size / sizeof first,
               [&](size_t i) { write_pointer(pen, reinterpret_cast<const void* const*>(bytes)[i]); });
  } else {
    write_bytes(pen, bytes, size);
  }
}

// Pairs of a key and a value, and a zero.
template <class T>
void write_properties(Pen& pen, const T* list) {
  size_t count = 0;
  while (list[count] != 0) count += 2;
  write_list(pen, count + 1, [&](size_t i) {
    const Name name = name_of_handle(pointer_in<void>(list[i]));
    name.kind != nullptr ? void(pen.put(name))
                         : write_named(pen, i % 2 == 0 ? constant_name(list[i]) : nullptr, list[i]);
  });
}

void write_format(Pen& pen, const cl_image_format& format) {
  const cl_uint fields[] = {format.image_channel_order, format.image_channel_data_type};
  write_list(pen, 2, [&](size_t i) { write_named(pen, channel_name(fields[i]), fields[i]); });
}

void write_description(Pen& pen, const cl_image_desc& image) {
  write_named(pen.put("{"), constant_name(image.image_type), image.image_type);
  for (const size_t size : {image.image_width, image.image_height, image.image_depth, image.image_array_size,
                            image.image_row_pitch, image.image_slice_pitch}) {
    pen.put(", ").number(size);
  }
  write_handle(pen.put(", 0, 0, "), image.buffer);
  pen.put("}");
}

void write_host_pointer(Pen& pen, cl_mem_flags flags, const void* pointer) {
  u64 offset = 0;
  if (!takes_extended_pointer(flags) || name_of_memory(pointer, offset).kind != nullptr)
    return write_pointer(pen, pointer);
  const auto& extended = *static_cast<const ExtendedPointer*>(pointer);
  write_hex(pen.put("{"), extended.bank);
  write_pointer(pen.put(", "), extended.host_pointer);
  pen.put(", NULL}");
}

// `argument` is not null. `count` is the length of a list.
void write_pointee(Pen& pen, char letter, const u64* argument, u64 count, const Name& output) {
  const u64 word = *argument;
  const auto sizes = [&](size_t i) { pen.number(pointer_in<size_t>(word)[i]); };
  switch (letter) {
    case 'p': return write_pointer(pen, pointer_in<void>(word));
    case 'B': return write_host_pointer(pen, argument[-2], pointer_in<void>(word));
    case 'H': return write_list(pen, count, [&](size_t i) { write_handle(pen, pointer_in<void*>(word)[i]); });
    case 'P':
      return write_list(pen, count, [&](size_t i) { write_pointer(pen, pointer_in<void*>(word)[i]); });
    case 'Y':
      return write_list(pen, count, [&](size_t i) { pen.put("point").number(pointer_in<cl_uint>(word)[i]); });
    case 'Z': return write_list(pen, count, sizes);
    case '3': return write_list(pen, 3, sizes);
    case 'R': return write_list(pen, 2, sizes);
    case 'L': return write_properties(pen, pointer_in<cl_ulong>(word));
    case 'l': return write_properties(pen, pointer_in<uintptr_t>(word));
    case 'v': return write_value(pen, pointer_in<u8>(word), argument[-1]);
    case 'w': return write_bytes(pen, pointer_in<u8>(word), argument[1]);
    case 'C': return write_bytes(pen, pointer_in<u8>(word), sizeof(cl_uint4));
    case 's': pen.put("\"").put(pointer_in<char>(word)).put("\""); return;
    case 'F': return write_format(pen, *pointer_in<cl_image_format>(word));
    case 'D': return write_description(pen, *pointer_in<cl_image_desc>(word));
    case 'e':
    case 'd': pen.put("&").put(output); return;
    case 'y': pen.put("&point"); return;
    case '!': pen.put("&error"); return;
    case 'o': pen.put("&out"); return;
    case '_': pen.put("..."); return;
    default: return write_handle(pen, pointer_in<void>(word));
  }
}

}  // namespace

Pen& Pen::put(const char* text) {
  while (*text != '\0' && at_ < end_) *at_++ = *text++;
  return *this;
}

Pen& Pen::put(const Name& name) {
  if (name.kind == nullptr) return put("unknown");
  put(name.kind);
  return put(at_[-1] >= '0' && at_[-1] <= '9' ? "_" : "").number(name.number);
}

Pen& Pen::number(u64 value, u32 base) {
  if (value >= base) number(value / base, base);
  if (at_ < end_) *at_++ = "0123456789abcdef"[value % base];
  return *this;
}

char* Pen::finish() {
  *at_ = '\0';
  return at_;
}

void write_arguments(Pen& pen, const char* letters, const u64* arguments, const Name& output) {
  u64 count = 0;
  pen.put("(");
  for (size_t i = 0; letters[i] != '\0'; ++i) {
    const u64 word = arguments[i];
    if (letters[i] == '?' && word != 0) continue;
    if (i != 0) pen.put(", ");
    switch (letters[i]) {
      case 'n': pen.number(count = word); break;
      case 'u': pen.number(word); break;
      case 'i': word >> 63 != 0 ? pen.put("-").number(0 - word) : pen.number(word); break;
      case 'x': write_hex(pen, word); break;
      case 'b': pen.put(word != 0 ? "CL_TRUE" : "CL_FALSE"); break;
      case 'c': write_named(pen, constant_name(word), word); break;
      case 'f': write_flags(pen, word, "CL_MEM_", memory_flag_name); break;
      case 'm': write_flags(pen, word, "CL_MAP_", map_flag_name); break;
      case '?': pen.put("NULL"); break;
      default:
        word == 0 ? void(pen.put("NULL")) : write_pointee(pen, letters[i], &arguments[i], count, output);
    }
  }
  pen.put(")");
}

}  // namespace clmemtest
