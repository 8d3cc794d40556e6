package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;

/** A table with scalar keys that can change. Each batch is read or written as a whole. */
final class MutableTable extends LookupTable {
  private final ReadersOrWriter lock = new ReadersOrWriter();
  private EntryMap entries;

  MutableTable(Schema schema) {
    super(schema);
    entries = new EntryMap(schema, 0);
  }

  @Override
  int size() {
    return lock.get(() -> entries.size());
  }

  @Override
  void find(HostTensor keys, HostTensor values, KernelCall call) {
    lock.read(() -> entries.find(keys, values, call));
  }

  @Override
  void insert(HostTensor keys, HostTensor values) {
    lock.write(() -> entries.putAll(keys, values));
  }

  @Override
  void remove(HostTensor keys) {
    lock.write(() -> entries.removeAll(keys));
  }

  @Override
  Pairs export() {
    return lock.get(() -> entries.export());
  }

  @Override
  void restore(HostTensor keys, HostTensor values) {
    schema.checkPairs(keys, values);
    var restored = new EntryMap(schema, keys.size());
    restored.putAll(keys, values);
    lock.write(() -> entries = restored);
  }
}
