package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cli.serve.service.ServerTls;
import dev.millrace.proto.serve.SslConfig;
import dev.millrace.types.StatusCode;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say who gets into a model server, and what they may load. */
final class AccessFlags {
  @Option(
      names = "--host",
      paramLabel = "HOST",
      description =
          "The address to listen on. Beyond loopback it needs TLS or --insecure. Default: ${DEFAULT-VALUE}.")
  String host = "127.0.0.1";

  @Option(
      names = "--tls-cert",
      paramLabel = "PEM",
      description = "This server's certificate chain, for TLS on both ports.")
  @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "PEM", description = "Its private key, unencrypted.")
  @Nullable Path key;

  @Option(
      names = "--tls-ca",
      paramLabel = "PEM",
      description = "Let in only clients with a certificate from this authority.")
  @Nullable Path authority;

  @Option(
      names = "--insecure",
      description =
          "Listen in cleartext beyond loopback: anyone who reaches a port can call and unload models.")
  boolean isInsecure;

  @Option(
      names = "--allow-path",
      paramLabel = "DIR",
      description = "Let a reload over gRPC load from this folder too. May be repeated.")
  List<Path> allowed = new ArrayList<>();

  /** Returns what these flags or TensorFlow Serving's file set up, or null for cleartext. */
  @Nullable ServerTls tls(String sslFile) {
    boolean hasFlags = certificate != null || key != null || authority != null;
    if (!hasFlags && sslFile.isEmpty()) {
      return null;
    }
    require(!isInsecure, "TLS and --insecure exclude each other; choose one.");
    if (!sslFile.isEmpty()) {
      require(!hasFlags, "Give either --ssl_config_file or the --tls flags.");
      SslConfig config = ConfigFiles.read(sslFile, SslConfig.newBuilder()).build();
      return new ServerTls(
          config.getServerCert(),
          config.getServerKey(),
          config.getClientVerify() ? config.getCustomCa() : null);
    } else if (certificate == null || key == null) {
      throw invalid("TLS needs both --tls-cert and --tls-key.");
    }
    return new ServerTls(
        ConfigFiles.text(certificate),
        ConfigFiles.text(key),
        authority == null ? null : ConfigFiles.text(authority));
  }

  /** Returns the address to listen on, or refuses to listen there. */
  InetAddress address(boolean hasTls) {
    InetAddress address;
    try {
      address = InetAddress.getAllByName(host)[0];
    } catch (UnknownHostException e) {
      throw StatusCode.UNAVAILABLE.error(e, "Cannot listen on %s: %s", host, e.getMessage());
    }
    if (!hasTls && !isInsecure && !address.isLoopbackAddress()) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "%s is not a loopback address. Set up TLS (--tls-cert and --tls-key, or --ssl_config_file), or let everyone in with --insecure.",
          address.getHostAddress());
    }
    return address;
  }
}
