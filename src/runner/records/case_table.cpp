#include "runner/records/case_table.hpp"

#include <cstring>

namespace clmemtest {
namespace {

constexpr size_t longest_name = longest_case_name - 1;

u32 failure_bit(Outcome outcome, FindingClass kind) {
  constexpr u32 classes = static_cast<u32>(FindingClass::broken) + 1;
  const u32 row = outcome == Outcome::crash ? 1 : outcome == Outcome::timeout ? 2 : 0;
  return 1U << (row * classes + static_cast<u32>(kind));
}

}  // namespace

bool CaseTable::Entry::has_failure(Outcome outcome, FindingClass kind) const {
  return (failures & failure_bit(outcome, kind)) != 0;
}

void CaseTable::Entry::add_failure(Outcome outcome, FindingClass kind) {
  failures |= failure_bit(outcome, kind);
}

// The slot that holds the name, or else the free one where it belongs.
size_t CaseTable::slot_for(const char* name) const {
  size_t slot = crc32(name, strnlen(name, longest_name)) % count_of(slots_);
  while (slots_[slot] != 0 && strncmp(entries_[slots_[slot] - 1].name, name, longest_name) != 0)
    slot = (slot + 1) % count_of(slots_);
  return slot;
}

const CaseTable::Entry* CaseTable::find(const char* name) const {
  const u32 number = slots_[slot_for(name)];
  return number != 0 ? &entries_[number - 1] : nullptr;
}

CaseTable::Entry* CaseTable::find_or_add(const char* name) {
  const size_t slot = slot_for(name);
  if (slots_[slot] != 0) return &entries_[slots_[slot] - 1];
  if (size_ == capacity) return nullptr;
  Entry& entry = entries_[size_++] = {};
  memcpy(entry.name, name, strnlen(name, longest_name));
  entry.slot = static_cast<u32>(slot);
  slots_[slot] = static_cast<u32>(size_);
  return &entry;
}

void CaseTable::clear() {
  for (const Entry& entry : entries()) slots_[entry.slot] = 0;
  size_ = 0;
}

}  // namespace clmemtest
