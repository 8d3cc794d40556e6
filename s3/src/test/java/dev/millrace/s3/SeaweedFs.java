package dev.millrace.s3;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.types.MillraceException;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * A real S3 server on loopback. The first test that needs it starts it, and it ends with the JVM.
 */
final class SeaweedFs {
  static final String BUCKET = "millrace";

  private static final Duration START_LIMIT = Duration.ofMinutes(2);
  private static final List<String> PORT_FLAGS =
      Stream.of("master", "volume", "filer", "s3")
          .flatMap(server -> Stream.of("-" + server + ".port", "-" + server + ".port.grpc"))
          .toList();

  private static URI endpoint;

  private SeaweedFs() {}

  /** Returns the endpoint, which {@code s3://} then uses too, or skips the test. */
  static synchronized URI endpoint() throws IOException, InterruptedException {
    if (endpoint == null) {
      Optional<Path> program = program();
      assumeTrue(
          program.isPresent(), "needs SeaweedFS: `weed` on PATH, or its path in MILLRACE_WEED");
      endpoint = start(program.orElseThrow());
    }
    return endpoint;
  }

  private static Optional<Path> program() {
    String named = System.getenv("MILLRACE_WEED");
    if (named != null) {
      return Optional.of(Path.of(named));
    }
    return Stream.of(
            Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
        .map(folder -> Path.of(folder, "weed"))
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static URI start(Path program) throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("weed");
    Path identities =
        Files.writeString(
            folder.resolve("s3.json"),
            """
            {"identities": [{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
              "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
            """
                .formatted(TestAccount.KEY_ID, TestAccount.SECRET));
    var command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "-logdir=" + folder,
                "server",
                "-dir=" + folder,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.electionTimeout=1s",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=32",
                "-volume.minFreeSpace=0",
                "-filer.localSocket=" + folder.resolve("filer.sock"),
                "-s3",
                "-s3.localSocket=" + folder.resolve("s3.sock"),
                "-s3.port.iceberg=0",
                "-s3.config=" + identities));
    List<Integer> ports = freePorts();
    for (int i = 0; i < ports.size(); i++) {
      command.add(PORT_FLAGS.get(i) + "=" + ports.get(i));
    }
    Path log = folder.resolve("log");
    var builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().clear();
    Process server = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, folder)));
    URI address = URI.create("http://127.0.0.1:" + ports.get(PORT_FLAGS.indexOf("-s3.port")));
    TestAccount.configure(address);
    awaitReady(server, address, log);
    return address;
  }

  private static List<Integer> freePorts() throws IOException {
    var sockets = new ArrayList<ServerSocket>();
    try {
      while (sockets.size() < PORT_FLAGS.size()) {
        sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
      }
      return sockets.stream().map(ServerSocket::getLocalPort).toList();
    } finally {
      for (ServerSocket socket : sockets) {
        socket.close();
      }
    }
  }

  private static void awaitReady(Process server, URI address, Path log)
      throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(START_LIMIT);
    try (S3Client client = TestAccount.client(address, 1).build()) {
      while (true) {
        try {
          if (client.listBuckets().buckets().isEmpty()) {
            client.createBucket(bucket -> bucket.bucket(BUCKET));
          }
          Files.writeString(Schemes.path("s3://" + BUCKET + "/ready"), "yes");
          return;
        } catch (SdkException | MillraceException | IOException e) {
          if (!server.isAlive() || Instant.now().isAfter(deadline)) {
            throw new IOException("SeaweedFS did not start:\n" + Files.readString(log), e);
          }
          Thread.sleep(200);
        }
      }
    }
  }

  private static void stop(Process server, Path folder) {
    server.destroyForcibly().onExit().join();
    FileOps.deleteTree(folder).orThrow();
  }
}
