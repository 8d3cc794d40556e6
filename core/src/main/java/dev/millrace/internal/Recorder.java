package dev.millrace.internal;

/** Is told of each op that is dispatched in its scope, eagerly or into a graph. */
@FunctionalInterface
public interface Recorder {
  /** Called on the dispatching thread and in its scope, once the op has its outputs. */
  void record(RecordedOp op);
}
