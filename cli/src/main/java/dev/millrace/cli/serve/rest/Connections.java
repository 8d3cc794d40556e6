package dev.millrace.cli.serve.rest;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
import org.jspecify.annotations.Nullable;

/**
 * Looks at every connection several times a second, for what Jetty's idle time-out does not see: a
 * client that sends or reads a byte now and then, and one that has left while its call waits.
 */
final class Connections implements Connection.Listener, AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(100);

  /** A busy client's next request comes before this, and its answer tells it to close. */
  private static final int LOOKS_BEFORE_CLOSING = 2;

  private static final String SLOW_HEADERS = "{\"error\": \"The headers arrived too slowly.\"}\n";
  private static final byte[] TIMED_OUT =
      ("HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: application/json\r\n"
              + "Content-Length: %d\r\n\r\n%s".formatted(SLOW_HEADERS.length(), SLOW_HEADERS))
          .getBytes(US_ASCII);

  /** A request whose headers have arrived, until its answer has been sent. */
  interface Watched {
    /** Ends the request if its client is too slow. */
    void check(long now);

    /** Tells whether the request has been waiting for the model since before this time. */
    boolean isCallOlderThan(long time);

    /** Stops the call, since nobody waits for it. */
    void abandon();
  }

  /** One connection. */
  static final class Watch {
    private volatile @Nullable Watched current;
    private volatile boolean wasUsed;

    // Only the watching thread uses these.
    private long bytesWhenIdle;
    private int looksWhileDraining;
    private long idleAt = System.nanoTime();

    void begin(Watched request) {
      current = request;
    }

    void end() {
      wasUsed = true;
      current = null;
    }
  }

  private final Map<Connection, Watch> watches = new ConcurrentHashMap<>();
  private final long headerNanos;
  private final Selector probe = Selector.open();
  private final Thread thread;
  private volatile boolean isDraining;

  Connections(Duration headerTime) throws IOException {
    headerNanos = headerTime.toNanos();
    thread = Thread.ofPlatform().daemon().name("millrace-rest-watch").unstarted(this::run);
  }

  void start() {
    thread.start();
  }

  /** From now on, closes each connection that has no request for a moment. */
  void closeIdleOnes() {
    isDraining = true;
  }

  @Override
  public void onOpened(Connection connection) {
    watches.put(connection, new Watch());
  }

  @Override
  public void onClosed(Connection connection) {
    watches.remove(connection);
  }

  Watch of(Connection connection) {
    Watch watch = watches.get(connection);
    return watch == null ? new Watch() : watch;
  }

  private void run() {
    try (probe) {
      while (true) {
        Thread.sleep(PERIOD);
        watches.forEach(this::check);
      }
    } catch (InterruptedException | IOException _) {
      // The server has stopped.
    }
  }

  private void check(Connection connection, Watch watch) {
    long now = System.nanoTime();
    try {
      Watched request = watch.current;
      if (request == null) {
        checkHeaders(connection, watch, now);
        return;
      }
      request.check(now);
      if (request.isCallOlderThan(now - PERIOD.toNanos()) && hasLeft(connection.getEndPoint())) {
        request.abandon();
      }
    } catch (IOException | RuntimeException e) {
      connection.getEndPoint().close(e);
    }
  }

  private void checkHeaders(Connection connection, Watch watch, long now) throws IOException {
    // Beneath TLS, so that a slow handshake counts too.
    long bytes = socket(connection.getEndPoint()).getConnection().getBytesIn();
    if (watch.wasUsed) {
      watch.wasUsed = false;
      watch.bytesWhenIdle = bytes;
      watch.idleAt = now;
    } else if (bytes == watch.bytesWhenIdle) {
      watch.idleAt = now;
      if (isDraining && ++watch.looksWhileDraining > LOOKS_BEFORE_CLOSING) {
        connection.getEndPoint().close();
      }
    } else if (now - watch.idleAt > headerNanos) {
      try (EndPoint client = connection.getEndPoint()) {
        client.flush(ByteBuffer.wrap(TIMED_OUT));
      }
    }
  }

  /** Returns the end that lies beneath TLS, if there is any. */
  static EndPoint socket(EndPoint end) {
    return end instanceof EndPoint.Wrapper tls ? tls.unwrap() : end;
  }

  /**
   * Jetty does not read while a request is open, and a read here would take the next request's
   * bytes. But a socket that is readable and has no bytes is at its end.
   */
  private boolean hasLeft(EndPoint end) throws IOException {
    var channel = (SocketChannel) socket(end).getTransport();
    SelectionKey key = channel.register(probe, SelectionKey.OP_READ);
    try {
      return probe.selectNow(_ -> {}) > 0 && channel.socket().getInputStream().available() == 0;
    } finally {
      key.cancel();
      probe.selectNow();
    }
  }

  @Override
  @SuppressWarnings("Interruption") // The thread is this object's own.
  public void close() {
    thread.interrupt();
  }
}
