package dev.millrace.cli.serve.rest;

import dev.millrace.cli.serve.service.ServerTls;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** The REST port of a server. */
public final class RestServer implements AutoCloseable {
  /** Longer than load balancers keep an idle connection, so that they are the ones to close it. */
  private static final Duration IDLE_TIME = Duration.ofSeconds(620);

  private static final Duration IDLE_TIME_WHEN_FULL = Duration.ofSeconds(5);
  private static final int READ_BYTES = 1 << 15;
  private static final int BACKLOG = 4096;

  private final Server server;
  private final ServerConnector connector;
  private final Connections connections;

  private RestServer(
      Services services, RestSettings settings, InetSocketAddress address, @Nullable ServerTls tls)
      throws IOException {
    int selectors =
        Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, settings.threads());
    var pool = new QueuedThreadPool(selectors + settings.threads(), selectors + 1);
    pool.setName("millrace-rest");
    pool.setDaemon(true);
    pool.setReservedThreads(0);
    server = new Server(pool);
    connections = new Connections(services.limits().transferTime());
    connector = new ServerConnector(server, 0, selectors, protocols(tls));
    connector.setHost(address.getAddress().getHostAddress());
    connector.setPort(address.getPort());
    connector.setAcceptQueueSize(BACKLOG);
    connector.setIdleTimeout(IDLE_TIME.toMillis());
    // A short time here would also end the requests whose clients pause during a drain.
    connector.setShutdownIdleTimeout(IDLE_TIME.toMillis());
    server.addConnector(connector);
    var limit = new NetworkConnectionLimit(settings.maxConnections(), connector);
    limit.setEndPointIdleTimeout(IDLE_TIME_WHEN_FULL.toMillis());
    server.addBean(limit);
    server.setHandler(new Router(services, settings, connections));
    server.setErrorHandler(RestServer::malformedHttp);
  }

  private ConnectionFactory[] protocols(@Nullable ServerTls tls) {
    var config = new HttpConfiguration();
    config.setSendServerVersion(false);
    // No path names a file, and a model's name may hold any character.
    config.setUriCompliance(UriCompliance.UNSAFE);
    // Each connection's cache of headers takes about 100 kB.
    config.setHeaderCacheSize(0);
    config.setInputBufferSize(READ_BYTES);
    var http = new HttpConnectionFactory(config);
    http.addEventListener(connections);
    if (tls == null) {
      return new ConnectionFactory[] {http};
    }
    var names = new SecureRequestCustomizer();
    // Probes call a server by its address, which its certificate does not list.
    names.setSniHostCheck(false);
    config.addCustomizer(names);
    var context = new SslContextFactory.Server();
    context.setSslContext(tls.context());
    context.setNeedClientAuth(tls.verifiesClients());
    return new ConnectionFactory[] {new SslConnectionFactory(context, http.getProtocol()), http};
  }

  /** Listens on an address, where port 0 stands for a free one. */
  public static RestServer start(
      Services services,
      RestSettings settings,
      InetSocketAddress address,
      @Nullable ServerTls tls) {
    RestServer rest = null;
    try {
      rest = new RestServer(services, settings, address, tls);
      rest.connections.start();
      rest.server.start();
      return rest;
    } catch (Exception e) {
      if (rest != null) {
        rest.close();
      }
      throw StatusCode.UNAVAILABLE.error(
          e,
          "Cannot listen on %s port %d: %s. Choose another --rest_api_port.",
          address.getHostString(),
          address.getPort(),
          Objects.requireNonNullElse(e.getCause(), e).getMessage());
    }
  }

  /** Gives Jetty's own refusals, such as of headers that are too long, the API's form. */
  private static boolean malformedHttp(Request request, Response response, Callback callback)
      throws IOException {
    Object reason = request.getAttribute(ErrorHandler.ERROR_MESSAGE);
    var body = new ByteArrayOutputStream();
    Answers.error(Objects.toString(reason, HttpStatus.getMessage(response.getStatus())))
        .writeTo(body);
    response.getHeaders().put(Reply.JSON);
    response.write(true, ByteBuffer.wrap(body.toByteArray()), callback);
    return true;
  }

  public int port() {
    return connector.getLocalPort();
  }

  /** Takes no more connections. The future ends once the open requests have been answered. */
  public CompletableFuture<Void> drain() {
    connections.closeIdleOnes();
    return connector.shutdown();
  }

  /** Closes all connections at once. */
  @Override
  public void close() {
    connections.close();
    try {
      server.stop();
    } catch (Exception e) {
      throw StatusCode.INTERNAL.error(e, "The REST port did not close: %s", e.getMessage());
    }
  }
}
