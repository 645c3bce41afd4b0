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

void write_hex(TextWriter& writer, u64 value) { writer.put(value < 10 ? "" : "0x").number(value, 16); }

void write_named(TextWriter& writer, const char* name, u64 value) {
  name != nullptr ? void(writer.put("CL_").put(name)) : write_hex(writer, value);
}

void write_flags(TextWriter& writer, u64 flags, const char* prefix, const char* (*name_of)(u32)) {
  if (flags == 0) writer.put("0");
  for (u32 bit = 0; flags != 0; ++bit) {
    if ((flags >> bit & 1) == 0) continue;
    name_of(bit) != nullptr ? void(writer.put(prefix).put(name_of(bit))) : write_hex(writer, 1ULL << bit);
    flags ^= 1ULL << bit;
    if (flags != 0) writer.put("|");
  }
}

void write_handle(TextWriter& writer, const void* handle) {
  handle != nullptr ? writer.put(name_of_handle(handle)) : writer.put("NULL");
}

void write_pointer(TextWriter& writer, const void* pointer) {
  u64 offset = 0;
  pointer != nullptr ? writer.put(name_of_memory(pointer, offset)) : writer.put("NULL");
  if (offset != 0) writer.put("+").number(offset);
}

void write_list(TextWriter& writer, u64 count, Callback<void(size_t)> write_item) {
  writer.put("{");
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) writer.put(", ");
    write_item(i);
  }
  writer.put("}");
}

void write_bytes(TextWriter& writer, const u8* bytes, u64 size) {
  writer.put("<");
  for (const u8 byte : Span(bytes, narrow(size))) writer.number(byte >> 4, 16).number(byte & 15, 16);
  writer.put(">");
}

// A kernel's argument may be a handle, and its execution information a list of pointers.
void write_value(TextWriter& writer, const u8* bytes, u64 size) {
  const void* first = nullptr;
  u64 offset = 0;
  if (size >= sizeof first) memcpy(&first, bytes, sizeof first);
  if (size == sizeof first && name_of_handle(first).kind != nullptr) {
    writer.put("&").put(name_of_handle(first));
  } else if (size % sizeof first == 0 && name_of_memory(first, offset).kind != nullptr) {
    write_list(writer, size / sizeof first,
               [&](size_t i) { write_pointer(writer, reinterpret_cast<const void* const*>(bytes)[i]); });
  } else {
    write_bytes(writer, bytes, size);
  }
}

// Pairs of a key and a value, and a zero.
template <class T>
void write_properties(TextWriter& writer, const T* list) {
  size_t count = 0;
  while (list[count] != 0) count += 2;
  write_list(writer, count + 1, [&](size_t i) {
    const Name name = name_of_handle(pointer_in<void>(list[i]));
    name.kind != nullptr ? void(writer.put(name))
                         : write_named(writer, i % 2 == 0 ? constant_name(list[i]) : nullptr, list[i]);
  });
}

void write_format(TextWriter& writer, const cl_image_format& format) {
  const cl_uint fields[] = {format.image_channel_order, format.image_channel_data_type};
  write_list(writer, 2, [&](size_t i) { write_named(writer, channel_name(fields[i]), fields[i]); });
}

void write_description(TextWriter& writer, const cl_image_desc& image) {
  write_named(writer.put("{"), constant_name(image.image_type), image.image_type);
  for (const size_t size : {image.image_width, image.image_height, image.image_depth, image.image_array_size,
                            image.image_row_pitch, image.image_slice_pitch}) {
    writer.put(", ").number(size);
  }
  write_handle(writer.put(", 0, 0, "), image.buffer);
  writer.put("}");
}

void write_host_pointer(TextWriter& writer, cl_mem_flags flags, const void* pointer) {
  u64 offset = 0;
  if (!takes_extended_pointer(flags) || name_of_memory(pointer, offset).kind != nullptr)
    return write_pointer(writer, pointer);
  const auto& extended = *static_cast<const ExtendedPointer*>(pointer);
  write_hex(writer.put("{"), extended.bank);
  write_pointer(writer.put(", "), extended.host_pointer);
  writer.put(", NULL}");
}

