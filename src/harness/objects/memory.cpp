#include "harness/objects/memory.hpp"

namespace clmemtest {

bool Shape::has_slices() const {
  return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
         type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

Word Shape::name() const {
  static constexpr const char* types[] = {"2D", "3D", "2D array", "1D", "1D array", "1D buffer"};
  return Word("%s %llux%llux%llu", types[type - CL_MEM_OBJECT_IMAGE2D], extent.x, extent.y, extent.z);
}

Layout Object::pixel_layout(const Vec3& origin) const {
  const Layout packed{base + origin.x * format.pixel_bytes, row_bytes(), row_bytes() * shape.extent.y};
  return {packed.at(origin.y, origin.z), packed.row, packed.slice};
}

Mem Mem::part(u64 from, u64 bytes) const { return {object, offset + from, bytes}; }
Mem Mem::from(u64 bytes) const { return part(bytes, size - bytes); }
Mem Mem::whole() const { return {object, 0, object->size}; }

Mem Mem::root() const { return object->parent != nullptr ? Mem{object->parent}.root() : whole(); }

Word Mem::name() const {
  Word text = object->name.text();
  return offset == 0 ? text : text.add("+%llu", offset);
}

Phrase Mem::description() const {
  Phrase text("%s (", whole().name().c_str());
  if (is(image_kind)) {
    text.add("%s, %s", object->shape.name().c_str(), object->format.name().c_str());
  } else {
    text.add("%llu bytes", object->size);
  }
  if (const Object* parent = object->parent)
    text.add(" at %s", Mem{object->parent, object->base - parent->base}.name().c_str());
  if (!on_host()) text.add(", %s", flags_text(object->flags).c_str());
  if (const Bank* bank = root().object->bank) text.add(", in bank %u, %s", bank->index, bank->name.c_str());
  return text.add(")");
}

Layout Window::layout(const Vec3& region) const {
  if (mem.is(image_kind)) return mem.object->pixel_layout(origin);
  const u64 row = row_pitch != 0 ? row_pitch : region.x;
  const Layout corner{mem.position() + origin.x, row, slice_pitch != 0 ? slice_pitch : row * region.y};
  return {corner.at(origin.y, origin.z), corner.row, corner.slice};
}

Box box_of(const Mem& image) {
  const Vec3 extent = image.object->shape.extent;
  const u64 first = image.offset / image.object->format.pixel_bytes;
  const u64 pixels = image.size / image.object->format.pixel_bytes;
  return {
      {first % extent.x, first / extent.x % extent.y, first / extent.x / extent.y},
      {min(pixels, extent.x), clamp(pixels / extent.x, 1, extent.y), max(1, pixels / extent.x / extent.y)}};
}

Mem first_piece(const Mem& mem, u64 limit) {
  const u64 size = min(mem.size, limit);
  if (!mem.is(image_kind)) return mem.part(0, size);
  u64 unit = mem.object->format.pixel_bytes;
  for (const u64 larger : {mem.object->row_bytes(), mem.object->row_bytes() * mem.object->shape.extent.y}) {
    if (size < larger || mem.offset % larger != 0)
      return mem.part(0, round_down(min(size, larger - mem.offset % larger), unit));
    unit = larger;
  }
  return mem.part(0, round_down(size, unit));
}

Word vec_text(const Vec3& v) { return Word("(%llu,%llu,%llu)", v.x, v.y, v.z); }

}  // namespace clmemtest
