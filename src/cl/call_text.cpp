#include "cl/call_text.hpp"

#include <cstring>

#include "cl/calls.hpp"
#include "cl/extensions.hpp"
#include "cl/formats.hpp"
#include "cl/vendor.hpp"

namespace clmemtest {
namespace {

void write_decimal(CallText& text, u64 value) { text.add("%llu", value); }

void write_hex(CallText& text, u64 value) { text.add(value < 10 ? "%llx" : "0x%llx", value); }

// Writes a constant by its name, or in hex if `name` is null.
void write_constant(CallText& text, const char* prefix, const char* name, u64 value) {
  if (name == nullptr) return write_hex(text, value);
  text.append(prefix).append(name);
}

void write_flags(CallText& text, u64 flags, const char* prefix, const char* (*name_of_bit)(u32)) {
  if (flags == 0) text.append("0");
  for (u32 bit = 0; flags != 0; ++bit) {
    const u64 flag = 1ULL << bit;
    if ((flags & flag) == 0) continue;
    write_constant(text, prefix, name_of_bit(bit), flag);
    flags &= ~flag;
    if (flags != 0) text.append("|");
  }
}

void write_name(CallText& text, const Name& name) { text.append(name.text().c_str()); }

void write_handle(CallText& text, const void* handle) {
  text.append(handle != nullptr ? name_of_handle(handle).text().c_str() : "NULL");
}

void write_pointer(CallText& text, const void* pointer) {
  text.append(pointer != nullptr ? place_of(pointer).c_str() : "NULL");
}

void write_list(CallText& text, u64 count, Callback<void(size_t)> write_item) {
  text.append("{");
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) text.append(", ");
    write_item(i);
  }
  text.append("}");
}

template <class T, class WriteItem>
void write_array(CallText& text, const T* items, u64 count, WriteItem write_item) {
  write_list(text, count, [&](size_t i) { write_item(text, items[i]); });
}

void write_sync_point(CallText& text, cl_uint point) { text.add("point%u", point); }

void write_bytes(CallText& text, const u8* bytes, u64 size) {
  text.append("<");
  for (const u8 byte : Span(bytes, narrow(size))) text.add("%02x", byte);
  text.append(">");
}

// Writes the untyped value that clSetKernelArg or clSetKernelExecInfo takes. It may be a handle, a list of
// pointers or plain bytes; the first two are recognized by having a name.
void write_kernel_value(CallText& text, const u8* bytes, u64 size) {
  const void* first = nullptr;
  if (size >= sizeof first) memcpy(&first, bytes, sizeof first);
  if (size == sizeof first && name_of_handle(first).known()) {
    write_handle(text.append("&"), first);
  } else if (size % sizeof first == 0 && is_named_memory(first)) {
    write_array(text, reinterpret_cast<const void* const*>(bytes), size / sizeof first, write_pointer);
  } else {
    write_bytes(text, bytes, size);
  }
}

// A property list has pairs of a key and a value, and ends with a zero.
template <class T>
void write_properties(CallText& text, const T* list) {
  size_t count = 0;
  while (list[count] != 0) count += 2;
  write_list(text, count + 1, [&](size_t i) {
    const Name name = name_of_handle(pointer_in<void>(list[i]));
    if (name.known()) return write_name(text, name);
    const bool is_key = i % 2 == 0;
    write_constant(text, "CL_", is_key ? constant_name(list[i]) : nullptr, list[i]);
  });
}

void write_image_format(CallText& text, const cl_image_format& format) {
  const cl_uint fields[] = {format.image_channel_order, format.image_channel_data_type};
  write_list(text, 2, [&](size_t i) { write_constant(text, "CL_", channel_name(fields[i]), fields[i]); });
}

void write_image_description(CallText& text, const cl_image_desc& image) {
  write_constant(text.append("{"), "CL_", constant_name(image.image_type), image.image_type);
  text.add(", %zu, %zu, %zu, %zu, %zu, %zu, 0, 0, ", image.image_width, image.image_height, image.image_depth,
           image.image_array_size, image.image_row_pitch, image.image_slice_pitch);
  write_handle(text, image.buffer);
  text.append("}");
}

