package dev.millrace.runtime.events;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

@Name("dev.millrace.Compilation")
@Label("Compilation")
@Description("A function, or the body of a loop or a branch, is compiled")
@Category("Millrace")
final class CompilationEvent extends Event {
  @Label("Stage")
  @Description("'general' once for a function, or 'specialized' for a set of input shapes")
  String stage = "";

  @Label("Input Shapes")
  String inputShapes = "";

  @Label("Nodes")
  @Description("The size of the graph after this stage")
  int nodes;

  @Label("Failed")
  boolean failed = true;

  static Span start(String stage, String inputShapes) {
    var event = new CompilationEvent();
    event.stage = stage;
    event.inputShapes = inputShapes;
    event.begin();
    return new Span() {
      @Override
      public void succeed(int nodes) {
        event.nodes = nodes;
        event.failed = false;
      }

      @Override
      public void close() {
        event.commit();
      }
    };
  }
}
