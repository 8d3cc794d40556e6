package dev.millrace.cli;

import java.io.PrintWriter;

/** The life of a command that is a server. */
final class Serving {
  /** Waits until a server has been closed. */
  @FunctionalInterface
  interface Join {
    void await() throws InterruptedException;
  }

  private Serving() {}

  /** Says that a server is ready, and returns only if it is closed or this thread interrupted. */
  static void untilStopped(
      PrintWriter out, String name, String address, Join join, Runnable close) {
    var hook = new Thread(() -> stop(close), "millrace-stop");
    Runtime.getRuntime().addShutdownHook(hook);
    out.println(name + " is listening on " + address);
    out.flush();
    try {
      join.await();
    } catch (InterruptedException _) {
      Runtime.getRuntime().removeShutdownHook(hook);
      Thread.currentThread().interrupt();
    }
  }

  /** A signal is how a server is meant to end, but the JVM would report it as a failure. */
  private static void stop(Runnable close) {
    close.run();
    Runtime.getRuntime().halt(0);
  }
}
