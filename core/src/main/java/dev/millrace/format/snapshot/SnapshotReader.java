package dev.millrace.format.snapshot;

import dev.millrace.host.HostTensor;
import dev.millrace.proto.SnapshotMetadataRecord;
import dev.millrace.types.Cancellation;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stored dataset file by file, with no graph. It follows a distributed snapshot until that
 * is complete. One thread uses it at a time.
 */
public final class SnapshotReader implements AutoCloseable {
  private final List<DType> types;
  private final TensorCodec codec;
  private final @Nullable Compression compression;

  /** Gives the next file, or null at the end, for the number of elements so far. */
  private final LongFunction<@Nullable Path> files;

  private @Nullable ElementReader current;
  private long count;

  public SnapshotReader(StoredDataset dataset, TensorCodec codec, Cancellation cancellation) {
    this.codec = codec;
    switch (dataset) {
      case DistributedSnapshot snapshot -> {
        types = ElementSpecs.types(snapshot.elementSpec());
        compression = snapshot.compression();
        files = chunks(snapshot, cancellation);
      }
      case SavedDataset saved -> {
        types = saved.types();
        compression = null;
        files = parts(saved);
      }
    }
  }

  private static LongFunction<@Nullable Path> chunks(
      DistributedSnapshot snapshot, Cancellation cancellation) {
    var feed = new ChunkFeed(snapshot, List.of());
    return _ -> {
      Chunk chunk = feed.next(cancellation);
      return chunk == null ? null : snapshot.chunkFile(chunk);
    };
  }

  private static LongFunction<@Nullable Path> parts(SavedDataset saved) {
    SnapshotMetadataRecord metadata = saved.metadata();
    Iterator<Path> parts =
        saved.shards(metadata).stream()
            .flatMap(shard -> SavedDataset.parts(shard).stream())
            .iterator();
    return found -> {
      if (parts.hasNext()) {
        return parts.next();
      }
      saved.checkCount(metadata, found);
      return null;
    };
  }

  /** Returns the next element, or null at the end. */
  public HostTensor @Nullable [] next() {
    while (true) {
      HostTensor[] element = current == null ? null : current.next();
      if (element != null) {
        count++;
        return element;
      }
      close();
      Path file = files.apply(count);
      if (file == null) {
        return null;
      }
      current = ElementReader.open(file, compression, types, codec);
    }
  }

  @Override
  public void close() {
    if (current != null) {
      current.close();
      current = null;
    }
  }
}
