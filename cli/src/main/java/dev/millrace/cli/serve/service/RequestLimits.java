package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.require;

import java.time.Duration;

/**
 * The limits of one request, on either port.
 *
 * @param maxBytes its size, both as it is sent and once it is decompressed
 * @param maxRows its examples, or the first dimension of one of its inputs
 * @param transferTime how long a client may take to send it, and again to take its answer
 */
public record RequestLimits(int maxBytes, int maxRows, Duration transferTime) {
  public void checkRows(long rows) {
    require(
        rows <= maxRows,
        "The request has %d rows, but the limit is %d. Split it, or raise --max-rows.",
        rows,
        maxRows);
  }
}