// The dma-buf's name stands for both its descriptor and its address.
void write_dma_buf_pointer(CallText& text, const ext::DmaBufPointer& dma_buf) {
  text.add("{0x%x, 0x%x, ", dma_buf.allocation_type, dma_buf.cache_policy);
  write_pointer(text, dma_buf.host_pointer);
  text.append("}");
}

// Writes a host_ptr. Where a vendor's flag says so, it points to a structure that names a bank (XRT) or a
// dma-buf (Qualcomm).
void write_host_pointer(CallText& text, cl_mem_flags flags, const void* pointer) {
  if (is_named_memory(pointer)) return write_pointer(text, pointer);
  if ((flags & ext::qcom_external_pointer) != 0)
    return write_dma_buf_pointer(text, *static_cast<const ext::DmaBufPointer*>(pointer));
  if (!takes_extended_pointer(flags)) return write_pointer(text, pointer);
  const auto& extended = *static_cast<const ExtendedPointer*>(pointer);
  write_hex(text.append("{"), extended.bank);
  write_pointer(text.append(", "), extended.host_pointer);
  text.append(", NULL}");
}

// Writes an argument that is a pointer or a handle, and is not null. Some kinds take a size from a
// neighbouring argument. `count` is the length of the call's latest list.
void write_pointer_argument(CallText& text, char letter, const u64* argument, u64 count, const Name& output) {
  const u64 word = *argument;
  switch (letter) {
    case 'p': write_pointer(text, pointer_in<void>(word)); break;
    case 'H': write_array(text, pointer_in<void*>(word), count, write_handle); break;
    case 'P': write_array(text, pointer_in<void*>(word), count, write_pointer); break;
    case 'Y': write_array(text, pointer_in<cl_uint>(word), count, write_sync_point); break;
    case 'Z': write_array(text, pointer_in<size_t>(word), count, write_decimal); break;
    case '3': write_array(text, pointer_in<size_t>(word), 3, write_decimal); break;
    case 'R': write_array(text, pointer_in<size_t>(word), 2, write_decimal); break;
    case 'L': write_properties(text, pointer_in<cl_ulong>(word)); break;
    case 'l': write_properties(text, pointer_in<uintptr_t>(word)); break;
    case 'v': write_kernel_value(text, pointer_in<u8>(word), argument[-1]); break;
    case 'w': write_bytes(text, pointer_in<u8>(word), argument[1]); break;
    case 'C': write_bytes(text, pointer_in<u8>(word), sizeof(cl_uint4)); break;
    case 's': text.add("\"%s\"", pointer_in<char>(word)); break;
    case 'F': write_image_format(text, *pointer_in<cl_image_format>(word)); break;
    case 'D': write_image_description(text, *pointer_in<cl_image_desc>(word)); break;
    case 'e':
    case 'd': write_name(text.append("&"), output); break;
    case 'y': text.append("&point"); break;
    case '!': text.append("&error"); break;
    case 'o': text.append("&out"); break;
    case '_': text.append("..."); break;
    default: write_handle(text, pointer_in<void>(word));
  }
}

}  // namespace

void write_arguments(CallText& text, const char* parameters, const u64* arguments, const Name& output) {
  u64 count = 0;
  text.append("(");
  for (size_t i = 0; parameters[i] != '\0'; ++i) {
    const char letter = parameters[i];
    const u64 word = arguments[i];
    const bool driver_lacks_parameter = letter == '?' && word != 0;
    if (driver_lacks_parameter) continue;
    if (letter == 'n') count = word;
    if (i != 0) text.append(", ");
    switch (letter) {
      case 'n':
      case 'u': write_decimal(text, word); break;
      case 'i': text.add("%lld", static_cast<long long>(word)); break;
      case 'x': write_hex(text, word); break;
      case 'b': text.append(word != 0 ? "CL_TRUE" : "CL_FALSE"); break;
      case 'c': write_constant(text, "CL_", constant_name(word), word); break;
      case 'f': write_flags(text, word, "CL_MEM_", memory_flag_name); break;
      case 'm': write_flags(text, word, "CL_MAP_", map_flag_name); break;
      default:
        if (word == 0) {
          text.append("NULL");
        } else if (letter == 'B') {
          write_host_pointer(text, arguments[strchr(parameters, 'f') - parameters], pointer_in<void>(word));
        } else {
          write_pointer_argument(text, letter, &arguments[i], count, output);
        }
    }
  }
  text.append(")");
}

}  // namespace clmemtest
