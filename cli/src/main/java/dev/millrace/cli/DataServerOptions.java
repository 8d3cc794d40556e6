package dev.millrace.cli;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.DataServerBuilder;
import java.time.Duration;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where a server of the data service listens, and who gets in. */
final class DataServerOptions {
  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The port to listen on. Default: any that is free.")
  int port;

  @Option(
      names = "--host",
      paramLabel = "HOST",
      description =
          "The address to listen on. Any but loopback needs TLS or --insecure. Default: ${DEFAULT-VALUE}.")
  String host = "127.0.0.1";

  @Mixin ServerOptions access = new ServerOptions();

  String address() {
    require(port >= 0 && port <= 0xffff, "--port must be between 0 and 65535, but is %d.", port);
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
  }

  /** In a class of its own, so that only running a server loads gRPC. */
  record Settings(ServerOptions access) {
    <B extends DataServerBuilder<B>> B applyTo(B builder) {
      builder.maxMessageBytes(access.maxMessageBytes());
      builder.peerTimeout(Duration.ofSeconds(access.peerTimeout));
      access.allowed.forEach(builder::allowPath);
      if (access.tls != null) {
        builder.tls(access.tls.certificate, access.tls.key, access.tls.authority);
      }
      if (access.isInsecure) {
        builder.insecure();
      }
      return builder;
    }
  }

  Settings settings() {
    return new Settings(access);
  }
}
