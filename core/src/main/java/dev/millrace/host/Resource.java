package dev.millrace.host;

/** Mutable state behind a {@link ResourceHandle}. Any thread may use it at any time. */
public interface Resource {
  /** Called once when the resource is destroyed; it wakes whoever waits on it. */
  default void destroy() {}
}
