package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import org.jspecify.annotations.Nullable;

/** A table that is filled once, and from then on is read without a lock. */
final class ImmutableTable extends LookupTable {
  private volatile @Nullable EntryMap entries;

  ImmutableTable(Schema schema) {
    super(schema);
  }

  boolean isInitialized() {
    return entries != null;
  }

  @Override
  int size() {
    EntryMap known = entries;
    return known == null ? 0 : known.size();
  }

  @Override
  void find(HostTensor keys, HostTensor values, KernelCall call) {
    entries(StatusCode.FAILED_PRECONDITION).find(keys, values, call);
  }

  @Override
  Pairs export() {
    return entries(StatusCode.ABORTED).export();
  }

  private EntryMap entries(StatusCode otherwise) {
    EntryMap known = entries;
    if (known == null) {
      throw otherwise.error("The table is not initialized. Run its initializer first.");
    }
    return known;
  }

  /** As in TensorFlow, a second initialization of the same size does nothing. */
  @Override
  synchronized void restore(HostTensor keys, HostTensor values) {
    schema.checkPairs(keys, values);
    if (isInitialized()) {
      if (keys.size() != size()) {
        throw StatusCode.FAILED_PRECONDITION.error(
            "The table was already initialized with %d keys, not these %d.", size(), keys.size());
      }
      return;
    }
    var filled = new EntryMap(schema, keys.size());
    filled.putAll(keys, values);
    if (filled.size() < keys.size()
        && !filled.valuesOf(keys).reshape(values.shape()).contentEquals(values)) {
      throw StatusCode.FAILED_PRECONDITION.error("A key is listed with two different values.");
    }
    entries = filled;
  }

  @Override
  void insert(HostTensor keys, HostTensor values) {
    throw unchangeable();
  }

  @Override
  void remove(HostTensor keys) {
    throw unchangeable();
  }

  private static MillraceException unchangeable() {
    return StatusCode.UNIMPLEMENTED.error("A HashTable cannot change. Use a MutableHashTable.");
  }
}
