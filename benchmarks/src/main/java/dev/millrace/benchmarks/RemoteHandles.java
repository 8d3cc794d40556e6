package dev.millrace.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Device;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.cluster.Cluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Shows that a worker's heap stays level under a client that releases nothing. Each op leaves a
 * tensor of 16 KiB, so 100,000 of them would not fit in the worker's heap of 512 MB.
 */
public final class RemoteHandles {
  private static final int ELEMENTS = 4096;
  private static final int SAMPLES = 10;
  private static final Pattern TOTAL = Pattern.compile("Total\\s+\\d+\\s+(\\d+)");

  private RemoteHandles() {}

  /** Takes the path of the {@code millrace} command, and optionally the number of ops. */
  public static void main(String[] args) throws IOException {
    int ops = args.length > 1 ? Integer.parseInt(args[1]) : 100_000;
    String address = "127.0.0.1:" + freePort();
    Process worker = startWorker(args[0], address);
    try (Cluster cluster = Cluster.connect(Map.of("worker", List.of(address)))) {
      Device remote = cluster.device("/job:worker");
      Tensor x = Tf.zeros(ELEMENTS).copyTo(remote);
      System.out.printf("%10s %28s%n", "ops", "live heap of the worker, MB");
      for (int done = 1; done <= ops; done++) {
        Tensor previous = x;
        x = remote.run(() -> previous.add(1));
        if (done % Math.max(1, ops / SAMPLES) == 0) {
          System.out.printf("%,10d %28.1f%n", done, liveBytes(worker) / 1e6);
        }
      }
      System.out.printf("Each element is now %.0f.%n", x.reduceMax().toFloat());
    } finally {
      worker.destroy();
    }
  }

  private static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static Process startWorker(String command, String address) throws IOException {
    String cluster = "{\"worker\": [\"" + address + "\"]}";
    var builder =
        new ProcessBuilder(
            command, "worker", "--cluster", cluster, "--job", "worker", "--task", "0");
    builder.environment().put("MILLRACE_OPTS", "-Xmx512m");
    return builder.inheritIO().start();
  }

  /** A histogram counts only what a full collection leaves. */
  private static long liveBytes(Process worker) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram =
        new ProcessBuilder(jcmd, Long.toString(worker.pid()), "GC.class_histogram")
            .redirectErrorStream(true)
            .start();
    String output = new String(histogram.getInputStream().readAllBytes(), UTF_8);
    Matcher total = TOTAL.matcher(output);
    if (!total.find()) {
      throw new IOException("jcmd gave no histogram: " + output);
    }
    return Long.parseLong(total.group(1));
  }
}
