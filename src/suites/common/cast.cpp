#include "suites/common/cast.hpp"

#include "harness/objects/svm.hpp"
#include "harness/objects/usm.hpp"

namespace clmemtest {
namespace {

enum Sort : u8 {
  plain,
  middle_sub,  // may overlap the tail
  tail_sub,
  line_view,
  plane,
  volume,
  coarse_svm,
  fine_svm,
  host_usm,
  device_usm,
  shared_usm,
};

// A view names its parent's place in this list.
constexpr u8 no_parent = 0xff;
constexpr struct Role {
  Sort sort;
  u8 parent = no_parent;
} roles[] = {{plain},         {plain},         {plain},       {plain},       {middle_sub, 0}, {middle_sub, 1},
             {middle_sub, 2}, {middle_sub, 3}, {tail_sub, 0}, {tail_sub, 1}, {tail_sub, 2},   {tail_sub, 3},
             {line_view, 0},  {line_view, 1},  {plane},       {plane},       {volume},        {coarse_svm},
             {coarse_svm},    {fine_svm},      {host_usm},    {device_usm},  {shared_usm}};

bool takes_part(const Case& c, Sort sort, unsigned ingredients) {
  const auto has = [&](Ingredient ingredient, u64 capabilities) {
    return (ingredients & ingredient) != 0 && c.device.has(capabilities);
  };
  // Memory of one device need not be in reach of another.
  const bool alone = c.test.context.devices.size() == 1;
  switch (sort) {
    case plain: return true;
    case middle_sub:
    case tail_sub: return has(with_sub_buffers, 0);
    case line_view: return has(with_buffer_images, images) && c.device.version >= 120;
    case plane: return has(with_images, images);
    case volume: return has(with_images, images | images_3d);
    case coarse_svm: return has(with_svm, svm_coarse);
    case fine_svm: return has(with_svm, svm_fine);
    case host_usm: return has(with_usm, usm_device | usm_host);
    case device_usm: return has(with_usm, usm_device) && alone;
    default: return has(with_usm, usm_device | usm_shared) && alone;
  }
}

}  // namespace

Cast::Cast(const Case& c, Schedule& schedule, unsigned ingredients)
    : c_(c),
      schedule_(schedule),
      layout_(c.random.next()),
      unit_(max(c.device.alignment, 512)),
      pool_(host(c, 12 * unit_)) {
  static_assert(count_of(roles) == count && roles[count - 1].sort == shared_usm);
  for (u8 i = 0; i < count; ++i) {
    if (takes_part(c, roles[i].sort, ingredients)) present_.add(i);
    if (roles[i].sort != line_view || present_.last() != i) continue;
    // Only a sub-buffer is promised to keep its parent.
    kept_[roles[i].parent] = true;
    kept_[i] = (ingredients & on_buffer_images) == 0;
  }
}

Mem Cast::any(Random& random) { return member(present_[random.below(present_.size())]); }

Mem Cast::create(size_t index, Random& own) {
  const Role& role = roles[index];
  const Mem parent = role.parent != no_parent ? member(role.parent) : Mem{};
  const u64 size = 4 * unit_ + own.below(2 * unit_);
  // Host memory lasts until the case ends, so a replacement has none.
  const cl_mem_flags flags = own.pick(placements).flags & ~(replaced_[index] ? from_host : 0);
  const bool blank = (flags & from_host) == 0;
  switch (role.sort) {
    case plain: return blank ? blank_buffer(c_, size, flags) : buffer(c_, size, flags);
    case middle_sub: return sub_buffer(c_, parent.part(unit_, 2 * unit_ + 5 * own.below(2)));
    case tail_sub: return sub_buffer(c_, parent.from(3 * unit_));
    case line_view:
      return create_image(c_, pixel_format(),
                          {CL_MEM_OBJECT_IMAGE1D_BUFFER, {parent.size / pixel_size, 1, 1}}, 0, {parent});
    case plane:
    case volume: {
      const Shape shape = role.sort == plane ? Shape{CL_MEM_OBJECT_IMAGE2D, {own.between(16, 24), 7, 1}}
                                             : Shape{CL_MEM_OBJECT_IMAGE3D, {own.between(7, 9), 5, 4}};
      return (blank ? blank_image : image)(c_, pixel_format(), shape, flags);
    }
    case coarse_svm: return blank_svm(c_, size);
    case fine_svm: return blank_svm(c_, size, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER);
    case host_usm: return blank_usm(c_, Usm::host, size);
    case device_usm: return blank_usm(c_, Usm::device, size);
    default: return blank_usm(c_, Usm::shared, size);
  }
}

Mem Cast::member(size_t index) {
  Mem& mem = members_[index];
  if (mem.object != nullptr) return mem;
  Random own(layout_ + index);
  mem = create(index, own);
  if (roles[index].parent != no_parent || mem.has_flag(from_host) || !c_.ok()) return mem;
  // Each object starts with other data, also the one that replaces another.
  const Mem first_data = pool_.part(7 * u64{mem.object->name.number}, mem.size);
  const EnqueueOptions options = schedule_.next(own, mem, first_data);
  copy(schedule_.here(), mem, first_data, options);
  return mem;
}

void Cast::keep(const Mem& mem) {
  for (size_t i = 0; i < count; ++i)
    kept_[i] = kept_[i] || members_[i].object == mem.object || members_[i].object == mem.root().object;
}

void Cast::release_any(Random& random) {
  const size_t chosen = present_[random.below(present_.size())];
  if (kept_[chosen] || members_[chosen].object == nullptr || members_[chosen].handle() == nullptr) return;
  // A parent goes before its sub-buffers.
  for (size_t i = chosen; i < count; ++i) {
    if (members_[i].object == nullptr || (i != chosen && roles[i].parent != chosen)) continue;
    release(c_, members_[i]);
    members_[i] = {};
    replaced_[i] = true;
  }
}

bool Cast::migrates(const Mem& mem) const {
  if (!mem.is(usm_kind)) return c_.device.version >= (mem.is(svm_kind) ? 210 : 120);
  return mem.object == members_[count - 1].object && c_.device.has(usm_migration_to_device);
}

void Cast::verify_all() const {
  verify(c_, pool_);
  for (size_t i = 0; i < count; ++i) {
    if (members_[i].object != nullptr && roles[i].parent == no_parent)
      verify(c_, members_[i], Path::transfer);
  }
}

}  // namespace clmemtest
