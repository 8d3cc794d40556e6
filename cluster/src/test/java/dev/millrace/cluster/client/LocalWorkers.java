package dev.millrace.cluster.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Listener;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.cluster.worker.Task;
import dev.millrace.runtime.EngineOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Workers of the job "worker" in this process, and the clients that a test connects to them. */
final class LocalWorkers implements AutoCloseable {
  static final String CLIENT = "/job:localhost/replica:0/task:0/device:CPU:0";

  /** A worker whose load a test can see. */
  record Worker(Task task, Listener listener) {
    String address() {
      return listener.address().toString();
    }

    void stop() {
      listener.close();
      task.close();
    }
  }

  private final Map<Integer, Worker> current = new TreeMap<>();
  private final Deque<Runnable> closers = new ArrayDeque<>();

  LocalWorkers(int count) {
    IntStream.range(0, count).forEach(this::start);
  }

  static Device task(int index) {
    return Device.of("/job:worker/replica:0/task:" + index + "/device:CPU:0");
  }

  /** Starts a worker, which from now on is the one with this index. */
  @CanIgnoreReturnValue
  Worker start(int index) {
    return start("worker", index, "127.0.0.1:0");
  }

  @CanIgnoreReturnValue
  Worker start(String job, int index, String address) {
    var task =
        new Task(
            job, index, EngineOptions.defaults(), Transport.DEFAULT, Task.DEFAULT_MAX_CONTEXTS);
    var worker = new Worker(task, task.listen(Address.parse(address)));
    closers.add(worker::stop);
    if (job.equals("worker")) {
      current.put(index, worker);
    }
    return worker;
  }

  Worker get(int index) {
    return current.get(index);
  }

  Task.Load load(int index) {
    return get(index).task().load();
  }

  void replace(int index) {
    get(index).stop();
    start(index);
  }

  ClusterDefinition definition() {
    ClusterDefinition definition = ClusterDefinition.of(Map.of());
    for (var entry : current.entrySet()) {
      definition = definition.with("worker", entry.getKey(), entry.getValue().address());
    }
    return definition;
  }

  /** Returns a context that is not connected yet. */
  Context context(Context.Builder options) {
    Context context = options.build();
    closers.addFirst(context::close);
    return context;
  }

  Context context(boolean async) {
    return context(Context.builder().async(async));
  }

  Cluster connect(boolean async) {
    return Cluster.builder().context(context(async)).connect(definition());
  }

  /** Runs a test's body in a new client. */
  void client(boolean async, Consumer<Cluster> body) {
    Cluster cluster = connect(async);
    cluster.context().run(() -> body.accept(cluster));
  }

  /** Puts a relay in front of a worker. Only definitions that name its address go through it. */
  Relay relay(int index) {
    var relay = new Relay(get(index).listener().address().port());
    closers.add(relay::close);
    return relay;
  }

  /** Returns a port on which nothing listens. */
  static int freePort() {
    try (var socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
