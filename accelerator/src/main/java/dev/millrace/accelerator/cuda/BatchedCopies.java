package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.lowering.KernelStream;
import dev.millrace.spi.CapturingStream.Copy;
import java.util.List;

/** Does many copies within the device in each launch of {@code copy_many}. */
final class BatchedCopies {
  private static final int PIECE_BYTES = 16384;
  private static final int COPIES = 128;
  private static final int WORDS_PER_COPY = 6;

  /** The kernel counts bytes in 32 bits, so a longer copy is cut into several. */
  private static final long LONGEST = 1 << 30;

  private BatchedCopies() {}

  static void run(KernelStream.Compiled kernel, List<Copy> copies) {
    int[] table = new int[COPIES * WORDS_PER_COPY];
    int count = 0;
    int groups = 0;
    for (Copy copy : copies) {
      for (long done = 0; done < copy.bytes(); done += LONGEST) {
        if (count == COPIES) {
          kernel.run(groups, List.of(new int[] {count}, table));
          count = 0;
          groups = 0;
        }
        int bytes = (int) Math.min(LONGEST, copy.bytes() - done);
        groups += Math.ceilDiv(bytes, PIECE_BYTES);
        int at = WORDS_PER_COPY * count++;
        putAddress(table, at, CudaDevice.address(copy.source()) + done);
        putAddress(table, at + 2, CudaDevice.address(copy.target()) + done);
        table[at + 4] = bytes;
        table[at + 5] = groups;
      }
    }
    if (count > 0) {
      kernel.run(groups, List.of(new int[] {count}, table));
    }
  }

  private static void putAddress(int[] table, int at, long address) {
    table[at] = (int) address;
    table[at + 1] = (int) (address >>> Integer.SIZE);
  }
}
