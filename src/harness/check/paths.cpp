#include "harness/check/paths.hpp"

#include "harness/check/sweep.hpp"
#include "harness/enqueue/commands.hpp"
#include "harness/enqueue/events.hpp"
#include "harness/enqueue/kernel.hpp"
#include "harness/enqueue/kernel_commands.hpp"
#include "harness/enqueue/mapping.hpp"
#include "harness/objects/buffer.hpp"
#include "harness/objects/host.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

// Above this size, writing and checking with kernels is faster than transferring the data.
constexpr u64 large_size = 2 * MiB;

bool kernel_can(const Case& c, const Mem& mem, bool writing) {
  if (mem.has_flag(writing ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)) return false;
  if (!mem.is(image_kind)) return can_run(c, kernels::paths);
  return sweepable(mem, {}) && can_run(c, writing ? kernels::image_fill : kernels::image_check);
}

// Chooses the path for Path::other. Data is read by another path than it was written by, so that two mistakes
// of the driver cannot cancel each other.
Path other_path(const Case& c, const Mem& mem, bool writing) {
  // Images are always transferred. Their other paths have tests of their own, and a fault in one of those
  // should not fail every image test.
  if (mem.is(image_kind)) return Path::transfer;
  const Path write_path = writing ? Path::copy : mem.object->write_path;
  // Where the bulk work had to be limited, kernels are likely to be the slower path.
  if (mem.size > large_size && !c.test.settings.limits_bulk() && write_path != Path::kernel &&
      kernel_can(c, mem, writing))
    return Path::kernel;
  return write_path == Path::transfer ? Path::copy : Path::transfer;
}

void for_each_piece(const Case& c, const Mem& mem, u64 limit, Callback<void(const Mem&)> visit) {
  for (Mem rest = mem; rest.size != 0 && c.ok();) {
    const Mem piece = first_piece(rest, limit);
    visit(piece);
    rest = rest.from(piece.size);
  }
}

// Moves data between a block of host memory and an object, one piece at a time. It does not update the
// expected contents.
class Staging {
 public:
  Staging(const Case& c, const Mem& mem, Path path)
      : c_(c), path_(path), block_(blank_host(c, min(mem.size, c.budget.chunk()))) {
    if (path == Path::copy) scratch_ = mem.kind().scratch(c, block_.size);
    if (path == Path::kernel) scratch_ = blank_buffer(c, block_.size);
  }

  u64 capacity() const { return block_.size; }

  void send(const Mem& piece, const Source& source) {
    const Mem bytes = fill_block(piece.size, source);
    if (scratch_.object != nullptr) copy(c_, scratch_, bytes, untracked());
    move(piece, scratch_.object != nullptr ? scratch_.part(0, piece.size) : bytes);
  }

  // The host block and the scratch object are poisoned first, so that a read which does nothing is noticed.
  const u8* receive(const Mem& piece) {
    const Mem bytes = fill_block(piece.size, {c_.new_pattern()});
    if (scratch_.object == nullptr) {
      move(bytes, piece);
    } else {
      copy(c_, scratch_, bytes, untracked());
      move(scratch_, piece);
      const CallId reader = c_.verdict.suspect;
      copy(c_, bytes, scratch_.part(0, piece.size), untracked());
      c_.verdict.suspect = reader;
    }
    check_watched_events(c_);
    return bytes.pointer();
  }

 private:
  // Fills `size` bytes at the end of the block, so that a driver that overruns them hits the guard bytes.
  Mem fill_block(u64 size, const Source& source) {
    const Mem bytes = block_.part(round_down(block_.size - size, 128), size);
    if (c_.ok()) write_bytes(bytes.pointer(), size, source);
    return bytes;
  }

  void move(const Mem& to, const Mem& from) {
    if (path_ == Path::rect) {
      const auto window = [](const Mem& mem) {
        return mem.on_host() ? Window{mem} : Window{mem.whole(), {mem.offset}};
      };
      return copy_rect(c_, window(to), window(from), {from.size, 1, 1}, untracked());
    }
    if (path_ != Path::kernel) return copy(c_, to, from, untracked());
    const Scope scope(c_);
    copy_by_kernel(c_, to, from, untracked());
    finish(c_);
  }

