package dev.millrace.kernel.snapshot;

import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.kernel.data.IterationContext;
import dev.millrace.kernel.records.FileSequence;
import dev.millrace.types.Compression;

/** The elements in one chunk of a distributed snapshot. */
final class ChunkDataset extends HostDataset {
  private final String file;
  private final Compression compression;

  ChunkDataset(DatasetNode node) {
    super(node);
    file = node.scalar("chunk_file").asString();
    compression = Compression.named(node.attrs().getString("compression"));
  }

  @Override
  public ElementIterator iterator(IterationContext context) {
    return new FileSequence(
        context, 1, _ -> new ElementFile(node().files().forReading(file), compression, type()));
  }
}
