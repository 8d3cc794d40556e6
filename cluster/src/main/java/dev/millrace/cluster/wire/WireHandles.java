package dev.millrace.cluster.wire;

import dev.millrace.host.Resource;
import dev.millrace.host.ResourceHandle;
import dev.millrace.host.ResourceStore;
import dev.millrace.proto.ResourceHandleProto;
import dev.millrace.runtime.CpuDevice;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;

/** Resource handles that travel by value, and find their resources again when they come back. */
final class WireHandles {
  /** Stands for a resource of another task. Every field of its handle is kept. */
  private record RemoteResource(ResourceHandleProto proto) implements Resource {}

  private static final String EXPORTED = "_exported_";

  /** Each name is held by its entry in {@link #names}, so both go when the handle does. */
  private final Map<String, WeakReference<ResourceHandle>> anonymous = new WeakHashMap<>();

  private final Map<ResourceHandle, String> names = new WeakHashMap<>();

  ResourceHandleProto encode(ResourceHandle handle, List<CpuDevice> devices) {
    if (handle.peek() instanceof RemoteResource(ResourceHandleProto proto)) {
      return proto;
    }
    boolean isNamed = devices.stream().anyMatch(device -> device.resources().holds(handle));
    return ResourceHandleProto.newBuilder()
        .setDevice(handle.device())
        .setContainer(handle.container())
        .setName(isNamed ? handle.name() : export(handle))
        .build();
  }

  private synchronized String export(ResourceHandle handle) {
    String name = names.computeIfAbsent(handle, _ -> EXPORTED + UUID.randomUUID());
    anonymous.put(name, new WeakReference<>(handle));
    return name;
  }

  ResourceHandle decode(ResourceHandleProto proto, List<CpuDevice> devices) {
    for (CpuDevice device : devices) {
      ResourceStore store = device.resources();
      if (store.device().equals(proto.getDevice())) {
        return proto.getName().startsWith(EXPORTED)
            ? exported(proto.getName(), store)
            : store.named(proto.getContainer(), proto.getName());
      }
    }
    ResourceHandle handle =
        new ResourceStore(proto.getDevice(), proto.getContainer()).anonymous(proto.getName());
    handle.getOrCreate(RemoteResource.class, () -> new RemoteResource(proto));
    return handle;
  }

  /** A handle that has outlived its resource is an empty one. */
  private synchronized ResourceHandle exported(String name, ResourceStore store) {
    WeakReference<ResourceHandle> reference = anonymous.get(name);
    ResourceHandle handle = reference == null ? null : reference.get();
    return handle != null ? handle : store.anonymous(name);
  }
}
