#include "harness/diagnosis.hpp"

#include <cstring>

#include "harness/events.hpp"
#include "harness/routes.hpp"

namespace clmemtest {
namespace {

// The 16 aligned bytes, or the pixel, around an offset.
Mem surroundings(const Mem& mem, u64 offset) {
  const u64 unit = mem.is(Object::image) ? mem.object->format.pixel_bytes : 16;
  const u64 begin = max(mem.offset, round_down(offset, unit));
  return {mem.object, begin, min(mem.offset + mem.size, round_down(offset, unit) + unit) - begin};
}

const char* second_opinion(Test& t, const Mem& mem, Route route, const Mismatch& first) {
  Mismatch second;
  if (!t.passes_quietly([&] { second = inspect(t, mem, route); })) return "fails";
  if (second.wrong == 0) return "finds the right data";
  return second.first == first.first && second.got == first.got ? "agrees" : "finds other wrong data";
}

// Patterns can be run backwards, so wrong bytes may tell where they came from.
void trace(Test& t, const Mem& mem, u64 offset, Route route) {
  u8 got[12] = {};
  const Mem window{mem.object, offset, sizeof got};
  if (mem.is(Object::image) || offset + sizeof got > mem.offset + mem.size) return;
  if (!t.passes_quietly([&] {
        fetch(t, window, route, [&](const u8* data, const Mem&) { memcpy(got, data, sizeof got); });
      }))
    return;
  Source expected;
  mem.object->content->for_each(window.position(), 1,
                                [&](u64, u64, const Source& source) { expected = source; });
  for (size_t shift = 0; shift < 4; ++shift) {
    u32 words[2] = {};
    memcpy(words, got + shift, sizeof words);
    const u64 index = expected.pattern.index_of(words[0], expected.offset / Pattern::lap_bytes);
    const u64 home = index * 4 - shift;
    if (words[0] != words[1] && home != expected.offset && expected.pattern.word(index) == words[0] &&
        expected.pattern.word(index + 1) == words[1]) {
      const bool later = home > expected.offset;
      return t.explain("the bytes found there belong %llu bytes %s",
                       later ? home - expected.offset : expected.offset - home, later ? "later" : "earlier");
    }
    if (home != expected.offset && t.made(words[0], words[1]))
      return t.explain("the bytes found there are other data of this test: stale, or another object's");
  }
}

}  // namespace

void judge(Test& t, const Mem& mem, Route route, const Mismatch& mismatch, bool intact) {
  t.checks += mismatch.compared;
  if (mismatch.wrong != 0) audit_events(t);
  if (mismatch.wrong == 0 || !t.ok()) return;
  // Positions in a mapped image are those of the image.
  const bool mapped_image = mem.is(Object::mapping) && mem.object->parent->kind == Object::image;
  const Mem subject = mapped_image ? Mem{mem.object->parent} : mem;
  const u64 offset = mismatch.first - subject.object->base;
  Word pixel;
  t.mismatch = mismatch;
  t.mismatch.first = offset;
  if (subject.is(Object::image))
    pixel.add(", pixel %s", vec_text(box_of({subject.object, offset, 0}).origin).c_str());
  t.fail(
      "wrong data in %s, read by %s: first at offset %llu%s: expected 0x%02x, got 0x%02x; %llu of %llu bytes "
      "differ; bad bits 0x%08x",
      subject.description().c_str(), mapped_image ? "map" : route_name(route), offset, pixel.c_str(),
      mismatch.expected, mismatch.got, mismatch.wrong, mismatch.compared, mismatch.bits);
  if (!intact || t.quiet()) return;

  const Mem around = mapped_image ? mem : surroundings(mem, offset);
  Line opinions("a second read %s", second_opinion(t, around, route, mismatch));
  const Route other =
      possible_route(t, around, route == Route::transfer ? Route::copy : Route::transfer, false);
  if (other != route)
    opinions.add("; one by %s %s", route_name(other), second_opinion(t, around, other, mismatch));
  t.explain("%s", opinions.c_str());
  if (!mapped_image) trace(t, mem, offset, route);
}

}  // namespace clmemtest
