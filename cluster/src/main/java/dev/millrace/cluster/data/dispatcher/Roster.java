package dev.millrace.cluster.data.dispatcher;

import dev.millrace.cluster.data.DataWorkerMethods;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.proto.service.ProcessTaskRequest;
import dev.millrace.proto.service.WorkerRecord;
import io.grpc.CallOptions;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** When each worker was last heard from, and the connections to them. */
final class Roster implements AutoCloseable {
  /** By default, TensorFlow's workers beat only twice a minute. */
  private static final Duration TENSORFLOW_SILENCE = Duration.ofMinutes(10);

  private static final Duration PUSH_TIMEOUT = Duration.ofSeconds(2);

  private final Transport transport;
  private final Uptime time;
  private final Map<String, Long> lastHeard = new ConcurrentHashMap<>();
  private final Map<String, Peer> peers = new ConcurrentHashMap<>();

  Roster(Transport transport, Uptime time) {
    this.transport = transport;
    this.time = time;
  }

  void heardFrom(String address) {
    lastHeard.put(address, time.now());
  }

  boolean isGone(WorkerRecord worker) {
    long since = lastHeard.getOrDefault(worker.getAddress(), 0L);
    return time.hasPassed(transport.patience(), since)
        && (worker.getIsMillrace() || time.hasPassed(TENSORFLOW_SILENCE, since));
  }

  void forget(String address) {
    lastHeard.remove(address);
    Peer peer = peers.remove(address);
    if (peer != null) {
      peer.close();
    }
  }

  /** Tells a worker now what its next heartbeat would. The future never fails. */
  CompletableFuture<?> push(String address, ProcessTaskRequest news) {
    return peers
        .computeIfAbsent(address, _ -> new Peer("The worker", Address.parse(address), transport))
        .call(
            DataWorkerMethods.PROCESS_TASK,
            Payload.of(news),
            CallOptions.DEFAULT.withDeadlineAfter(PUSH_TIMEOUT))
        .handle((_, _) -> true);
  }

  @Override
  public void close() {
    peers.values().forEach(Peer::close);
  }
}
