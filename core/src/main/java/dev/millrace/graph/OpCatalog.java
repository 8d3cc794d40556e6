package dev.millrace.graph;

import org.jspecify.annotations.Nullable;

/** Finds op signatures by name. */
@FunctionalInterface
public interface OpCatalog {
  @Nullable OpSignature signature(String op);
}
