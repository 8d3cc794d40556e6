package dev.millrace.cli.serve.grpc;

import dev.millrace.types.StatusCode;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.grpc.netty.shaded.io.netty.channel.ServerChannel;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The connections of a server, and the calls that wait for their client to send or to read. */
final class Clients {
  /** A small answer that has not left by then is held up by its client, not by a busy server. */
  private static final long STUCK_NANOS = Duration.ofSeconds(2).toNanos();

  private final Set<Channel> connections = ConcurrentHashMap.newKeySet();
  private final Map<Exchange, Long> waitingSince = new ConcurrentHashMap<>();
  private final int maxConnections;
  private final Duration patience;

  Clients(int maxConnections, Duration patience) {
    this.maxConnections = maxConnections;
    this.patience = patience;
  }

  /** Sees each connection that a listening socket accepts before gRPC does. */
  ServerChannel watching(ServerChannel listening) {
    listening
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object accepted) {
                var connection = (Channel) accepted;
                if (connections.size() >= maxConnections) {
                  connection.unsafe().closeForcibly(); // It has no thread yet to close it on.
                  return;
                }
                connections.add(connection);
                var _ = connection.closeFuture().addListener(_ -> connections.remove(connection));
                context.fireChannelRead(connection);
              }
            });
    return listening;
  }

  /** Closes a connection. Those of a Unix socket have equal addresses, but not the same object. */
  @SuppressWarnings("ReferenceEquality")
  void disconnect(@Nullable SocketAddress address) {
    for (Channel connection : connections) {
      if (connection.remoteAddress() == address) {
        // Past HTTP/2's handler, which would wait for the open calls.
        var _ = connection.pipeline().firstContext().close();
      }
    }
  }

  void startWaiting(Exchange call) {
    waitingSince.put(call, System.nanoTime());
  }

  void stopWaiting(Exchange call) {
    waitingSince.remove(call);
  }

  void cutOffSlowOnes() {
    long now = System.nanoTime();
    waitingSince.forEach((call, since) -> {
      if (now - since > patience.toNanos() && waitingSince.remove(call, since)) {
        call.cutOff(
            StatusCode.DEADLINE_EXCEEDED.error(
                "The request did not arrive within %d ms.", patience.toMillis()));
      } else if (now - since > STUCK_NANOS) {
        call.giveWay();
      }
    });
  }
}
