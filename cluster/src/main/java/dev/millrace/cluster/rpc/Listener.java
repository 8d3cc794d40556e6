package dev.millrace.cluster.rpc;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Serves some services, and gRPC's health check, on exactly one address. */
public final class Listener implements AutoCloseable {
  private static final int STOP_SECONDS = 5;

  private final io.grpc.Server server;
  private final Address address;

  /** Starts listening; port 0 picks a free one. */
  public Listener(Address wanted, Transport transport, List<Service> services) {
    NettyServerBuilder builder = tuned(builder(wanted, transport), transport.maxMessageBytes());
    var names = new ArrayList<String>();
    for (Service service : services) {
      ServerServiceDefinition definition = service.definition();
      builder.addService(definition);
      names.add(definition.getServiceDescriptor().getName());
    }
    builder.addService(new Health(names, () -> true).definition());
    try {
      this.server = builder.build().start();
    } catch (IOException e) {
      throw cannotListen(wanted, e);
    }
    this.address = new Address(wanted.host(), server.getPort());
  }

  /** Applies the settings that all our servers have. Handlers then run on network threads. */
  public static NettyServerBuilder tuned(NettyServerBuilder builder, int maxMessageBytes) {
    return builder
        .directExecutor()
        .withChildOption(ChannelOption.ALLOCATOR, RecyclingAllocator.SHARED)
        .maxInboundMessageSize(maxMessageBytes)
        .flowControlWindow(Transport.FLOW_CONTROL_BYTES)
        // Pings end the calls of a client whose machine has vanished.
        .keepAliveTime(2, TimeUnit.MINUTES)
        .keepAliveTimeout(2, TimeUnit.MINUTES)
        .permitKeepAliveTime(1, TimeUnit.SECONDS)
        .permitKeepAliveWithoutCalls(true);
  }

  private static NettyServerBuilder builder(Address address, Transport transport) {
    try {
      InetAddress host = InetAddress.getAllByName(address.host())[0];
      return NettyServerBuilder.forAddress(
          new InetSocketAddress(host, address.port()), transport.forListening(host));
    } catch (UnknownHostException e) {
      throw cannotListen(address, e);
    } catch (IOException | IllegalArgumentException e) {
      throw transport.unusable(e);
    }
  }

  public static MillraceException cannotListen(Object address, IOException e) {
    return StatusCode.UNAVAILABLE.error(
        e,
        "Cannot listen on %s: %s",
        address,
        Objects.requireNonNullElse(e.getCause(), e).getMessage());
  }

  /** Returns the address, with the port that was picked. */
  public Address address() {
    return address;
  }

  /** Waits until the listener has been closed. */
  public void join() throws InterruptedException {
    server.awaitTermination();
  }

  /** Ends the calls in progress, and frees the port. */
  @Override
  public synchronized void close() {
    try {
      server.shutdownNow().awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