  const Case& c_;
  Path path_;
  Mem block_;
  Mem scratch_;
};

// Visits the contiguous parts of `mem` at addresses where the host can access them. With Path::map it maps
// them for that.
void access_on_host(const Case& c, const Mem& mem, Path path, cl_map_flags flags,
                    Callback<void(u8*, const Mem&)> visit) {
  if (path == Path::direct) {
    if (!mem.on_host()) finish(c);
    if (c.ok()) for_each_host_range(mem, visit);
    return;
  }
  // XRT implements a fill with a map of its own. It loses the fill if another map of the same address is
  // enqueued while the fill is pending.
  if (c.device.keeps_host_copy) finish(c);
  for_each_piece(c, mem, 64 * MiB, [&](const Mem& piece) {
    const Scope scope(c);
    const Mem mapping = map(c, piece, flags);
    check_watched_events(c);
    if (c.ok()) for_each_host_range(mapping, visit);
    unmap(c, mapping);
    if (flags == CL_MAP_READ) c.verdict.suspect = mapping.object->written_by;
  });
}

void send(const Case& c, const Mem& mem, Path path, const Source& source) {
  if (mem.size == 0) return;
  const Scope scope(c);
  Staging staging(c, mem, path);
  for_each_piece(c, mem, staging.capacity(),
                 [&](const Mem& piece) { staging.send(piece, source.advanced(piece.offset - mem.offset)); });
}

// The part of a range that consists of aligned 16-byte vectors, which the pattern kernels work on. If they
// cannot handle it, the result is an empty range at the end of `mem`.
Mem vector_part(const Mem& mem, const Source& source) {
  const u64 head = min(mem.size, round_up(mem.offset, 16) - mem.offset);
  const Mem vectors = mem.part(head, round_down(mem.size - head, 16));
  return sweepable(vectors, source.advanced(head)) ? vectors : mem.from(mem.size);
}

// The path for what lies outside vector_part(). It goes through the kernel that copies bytes, unless it is
// too large for that.
Path path_for_rest(const Case& c, const Mem& rest, bool writing) {
  return rest.size <= large_size && !rest.is(image_kind) ? Path::kernel
                                                         : possible_path(c, rest, Path::transfer, writing);
}

void store_by_kernel(const Case& c, const Mem& mem, const Source& source) {
  const Mem vectors = vector_part(mem, source);
  const u64 head = vectors.offset - mem.offset;
  if (vectors.size != 0) sweep_fill(c, vectors, source.advanced(head));
  for (const Mem rest : {mem.part(0, head), mem.from(head + vectors.size)}) {
    send(c, rest, path_for_rest(c, rest, true), source.advanced(rest.offset - mem.offset));
  }
}

void store_by(const Case& c, const Mem& mem, Path path, const Source& source) {
  if (path == Path::direct || path == Path::map) {
    return access_on_host(c, mem, path, CL_MAP_WRITE, [&](u8* data, const Mem& part) {
      const Source own = source.advanced(part.position() - mem.position());
      write_bytes(data, part.size, own);
      track(c, part, own);
    });
  }
  if (path == Path::kernel) {
    store_by_kernel(c, mem, source);
  } else {
    send(c, mem, path, source);
  }
  track(c, mem, source);
}

Mismatch inspect_on_host(const Case& c, const Mem& mem, Path path) {
  Mismatch result;
  fetch(c, mem, path, [&](const u8* data, const Mem& piece) {
    piece.object->content->for_each(
        piece.position(), piece.size, [&](u64 position, u64 size, const Source& source) {
          result.add(compare_bytes(data + (position - piece.position()), size, source, position));
        });
    c.test.session.worker_status.heartbeat();
  });
  return result;
}

