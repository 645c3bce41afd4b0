#include "base/content.hpp"

#include <cstring>

#include "base/parallel.hpp"

namespace clmemtest {

// No default values: the pool below starts as zeros.
struct Content::Range {
  u64 begin;
  u64 end;
  Range* next;
  alignas(Source) u8 stored[sizeof(Source)];

  Source source_at(u64 position) const {
    Source source;
    memcpy(&source, stored, sizeof source);
    return source.advanced(position - begin);
  }
  void assign(u64 from, u64 to, const Source& source) {
    begin = from;
    end = to;
    memcpy(stored, &source, sizeof source);
  }
};

namespace {

using Range = Content::Range;

Range pool[Content::most_ranges];
size_t pool_used = 0;
Range* spare = nullptr;

// Puts a new range in front of `link`.
bool insert(Range*& link, u64 begin, u64 end, const Source& source) {
  Range* range = spare;
  if (range != nullptr) {
    spare = range->next;
  } else if (pool_used < Content::most_ranges) {
    range = &pool[pool_used++];
  } else {
    return false;
  }
  range->assign(begin, end, source);
  range->next = link;
  link = range;
  return true;
}

void remove(Range*& link) {
  Range* range = link;
  link = range->next;
  range->next = spare;
  spare = range;
}

bool continues(const Range& range, u64 position, const Source& source) {
  const Source own = range.source_at(position);
  return range.end == position && own.pattern == source.pattern && own.offset == source.offset &&
         own.period == source.period;
}

// Each of a word's four bytes has a pass of its own, which keeps the loop tight when gigabytes are wrong.
Mismatch differences(const Source& source, u64 position, Span<const u8> expected, const u8* got) {
  Mismatch result;
  for (size_t lane = 0; lane < 4; ++lane) {
    const u8 compared =
        reinterpret_cast<const u8*>(&source.pattern.mask.compared)[(source.offset + lane) % 4];
    size_t first = lane;
    while (first < expected.size() && ((expected[first] ^ got[first]) & compared) == 0) first += 4;
    if (first >= expected.size()) continue;
    u32 wrong = 0;
    u8 bits = 0;
    for (size_t i = first; i < expected.size(); i += 4) {
      const u8 difference = (expected[i] ^ got[i]) & compared;
      wrong += difference != 0 ? 1 : 0;
      bits |= difference;
    }
    Mismatch own{0, wrong, position + first, expected[first], got[first]};
    reinterpret_cast<u8*>(&own.bits)[own.first % 4] = bits;
    result.add(own);
  }
  return result;
}

void generate_share(const Source& source, Span<u8> out) {
  if (source.period == 0) return source.pattern.generate(source.offset, out);
  const auto head = static_cast<size_t>(min(out.size(), source.period - source.offset));
  const auto first = static_cast<size_t>(min(out.size(), source.period));
  source.pattern.generate(source.offset, {out.begin(), head});
  source.pattern.generate(0, {out.begin() + head, first - head});
  for (size_t done = first; done < out.size(); done *= 2) {
    memcpy(&out[done], out.begin(), static_cast<size_t>(min(done, out.size() - done)));
  }
}

Mismatch compare_share(const Source& source, u64 position, Span<const u8> got) {
  Mismatch result{got.size()};
  u8 expected[8 * KiB];
  for (size_t done = 0; done < got.size(); done += sizeof expected) {
    const auto size = static_cast<size_t>(min(sizeof expected, got.size() - done));
    const Source here = source.advanced(done);
    generate_share(here, {expected, size});
    if (memcmp(expected, &got[done], size) != 0)
      result.add(differences(here, position + done, {expected, size}, &got[done]));
  }
  return result;
}

}  // namespace

void Source::generate(Span<u8> out) const {
  in_shares(out.size(), [&](size_t, size_t start, size_t size) {
    generate_share(advanced(start), {out.begin() + start, size});
  });
}

void Mismatch::add(const Mismatch& other) {
  if (other.wrong != 0 && (wrong == 0 || other.first < first)) {
    first = other.first;
    expected = other.expected;
    got = other.got;
  }
  compared += other.compared;
  wrong += other.wrong;
  bits |= other.bits;
}

Mismatch compare(const Source& source, u64 position, Span<const u8> got) {
  Mismatch found[most_shares];
  in_shares(got.size(), [&](size_t number, size_t start, size_t size) {
    found[number] = compare_share(source.advanced(start), position + start, {got.begin() + start, size});
  });
  Mismatch result;
  for (const Mismatch& share : found) result.add(share);
  return result;
}

Range*& Content::link_after(Range* range) { return range != nullptr ? range->next : head_; }

Range* Content::last_before(u64 position) const {
  if (cursor_ != nullptr && cursor_->begin >= position) cursor_ = nullptr;
  for (Range* next = cursor_ != nullptr ? cursor_->next : head_; next != nullptr && next->begin < position;
       next = next->next) {
    cursor_ = next;
  }
  return cursor_;
}

Range* Content::first_ending_after(u64 position) const {
  Range* before = last_before(position);
  if (before == nullptr) return head_;
  return before->end > position ? before : before->next;
}

bool Content::forget(u64 position, u64 size) {
  if (size == 0) return true;
  const u64 end = position + size;
  Range* before = last_before(position);
  Range*& link = link_after(before);
  if (before != nullptr && before->end > position) {
    if (before->end > end && !insert(link, end, before->end, before->source_at(end))) return false;
    before->end = position;
  }
  while (link != nullptr && link->end <= end) remove(link);
  if (link != nullptr && link->begin < end) link->assign(end, link->end, link->source_at(end));
  return true;
}

bool Content::set(u64 position, u64 size, const Source& source) {
  if (size == 0) return true;
  if (!forget(position, size)) return false;
  Range* before = last_before(position);
  if (before == nullptr || !continues(*before, position, source)) {
    return insert(link_after(before), position, position + size, source);
  }
  before->end += size;
  return true;
}

bool Content::copy(u64 position, const Content& from, u64 from_position, u64 size) {
  if (!forget(position, size)) return false;
  // A fresh search for each range: `from` may be this content, which set() changes.
  for (u64 at = from_position, end = from_position + size; at < end;) {
    const Range* range = from.first_ending_after(at);
    if (range == nullptr || range->begin >= end) break;
    const u64 begin = max(at, range->begin);
    at = min(end, range->end);
    if (!set(position + begin - from_position, at - begin, range->source_at(begin))) return false;
  }
  return true;
}

void Content::clear() {
  while (head_ != nullptr) remove(head_);
  cursor_ = nullptr;
}

void Content::for_each(u64 position, u64 size, Callback<void(u64, u64, const Source&)> visit) const {
  const u64 end = position + size;
  for (const Range* range = first_ending_after(position); range != nullptr && range->begin < end;
       range = range->next) {
    const u64 begin = max(position, range->begin);
    visit(begin, min(end, range->end) - begin, range->source_at(begin));
  }
}

Mismatch Content::compare(u64 position, Span<const u8> got) const {
  Mismatch result;
  for_each(position, got.size(), [&](u64 begin, u64 size, const Source& source) {
    result.add(
        clmemtest::compare(source, begin, {got.begin() + (begin - position), static_cast<size_t>(size)}));
  });
  return result;
}

}  // namespace clmemtest
