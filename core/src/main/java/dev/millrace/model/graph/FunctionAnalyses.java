package dev.millrace.model.graph;

/** What the code that scores rows asks about a function's graph, beyond its public methods. */
public record FunctionAnalyses(Batchability batchability, ExampleFeatures features) {}
