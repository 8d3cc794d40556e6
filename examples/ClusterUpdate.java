import static dev.millrace.Tf.tensor;
import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.cluster.Server;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;

final Device replaced = Device.of("/job:worker/task:0");
final Device surviving = Device.of("/job:worker/task:1");

/** One client replaces a worker, while another goes on reading a variable on a second worker. */
void main() {
  Server first = Server.start("worker", 0, "localhost:0");
  try (Server second = Server.start("worker", 1, "localhost:0");
      Context readerContext = Context.builder().build();
      Cluster cluster =
          Cluster.connect(Map.of("worker", List.of(first.address(), second.address())))) {
    Tensor score = sharedScore();
    Raw.assignVariableOp(score, tensor(42f));
    Tensor doomed = replaced.run(() -> read(score).mul(2));

    Cluster reader = Cluster.builder().context(readerContext).connect(cluster.definition());
    var reads = new AtomicInteger();
    var stop = new AtomicBoolean();
    var reading = CompletableFuture.runAsync(() -> readerContext.run(() -> poll(reads, stop)));

    first.close();
    IO.println("task 0 is alive: " + cluster.isAlive("worker", 0));
    try (Server replacement = Server.start("worker", 0, "localhost:0")) {
      ClusterDefinition next = cluster.definition().with("worker", 0, replacement.address());
      cluster.update(next);
      reader.update(next);
      IO.println("task 0 is alive: " + cluster.isAlive("worker", 0));
      IO.println("twice the score, there: " + replaced.run(() -> read(score).mul(2)).toFloat());
      try {
        doomed.toFloat();
      } catch (MillraceException e) {
        IO.println(e.code() + ": " + e.getMessage());
      }
      stop.set(true);
      reading.join();
      IO.println("the second client read 42 each of " + reads + " times");
    }
  }
}

/** Handles with the same device and name are the same variable, in every client. */
Tensor sharedScore() {
  return surviving.run(() -> Raw.varHandleOp(FLOAT32, Shape.of(), o -> o.sharedName("score")));
}

Tensor read(Tensor handle) {
  return Raw.readVariableOp(handle, FLOAT32);
}

void poll(AtomicInteger reads, AtomicBoolean stop) {
  Tensor score = sharedScore();
  do {
    float value = read(score).toFloat();
    if (value != 42) {
      throw new IllegalStateException("The score has changed to " + value);
    }
    reads.incrementAndGet();
  } while (!stop.get());
}