// `argument` is not null. `count` is the length of a list.
void write_pointee(TextWriter& writer, char letter, const u64* argument, u64 count, const Name& output) {
  const u64 word = *argument;
  const auto sizes = [&](size_t i) { writer.number(pointer_in<size_t>(word)[i]); };
  switch (letter) {
    case 'p': return write_pointer(writer, pointer_in<void>(word));
    case 'B': return write_host_pointer(writer, argument[-2], pointer_in<void>(word));
    case 'H':
      return write_list(writer, count, [&](size_t i) { write_handle(writer, pointer_in<void*>(word)[i]); });
    case 'P':
      return write_list(writer, count, [&](size_t i) { write_pointer(writer, pointer_in<void*>(word)[i]); });
    case 'Y':
      return write_list(writer, count,
                        [&](size_t i) { writer.put("point").number(pointer_in<cl_uint>(word)[i]); });
    case 'Z': return write_list(writer, count, sizes);
    case '3': return write_list(writer, 3, sizes);
    case 'R': return write_list(writer, 2, sizes);
    case 'L': return write_properties(writer, pointer_in<cl_ulong>(word));
    case 'l': return write_properties(writer, pointer_in<uintptr_t>(word));
    case 'v': return write_value(writer, pointer_in<u8>(word), argument[-1]);
    case 'w': return write_bytes(writer, pointer_in<u8>(word), argument[1]);
    case 'C': return write_bytes(writer, pointer_in<u8>(word), sizeof(cl_uint4));
    case 's': writer.put("\"").put(pointer_in<char>(word)).put("\""); return;
    case 'F': return write_format(writer, *pointer_in<cl_image_format>(word));
    case 'D': return write_description(writer, *pointer_in<cl_image_desc>(word));
    case 'e':
    case 'd': writer.put("&").put(output); return;
    case 'y': writer.put("&point"); return;
    case '!': writer.put("&error"); return;
    case 'o': writer.put("&out"); return;
    case '_': writer.put("..."); return;
    default: return write_handle(writer, pointer_in<void>(word));
  }
}

}  // namespace

TextWriter& TextWriter::put(const char* text) {
  while (*text != '\0' && at_ < end_) *at_++ = *text++;
  return *this;
}

TextWriter& TextWriter::put(const Name& name) {
  if (name.kind == nullptr) return put("unknown");
  put(name.kind);
  return put(at_[-1] >= '0' && at_[-1] <= '9' ? "_" : "").number(name.number);
}

TextWriter& TextWriter::number(u64 value, u32 base) {
  if (value >= base) number(value / base, base);
  if (at_ < end_) *at_++ = "0123456789abcdef"[value % base];
  return *this;
}

char* TextWriter::finish() {
  *at_ = '\0';
  return at_;
}

void write_arguments(TextWriter& writer, const char* letters, const u64* arguments, const Name& output) {
  u64 count = 0;
  writer.put("(");
  for (size_t i = 0; letters[i] != '\0'; ++i) {
    const u64 word = arguments[i];
    if (letters[i] == '?' && word != 0) continue;
    if (i != 0) writer.put(", ");
    switch (letters[i]) {
      case 'n': writer.number(count = word); break;
      case 'u': writer.number(word); break;
      case 'i': word >> 63 != 0 ? writer.put("-").number(0 - word) : writer.number(word); break;
      case 'x': write_hex(writer, word); break;
      case 'b': writer.put(word != 0 ? "CL_TRUE" : "CL_FALSE"); break;
      case 'c': write_named(writer, constant_name(word), word); break;
      case 'f': write_flags(writer, word, "CL_MEM_", memory_flag_name); break;
      case 'm': write_flags(writer, word, "CL_MAP_", map_flag_name); break;
      case '?': writer.put("NULL"); break;
      default:
        word == 0 ? void(writer.put("NULL"))
                  : write_pointee(writer, letters[i], &arguments[i], count, output);
    }
  }
  writer.put(")");
}

}  // namespace clmemtest
