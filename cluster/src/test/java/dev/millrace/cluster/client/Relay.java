package dev.millrace.cluster.client;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** Forwards TCP connections on loopback, counts their bytes, and can hold them up. */
final class Relay {
  private final ServerSocket server;
  private final List<Closeable> sockets = new CopyOnWriteArrayList<>();
  private final AtomicLong bytes = new AtomicLong();
  private volatile CountDownLatch gate = new CountDownLatch(0);

  Relay(int target) {
    try {
      server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    sockets.add(server);
    Thread.startVirtualThread(() -> accept(target));
  }

  String address() {
    return "127.0.0.1:" + server.getLocalPort();
  }

  /** Returns the bytes that have passed, either way, since the last call. */
  long takeCount() {
    return bytes.getAndSet(0);
  }

  void hold() {
    gate = new CountDownLatch(1);
  }

  void resume() {
    gate.countDown();
  }

  private void accept(int target) {
    try {
      while (true) {
        Socket near = server.accept();
        Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
        sockets.addAll(List.of(near, far));
        Thread.startVirtualThread(() -> pump(near, far));
        Thread.startVirtualThread(() -> pump(far, near));
      }
    } catch (IOException _) {
      // The relay has been closed.
    }
  }

  private void pump(Socket from, Socket to) {
    byte[] buffer = new byte[1 << 16];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
        gate.await();
        bytes.addAndGet(count);
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException | InterruptedException _) {
      // One side has hung up, and now both have.
    }
  }

  void close() {
    resume();
    try {
      for (Closeable socket : sockets) {
        socket.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
