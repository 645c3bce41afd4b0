
// A work-group copies elements into local memory, inverts them there, and copies them out.
// `job` is: the size of an element, the elements per work-group, the source's stride, the destination's
// stride.
#define ASYNC(to, from, stride) {                                        \
  if (stride == 1) done = async_work_group_copy(to, from, job.y, 0);     \
  else done = async_work_group_strided_copy(to, from, job.y, stride, 0); \
}
#define ASYNC_IN(T) if (job.x == sizeof(T)) ASYNC((local T*)staging, (global const T*)from + first * job.z, job.z)
#define ASYNC_OUT(T) if (job.x == sizeof(T)) ASYNC((global T*)to + first * job.w, (local const T*)staging, job.w)

kernel void async_copies(global uint4* to, global const uint4* from, uint4 job, local uint4* staging) {
  const size_t first = 1 + get_group_id(0) * job.y;
  event_t done = 0;
  ASYNC_IN(uchar) ASYNC_IN(ushort) ASYNC_IN(uint) ASYNC_IN(uint4)
  wait_group_events(1, &done);
  for (uint i = get_local_id(0); i < job.x * job.y; i += get_local_size(0)) ((local uchar*)staging)[i] ^= 0xff;
  barrier(CLK_LOCAL_MEM_FENCE);
  ASYNC_OUT(uchar) ASYNC_OUT(ushort) ASYNC_OUT(uint) ASYNC_OUT(uint4)
  wait_group_events(1, &done);
}
