package dev.millrace.cluster.rpc;

import static dev.millrace.host.Arguments.require;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a port. */
public record Address(String host, int port) {
  private static final Pattern SYNTAX =
      Pattern.compile("(?:\\[([\\p{XDigit}:.]+)]|([\\w.-]+)):(\\d{1,5})");

  /** Parses {@code host:port}, or {@code [::1]:port}. */
  public static Address parse(String text) {
    Matcher match = SYNTAX.matcher(text);
    require(
        match.matches() && Integer.parseInt(match.group(3)) <= 0xffff,
        "'%s' is not an address such as 'localhost:2222'.",
        text);
    return new Address(
        match.group(1) != null ? match.group(1) : match.group(2), Integer.parseInt(match.group(3)));
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
