package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;

import dev.millrace.format.compress.CompressedStreams;
import dev.millrace.format.compress.Snappy;
import dev.millrace.types.Compression;
import dev.millrace.types.StatusCode;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;

/** Expands pages, with no native code. */
final class Codecs {
  private static final String WRONG_SIZE = "a page does not expand to its stated size";
  private static final int FRAME_HEADER = 2 * Integer.BYTES;

  private Codecs() {}

  /** Returns the {@code size} bytes that the page holds from an offset on. */
  static byte[] expand(CompressionCodec codec, byte[] page, int from, int size) throws IOException {
    int length = page.length - from;
    if (size == 0) {
      return new byte[0];
    }
    return switch (codec) {
      case UNCOMPRESSED -> from == 0 ? page : Arrays.copyOfRange(page, from, page.length);
      case SNAPPY -> snappy(ByteBuffer.wrap(page, from, length), size);
      case GZIP ->
          drain(
              CompressedStreams.decompress(
                  new ByteArrayInputStream(page, from, length), Compression.GZIP),
              size);
      case BROTLI ->
          drain(new BrotliInputStream(new ByteArrayInputStream(page, from, length)), size);
      case ZSTD -> {
        byte[] out = new byte[size];
        int count = new ZstdDecompressor().decompress(page, from, length, out, 0, size);
        check(count == size, WRONG_SIZE);
        yield out;
      }
      case LZ4, LZ4_RAW -> lz4(page, from, size, codec == CompressionCodec.LZ4);
      default ->
          throw StatusCode.UNIMPLEMENTED.error(
              "It is compressed with %s, which Millrace does not read. Write the file with Snappy or Zstandard.",
              codec);
    };
  }

  private static byte[] snappy(ByteBuffer block, int size) {
    check(Snappy.readSize(block.duplicate()) == size, WRONG_SIZE);
    byte[] out = Snappy.expand(block);
    if (out == null) {
      throw new Damage(WRONG_SIZE);
    }
    return out;
  }

  private static byte[] drain(InputStream stream, int size) throws IOException {
    try (stream) {
      byte[] out = stream.readNBytes(size);
      check(out.length == size && stream.read() < 0, WRONG_SIZE);
      return out;
    }
  }

  /** Under the older of LZ4's two names, most writers put two sizes before each block. */
  private static byte[] lz4(byte[] page, int from, int size, boolean mayHaveFrames) {
    byte[] out = new byte[size];
    var lz4 = new Lz4Decompressor();
    int done = 0;
    if (mayHaveFrames && hasFrames(ByteBuffer.wrap(page).position(from), size)) {
      for (var in = ByteBuffer.wrap(page).position(from); in.hasRemaining(); ) {
        for (int end = in.getInt() + done; done < end; ) {
          int length = in.getInt();
          done += lz4.decompress(page, in.position(), length, out, done, end - done);
          in.position(in.position() + length);
        }
      }
    } else {
      done = lz4.decompress(page, from, page.length - from, out, 0, size);
    }
    check(done == size, WRONG_SIZE);
    return out;
  }

  /** A bare block starts with a literal, and so with a byte that would be a size of 256 MiB. */
  private static boolean hasFrames(ByteBuffer in, int size) {
    return in.remaining() > FRAME_HEADER && Integer.compareUnsigned(in.getInt(), size) <= 0;
  }
}
