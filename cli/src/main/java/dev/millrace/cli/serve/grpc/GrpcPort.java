package dev.millrace.cli.serve.grpc;

import dev.millrace.cli.serve.service.ServerTls;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.cluster.rpc.Health;
import dev.millrace.cluster.rpc.Listener;
import dev.millrace.cluster.rpc.Payload;
import dev.millrace.types.StatusCode;
import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves the two services and the health check, on a TCP port, a Unix socket or both. */
public final class GrpcPort implements AutoCloseable {
  /** Is told of each call that has ended. */
  @FunctionalInterface
  public interface Observer {
    void ended(String model, String method, @Nullable StatusCode failure, long nanos);
  }

  /**
   * How to listen.
   *
   * @param threads those that read and decode requests
   */
  public record Settings(
      List<SocketAddress> addresses,
      @Nullable ServerTls tls,
      int threads,
      int maxConnections,
      ChannelArguments arguments) {}

  private static final int MAX_CALLS_PER_CONNECTION = 4096;
  private static final int PERIOD_MILLIS = 200;

  /** TensorFlow Serving reports the health of its services under their short names. */
  private static final List<String> HEALTH_NAMES =
      List.of(Methods.PREDICTION, Methods.MODELS, "PredictionService", "ModelService");

  /** Hands over the message unread, so that its handler can make room for it first. */
  private static final MethodDescriptor.Marshaller<InputStream> UNREAD =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(InputStream message) {
          return message;
        }

        @Override
        public InputStream parse(InputStream message) {
          return message;
        }
      };

  private final List<Server> servers = new ArrayList<>();
  private final EventLoopGroup threads;
  private final Clients clients;
  private final Health health;

  /** Starts listening. */
  public GrpcPort(Settings settings, Services services, Methods methods, Observer observer) {
    threads =
        new MultiThreadIoEventLoopGroup(
            settings.threads,
            new DefaultThreadFactory("millrace-grpc", true),
            NioIoHandler.newFactory());
    clients = new Clients(settings.maxConnections, services.limits().transferTime());
    health = new Health(HEALTH_NAMES, services.catalog()::isReady);
    try {
      for (SocketAddress address : settings.addresses) {
        NettyServerBuilder builder = builder(address, settings, services);
        builder.addService(service(Methods.PREDICTION, methods, observer));
        builder.addService(service(Methods.MODELS, methods, observer));
        builder.addService(health.definition());
        start(builder, address);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    var _ =
        threads.scheduleWithFixedDelay(
            this::lookAround, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
  }

  private NettyServerBuilder builder(SocketAddress address, Settings settings, Services services) {
    boolean isUnix = address instanceof UnixDomainSocketAddress;
    NettyServerBuilder builder =
        Listener.tuned(
                NettyServerBuilder.forAddress(address, credentials(settings.tls)),
                services.limits().maxBytes())
            .bossEventLoopGroup(threads)
            .workerEventLoopGroup(threads)
            .channelFactory(() ->
                clients.watching(
                    isUnix ? new NioServerDomainSocketChannel() : new NioServerSocketChannel()))
            .withChildOption(ChannelOption.SO_KEEPALIVE, isUnix ? null : true)
            .maxConcurrentCallsPerConnection(MAX_CALLS_PER_CONNECTION)
            .handshakeTimeout(services.limits().transferTime().toMillis(), TimeUnit.MILLISECONDS)
            .addStreamTracerFactory(Arrival.factory(services.budget()));
    settings.arguments.applyTo(builder);
    return builder;
  }

  private static ServerCredentials credentials(@Nullable ServerTls tls) {
    if (tls == null) {
      return InsecureServerCredentials.create();
    }
    var builder = TlsServerCredentials.newBuilder().keyManager(tls.keyManagers());
    if (tls.verifiesClients()) {
      builder.trustManager(tls.trustManagers()).clientAuth(TlsServerCredentials.ClientAuth.REQUIRE);
    }
    return builder.build();
  }

  private ServerServiceDefinition service(String name, Methods methods, Observer observer) {
    var service = ServerServiceDefinition.builder(name);
    for (Methods.Entry<?> method : methods.all()) {
      if (method.service.equals(name)) {
        service.addMethod(
            MethodDescriptor.newBuilder(UNREAD, Payload.MARSHALLER)
                .setFullMethodName(name + "/" + method.name)
                .setType(MethodDescriptor.MethodType.UNARY)
                .build(),
            (call, _) -> new Exchange(method, call, clients, observer));
      }
    }
    return service.build();
  }

  private void start(NettyServerBuilder builder, SocketAddress address) {
    try {
      if (address instanceof UnixDomainSocketAddress socket) {
        removeIfStale(socket);
      }
      servers.add(builder.build().start());
    } catch (IOException e) {
      throw Listener.cannotListen(address, e);
    }
  }

  /** An earlier server leaves its socket's file behind. One that still listens keeps it. */
  private static void removeIfStale(UnixDomainSocketAddress socket) throws IOException {
    if (Files.exists(socket.getPath())
        && Files.readAttributes(
                socket.getPath(), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
            .isOther()) {
      try {
        SocketChannel.open(socket).close();
      } catch (ConnectException _) {
        Files.delete(socket.getPath());
      }
    }
  }

  private void lookAround() {
    clients.cutOffSlowOnes();
    health.update();
  }

  /** Takes no new call, and waits at most this long for the answers to those that it has. */
  public void drain(Duration limit) throws InterruptedException {
    long end = System.nanoTime() + limit.toNanos();
    servers.forEach(Server::shutdown);
    health.endWatches();
    for (Server server : servers) {
      server.awaitTermination(end - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
  }

  /** Ends the calls in progress, and frees the addresses. */
  @Override
  public void close() {
    servers.forEach(Server::shutdownNow);
    threads.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
  }
}
