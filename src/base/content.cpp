#include "base/content.hpp"

#include <cstring>

#include "base/parallel.hpp"

namespace clmemtest {

struct Content::Range {
  u64 begin = 0;
  u64 end = 0;
  Source source = {
      {Pattern::random, 0, 0, {0, 0, 0}}};  // all zeros, so that the pool is not part of the file
  Range* next = nullptr;

  Source source_at(u64 position) const { return source.advanced(position - begin); }

  // Whether data from `other` that starts at `position` merely extends this range.
  bool is_continued_by(u64 position, const Source& other) const {
    const Source own = source_at(position);
    return end == position && own.pattern == other.pattern && own.offset == other.offset &&
           own.period == other.period;
  }
};

// The storage for the ranges of all objects. Only the thread that runs the test uses it.
class Content::RangePool {
 public:
  // Inserts a new range before the one that `link` points to. Returns false if the pool is exhausted.
  bool insert(Range*& link, u64 begin, u64 end, const Source& source) {
    Range* range = free_list_;
    if (range != nullptr) {
      free_list_ = range->next;
    } else if (used_ < most_ranges) {
      range = &ranges_[used_++];
    } else {
      return false;
    }
    *range = {begin, end, source, link};
    link = range;
    return true;
  }

  // Removes the range that `link` points to.
  void remove(Range*& link) {
    Range* range = link;
    link = range->next;
    range->next = free_list_;
    free_list_ = range;
  }

 private:
  Range ranges_[most_ranges];
  size_t used_ = 0;
  Range* free_list_ = nullptr;
};

Content::RangePool Content::pool;

namespace {

// Describes the differences between two blocks. Each of the four bytes of a word has its own mask, and so its
// own pass; that keeps the inner loop fast when gigabytes are wrong.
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

void generate_serially(const Source& source, Span<u8> out) {
  if (source.period == 0) return source.pattern.generate(source.offset, out);
  const auto head = static_cast<size_t>(min(out.size(), source.period - source.offset));
  const auto first = static_cast<size_t>(min(out.size(), source.period));
  source.pattern.generate(source.offset, {out.begin(), head});
  source.pattern.generate(0, {out.begin() + head, first - head});
  for (size_t done = first; done < out.size(); done *= 2) {
    memcpy(&out[done], out.begin(), static_cast<size_t>(min(done, out.size() - done)));
  }
}

Mismatch compare_serially(const Source& source, u64 position, Span<const u8> got) {
  Mismatch result{got.size()};
  u8 expected[8 * KiB];
  for (size_t done = 0; done < got.size(); done += sizeof expected) {
    const auto size = static_cast<size_t>(min(sizeof expected, got.size() - done));
    const Source here = source.advanced(done);
    generate_serially(here, {expected, size});
    if (memcmp(expected, &got[done], size) != 0)
      result.add(differences(here, position + done, {expected, size}, &got[done]));
  }
  return result;
}

}  // namespace

void Source::generate(Span<u8> out) const {
  in_parallel(out.size(), [&](size_t, size_t start, size_t size) {
    generate_serially(advanced(start), {out.begin() + start, size});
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
  Mismatch found[most_parallel_parts];
  in_parallel(got.size(), [&](size_t number, size_t start, size_t size) {
    found[number] = compare_serially(source.advanced(start), position + start, {got.begin() + start, size});
  });
  Mismatch result;
  for (const Mismatch& part : found) result.add(part);
  return result;
}

Content::Range*& Content::link_after(Range* range) { return range != nullptr ? range->next : head_; }

Content::Range* Content::last_before(u64 position) const {
  if (cursor_ != nullptr && cursor_->begin >= position) cursor_ = nullptr;
  for (Range* next = cursor_ != nullptr ? cursor_->next : head_; next != nullptr && next->begin < position;
       next = next->next) {
    cursor_ = next;
  }
  return cursor_;
}

Content::Range* Content::first_ending_after(u64 position) const {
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
    if (before->end > end && !pool.insert(link, end, before->end, before->source_at(end))) return false;
    before->end = position;
  }
  while (link != nullptr && link->end <= end) pool.remove(link);
  if (link != nullptr && link->begin < end) {
    link->source = link->source_at(end);
    link->begin = end;
  }
  return true;
}

bool Content::set(u64 position, u64 size, const Source& source) {
  if (size == 0) return true;
  if (!forget(position, size)) return false;
  Range* before = last_before(position);
  if (before == nullptr || !before->is_continued_by(position, source)) {
    return pool.insert(link_after(before), position, position + size, source);
  }
  before->end += size;
  return true;
}

bool Content::copy(u64 position, const Content& from, u64 from_position, u64 size) {
  if (!forget(position, size)) return false;
  // Each range is searched for anew, because `from` may be this object, which set() changes.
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
  while (head_ != nullptr) pool.remove(head_);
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
