#include "cl/formats.hpp"

#include <cstring>

namespace clmemtest {
namespace {

enum Lane : u8 { r, g, b, a };

constexpr u8 lanes(Lane first, Lane second = r, Lane third = r, Lane fourth = r) {
  return static_cast<u8>(first | second << 2 | third << 4 | fourth << 6);
}

struct Order {
  const char* name;
  cl_channel_order id;
  u8 channels;
  u8 lanes;
};

constexpr Order orders[] = {
    {"R", CL_R, 1, lanes(r)},
    {"A", CL_A, 1, lanes(a)},
    {"DEPTH", CL_DEPTH, 1, lanes(r)},
    {"INTENSITY", CL_INTENSITY, 1, lanes(r)},
    {"LUMINANCE", CL_LUMINANCE, 1, lanes(r)},
    {"RG", CL_RG, 2, lanes(r, g)},
    {"RA", CL_RA, 2, lanes(r, a)},
    {"RGB", CL_RGB, 3, lanes(r, g, b)},
    {"RGBx", CL_RGBx, 3, lanes(r, g, b)},
    {"RGBA", CL_RGBA, 4, lanes(r, g, b, a)},
    {"BGRA", CL_BGRA, 4, lanes(b, g, r, a)},
    {"ARGB", CL_ARGB, 4, lanes(a, r, g, b)},
    {"ABGR", CL_ABGR, 4, lanes(a, b, g, r)},
    {"sRGBA", CL_sRGBA, 4, lanes(r, g, b, a)},
    {"sBGRA", CL_sBGRA, 4, lanes(b, g, r, a)},
};

struct Type {
  const char* name;
  cl_channel_type id;
  Format::Encoding encoding;
  u8 bytes;
  u8 packed_bits[4];  // the width of each channel, the most significant first
};

constexpr Type types[] = {
    {"SNORM_INT8", CL_SNORM_INT8, Format::snorm, 1, {}},
    {"SNORM_INT16", CL_SNORM_INT16, Format::snorm, 2, {}},
    {"UNORM_INT8", CL_UNORM_INT8, Format::unorm, 1, {}},
    {"UNORM_INT16", CL_UNORM_INT16, Format::unorm, 2, {}},
    {"SIGNED_INT8", CL_SIGNED_INT8, Format::signed_int, 1, {}},
    {"SIGNED_INT16", CL_SIGNED_INT16, Format::signed_int, 2, {}},
    {"SIGNED_INT32", CL_SIGNED_INT32, Format::signed_int, 4, {}},
    {"UNSIGNED_INT8", CL_UNSIGNED_INT8, Format::unsigned_int, 1, {}},
    {"UNSIGNED_INT16", CL_UNSIGNED_INT16, Format::unsigned_int, 2, {}},
    {"UNSIGNED_INT32", CL_UNSIGNED_INT32, Format::unsigned_int, 4, {}},
    {"HALF_FLOAT", CL_HALF_FLOAT, Format::half, 2, {}},
    {"FLOAT", CL_FLOAT, Format::single, 4, {}},
    {"UNORM_SHORT_565", CL_UNORM_SHORT_565, Format::packed, 2, {5, 6, 5}},
    {"UNORM_SHORT_555", CL_UNORM_SHORT_555, Format::packed, 2, {5, 5, 5}},
    {"UNORM_INT_101010", CL_UNORM_INT_101010, Format::packed, 4, {10, 10, 10}},
    {"UNORM_INT_101010_2", CL_UNORM_INT_101010_2, Format::packed, 4, {10, 10, 10, 2}},
};

template <class Row, size_t N>
const Row* find(const Row (&rows)[N], cl_uint id) {
  for (const Row& row : rows) {
    if (row.id == id) return &row;
  }
  return nullptr;
}

template <class T>
u32 load_as(const u8* data) {
  T value = 0;
  memcpy(&value, data, sizeof value);
  return value;
}

// Reads an unsigned integer of 1, 2 or 4 bytes.
u32 load(const u8* data, size_t bytes) {
  if (bytes == 1) return *data;
  return bytes == 2 ? load_as<uint16_t>(data) : load_as<u32>(data);
}

// The bits of a float that a device converts to the normalized integer `value`. It lies a quarter step
// further from zero than the exact one, so that rounding and truncating give the same result.
u32 normalized(int value, u32 largest) {
  double exact = (value < 0 ? value - 0.25 : value + 0.25) / largest;
  if (exact > 1) exact = 1;
  if (exact < -1) exact = -1;
  const auto result = static_cast<float>(exact);
  u32 bits = 0;
  memcpy(&bits, &result, sizeof bits);
  return bits;
}

// The component of a fill colour that gives the channel value `stored`, which is `bits` wide.
u32 lane_value(Format::Encoding encoding, u32 stored, u32 bits) {
  const int extended = static_cast<int>(stored << (32 - bits)) >> (32 - bits);
  switch (encoding) {
    case Format::signed_int: return static_cast<u32>(extended);
    case Format::packed:
    case Format::unorm: return stored == 0 ? 0 : normalized(static_cast<int>(stored), (1U << bits) - 1);
    case Format::snorm: return normalized(extended, (1U << (bits - 1)) - 1);
    // A normal half as a float: the exponent's bias grows by 112, and the mantissa by 13 bits.
    case Format::half: return (stored & 0x8000) << 16 | ((stored & 0x7fff) + (112 << 10)) << 13;
    default: return stored;
  }
}

}  // namespace

Format format_of(cl_channel_order order_id, cl_channel_type type_id) {
  const Order* order = find(orders, order_id);
  const Type* type = find(types, type_id);
  Format format{{order_id, type_id}};
  if (order == nullptr || type == nullptr) return format;
  const bool packed = type->encoding == Format::packed;
  const bool has_layout =
      packed ? order->channels == (type->packed_bits[3] == 0 ? 3 : 4) : order->channels != 3;
  if (!has_layout) return format;
  const auto pixel_bytes = static_cast<u8>(packed ? type->bytes : type->bytes * order->channels);
  return {format.id, type->encoding, pixel_bytes, type->bytes, order->channels, order->lanes};
}

void for_each_known_format(Callback<void(const Format&)> visit) {
  for (const Order& order : orders) {
    for (const Type& type : types) {
      const Format format = format_of(order.id, type.id);
      if (format.pixel_bytes != 0) visit(format);
    }
  }
}

const char* channel_name(cl_uint id) {
  if (const Order* order = find(orders, id)) return order->name;
  if (const Type* type = find(types, id)) return type->name;
  return nullptr;
}

bool Format::srgb() const { return id.image_channel_order == CL_sRGBA || id.image_channel_order == CL_sBGRA; }

Word Format::name() const {
  const Order* order = find(orders, id.image_channel_order);
  const Type* type = find(types, id.image_channel_data_type);
  Word text = order != nullptr ? Word("%s", order->name) : Word("%#x", id.image_channel_order);
  return type != nullptr ? text.add("/%s", type->name) : text.add("/%#x", id.image_channel_data_type);
}

Mask Format::mask() const {
  switch (id.image_channel_data_type) {
    case CL_SNORM_INT8: return {0xfefefefe, 0x01010101};
    case CL_SNORM_INT16: return {0xfffefffe, 0x00010001};
    case CL_HALF_FLOAT: return {0x9fff9fff, 0x20002000};
    // A depth may be clamped to the range from 0 to 1.
    case CL_FLOAT: return {id.image_channel_order == CL_DEPTH ? 0x0effffffU : 0x9fffffffU, 0x20000000};
    case CL_UNORM_SHORT_555: return {~0U, 0, 0x7fff7fff};
    case CL_UNORM_INT_101010: return {~0U, 0, 0x3fffffff};
    default: return {};
  }
}

Mask Format::converted_mask(u64 choice) const {
  static constexpr u32 black_or_white[] = {0xff0000ff, 0x00ffff00, 0xffff0000, 0x0000ffff, 0x00ff00ff};
  return srgb() ? solid(black_or_white[choice % count_of(black_or_white)]) : mask();
}

cl_uint4 Format::colour_of(const u8* pixel) const {
  const u8* packed_bits = find(types, id.image_channel_data_type)->packed_bits;
  u32 shift = packed_bits[0] + packed_bits[1] + packed_bits[2] + packed_bits[3];
  cl_uint4 colour = {};
  for (size_t channel = 0; channel < channels; ++channel) {
    const u32 bits = encoding == packed ? packed_bits[channel] : 8 * channel_bytes;
    if (encoding == packed) shift -= bits;
    const u32 stored = encoding == packed ? load(pixel, pixel_bytes) >> shift & ((1U << bits) - 1)
                                          : load(pixel + channel * channel_bytes, channel_bytes);
    colour.s[lanes >> 2 * channel & 3] = lane_value(encoding, stored, bits);
  }
  if (id.image_channel_order == CL_INTENSITY || id.image_channel_order == CL_LUMINANCE) {
    colour.s[1] = colour.s[2] = colour.s[3] = colour.s[0];
  }
  return colour;
}

}  // namespace clmemtest
