#include "harness/routes.hpp"

#include "harness/commands.hpp"
#include "harness/create.hpp"
#include "harness/diagnosis.hpp"
#include "harness/events.hpp"
#include "harness/launch.hpp"
#include "harness/mapping.hpp"
#include "harness/sweep.hpp"

namespace clmemtest {
namespace {

// Above this size the kernels are the quicker way.
constexpr u64 large = 2 * MiB;

bool kernel_can(const Test& t, const Mem& mem, bool writing) {
  if (mem.has_flag(writing ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)) return false;
  if (!mem.is(Object::image)) return offers(t, route_kernels);
  return sweepable(mem, {}) && offers(t, kernel_set(writing ? KernelId::image_fill : KernelId::image_check));
}

Route other_route(const Test& t, const Mem& mem, bool writing) {
  // The other routes of an image have tests of their own, and a fault in one would fail all the rest.
  if (mem.is(Object::image)) return Route::transfer;
  const Route came_by = writing ? Route::copy : mem.object->came_by;
  if (mem.size > large && came_by != Route::kernel && kernel_can(t, mem, writing)) return Route::kernel;
  return came_by == Route::transfer ? Route::copy : Route::transfer;
}

void for_each_piece(Test& t, const Mem& mem, u64 limit, Callback<void(const Mem&)> visit) {
  for (Mem rest = mem; rest.size != 0 && t.ok();) {
    const Mem piece = first_piece(rest, limit);
    visit(piece);
    rest = rest.from(piece.size);
  }
}

// One piece at a time between host memory and an object. Nothing is tracked.
class Ferry {
 public:
  Ferry(Test& t, const Mem& mem, Route route)
      : t_(t), route_(route), staging_(blank_host(t, min(mem.size, t.chunk()))) {
    if (route != Route::copy && route != Route::kernel) return;
    const bool shared = mem.is(Object::svm) && route == Route::copy;
    scratch_ = shared ? blank_svm(t, staging_.size, CL_MEM_READ_WRITE) : blank_buffer(t, staging_.size);
  }

  u64 capacity() const { return staging_.size; }

  void send(const Mem& piece, const Source& source) {
    const Mem staging = load(piece.size, source);
    if (scratch_.object != nullptr) copy(t_, scratch_, staging, untracked());
    move(piece, scratch_.object != nullptr ? scratch_.part(0, piece.size) : staging);
  }

  const u8* receive(const Mem& piece) {
    const Mem staging = load(piece.size, {t_.fresh()});
    if (scratch_.object == nullptr) {
      move(staging, piece);
    } else {
      copy(t_, scratch_, staging, untracked());
      move(scratch_, piece);
      copy(t_, staging, scratch_.part(0, piece.size), untracked());
    }
    audit_events(t_);
    return staging.pointer();
  }

 private:
  // At the end of the block, so that an overrun meets the guard bytes.
  Mem load(u64 size, const Source& source) {
    const Mem staging = staging_.part(round_down(staging_.size - size, 128), size);
    if (t_.ok()) source.generate({staging.pointer(), static_cast<size_t>(size)});
    return staging;
  }

  void move(const Mem& to, const Mem& from) {
    if (route_ == Route::rect) {
      const auto window = [](const Mem& mem) {
        return mem.on_host() ? Window{mem} : Window{mem.whole(), {mem.offset}};
      };
      return copy_rect(t_, window(to), window(from), {from.size, 1, 1}, untracked());
    }
    if (route_ != Route::kernel) return copy(t_, to, from, untracked());
    const Scope scope(t_);
    copy_by_kernel(t_, to, from, untracked());
    finish(t_);
  }

