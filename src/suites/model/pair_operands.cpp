#include "suites/model/pair_operands.hpp"

#include "harness/objects/svm.hpp"
#include "harness/objects/usm.hpp"
#include "suites/images/shapes.hpp"

namespace clmemtest::pairs {

struct Operands::Side {
  Operand kind;
  bool is_target;
  bool is_special;  // it gets the drawn view, flags and history
  u64 offset;
  Vec3 origin;
};

u64 largest_operand(const Budget& budget) { return min(budget.share(4), budget.arena() / 8); }

template <class T>
T Operands::drawn(Choice first, std::initializer_list<T> values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (draw_[first + i]) return values.begin()[i];
  }
  return *values.begin();
}

Operands::Operands(const Case& c, const CommandRow& command, const Choices& draw)
    : c_(c), command_(command), draw_(draw) {
  const bool has_image = command.has(Operand::image);
  pattern_size = drawn<u32>(pattern_of_1, {1, 4, 64});
  map_flags = drawn<cl_map_flags>(
      map_to_read, {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION});
  image_type_ = drawn<cl_mem_object_type>(
      Choice::image_2d, {clmemtest::image_2d, clmemtest::image_3d, clmemtest::image_2d_array,
                         clmemtest::image_1d, clmemtest::image_1d_array, clmemtest::image_1d_buffer});
  format_ = has_image ? format_in(draw) : format_of(CL_R, CL_UNSIGNED_INT8);
  // The offer has the formats of 2D images. Every type has this one.
  const cl_mem_flags access =
      drawn<cl_mem_flags>(read_write, {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY});
  if (has_image && command.verb != Verb::launch &&
      !lists_format(c.test.context, image_type_, access, format_))
    format_ = format_of(CL_RGBA, CL_UNSIGNED_INT8);
  fill_mask = has_image ? format_.converted_mask(c.random.next()) : Mask{};

  const u64 some = c.random.between(1, 15);
  const u64 odd = pattern_size * (c.random.below(16) | 1);
  size_ = drawn<u64>(small, {64 * some, odd, 4 * KiB + 64 * some, 64 * KiB + 64 * some, MiB + 64 * some});
  if (command.has_region()) {
    const u64 width = c.random.between(2, 19);
    const u64 long_width = has_image
                               ? min(1024 + width, c.device.max_3d[0] > 16 ? c.device.max_3d[0] - 16 : 2000)
                               : 1024 + width;
    region = drawn<Vec3>(one_row, {{width, 1, 1},
                                   {1, 1, 1},
                                   {width, 2 + some % 4, 1},
                                   {width, 2 + some % 4, 2 + some / 8},
                                   {long_width, 1, 1}});
    size_ = region.volume() * format_.pixel_bytes;
  }
  const auto side = [&](Operand kind, bool is_target) {
    const u64 step = c.random.between(1, 3);
    const u64 offset = drawn<u64>(is_target ? target_at_start : source_at_start,
                                  {0, 64 * step, pattern_size * (2 * step + 1), 64 * KiB + 64 * step});
    const Vec3 origin =
        drawn<Vec3>(is_target ? target_at_corner : source_at_corner,
                    {{}, {step, 0, 0}, {0, step, 0}, {0, 0, step}, {step + 1, 4 - step, step}});
    return Side{kind, is_target, !draw[is_target ? of_source : of_target], offset, origin};
  };
  from = make(side(command.from, false));
  to = make(side(command.to, true));
  finish(c);
}

