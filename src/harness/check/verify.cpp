#include "harness/check/verify.hpp"

#include <cstring>

#include "harness/objects/host.hpp"
#include "harness/objects/results.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

// The 16 aligned bytes, or the pixel, around an offset.
Mem surroundings(const Mem& mem, u64 offset) {
  const u64 unit = mem.is(image_kind) ? mem.object->format.pixel_bytes : 16;
  const u64 begin = max(mem.offset, round_down(offset, unit));
  return {mem.object, begin, min(mem.offset + mem.size, round_down(offset, unit) + unit) - begin};
}

// What reading wrong data a second time shows.
enum Reread { fails, is_ruled_out, finds_right_data, agrees, finds_other_data };
constexpr const char* reread_texts[] = {"fails", "is ruled out", "finds the right data", "agrees",
                                        "finds other wrong data"};

// Returns the state in which `body` has left a verdict of its own.
Verdict::State run_quietly(const Case& c, Callback<void(const Case&)> body) {
  c.stop_if_excluded();
  const TimingDependent no_part_of_the_case;
  Verdict verdict;
  const Case quiet(c.test, verdict, c.data, c.queue);
  CaseReport* const failure = c.failed() ? c.verdict.report : nullptr;
  if (failure != nullptr) failure->diagnosing = true;
  {
    const Scope scope(quiet);
    body(quiet);
  }
  quiet.stop_if_excluded();
  if (failure != nullptr) failure->diagnosing = false;
  // A running case must not draw conclusions about the driver from a probe that was ruled out.
  if (c.ok() && verdict.state == Verdict::excluded) {
    c.verdict.state = Verdict::excluded;
    c.verdict.reason = verdict.reason;
  }
  return verdict.state;
}

Reread read_again(const Case& c, const Mem& mem, Path path, const Mismatch& first) {
  Mismatch second;
  const Verdict::State state = run_quietly(c, [&](const Case& quiet) { second = inspect(quiet, mem, path); });
  if (state != Verdict::running) return state == Verdict::excluded ? is_ruled_out : fails;
  if (second.wrong == 0) return finds_right_data;
  return second.first == first.first && second.got == first.got ? agrees : finds_other_data;
}

// Explains where wrong bytes came from, if it can. A pattern is invertible, so two words are enough to find
// their original offset, or to recognize other data of this case.
void find_origin(const Case& c, const Mem& mem, u64 offset, Path path) {
  u8 got[12] = {};
  const Mem window{mem.object, offset, sizeof got};
  if (mem.is(image_kind) || offset + sizeof got > mem.offset + mem.size) return;
  if (!passes_quietly(c, [&](const Case& quiet) {
        fetch(quiet, window, path, [&](const u8* data, const Mem&) { memcpy(got, data, sizeof got); });
      }))
    return;
  Source expected;
  mem.object->content->for_each(window.position(), 1,
                                [&](u64, u64, const Source& source) { expected = source; });
  for (size_t shift = 0; shift < 4; ++shift) {
    u32 words[2] = {};
    memcpy(words, got + shift, sizeof words);
    const u64 index = expected.pattern.index_of(words[0], expected.offset / Pattern::lap_bytes);
    const u64 origin = index * 4 - shift;
    if (words[0] != words[1] && origin != expected.offset && expected.pattern.word(index) == words[0] &&
        expected.pattern.word(index + 1) == words[1]) {
      const bool later = origin > expected.offset;
      return c.explain("the bytes found there belong %llu bytes %s",
                       later ? origin - expected.offset : expected.offset - origin,
                       later ? "later" : "earlier");
    }
    if (origin != expected.offset && c.data.is_from_recent_pattern(words[0], words[1]))
      return c.explain("the bytes found there are other data of this case: stale, or another object's");
  }
}

}  // namespace

void verify(const Case& c, const Mem& mem, Path path, Unknown unknown) {
  if (!c.ok()) return;
  if (mem.is(mapping_kind)) c.verdict.suspect = mem.object->written_by;
  Mismatch mismatch;
  path = on_allowed_path(c, mem, path, false, [&](Path taken) {
    mismatch = inspect(c, mem, taken);
    // Wrong bytes count even if the rest could not be read by this path.
    if (mismatch.wrong != 0) c.resume_after_exclusion();
  });
  if (mismatch.compared != mem.size && mismatch.wrong == 0 && unknown == Unknown::is_a_mistake) {
    c.fail(Rule::test_can_run, "the test knows only %llu of the %llu bytes that it checks in %s",
           mismatch.compared, mem.size, mem.description().c_str());
  }
  conclude_comparison(c, mem, path, mismatch);
  check_guards(c, mem);
}

void conclude_comparison(const Case& c, const Mem& mem, Path path, const Mismatch& mismatch, bool intact) {
  c.verdict.checks += mismatch.compared;
  if (mismatch.wrong != 0) check_watched_events(c);
  if (mismatch.wrong == 0 || !c.ok()) return;
  // For a mapped image, the positions of a mismatch refer to the image.
  const bool mapped_image = mem.is(mapping_kind) && mem.object->parent->kind == &image_kind;
  const Mem subject = mapped_image ? Mem{mem.object->parent} : mem;
  const u64 offset = mismatch.first - subject.object->base;
  Word pixel;
  c.verdict.mismatch = mismatch;
  c.verdict.mismatch.first = offset;
  if (subject.is(image_kind))
    pixel.add(", pixel %s", vec_text(box_of({subject.object, offset, 0}).origin).c_str());
  const CallId reader = c.verdict.suspect;
  if (!mem.is(mapping_kind)) c.verdict.suspect = mem.root().object->written_by;
  const char* read_by = path == Path::direct ? "the host" : path_name(path);
  if (mapped_image) read_by = "map";
  c.fail(
      c.test.data_rule,
      "wrong data in %s, read by %s: first at offset %llu%s: expected 0x%02x, got 0x%02x; %llu of %llu bytes "
      "differ; bad bits 0x%08x",
      subject.description().c_str(), read_by, offset, pixel.c_str(), mismatch.expected, mismatch.got,
      mismatch.wrong, mismatch.compared, mismatch.bits);
  if (!intact || c.verdict.report == nullptr) return;

  const Mem around = mapped_image ? mem : surroundings(mem, offset);
  Line rereads("a second read %s", reread_texts[read_again(c, around, path, mismatch)]);
  const Path other = possible_path(c, around, path == Path::transfer ? Path::copy : Path::transfer, false);
  if (other != path) {
    const Reread reread = read_again(c, around, other, mismatch);
    rereads.add("; one by %s %s", path_name(other), reread_texts[reread]);
    // If another path finds the right data, the command that read it is at fault, not the one that wrote it.
    if (reread == finds_right_data) c.blame(reader);
  }
  c.explain("%s", rereads.c_str());
  if (!mapped_image && c.explains_failures()) find_origin(c, mem, offset, path);
}

bool passes_quietly(const Case& c, Callback<void(const Case&)> body) {
  return run_quietly(c, body) == Verdict::running;
}

}  // namespace clmemtest
