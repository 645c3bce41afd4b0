#include "harness/commands.hpp"

#include <cstring>

#include "harness/issue.hpp"

namespace clmemtest {
namespace {

// A fill's pattern, which the caller may reuse once the call returns. So it is spoiled at once.
class FillPattern : Unique {
 public:
  FillPattern() { memset(bytes_, 0, sizeof bytes_); }
  ~FillPattern() {
    for (volatile u8& byte : bytes_) byte = static_cast<u8>(~byte);
  }
  Span<u8> bytes() { return bytes_; }
  const void* get() const { return bytes_; }

 private:
  alignas(128) u8 bytes_[256];
};

bool copy_svm(Test& t, const Mem& to, const Mem& from, const Phrase& text, const How& how) {
  void* target = to.pointer();
  const void* source = from.pointer();
  if (how.recording != nullptr)
    return record_command(t, how, "SVMMemcpy", text, target, source, t.narrow(from.size));
  return issue(t, how, "SVMMemcpy", text, api.clEnqueueSVMMemcpy, blocks(how), target, source,
               t.narrow(from.size));
}

Phrase copy_text(const char* to, const char* from, const Word& amount, bool may_block, const How& how) {
  Phrase text("%s <- %s, %s", to, from, amount.c_str());
  return may_block && !how.blocking ? text.add(", non-blocking") : text;
}

Phrase copy_text(const Mem& to, const Mem& from, const How& how) {
  return copy_text(to.name().c_str(), from.name().c_str(), Word("%llu bytes", from.size),
                   !to.is(Object::buffer) || from.on_host(), how);
}

Phrase copy_text(const Window& to, const Window& from, const Vec3& region, const How& how) {
  return copy_text(to.name().c_str(), from.name().c_str(), Word("region %s", vec_text(region).c_str()),
                   to.mem.on_host() || from.mem.on_host(), how);
}

Window window_of(const Mem& mem) {
  return mem.is(Object::image) ? Window{mem.whole(), box_of(mem).origin} : Window{mem};
}

}  // namespace

void copy(Test& t, const Mem& to, const Mem& from, const How& how) {
  if (!t.ok()) return;

  if (to.is(Object::image) || from.is(Object::image)) {
    return copy_pixels(t, window_of(to), window_of(from),
                       box_of(to.is(Object::image) ? to.part(0, from.size) : from).region, how);
  }
  const Phrase text = copy_text(to, from, how);
  const size_t to_offset = t.narrow(to.offset);
  const size_t from_offset = t.narrow(from.offset);
  const size_t size = t.narrow(from.size);
  bool done = false;
  if (to.is(Object::svm) || from.is(Object::svm)) {
    done = copy_svm(t, to, from, text, how);
  } else if (from.on_host()) {
    done = issue(t, how, "WriteBuffer", text, api.clEnqueueWriteBuffer, to.handle(), blocks(how), to_offset,
                 size, from.pointer());
  } else if (to.on_host()) {
    done = issue(t, how, "ReadBuffer", text, api.clEnqueueReadBuffer, from.handle(), blocks(how), from_offset,
                 size, to.pointer());
  } else {
    done = issue_or_record(t, how, "CopyBuffer", text, api.clEnqueueCopyBuffer, from.handle(), to.handle(),
                           from_offset, to_offset, size);
  }
  if (done) track_copy(t, to, from);
}

void copy_to_peer(Test& t, const Mem& to, const Mem& from, const How& how) {
  if (issue(t, how, "CopyBufferP2PAMD", copy_text(to, from, how), api.clEnqueueCopyBufferP2PAMD,
            from.handle(), to.handle(), t.narrow(from.offset), t.narrow(to.offset), t.narrow(from.size))) {
    track_copy(t, to, from);
  }
}

void copy_rect(Test& t, const Window& to, const Window& from, const Vec3& region, const How& how) {
  const Phrase text = copy_text(to, from, region, how);
  const Sizes to_origin(t, to.origin);
  const Sizes from_origin(t, from.origin);
  const Sizes size(t, region);
  const size_t to_row = t.narrow(to.row_pitch);
  const size_t to_slice = t.narrow(to.slice_pitch);
  const size_t from_row = t.narrow(from.row_pitch);
  const size_t from_slice = t.narrow(from.slice_pitch);
  bool done = false;
  if (from.mem.on_host()) {
    done = issue(t, how, "WriteBufferRect", text, api.clEnqueueWriteBufferRect, to.mem.handle(), blocks(how),
                 to_origin.get(), from_origin.get(), size.get(), to_row, to_slice, from_row, from_slice,
                 from.mem.pointer());
  } else if (to.mem.on_host()) {
    done = issue(t, how, "ReadBufferRect", text, api.clEnqueueReadBufferRect, from.mem.handle(), blocks(how),
                 from_origin.get(), to_origin.get(), size.get(), from_row, from_slice, to_row, to_slice,
                 to.mem.pointer());
  } else {
    done = issue_or_record(t, how, "CopyBufferRect", text, api.clEnqueueCopyBufferRect, from.mem.handle(),
                           to.mem.handle(), from_origin.get(), to_origin.get(), size.get(), from_row,
                           from_slice, to_row, to_slice);
  }
  if (done) track_rect(t, to, from, region);
}

void copy_pixels(Test& t, const Window& to, const Window& from, const Vec3& region, const How& how) {
  const Phrase text = copy_text(to, from, region, how);
  const Sizes to_origin(t, to.origin);
  const Sizes from_origin(t, from.origin);
  const Sizes size(t, region);
  cl_mem target = to.mem.handle();
  cl_mem source = from.mem.handle();
  bool done = false;
  if (from.mem.on_host()) {
    done = issue(t, how, "WriteImage", text, api.clEnqueueWriteImage, target, blocks(how), to_origin.get(),
                 size.get(), t.narrow(from.row_pitch), t.narrow(from.slice_pitch), from.mem.pointer());
  } else if (to.mem.on_host()) {
    done = issue(t, how, "ReadImage", text, api.clEnqueueReadImage, source, blocks(how), from_origin.get(),
                 size.get(), t.narrow(to.row_pitch), t.narrow(to.slice_pitch), to.mem.pointer());
  } else if (from.mem.is(Object::buffer)) {
    done = issue_or_record(t, how, "CopyBufferToImage", text, api.clEnqueueCopyBufferToImage, source, target,
                           t.narrow(from.mem.offset), to_origin.get(), size.get());
  } else if (to.mem.is(Object::buffer)) {
    done = issue_or_record(t, how, "CopyImageToBuffer", text, api.clEnqueueCopyImageToBuffer, source, target,
                           from_origin.get(), size.get(), t.narrow(to.mem.offset));
  } else {
    done = issue_or_record(t, how, "CopyImage", text, api.clEnqueueCopyImage, source, target,
                           from_origin.get(), to_origin.get(), size.get());
  }
  if (done) track_pixels(t, to, from, region);
}

void fill(Test& t, const Mem& to, const Pattern& pattern, u32 pattern_size, const How& how) {
  FillPattern given;
  pattern.generate(0, given.bytes());
  const Phrase text("%s, %llu bytes, pattern of %u", to.name().c_str(), to.size, pattern_size);
  const bool done = to.is(Object::svm) ? issue_or_record(t, how, "SVMMemFill", text, api.clEnqueueSVMMemFill,
                                                         static_cast<void*>(to.pointer()), given.get(),
                                                         size_t{pattern_size}, t.narrow(to.size))
                                       : issue_or_record(t, how, "FillBuffer", text, api.clEnqueueFillBuffer,
                                                         to.handle(), given.get(), size_t{pattern_size},
                                                         t.narrow(to.offset), t.narrow(to.size));
  if (!done) return;
  track(t, to, {pattern, 0, pattern_size});
  to.object->came_by = Route::copy;
}

void fill_pixels(Test& t, const Mem& image, const Box& box, const Pattern& pattern, const How& how) {
  if (!t.ok()) return;
  const Format& format = image.object->format;
  FillPattern given;
  pattern.generate(0, given.bytes());
  const cl_uint4 colour = format.colour_of(given.bytes().begin());
  memcpy(given.bytes().begin(), &colour, sizeof colour);
  const Phrase text("%s, region %s, colour %#x %#x %#x %#x", Window{image, box.origin}.name().c_str(),
                    vec_text(box.region).c_str(), colour.s[0], colour.s[1], colour.s[2], colour.s[3]);
  if (!issue_or_record(t, how, "FillImage", text, api.clEnqueueFillImage, image.handle(), given.get(),
                       Sizes(t, box.origin).get(), Sizes(t, box.region).get())) {
    return;
  }
  for_each_row(image, box, [&](const Mem& row, u64, u64) {
    track(t, row, {pattern, 0, format.pixel_bytes});
  });
  image.object->came_by = Route::copy;
}

void migrate(Test& t, Span<const Mem> list, cl_mem_migration_flags flags, const How& how) {
  List<cl_mem, 64> handles;
  List<const void*, 64> pointers;
  List<size_t, 64> sizes;
  Phrase text("flags %llu", static_cast<u64>(flags));
  for (const Mem& mem : list) {
    handles.add(mem.handle());
    pointers.add(mem.pointer());
    sizes.add(t.narrow(mem.size));
    text.add(", %s", mem.name().c_str());
  }
  const auto count = static_cast<cl_uint>(handles.size());
  const bool done = count != 0 && list[0].is(Object::svm)
                        ? issue(t, how, "SVMMigrateMem", text, api.clEnqueueSVMMigrateMem, count,
                                pointers.begin(), sizes.begin(), flags)
                        : issue(t, how, "MigrateMemObjects", text, api.clEnqueueMigrateMemObjects, count,
                                handles.begin(), flags);
  if (!done || (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0) return;
  // What happens to the rest of a sub-buffer's parent is not specified.
  for (const Mem& mem : list) forget(t, mem.root());
}

void migrate(Test& t, const Mem& mem, cl_mem_migration_flags flags, const How& how) {
  migrate(t, {&mem, 1}, flags, how);
}

}  // namespace clmemtest
