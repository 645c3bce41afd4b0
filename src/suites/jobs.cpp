#include "suites/jobs.hpp"

namespace clmemtest {
namespace {

enum Side : u8 { none, in_host, in_buffer, in_image, in_svm };

constexpr struct OpFacts {
  const char* name;
  Side to;
  Side from;
  u32 since;
} op_facts[] = {
    {"write", in_buffer, in_host, 110},
    {"read", in_host, in_buffer, 110},
    {"copy", in_buffer, in_buffer, 110},
    {"rect write", in_buffer, in_host, 110},
    {"rect read", in_host, in_buffer, 110},
    {"rect copy", in_buffer, in_buffer, 110},
    {"fill", in_buffer, none, 120},
    {"map", none, in_buffer, 110},
    {"unmap", in_buffer, none, 110},
    {"migration", in_buffer, none, 120},
    {"kernel", in_buffer, in_buffer, 110},
    {"image write", in_image, in_host, 110},
    {"image read", in_host, in_image, 110},
    {"image copy", in_image, in_image, 110},
    {"image fill", in_image, none, 120},
    {"copy from image to buffer", in_buffer, in_image, 110},
    {"copy from buffer to image", in_image, in_buffer, 110},
    {"image map", none, in_image, 110},
    {"SVM copy", in_svm, in_svm, 200},
    {"SVM fill", in_svm, none, 200},
    {"SVM map", none, in_svm, 200},
    {"SVM unmap", in_svm, none, 200},
    {"SVM migration", in_svm, none, 210},
};

const OpFacts& facts_of(Op op) { return op_facts[static_cast<size_t>(op)]; }

Object::Kind kind_of(Op op) {
  return op >= Op::svm_copy ? Object::svm : op >= Op::write_image ? Object::image : Object::buffer;
}

bool unmaps(Op op) { return op == Op::unmap || op == Op::svm_unmap; }

Mem make(Test& t, Side side, u64 size, Callback<Mem(u64)> make_buffer) {
  const u64 width = size < MiB ? 24 : 1024;
  switch (side) {
    case in_host: return host(t, size);
    case in_buffer: return make_buffer(size);
    case in_image:
      return image(t, format_of(CL_RGBA, CL_UNSIGNED_INT32),
                   {CL_MEM_OBJECT_IMAGE2D, {width, min(size / 16 / width, 2048), 1}});
    case in_svm: return svm(t, size, svm_coarse);
    default: return {};
  }
}

Mem middle(const Mem& mem, u64 lead) {
  return mem.object != nullptr ? mem.part(lead, round_down(mem.size - 256, 16)) : mem;
}

// Three slices of five rows, with padding.
Window rect_in(const Mem& mem, u64 lead) {
  return {mem, {lead, 1, 0}, mem.size / 20 - lead, 6 * (mem.size / 20 - lead)};
}

Window pixels_in(const Mem& mem, u64 lead) {
  return mem.is(Object::image) ? Window{mem, {lead, 2 - lead, 0}} : Window{mem.from(16 * lead)};
}

}  // namespace

void for_each_op(Test& t, Object::Kind kind, Callback<void(Op)> body) {
  for (size_t i = 0; i < count_of(op_facts); ++i) {
    const auto op = static_cast<Op>(i);
    if (kind_of(op) != kind || t.device.version < facts_of(op).since ||
        (op == Op::kernel && !offers(t, route_kernels)))
      continue;
    t.step("%s", op_name(op));
    t.separately([&] { body(op); });
  }
}

const char* op_name(Op op) { return facts_of(op).name; }

bool can_block(Op op) {
  return facts_of(op).to <= in_host || facts_of(op).from == in_host || op == Op::svm_copy;
}

Job::Job(Test& t, Op op, u64 size) : Job(t, op, size, [&](u64 bytes) { return buffer(t, bytes); }) {}

Job::Job(Test& t, Op op, u64 size, Callback<Mem(u64)> make_buffer) : t_(t), op_(op), pattern_(t.fresh()) {
  const OpFacts& facts = facts_of(op);
  if (facts.to == in_host || facts.from == in_host) size = min(size, largest_host(t));
  to = make(t, facts.to, size, make_buffer);
  from = make(t, facts.from, size, make_buffer);
  if (!unmaps(op)) return;
  mapping_ = map(t, middle(to, 48), CL_MAP_WRITE);
  store(t, mapping_);
}

List<Mem, 2> Job::operands() const {
  List<Mem, 2> list;
  for (const Mem& mem : {from, to}) {
    if (mem.object != nullptr && !mem.on_host() && !unmaps(op_)) list.add(mem);
  }
  return list;
}

void Job::run(const How& how) {
  if (!t_.ok()) return;
  const Mem target = middle(to, 48);
  const Mem source = middle(from, 83);
  const Vec3 extent = (to.object != nullptr && (to.is(Object::image) || from.object == nullptr) ? to : from)
                          .object->shape.extent;
  const Box box{{1, 1, 0}, {extent.x - 3, extent.y - 2, 1}};
  switch (op_) {
    case Op::write:
    case Op::read:
    case Op::copy:
    case Op::svm_copy: return copy(t_, target, source, how);
    case Op::write_rect:
    case Op::read_rect:
    case Op::copy_rect:
      return copy_rect(t_, rect_in(to, 3), rect_in(from, 8), {to.size / 20 - 21, 5, 3}, how);
    case Op::fill:
    case Op::svm_fill: return fill(t_, target, pattern_, 16, how);
    case Op::map:
    case Op::svm_map: mapping_ = map(t_, source, CL_MAP_READ, how); return;
    case Op::unmap:
    case Op::svm_unmap: return unmap(t_, mapping_, how);
    case Op::migrate:
    case Op::svm_migrate: return migrate(t_, to, 0, how);
    case Op::kernel: return copy_by_kernel(t_, target, source.part(0, min(source.size, 1000)), how);
    case Op::fill_image: return fill_pixels(t_, to, box, pattern_, how);
    case Op::map_image: mapping_ = map_pixels(t_, from, box, CL_MAP_READ, how); return;
    default: return copy_pixels(t_, pixels_in(to, 1), pixels_in(from, 2), box.region, how);
  }
}

void Job::conclude() {
  if (to.object != nullptr) return verify(t_, to);
  if (!t_.ok()) return;
  verify(t_, mapping_);
  unmap(t_, mapping_);
  finish(t_);
}

}  // namespace clmemtest
