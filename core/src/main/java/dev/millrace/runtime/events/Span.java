package dev.millrace.runtime.events;

import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.FlightRecorder;

/**
 * Work that is being timed. It is recorded when it is closed, as failed unless it has succeeded.
 */
public class Span implements AutoCloseable {
  private static final boolean HAS_RECORDER = ModuleLayer.boot().findModule("jdk.jfr").isPresent();
  private static final Span UNRECORDED = new Span();

  Span() {}

  /** Starts to time the loading of a model. */
  public static Span modelLoad(Path path) {
    return isRecording() ? ModelLoadEvent.start(path) : UNRECORDED;
  }

  /** Starts to time the stage of compiling that holds for any shapes. */
  public static Span generalCompilation() {
    return isRecording() ? CompilationEvent.start("general", "") : UNRECORDED;
  }

  /** Starts to time the compiling of a plan for these input shapes. */
  public static Span specializedCompilation(List<Shape> shapes) {
    return isRecording() ? CompilationEvent.start("specialized", shapes.toString()) : UNRECORDED;
  }

  private static boolean isRecording() {
    return HAS_RECORDER && FlightRecorder.isInitialized();
  }

  /** Says that the work gave a graph of this many nodes. */
  public void succeed(int nodes) {}

  @Override
  public void close() {}
}
