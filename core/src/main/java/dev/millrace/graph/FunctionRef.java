package dev.millrace.graph;

import org.jspecify.annotations.Nullable;

/**
 * An attribute that names a function, with values for that function's own attributes.
 *
 * @param rewritten what a pass has made of the function, which no library holds; otherwise null
 */
public record FunctionRef(String name, Attributes attrs, @Nullable FunctionDefinition rewritten) {
  public FunctionRef(String name, Attributes attrs) {
    this(name, attrs, null);
  }

  public FunctionRef(String name) {
    this(name, Attributes.NONE);
  }
}
