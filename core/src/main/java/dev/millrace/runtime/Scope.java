package dev.millrace.runtime;

import dev.millrace.graph.FunctionLibrary;

/** Where a graph's nodes get their devices, functions and state from. */
record Scope(Engine engine, FunctionLibrary library, NodeStates states) {}
