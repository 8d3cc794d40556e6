package dev.millrace.kernel.records;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The lines of files. As in TensorFlow, every carriage return is left out, wherever it stands. */
final class TextLineDataset extends FileDataset {
  private static final boolean[] BREAKS = ByteScanner.stopsAt('\n', '\r');

  TextLineDataset(DatasetNode node) {
    super(node, STRINGS);
  }

  @Override
  ElementIterator open(Path file, int index) {
    return new ScannedFile(file, compression) {
      @Override
      public HostTensor @Nullable [] next() {
        int stop;
        do {
          stop = bytes.gatherUntil(BREAKS);
        } while (stop == '\r');
        boolean isEnd = stop == ByteScanner.END && bytes.gathered() == 0;
        return isEnd ? null : element(bytes.take(bytes.gathered()));
      }
    };
  }
}