// An object's host access is restricted to what the command needs.
cl_mem_flags Operands::flags_for(const Side& side) const {
  if (!side.is_special && command_.verb != Verb::launch) return 0;
  cl_mem_flags flags =
      drawn<cl_mem_flags>(read_write, {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY});
  if (command_.verb == Verb::launch && flags == (side.is_target ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
    flags = CL_MEM_READ_WRITE;
  if (!side.is_special) return flags;
  flags |= drawn<cl_mem_flags>(plain, {0, use_host, alloc_host, copy_host, alloc_host | copy_host});
  if (!draw_[host_restricted]) return flags;
  const bool host_reads = command_.to == Operand::host || draw_[map_to_read];
  const bool host_writes = command_.from == Operand::host || command_.verb == Verb::map;
  return flags | (host_reads    ? CL_MEM_HOST_READ_ONLY
                  : host_writes ? CL_MEM_HOST_WRITE_ONLY
                                : CL_MEM_HOST_NO_ACCESS);
}

void Operands::add_history(const Side& side, const Mem& mem) const {
  if (!side.is_special) return;
  if (draw_[mapped]) store(c_, mem, Path::map, {c_.new_pattern(format_.mask())});
  if (draw_[migrated] || draw_[migrated_to_host])
    migrate(c_, mem, draw_[migrated] ? 0 : CL_MIGRATE_MEM_OBJECT_HOST);
}

Window Operands::make_image(const Side& side) const {
  const u64 beyond = draw_[to_the_end] ? 0 : 1;
  // A kernel copies a linear range, which in an image is a part of one row.
  const Vec3 used = command_.has_region() ? region : Vec3{size_ / format_.pixel_bytes, 1, 1};
  const Shape shape = shape_of(
      image_type_, {side.origin.x + used.x + 3 * beyond, side.origin.y + used.y + beyond,
                    max(side.origin.z + used.z + beyond, image_type_ == clmemtest::image_3d ? 2 : 1)});
  const bool is_blank = side.is_target && draw_[never_used];
  const Mem mem = (is_blank ? blank_image : image)(c_, format_, shape, flags_for(side));
  add_history(side, mem);
  return {command_.verb == Verb::launch ? mem.part(0, size_) : mem, side.origin};
}

Mem Operands::make_buffer(const Side& side, u64 size) const {
  const bool is_view = side.is_special && !draw_[whole_buffer];
  const u64 origin = is_view && draw_[sub_buffer_inside] ? c_.device.alignment * c_.random.between(1, 2) : 0;
  const u64 whole_size = origin + size + (is_view && !draw_[to_the_end] ? 48 : 0);
  const cl_mem_flags flags = flags_for(side);
  const bool takes_pointer = (flags & host_pointer_flags) != 0;
  const Mem whole =
      create_buffer(c_, whole_size, flags, takes_pointer ? host(c_, whole_size, 0, format_.mask()) : Mem{});
  if (!takes_pointer && !(side.is_target && draw_[never_used]))
    store(c_, whole, Path::other, {c_.new_pattern(format_.mask())});
  add_history(side, whole);
  return is_view ? sub_buffer(c_, whole.part(origin, size)) : whole;
}

Mem Operands::make_linear(const Side& side, u64 size) const {
  switch (side.kind) {
    case Operand::buffer: return make_buffer(side, size);
    case Operand::svm:
      return filled(
          c_,
          blank_svm(c_, size, CL_MEM_READ_WRITE | (draw_[fine_grain] ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0)));
    case Operand::usm:
      return filled(c_, blank_usm(c_, drawn<Usm>(device_usm, {Usm::device, Usm::host, Usm::shared}), size));
    default:
      const Mem block = draw_[mapping_as_host]
                            ? pinned_host(c_, size)
                            : blank_host(c_, size, draw_[unaligned_host] ? format_.pixel_bytes : 0);
      store(c_, block, Path::direct, {c_.new_pattern(format_.mask())});
      return block;
  }
}

Window Operands::make(const Side& side) const {
  if (side.kind == Operand::none) return {};
  if (side.kind == Operand::image) return make_image(side);
  const u64 beyond = draw_[to_the_end] ? 0 : 80;
  const bool has_pitches =
      command_.verb == Verb::copy_rect || (command_.has_region() && side.kind == Operand::host);
  if (!has_pitches) return {make_linear(side, side.offset + size_ + beyond).part(side.offset, size_)};
  const u64 row =
      (side.origin.x + region.x + (draw_[no_pitch] ? 0 : c_.random.below(4))) * format_.pixel_bytes;
  const u64 slice = row * (side.origin.y + region.y + c_.random.below(2));
  Window window{{}, side.origin, draw_[no_pitch] ? 0 : row, draw_[both_pitches] ? slice : 0};
  const u64 used_row = window.row_pitch != 0 ? row : region.x * format_.pixel_bytes;
  const u64 used_slice = window.slice_pitch != 0 ? slice : used_row * region.y;
  const u64 end = (side.origin.z + region.z - 1) * used_slice + (side.origin.y + region.y - 1) * used_row +
                  (side.origin.x + region.x) * format_.pixel_bytes;
  window.mem = make_linear(side, end + beyond);
  return window;
}

void Operands::verify_all() const {
  for (const Mem& mem : {to.mem, from.mem}) {
    if (mem.object == nullptr || !c_.ok()) continue;
    verify(c_, mem.is(buffer_kind) ? mem.root() : mem.whole(), Path::other,
           draw_[never_used] ? Unknown::is_left_out : Unknown::is_a_mistake);
  }
}

}  // namespace clmemtest::pairs
