package dev.millrace.graph;

import org.jspecify.annotations.Nullable;

/** Finds op signatures by name. */
@FunctionalInterface
public interface OpCatalog {
  @Nullable OpSignature signature(String op);

  /** Tells whether only the compiler may use an op, which trusts its attributes. */
  default boolean isPrivate(String op) {
    return false;
  }
}
