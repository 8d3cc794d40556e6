import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Graph;
import dev.millrace.GraphNode;
import dev.millrace.Session;
import dev.millrace.Tensor;
import dev.millrace.autodiff.GraphGradients;
import dev.millrace.types.Shape;

/** Builds a graph that fits y = w * x, trains it in a session, and imports it into another. */
void main() {
  var graph = new Graph();
  Tensor x = graph.placeholder("x", FLOAT32, Shape.of(-1));
  Tensor y = graph.placeholder("y", FLOAT32, Shape.of(-1));
  GraphNode variable =
      graph
          .newNode("VariableV2", "w")
          .attr("dtype", FLOAT32)
          .attr("shape", Shape.scalar())
          .finish();
  Tensor w = variable.output(0);
  graph.newNode("Assign", "init").input(w).input(tensor(0f)).finish();

  // Inside build(), the usual ops add nodes and give symbolic tensors.
  Tensor loss = graph.build(() -> x.mul(w).sub(y).square().reduceMean());
  Tensor slope = GraphGradients.of(graph, loss).add(w).get(w);
  graph.newNode("AssignSub", "train").input(w).input(graph.build(() -> slope.mul(0.1))).finish();
  IO.println("loss: " + loss);

  try (var session = new Session(graph)) {
    session.run("init");
    for (int step = 0; step < 10; step++) {
      session.feed(x, tensor(1f, 2f, 3f)).feed(y, tensor(2f, 4f, 6f)).target("train").run();
    }
    IO.println("w: " + session.fetch(w));

    // A session sees the nodes that are added later, and keeps its variables.
    graph.newNode("Mul", "prediction").input(x).input(w).finish();
    Tensor predicted =
        session.feed("x:0", tensor(10f, 20f)).timeout(Duration.ofSeconds(10)).fetch("prediction");
    IO.println("predicted: " + predicted);
  }

  // Any tensor can be fed, which cuts off what computes it.
  try (var session = new Session(Graph.fromGraphDef(graph.toGraphDef()))) {
    Tensor halved = session.feed("x", tensor(8f)).feed("w", tensor(0.5f)).fetch("prediction");
    IO.println("with w fed: " + halved);
  }
}
