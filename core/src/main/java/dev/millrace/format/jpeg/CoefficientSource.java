package dev.millrace.format.jpeg;

import dev.millrace.threads.Workers;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes an image's coefficients as its scans ask for them, and holds no more than it must. */
final class CoefficientSource {
  /** Enough to repay handing them to a thread. */
  private static final int BANDS_FOR_A_THREAD = 8;

  private final Frame frame;
  private final Workers workers;
  private final Supplier<PixelReader> newReader;
  private final @Nullable PixelReader[] readers;
  private final int bandsHeld;
  private final Coefficients coefficients;
  private int bandsRead;

  CoefficientSource(
      Frame frame, boolean isReadAgain, Workers workers, Supplier<PixelReader> newReader) {
    this.frame = frame;
    this.workers = workers;
    this.newReader = newReader;
    int threads = Math.min(workers.threads(), Math.ceilDiv(frame.bands(), BANDS_FOR_A_THREAD));
    readers = new PixelReader[threads];
    int atOnce = threads == 1 ? 1 : threads * BANDS_FOR_A_THREAD;
    bandsHeld = isReadAgain ? frame.bands() : Math.min(atOnce, frame.bands());
    coefficients = new Coefficients(frame, bandsHeld);
  }

  /** Returns coefficients that hold a band. Bands are asked for in order. */
  Coefficients holding(int band) {
    if (band == bandsRead) {
      int count = Math.min(bandsHeld, frame.bands() - band);
      long samples = 3L * frame.width() * 8 * frame.maxDown() * count;
      workers.forRanges(
          readers.length,
          samples / readers.length,
          (from, to) -> {
            int end = band + to * count / readers.length;
            read(from, band + from * count / readers.length, end);
          });
      bandsRead += count;
    }
    return coefficients;
  }

  private void read(int readerNumber, int first, int end) {
    PixelReader reader = readers[readerNumber];
    if (reader == null) {
      reader = newReader.get();
      readers[readerNumber] = reader;
    }
    for (int band = first; band < end; band++) {
      reader.read(band, coefficients);
    }
  }
}
