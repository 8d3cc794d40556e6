package dev.millrace.host;

import dev.millrace.types.StatusCode;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The place where one resource lives, which may be empty. Handles with the same device, container
 * and name are the same object, so using one needs no lookup; an anonymous resource is collected
 * with its handle.
 */
public final class ResourceHandle {
  private final String device;
  private final String container;
  private final String name;
  private volatile @Nullable Resource resource;

  ResourceHandle(String device, String container, String name) {
    this.device = device;
    this.container = container;
    this.name = name;
  }

  /** Returns the full name of the device that holds the resource. */
  public String device() {
    return device;
  }

  public String container() {
    return container;
  }

  public String name() {
    return name;
  }

  /** Returns the resource, whatever its kind, or null if there is none. */
  public @Nullable Resource peek() {
    return resource;
  }

  /** Returns the resource, which must exist and be of the given kind. */
  public <T extends Resource> T get(Class<T> kind) {
    Resource found = resource;
    if (found == null) {
      throw StatusCode.NOT_FOUND.error("The %s '%s' does not exist.", kind.getSimpleName(), name);
    }
    if (!kind.isInstance(found)) {
      throw Arguments.invalid(
          "'%s' is a %s, not a %s.", name, found.getClass().getSimpleName(), kind.getSimpleName());
    }
    return kind.cast(found);
  }

  /** Returns the resource, after creating it if there is none. */
  public <T extends Resource> T getOrCreate(Class<T> kind, Supplier<? extends T> creator) {
    if (resource == null) {
      synchronized (this) {
        if (resource == null) {
          resource = creator.get();
        }
      }
    }
    return get(kind);
  }

  /** Returns the variable here, which has no value if it was never assigned. */
  public HostVariable variable() {
    return resource instanceof HostVariable variable
        ? variable
        : getOrCreate(HostVariable.class, () -> new HostVariable(name));
  }

  /** Destroys the resource, and tells whether there was one. */
  public boolean destroy() {
    Resource removed;
    synchronized (this) {
      removed = resource;
      resource = null;
    }
    if (removed == null) {
      return false;
    }
    boolean existed = !(removed instanceof HostVariable variable) || variable.isInitialized();
    removed.destroy();
    return existed;
  }

  @Override
  public String toString() {
    return "resource '" + name + "' on " + device;
  }
}
