#include "harness/objects/resources.hpp"

namespace clmemtest {

Mem add_object(const Case& c, const Kind& kind, u64 size, cl_mem_flags flags) {
  if (c.test.session.stops_at_first_object && c.ok()) {
    c.skip("%s", "");
    if (c.verdict.report != nullptr) c.verdict.report->reached_first_object = true;
  }
  Object& object = c.ok() ? c.resources.objects.add({}) : c.resources.placeholder_object;
  object.kind = &kind;
  object.name = {kind.name, static_cast<u32>(c.resources.objects.size())};
  object.size = size;
  object.flags = flags;
  object.queue = c.queue;
  object.content = &object.own_content;
  return {&object, 0, size};
}

Mem add_view(const Case& c, const Kind& kind, const Mem& parent, cl_mem_flags flags) {
  const Mem view = add_object(c, kind, parent.size, flags);
  if (!c.ok()) return view;
  view.object->parent = parent.object;
  view.object->content = parent.object->content;
  view.object->base = parent.position();
  return view;
}

void own(const Case& c, void* handle, cl_int (*release)(void*)) {
  c.resources.owned.add({handle, release, ++c.resources.clock});
}

void own(const Case& c, cl_event event) {
  own(c, event, [](void* handle) { return api.clReleaseEvent(static_cast<cl_event>(handle)); });
}

}  // namespace clmemtest