  Test& t_;
  Route route_;
  Mem staging_;
  Mem scratch_;
};

// Visits the stretches of `mem` where the host can touch them, by mapping if it must.
void touch(Test& t, const Mem& mem, Route route, cl_map_flags flags, Callback<void(u8*, const Mem&)> visit) {
  if (route == Route::direct) {
    if (!mem.on_host()) finish(t);
    if (t.ok()) for_each_stretch(mem, visit);
    return;
  }
  for_each_piece(t, mem, 64 * MiB, [&](const Mem& piece) {
    const Scope scope(t);
    const Mem mapping = map(t, piece, flags);
    audit_events(t);
    if (t.ok()) for_each_stretch(mapping, visit);
    unmap(t, mapping);
  });
}

void send(Test& t, const Mem& mem, Route route, const Source& source) {
  if (mem.size == 0) return;
  const Scope scope(t);
  Ferry ferry(t, mem, route);
  for_each_piece(t, mem, ferry.capacity(),
                 [&](const Mem& piece) { ferry.send(piece, source.advanced(piece.offset - mem.offset)); });
}

// The whole vectors of a range, if the kernels can take them; else nothing, at its end.
Mem interior(const Mem& mem, const Source& source) {
  const u64 head = min(mem.size, round_up(mem.offset, 16) - mem.offset);
  const Mem vectors = mem.part(head, round_down(mem.size - head, 16));
  return sweepable(vectors, source.advanced(head)) ? vectors : mem.from(mem.size);
}

// What the pattern kernels cannot take goes byte by byte through a kernel, unless there is too much of it.
Route route_for_rest(const Test& t, const Mem& rest, bool writing) {
  return rest.size <= large && !rest.is(Object::image) ? Route::kernel
                                                       : possible_route(t, rest, Route::transfer, writing);
}

void store_by_kernel(Test& t, const Mem& mem, const Source& source) {
  const Mem vectors = interior(mem, source);
  const u64 head = vectors.offset - mem.offset;
  if (vectors.size != 0) sweep_fill(t, vectors, source.advanced(head));
  for (const Mem rest : {mem.part(0, head), mem.from(head + vectors.size)}) {
    send(t, rest, route_for_rest(t, rest, true), source.advanced(rest.offset - mem.offset));
  }
}

Mismatch inspect_on_host(Test& t, const Mem& mem, Route route) {
  Mismatch result;
  fetch(t, mem, route, [&](const u8* data, const Mem& piece) {
    result.add(piece.object->content->compare(piece.position(), {data, static_cast<size_t>(piece.size)}));
    t.session.pulse.beat();
  });
  return result;
}

Mismatch inspect_by_kernel(Test& t, const Mem& mem) {
  Mismatch result;
  Mem rest = mem;
  const auto inspect_rest = [&](u64 size) {
    result.add(inspect_on_host(t, rest.part(0, size), route_for_rest(t, rest.part(0, size), false)));
    rest = rest.from(size);
  };
  mem.object->content->for_each(mem.position(), mem.size, [&](u64 position, u64 size, const Source& source) {
    const Mem range{mem.object, position - mem.object->base, size};
    const Mem vectors = interior(range, source);
    const bool worth_a_launch =
        vectors.size >= min(mem.size, 4 * KiB) && (!mem.is(Object::image) || vectors.size == mem.size);
    if (!worth_a_launch) return;
    inspect_rest(vectors.offset - rest.offset);
    result.add(sweep_check(t, vectors, source.advanced(vectors.offset - range.offset)));
    rest = rest.from(vectors.size);
  });
  inspect_rest(rest.size);
  return result;
}

}  // namespace

const char* route_name(Route route) {
  constexpr const char* names[] = {"transfer", "map", "copy", "rect", "kernel", "direct access", "any route"};
  return names[static_cast<size_t>(route)];
}

Route possible_route(const Test& t, const Mem& mem, Route route, bool writing) {
  if (mem.on_host()) return Route::direct;
  if (route == Route::other) route = other_route(t, mem, writing);
  if (route == Route::kernel && !kernel_can(t, mem, writing)) route = Route::transfer;
  if (route == Route::direct && !mem.has_flag(CL_MEM_SVM_FINE_GRAIN_BUFFER)) route = Route::map;
  if (route == Route::rect && !mem.is(Object::buffer)) route = Route::transfer;
  if (route == Route::copy && mem.is(Object::svm) && !t.device.has(svm_coarse)) route = Route::transfer;
  const bool host_barred =
      mem.has_flag(CL_MEM_HOST_NO_ACCESS | (writing ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY));
  return host_barred && route != Route::kernel ? Route::copy : route;
}

void store(Test& t, const Mem& mem, Route route) {
  const Object& pixels = mem.is(Object::mapping) && t.ok() ? *mem.object->parent : *mem.object;
  store(t, mem, route, {t.fresh(pixels.format.mask()), mem.offset});
}

void store(Test& t, const Mem& mem, Route route, const Source& source) {
  if (!t.ok()) return;
  route = possible_route(t, mem, route, true);
  if (!mem.is(Object::host))
    t.call("store %llu bytes in %s by %s", mem.size, mem.name().c_str(), route_name(route));
  const Test::Compound compound(t);
  if (route == Route::direct || route == Route::map) {
    touch(t, mem, route, CL_MAP_WRITE, [&](u8* data, const Mem& stretch) {
      const Source own = source.advanced(stretch.position() - mem.position());
      own.generate({data, static_cast<size_t>(stretch.size)});
      track(t, stretch, own);
    });
  } else {
    route == Route::kernel ? store_by_kernel(t, mem, source) : send(t, mem, route, source);
    track(t, mem, source);
  }
  mem.object->came_by = route;
}

void fetch(Test& t, const Mem& mem, Route route, Callback<void(const u8*, const Mem&)> look) {
  if (mem.size == 0) return;
  const Test::Compound compound(t);
  if (route == Route::direct || route == Route::map) return touch(t, mem, route, CL_MAP_READ, look);
  const Scope scope(t);
  Ferry ferry(t, mem, route);
  for_each_piece(t, mem, ferry.capacity(), [&](const Mem& piece) {
    const u8* data = ferry.receive(piece);
    if (t.ok()) look(data, piece);
  });
}

Mismatch inspect(Test& t, const Mem& mem, Route route) {
  return route == Route::kernel ? inspect_by_kernel(t, mem) : inspect_on_host(t, mem, route);
}

void verify(Test& t, const Mem& mem, Route route) {
  if (!t.ok()) return;
  route = possible_route(t, mem, route, false);
  t.call("check %llu bytes of %s by %s", mem.size, mem.name().c_str(), route_name(route));
  judge(t, mem, route, inspect(t, mem, route));
  check_guards(t, mem);
}

}  // namespace clmemtest
