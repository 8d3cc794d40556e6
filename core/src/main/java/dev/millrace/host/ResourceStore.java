package dev.millrace.host;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The named resources of one device. */
public final class ResourceStore {
  /** The shared name that asks for a new resource each time. */
  public static final String ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

  private record Key(String container, String name) {}

  private final String device;
  private final String defaultContainer;
  private final Map<Key, ResourceHandle> named = new ConcurrentHashMap<>();

  /** Creates the store of a device. An empty container name will mean {@code defaultContainer}. */
  public ResourceStore(String device, String defaultContainer) {
    this.device = device;
    this.defaultContainer = defaultContainer;
  }

  /** Returns the full name of the device. */
  public String device() {
    return device;
  }

  /** Returns the one handle with this container and name. */
  public ResourceHandle named(String container, String name) {
    return named.computeIfAbsent(
        new Key(container.isEmpty() ? defaultContainer : container, name),
        key -> new ResourceHandle(device, key.container, key.name));
  }

  /** Returns a new handle that the store does not remember; the name is only for messages. */
  public ResourceHandle anonymous(String name) {
    return new ResourceHandle(device, defaultContainer, name);
  }

  /** Tells whether {@link #named} finds this handle, which an anonymous one is not. */
  public boolean holds(ResourceHandle handle) {
    return handle.equals(named.get(new Key(handle.container(), handle.name())));
  }

  /** Destroys every named resource. */
  public void clear() {
    named.values().forEach(ResourceHandle::destroy);
  }
}
