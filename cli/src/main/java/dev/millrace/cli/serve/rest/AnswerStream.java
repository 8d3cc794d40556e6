package dev.millrace.cli.serve.rest;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/**
 * The body of an answer. A short one is sent in one piece, without blocking. A long one is sent as
 * it is written, which blocks while the client does not read, so its text is never all in memory.
 */
final class AnswerStream extends OutputStream {
  private static final int PIECE_BYTES = 1 << 16;

  /** The piece as it has grown, the generator's buffers and the compressor's tables. */
  static final int MOST_HELD_BYTES = 8 * PIECE_BYTES;

  /** Compressing less than this takes longer than sending it. */
  private static final int MIN_GZIP_BYTES = 1024;

  private static final class Piece extends ByteArrayOutputStream {
    ByteBuffer bytes() {
      return ByteBuffer.wrap(buf, 0, count);
    }
  }

  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, 8192);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }

  private final Response response;
  private final boolean mayCompress;
  private final Runnable beforeWaiting;
  private final Piece piece = new Piece();
  private OutputStream sink = piece;
  private @Nullable QuickGzip gzip;

  /**
   * @param beforeWaiting runs once, before the first write that may block
   */
  AnswerStream(Response response, boolean mayCompress, Runnable beforeWaiting) {
    this.response = response;
    this.mayCompress = mayCompress;
    this.beforeWaiting = beforeWaiting;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // It yields for fairness only.
  public void write(byte[] bytes, int from, int length) throws IOException {
    if (mayCompress && gzip == null && piece.size() + length >= MIN_GZIP_BYTES) {
      byte[] start = piece.toByteArray();
      piece.reset();
      gzip = new QuickGzip(piece);
      sink = gzip;
      sink.write(start);
    }
    sink.write(bytes, from, length);
    if (piece.size() >= PIECE_BYTES) {
      if (!response.isCommitted()) {
        nameEncoding();
        beforeWaiting.run();
      }
      Content.Sink.write(response, false, piece.bytes());
      piece.reset();
      // Nothing else would take this virtual thread off its carrier while the client keeps up.
      Thread.yield();
    }
  }

  private void nameEncoding() {
    if (gzip != null) {
      response.getHeaders().put(HttpHeader.CONTENT_ENCODING, "gzip");
      response.getHeaders().put(HttpHeader.VARY, HttpHeader.ACCEPT_ENCODING.asString());
    }
  }

  /** Sends what is left, without blocking. */
  void finish(Callback sent) throws IOException {
    close();
    if (!response.isCommitted()) {
      nameEncoding();
    }
    response.write(true, piece.bytes(), sent);
  }

  /** Returns the memory that the last piece takes until it has been sent. */
  long heldBytes() {
    return 2L * piece.size();
  }

  /** Frees the compressor. It sends nothing. */
  @Override
  public void close() throws IOException {
    sink.close();
  }
}
