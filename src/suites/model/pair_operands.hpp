// The memory that a drawn command works on.
#pragma once

#include "suites/common/copy_methods.hpp"
#include "suites/model/pair_table.hpp"

namespace clmemtest::pairs {

// For offer_of(). An operand may need a host pointer, so the arena counts too.
u64 largest_operand(const Budget& budget);

class Operands {
 public:
  // Creates and fills the operands on the case's queue, and leaves that finished.
  Operands(const Case& c, const CommandRow& command, const Choices& draw);

  void verify_all() const;

  // For a command without a region, `mem` is the range itself.
  Window to;
  Window from;
  Vec3 region;
  u32 pattern_size;
  Mask fill_mask;
  cl_map_flags map_flags;

 private:
  struct Side;
  // The value for whichever of these consecutive choices was drawn, or the first if none was.
  template <class T>
  T drawn(Choice first, std::initializer_list<T> values) const;

  cl_mem_flags flags_for(const Side& side) const;
  Window make(const Side& side) const;
  Window make_image(const Side& side) const;
  Mem make_linear(const Side& side, u64 size) const;
  Mem make_buffer(const Side& side, u64 size) const;
  void add_history(const Side& side, const Mem& mem) const;

  const Case& c_;
  const CommandRow& command_;
  const Choices& draw_;
  cl_mem_object_type image_type_;
  Format format_;  // for a command without an image, pixels are single bytes
  u64 size_ = 0;   // of the range, for a command without a region
};

}  // namespace clmemtest::pairs
