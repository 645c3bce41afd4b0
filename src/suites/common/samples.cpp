#include "suites/common/samples.hpp"

#include "harness/objects/svm.hpp"

namespace clmemtest {
namespace {

enum OperandKind : u8 { none, in_host, in_buffer, in_image, in_svm };

// In the order of the enum Op.
constexpr struct OpInfo {
  const char* name;
  OperandKind to;
  OperandKind from;
  u32 since;  // the OpenCL version that has the command
} op_infos[] = {
    {"write", in_buffer, in_host, 100},
    {"read", in_host, in_buffer, 100},
    {"copy", in_buffer, in_buffer, 100},
    {"write_rect", in_buffer, in_host, 110},
    {"read_rect", in_host, in_buffer, 110},
    {"copy_rect", in_buffer, in_buffer, 110},
    {"fill", in_buffer, none, 120},
    {"map", none, in_buffer, 100},
    {"unmap", in_buffer, none, 100},
    {"migrate", in_buffer, none, 120},
    {"kernel", in_buffer, in_buffer, 100},
    {"write_image", in_image, in_host, 100},
    {"read_image", in_host, in_image, 100},
    {"copy_image", in_image, in_image, 100},
    {"fill_image", in_image, none, 120},
    {"image_to_buffer", in_buffer, in_image, 100},
    {"buffer_to_image", in_image, in_buffer, 100},
    {"map_image", none, in_image, 100},
    {"svm_copy", in_svm, in_svm, 200},
    {"svm_fill", in_svm, none, 200},
    {"svm_map", none, in_svm, 200},
    {"svm_unmap", in_svm, none, 200},
    {"svm_migrate", in_svm, none, 210},
};

const OpInfo& info_of(Op op) { return op_infos[static_cast<size_t>(op)]; }

Operands kind_of(Op op) {
  return op >= Op::svm_copy ? Operands::svm : op >= Op::write_image ? Operands::images : Operands::buffers;
}

bool unmaps(Op op) { return op == Op::unmap || op == Op::svm_unmap; }

Mem make_operand(const Case& c, OperandKind kind, u64 size, Callback<Mem(u64)> make_buffer) {
  const u64 width = size < MiB ? 24 : 1024;
  switch (kind) {
    case in_host: return host(c, size);
    case in_buffer: return make_buffer(size);
    case in_image:
      return image(c, format_of(CL_RGBA, CL_UNSIGNED_INT32),
                   {CL_MEM_OBJECT_IMAGE2D, {width, min(size / 16 / width, 2048), 1}});
    case in_svm: return filled(c, blank_svm(c, size));
    default: return {};
  }
}

Mem middle(const Mem& mem, u64 offset) {
  return mem.object != nullptr ? mem.part(offset, round_down(mem.size - 256, 16)) : mem;
}

// A window with room for three slices of five rows, with padding after each row and slice.
Window rect_in(const Mem& mem, u64 offset) {
  return {mem, {offset, 1, 0}, mem.size / 20 - offset, 6 * (mem.size / 20 - offset)};
}

Window pixels_in(const Mem& mem, u64 offset, bool has_offset) {
  return mem.is(image_kind) ? Window{mem, {offset, 2 - offset, 0}}
                            : Window{mem.from(has_offset ? 16 * offset : 0)};
}

}  // namespace

void for_each_op(Test& test, Operands kind, Callback<void(Op)> visit) {
  Line ignored;
  const bool has_kernels = test.context.programs.offers(kernels::paths, ignored);
  for (size_t i = 0; i < count_of(op_infos); ++i) {
    const auto op = static_cast<Op>(i);
    if (kind_of(op) == kind && test.device.version >= info_of(op).since && (op != Op::kernel || has_kernels))
      visit(op);
  }
}

void for_each_op_case(Test& test, Operands kind, Callback<void(const Case&, Op)> body) {
  for_each_op(test, kind, [&](Op op) {
    run_case(test, {"%s", op_name(op)}, [&](const Case& c) { body(c, op); });
  });
}

const char* op_name(Op op) { return info_of(op).name; }

bool can_block(Op op) {
  return info_of(op).to <= in_host || info_of(op).from == in_host || op == Op::svm_copy;
}

SampleCommand::SampleCommand(const Case& c, Op op, u64 size)
    : SampleCommand(c, op, size, [&](u64 bytes) { return buffer(c, bytes); }) {}

SampleCommand::SampleCommand(const Case& c, Op op, u64 size, Callback<Mem(u64)> make_buffer)
    : op_(op), pattern_(c.new_pattern()) {
  const OpInfo& info = info_of(op);
  if (info.to == in_host || info.from == in_host) size = min(size, c.budget.largest_host());
  to = make_operand(c, info.to, size, make_buffer);
  from = make_operand(c, info.from, size, make_buffer);
  if (!unmaps(op)) return;
  mapping_ = map(c, middle(to, 48), CL_MAP_WRITE);
  store(c, mapping_);
}

List<Mem, 2> SampleCommand::operands() const {
  List<Mem, 2> list;
  for (const Mem& mem : {from, to}) {
    if (mem.object != nullptr && !mem.on_host() && !unmaps(op_)) list.add(mem);
  }
  return list;
}

void SampleCommand::run(const Case& c, const EnqueueOptions& options) {
  if (!c.ok()) return;
  const Mem target = middle(to, 48);
  const Mem source = middle(from, 83);
  const Vec3 extent = (to.object != nullptr && (to.is(image_kind) || from.object == nullptr) ? to : from)
                          .object->shape.extent;
  const Box box{{1, 1, 0}, {extent.x - 3, extent.y - 2, 1}};
  switch (op_) {
    case Op::write:
    case Op::read:
    case Op::copy:
    case Op::svm_copy: return copy(c, target, source, options);
    case Op::write_rect:
    case Op::read_rect:
    case Op::copy_rect:
      return copy_rect(c, rect_in(to, 3), rect_in(from, 8), {to.size / 20 - 21, 5, 3}, options);
    case Op::fill:
    case Op::svm_fill: return fill(c, target, pattern_, 16, options);
    case Op::map:
    case Op::svm_map: mapping_ = map(c, source, CL_MAP_READ, options); return;
    case Op::unmap:
    case Op::svm_unmap: return unmap(c, mapping_, options);
    case Op::migrate:
    case Op::svm_migrate: return migrate(c, to, 0, options);
    case Op::kernel: return copy_by_kernel(c, target, source.part(0, min(source.size, 1000)), options);
    case Op::fill_image: return fill_pixels(c, to, box, pattern_, options);
    case Op::map_image: mapping_ = map_pixels(c, from, box, CL_MAP_READ, options); return;
    default:
      return copy_pixels(c, pixels_in(to, 1, has_buffer_offset), pixels_in(from, 2, has_buffer_offset),
                         box.region, options);
  }
}

void SampleCommand::verify_result(const Case& c) {
  if (to.object != nullptr) return verify(c, to);
  if (!c.ok()) return;
  verify(c, mapping_);
  unmap(c, mapping_);
  finish(c);
}

double seconds_to_run(const Case& c, Op op, Queue* queue) {
  const Case runner = c.on(queue != nullptr ? queue : c.queue);
  const auto once = [&] {
    const Scope scope(c);
    SampleCommand sample(c, op, 4 * KiB);
    // Waits for the event, because a clFinish that returns early after a clFlush is another test's subject.
    return seconds_to_run(runner, [&] {
      cl_event done = nullptr;
      sample.run(runner, non_blocking().signal(done));
      flush(runner);
      wait_for(runner, done);
    });
  };
  // The driver may compile something for the first command of a kind, so only the second run is timed.
  once();
  return once();
}

void reuse_arguments(const Case& c, Op op) {
  SampleCommand sample(c, op, 4 * KiB);
  Gate gate(c, seconds_to_run(c, op));
  gate.arm();
  // A crash from here on breaks our policy, and not the specification.
  if (c.ok()) c.verdict.report->rule = Rule::reused_arguments_survive;
  sample.run(c, non_blocking().after(gate.event()).reusing_arguments());
  gate.open();
  finish(c);
  sample.verify_result(c);
}

}  // namespace clmemtest
