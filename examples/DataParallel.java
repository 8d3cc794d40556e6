import module java.base;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.Server;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Optimizer;
import dev.millrace.parallel.DataParallel;
import dev.millrace.parallel.TrainingStep;

// Trains a small network on two worker processes, each on half of every batch, and again in this
// process on whole batches. Fails unless the weights agree. Usage: examples/run data-parallel

final class TwoWorkers {
  static final int STEPS = 50;
  static final float TOLERANCE = 1e-4f;

  void main(String[] arguments) throws IOException {
    if (arguments.length > 0) {
      serve(Integer.parseInt(arguments[0]));
      return;
    }
    Rng rng = Rng.seeded(1);
    List<List<Tensor>> batches = Stream.generate(() -> batch(rng)).limit(STEPS).toList();
    List<Process> workers = List.of(startWorker(0), startWorker(1));
    try {
      List<Tensor> alone = trainAlone(batches);
      List<Tensor> together = trainOn(workers.stream().map(this::address).toList(), batches);
      float difference = 0;
      for (int i = 0; i < alone.size(); i++) {
        float here = alone.get(i).sub(together.get(i)).abs().reduceMax().toFloat();
        difference = Math.max(difference, here);
      }
      IO.println("Largest difference from the weights of one process: %.1e".formatted(difference));
      if (!(difference <= TOLERANCE)) {
        throw new IllegalStateException("The weights differ by more than " + TOLERANCE);
      }
    } finally {
      workers.forEach(Process::destroy);
    }
  }

  List<Tensor> batch(Rng rng) {
    Tensor x = rng.normal(64, 4);
    return List.of(x, x.tanh().square().reduceSum(1).reshape(-1, 1));
  }

  Layer network() {
    Layers nn = Layers.seeded(2);
    return nn.sequence(nn.dense(32).then(Tensor::tanh), nn.dense(1));
  }

  Tensor loss(Layer network, List<Tensor> batch) {
    return network.call(batch.get(0)).sub(batch.get(1)).square().reduceMean();
  }

  List<Tensor> weights(Layer network) {
    return network.trainableVariables().stream().map(Variable::value).map(Tensor::resolve).toList();
  }

  List<Tensor> trainAlone(List<List<Tensor>> batches) {
    Layer network = network();
    network.call(batches.getFirst().getFirst()); // Creates its variables.
    Optimizer sgd = Optimizer.sgd(0.03, 0.9);
    for (List<Tensor> batch : batches) {
      sgd.minimize(() -> loss(network, batch), network.trainableVariables());
    }
    return weights(network);
  }

  List<Tensor> trainOn(List<String> addresses, List<List<Tensor>> batches) {
    IO.println("Workers: " + addresses);
    try (var cluster = Cluster.connect(Map.of("worker", addresses))) {
      var replicas =
          DataParallel.over(
              cluster.device("/job:worker/task:0"), cluster.device("/job:worker/task:1"));
      Layer network = replicas.run(this::network);
      Optimizer sgd = replicas.run(() -> Optimizer.sgd(0.03, 0.9));
      TrainingStep step = replicas.step(share -> loss(network, share), sgd::apply);
      for (int i = 1; i <= batches.size(); i++) {
        Tensor loss = step.call(batches.get(i - 1));
        if (i == 1 || i % 10 == 0) {
          IO.println("Step %3d: loss %.4f".formatted(i, loss.toFloat()));
        }
      }
      return weights(network);
    }
  }

  /** Runs this program again, as a worker. Elsewhere, that would be {@code millrace worker}. */
  Process startWorker(int task) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-modules=jdk.incubator.vector",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            System.getProperty("jdk.launcher.sourcefile", "examples/DataParallel.java"),
            Integer.toString(task))
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  /** Prints its address, and serves until its input closes, as it does if the trainer dies. */
  void serve(int task) throws IOException {
    try (var server = Server.start("worker", task, "127.0.0.1:0")) {
      IO.println(server.address());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  String address(Process worker) {
    return worker
        .inputReader()
        .lines()
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("A worker ended before it listened."));
  }
}
