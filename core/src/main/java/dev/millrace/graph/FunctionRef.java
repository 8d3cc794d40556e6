package dev.millrace.graph;

/** An attribute that names a function, with values for that function's own attributes. */
public record FunctionRef(String name, Attributes attrs) {
  public FunctionRef(String name) {
    this(name, Attributes.NONE);
  }
}
