package dev.millrace.runtime;

import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Node;

/**
 * Where a graph's nodes get their devices, functions and state from.
 *
 * @param device runs the nodes that request none
 */
record Scope(Engine engine, FunctionLibrary library, NodeStates states, CpuDevice device) {
  Scope(Engine engine, FunctionLibrary library, NodeStates states) {
    this(engine, library, states, engine.place(""));
  }

  CpuDevice place(Node node) {
    return node.device().isEmpty() ? device : engine.place(node.device());
  }
}