Mismatch inspect_by_kernel(const Case& c, const Mem& mem) {
  Mismatch result;
  Mem rest = mem;
  const auto inspect_rest = [&](u64 size) {
    result.add(inspect_on_host(c, rest.part(0, size), path_for_rest(c, rest.part(0, size), false)));
    rest = rest.from(size);
  };
  mem.object->content->for_each(mem.position(), mem.size, [&](u64 position, u64 size, const Source& source) {
    const Mem range{mem.object, position - mem.object->base, size};
    const Mem vectors = vector_part(range, source);
    const bool worth_a_launch =
        vectors.size >= min(mem.size, 4 * KiB) && (!mem.is(image_kind) || vectors.size == mem.size);
    if (!worth_a_launch) return;
    inspect_rest(vectors.offset - rest.offset);
    result.add(sweep_check(c, vectors, source.advanced(vectors.offset - range.offset)));
    rest = rest.from(vectors.size);
  });
  inspect_rest(rest.size);
  return result;
}

}  // namespace

const char* path_name(Path path) {
  static constexpr const char* names[] = {"transfer", "map", "copy", "rect", "kernel", "direct", "any"};
  return names[static_cast<size_t>(path)];
}

Path possible_path(const Case& c, const Mem& mem, Path path, bool writing) {
  if (mem.on_host()) return Path::direct;
  if (path == Path::other) path = other_path(c, mem, writing);
  if (path == Path::kernel && !kernel_can(c, mem, writing)) path = Path::transfer;
  if (path == Path::direct && !mem.object->host_accessible) path = Path::map;
  if (path == Path::map && (mem.kind().map == nullptr || mem.object->in_arena))
    path = mem.object->host_accessible ? Path::direct : Path::transfer;
  if (path == Path::rect && (!mem.is(buffer_kind) || c.device.version < 110)) path = Path::transfer;
  const bool host_barred =
      mem.has_flag(CL_MEM_HOST_NO_ACCESS | (writing ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY));
  return host_barred && path != Path::kernel ? Path::copy : path;
}

Path on_allowed_path(const Case& c, const Mem& mem, Path path, bool writing, Callback<void(Path)> use) {
  const Path preferred = possible_path(c, mem, path, writing);
  const auto works = [&](Path candidate) { return c.try_unless_excluded([&] { use(candidate); }); };
  if (path == Path::other || c.is_random_sequence()) {
    if (works(preferred)) return preferred;
    for (const Path alternative : {Path::transfer, Path::map, Path::copy, Path::kernel}) {
      const Path candidate = possible_path(c, mem, alternative, writing);
      if (candidate != preferred && works(candidate)) return candidate;
    }
  }
  // There is no way around, so an excluded call stops the case here.
  use(preferred);
  return preferred;
}

void store(const Case& c, const Mem& mem, Path path) {
  const Object& pixels = mem.is(mapping_kind) && c.ok() ? *mem.object->parent : *mem.object;
  store(c, mem, path, {c.new_pattern(pixels.format.mask()), mem.offset});
}

void store(const Case& c, const Mem& mem, Path path, const Source& source) {
  if (!c.ok()) return;
  path = on_allowed_path(c, mem, path, true, [&](Path taken) { store_by(c, mem, taken, source); });
  // What the host stores in a mapping reaches the object with the unmap, which is then marked as the writer.
  if (!mem.is(mapping_kind)) mark_written(c, mem, path);
}

void fetch(const Case& c, const Mem& mem, Path path, Callback<void(const u8*, const Mem&)> look) {
  if (mem.size == 0) return;
  if (path == Path::direct || path == Path::map) return access_on_host(c, mem, path, CL_MAP_READ, look);
  const Scope scope(c);
  Staging staging(c, mem, path);
  for_each_piece(c, mem, staging.capacity(), [&](const Mem& piece) {
    const u8* data = staging.receive(piece);
    if (c.ok()) look(data, piece);
  });
}

Mismatch inspect(const Case& c, const Mem& mem, Path path) {
  return path == Path::kernel ? inspect_by_kernel(c, mem) : inspect_on_host(c, mem, path);
}

}  // namespace clmemtest
