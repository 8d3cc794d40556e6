package dev.millrace.runtime.events;

import java.nio.file.Path;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

@Name("dev.millrace.ModelLoad")
@Label("Model Load")
@Description("A SavedModel or a frozen graph is loaded")
@Category("Millrace")
final class ModelLoadEvent extends Event {
  @Label("Path")
  String path = "";

  @Label("Nodes")
  @Description("The size of the graph, without its functions")
  int nodes;

  @Label("Failed")
  boolean failed = true;

  static Span start(Path path) {
    var event = new ModelLoadEvent();
    event.path = path.toString();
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
