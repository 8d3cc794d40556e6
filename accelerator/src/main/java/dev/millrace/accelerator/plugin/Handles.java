package dev.millrace.accelerator.plugin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.StatusCode;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Numbers that stand for Java objects where a plugin expects an opaque pointer. None is used twice,
 * so a plugin that keeps one too long gets an error.
 */
final class Handles<T> {
  private static final AtomicLong LAST = new AtomicLong();

  private final String type;
  private final Map<Long, T> objects = new ConcurrentHashMap<>();

  Handles(String type) {
    this.type = type;
  }

  long add(T object) {
    // Aligned, since C++ code may keep flags in a pointer's low bits.
    long handle = LAST.addAndGet(16);
    objects.put(handle, object);
    return handle;
  }

  T get(long handle) {
    T object = objects.get(handle);
    if (object == null) {
      throw StatusCode.INVALID_ARGUMENT.error("The %s is null, or no longer exists.", type);
    }
    return object;
  }

  @CanIgnoreReturnValue
  T remove(long handle) {
    T object = get(handle);
    objects.remove(handle);
    return object;
  }

  /** Does what a {@code TF_Delete} function does, for which null is no error. */
  void delete(long handle) {
    if (handle != 0) {
      remove(handle);
    }
  }
}
