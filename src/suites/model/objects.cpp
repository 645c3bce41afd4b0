#include "suites/model/objects.hpp"

#include "harness/objects/svm.hpp"
#include "harness/objects/usm.hpp"

namespace clmemtest {
namespace {

enum ObjectType : u8 {
  plain,
  middle_sub,  // it may overlap the tail_sub of its parent
  tail_sub,
  buffer_image,
  image_2d,
  image_3d,
  coarse_svm,
  fine_svm,
  host_usm,
  device_usm,
  shared_usm,
};

// The objects that a sequence can have. A view gives the index of its parent in this list.
constexpr u8 no_parent = 0xff;
constexpr struct ObjectSpec {
  ObjectType type;
  u8 parent = no_parent;
} specs[] = {{plain},         {plain},         {plain},           {plain},           {middle_sub, 0},
             {middle_sub, 1}, {middle_sub, 2}, {middle_sub, 3},   {tail_sub, 0},     {tail_sub, 1},
             {tail_sub, 2},   {tail_sub, 3},   {buffer_image, 0}, {buffer_image, 1}, {image_2d},
             {image_2d},      {image_3d},      {coarse_svm},      {coarse_svm},      {fine_svm},
             {host_usm},      {device_usm},    {shared_usm}};

bool is_usable(const Case& c, ObjectType type, unsigned features) {
  const auto has = [&](SequenceFeature feature, u64 capabilities) {
    return (features & feature) != 0 && c.device.has(capabilities);
  };
  // USM of one device need not be accessible to another.
  const bool one_device = c.test.context.devices.size() == 1;
  switch (type) {
    case plain: return true;
    case middle_sub:
    case tail_sub: return has(with_sub_buffers, 0);
    case buffer_image: return has(with_buffer_images, images) && c.device.version >= 120;
    case image_2d: return has(with_images, images);
    case image_3d: return has(with_images, images | images_3d);
    case coarse_svm: return has(with_svm, svm_coarse);
    case fine_svm: return has(with_svm, svm_fine);
    case host_usm: return has(with_usm, usm_device | usm_host);
    case device_usm: return has(with_usm, usm_device) && one_device;
    default: return has(with_usm, usm_device | usm_shared) && one_device;
  }
}

}  // namespace

SequenceObjects::SequenceObjects(const Case& c, Schedule& schedule, unsigned features)
    : c_(c),
      schedule_(schedule),
      seed_(c.random.next()),
      unit_(max(c.device.alignment, 512)),
      write_source_(host(c, 12 * unit_)) {
  static_assert(count_of(specs) == count && specs[count - 1].type == shared_usm);
  for (u8 i = 0; i < count; ++i) {
    if (is_usable(c, specs[i].type, features)) usable_.add(i);
    if (specs[i].type != buffer_image || usable_.last() != i) continue;
    // The specification promises only for a sub-buffer that it keeps its parent alive.
    never_released_[specs[i].parent] = true;
    never_released_[i] = (features & also_on_buffer_images) == 0;
  }
}

Mem SequenceObjects::any(Random& random) { return get(usable_[random.below(usable_.size())]); }

Mem SequenceObjects::any_if_created(Random& random) const {
  return objects_[usable_[random.below(usable_.size())]];
}

size_t SequenceObjects::index_of(const Mem& mem) const {
  size_t index = 0;
  while (objects_[index].object != mem.object) ++index;
  return index;
}

Mem SequenceObjects::create(size_t index, const Mem& parent, Random& random) {
  const ObjectSpec& spec = specs[index];
  const u64 size = 4 * unit_ + random.below(2 * unit_);
  // An object that replaces a released one takes no host pointer, since host memory is given back only when
  // the case ends.
  const cl_mem_flags flags = random.pick(placements).flags & ~(was_released_[index] ? host_pointer_flags : 0);
  const bool blank = (flags & host_pointer_flags) == 0;
  switch (spec.type) {
    case plain: return blank ? blank_buffer(c_, size, flags) : buffer(c_, size, flags);
    case middle_sub: return sub_buffer(c_, parent.part(unit_, 2 * unit_ + 5 * random.below(2)));
    case tail_sub: return sub_buffer(c_, parent.from(3 * unit_));
    case buffer_image:
      return create_image(c_, pixel_format(),
                          {CL_MEM_OBJECT_IMAGE1D_BUFFER, {parent.size / pixel_size, 1, 1}}, 0, {parent});
    case image_2d:
    case image_3d: {
      const Shape shape = spec.type == image_2d ? Shape{CL_MEM_OBJECT_IMAGE2D, {random.between(16, 24), 7, 1}}
                                                : Shape{CL_MEM_OBJECT_IMAGE3D, {random.between(7, 9), 5, 4}};
      return (blank ? blank_image : image)(c_, pixel_format(), shape, flags);
    }
    case coarse_svm: return blank_svm(c_, size);
    case fine_svm: return blank_svm(c_, size, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER);
    case host_usm: return blank_usm(c_, Usm::host, size);
    case device_usm: return blank_usm(c_, Usm::device, size);
    default: return blank_usm(c_, Usm::shared, size);
  }
}

void SequenceObjects::write_first_data(const Mem& mem, Random& random) {
  // Each object starts with different data, also one that replaces a released one.
  const Mem data = write_source_.part(7 * u64{mem.object->name.number}, mem.size);
  const Schedule::Slot slot = schedule_.next(random, mem, data);
  copy(c_.on(slot.queue), mem, data, slot.options);
  if (!c_.resume_after_exclusion()) return;
  // The plainest write may still be allowed. The case's own queue is not behind any gate.
  schedule_.cancel_last();
  copy(c_, mem, data);
  finish(c_);
}

Mem SequenceObjects::get(size_t index) {
  Mem& mem = objects_[index];
  if (mem.object != nullptr || excluded_[index]) return mem;
  const bool is_view = specs[index].parent != no_parent;
  const Mem parent = is_view ? get(specs[index].parent) : Mem{};
  if (is_view && parent.object == nullptr) return {};
  Random random(seed_ + index);
  mem = create(index, parent, random);
  if (!is_view && !mem.has_flag(host_pointer_flags) && c_.ok()) write_first_data(mem, random);
  excluded_[index] = c_.resume_after_exclusion();
  if (excluded_[index]) mem = {};
  return mem;
}

void SequenceObjects::never_release(const Mem& mem) {
  for (size_t i = 0; i < count; ++i)
    never_released_[i] =
        never_released_[i] || objects_[i].object == mem.object || objects_[i].object == mem.root().object;
}

bool SequenceObjects::is_released_with(size_t index, size_t released) const {
  return objects_[index].object != nullptr && (index == released || specs[index].parent == released);
}

bool SequenceObjects::can_release(const Mem& mem) const {
  const size_t chosen = index_of(mem);
  // SVM and USM have no handle, and freeing them does not wait for their commands.
  if (mem.handle() == nullptr || never_released_[chosen]) return false;
  for (size_t i = 0; i < count; ++i) {
    if (is_released_with(i, chosen) &&
        !may_release_early(c_, CallId::clReleaseMemObject, objects_[i].handle()))
      return false;
  }
  return true;
}

void SequenceObjects::release(const Mem& mem) {
  const size_t chosen = index_of(mem);
  schedule_.wait_for_user_events();
  // A parent is released before its sub-buffers, which must keep it alive.
  for (size_t i = chosen; i < count; ++i) {
    if (!is_released_with(i, chosen)) continue;
    clmemtest::release(c_, objects_[i]);
    objects_[i] = {};
    was_released_[i] = true;
  }
}

bool SequenceObjects::can_migrate(const Mem& mem) const {
  if (!mem.is(usm_kind)) return c_.device.version >= (mem.is(svm_kind) ? 210 : 120);
  // Of USM, only the shared allocation migrates. It is the last in the list.
  return mem.object == objects_[count - 1].object && c_.device.has(usm_migration_to_device);
}

void SequenceObjects::for_each_root(Callback<void(const Mem&)> visit) const {
  for (size_t i = 0; i < count; ++i) {
    if (objects_[i].object != nullptr && specs[i].parent == no_parent) visit(objects_[i]);
  }
}

}  // namespace clmemtest
