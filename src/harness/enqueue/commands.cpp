#include "harness/enqueue/commands.hpp"

#include <cstring>

#include "harness/enqueue/submit.hpp"
#include "harness/objects/buffer.hpp"
#include "harness/objects/image.hpp"

namespace clmemtest {
namespace {

constexpr size_t largest_pattern = 256;  // twice the largest legal size, for tests of that error

u8* pattern_argument(const Command& command, const Pattern& pattern) {
  u8* bytes = command.keep_argument(largest_pattern);
  pattern.generate(0, {bytes, largest_pattern});
  return bytes;
}

}  // namespace

void copy(const Case& c, const Mem& to, const Mem& from, const EnqueueOptions& options) {
  const Kind& kind = to.on_host() || from.is(image_kind) ? from.kind() : to.kind();
  if (submit(c, options, [&](const Command& command) { return kind.copy(command, to, from); }))
    track_copy(c, to, from);
}

void copy_to_peer(const Case& c, const Mem& to, const Mem& from, const EnqueueOptions& options) {
  const bool done = submit(c, options, [&](const Command& command) {
    return command.enqueue(api.clEnqueueCopyBufferP2PAMD, from.handle(), to.handle(), narrow(from.offset),
                           narrow(to.offset), narrow(from.size));
  });
  if (done) track_copy(c, to, from);
}

void copy_rect(const Case& c, const Window& to, const Window& from, const Vec3& region,
               const EnqueueOptions& options) {
  if (submit(c, options, [&](const Command& command) { return enqueue_rect(command, to, from, region); }))
    track_rect(c, to, from, region);
}

void copy_pixels(const Case& c, const Window& to, const Window& from, const Vec3& region,
                 const EnqueueOptions& options) {
  if (submit(c, options, [&](const Command& command) { return enqueue_pixels(command, to, from, region); }))
    track_pixels(c, to, from, region);
}

void fill(const Case& c, const Mem& to, const Pattern& pattern, u32 pattern_size,
          const EnqueueOptions& options) {
  const bool done = submit(c, options, [&](const Command& command) {
    return to.kind().fill(command, to, pattern_argument(command, pattern), pattern_size);
  });
  if (!done) return;
  track(c, to, {pattern, 0, pattern_size});
  mark_written(c, to, Path::copy);
}

void fill_pixels(const Case& c, const Mem& image, const Box& box, const Pattern& pattern,
                 const EnqueueOptions& options) {
  const Format& format = image.object->format;
  const bool done = submit(c, options, [&](const Command& command) {
    u8* given = pattern_argument(command, pattern);
    const cl_uint4 colour = format.colour_of(given);
    memcpy(given, &colour, sizeof colour);
    const size_t* origin = command.keep_argument(box.origin);
    return command.enqueue_or_record(api.clEnqueueFillImage, api.clCommandFillImageKHR, image.handle(), given,
                                     origin, command.keep_argument(box.region));
  });
  if (!done) return;
  for_each_row(image, box, [&](const Mem& row, u64, u64) {
    track(c, row, {pattern, 0, format.pixel_bytes});
  });
  mark_written(c, image, Path::copy);
}

void migrate(const Case& c, Span<const Mem> list, cl_mem_migration_flags flags,
             const EnqueueOptions& options) {
  const Kind& kind = list.size() != 0 ? list[0].kind() : buffer_kind;
  if (!submit(c, options, [&](const Command& command) { return kind.migrate(command, list, flags); })) return;
  for (const Mem& mem : list) {
    mark_written(c, mem, mem.object->write_path);
    // What happens to the rest of a sub-buffer's parent is not specified.
    if ((flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0) forget(c, mem.root());
  }
}

void migrate(const Case& c, const Mem& mem, cl_mem_migration_flags flags, const EnqueueOptions& options) {
  migrate(c, {&mem, 1}, flags, options);
}

}  // namespace clmemtest
