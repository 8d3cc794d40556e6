package dev.millrace.model;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Variable;
import dev.millrace.data.DatasetIterator;
import dev.millrace.format.BundleReader;
import dev.millrace.host.HostTensor;
import dev.millrace.internal.Bridge;
import dev.millrace.proto.TrackableObjectGraph.TrackableObject;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Matches objects with those of a checkpoint, and assigns their values only if everything fits. */
final class Restoration {
  private record Match(ObjectTree.Entry entry, int storedId) {}

  private final BundleReader files;
  private final Path prefix;
  private final List<TrackableObject> stored;
  private final ObjectTree tree;

  /** The stored object for each entry that has one, by the entry's number. */
  private final Map<Integer, Integer> storedIds = new HashMap<>();

  private final Map<Variable, String> keys = new LinkedHashMap<>();
  private final Map<DatasetIterator, String> positionKeys = new LinkedHashMap<>();
  private final List<String> missing = new ArrayList<>();
  private final List<String> misfits = new ArrayList<>();

  private Restoration(
      Map<String, ?> parts, BundleReader files, Path prefix, List<TrackableObject> stored) {
    this.files = files;
    this.prefix = prefix;
    this.stored = stored;
    this.tree = new ObjectTree(parts);
    matchChildren();
    tree.entries().forEach(this::matchSlots);
    for (ObjectTree.Entry entry : tree.entries()) {
      if (entry.value() instanceof Variable variable) {
        matchVariable(entry, variable);
      } else if (entry.value() instanceof DatasetIterator iterator) {
        matchIterator(entry, iterator);
      }
    }
  }

  /** Restores, and returns the paths of the variables that the checkpoint does not have. */
  static List<String> run(Map<String, ?> parts, Path prefix, boolean partial) {
    try (var files = new BundleReader(prefix)) {
      List<TrackableObject> stored =
          files.contains(ObjectTree.OBJECTS_KEY)
              ? ObjectGraph.readObjects(files, prefix).getNodesList()
              : List.of();
      var restoration = new Restoration(parts, files, prefix, stored);
      if (restoration.misfits.isEmpty() && restoration.createSlots()) {
        restoration = new Restoration(parts, files, prefix, stored);
      }
      restoration.check(partial);
      restoration.assign();
      return List.copyOf(restoration.missing);
    }
  }

  private void matchChildren() {
    Deque<Match> pending = new ArrayDeque<>(List.of(new Match(tree.entries().getFirst(), 0)));
    while (!pending.isEmpty()) {
      Match match = pending.remove();
      if (storedIds.putIfAbsent(match.entry.id(), match.storedId) == null) {
        for (var reference : storedObject(match.storedId).getChildrenList()) {
          ObjectTree.Entry child = match.entry.children().get(reference.getLocalName());
          if (child != null) {
            pending.add(new Match(child, reference.getNodeId()));
          }
        }
      }
    }
  }

  private void matchSlots(ObjectTree.Entry owner) {
    Map<List<?>, Integer> slotIds = new HashMap<>();
    for (var slot : counterpart(owner).getSlotVariablesList()) {
      slotIds.put(
          List.of(slot.getOriginalVariableNodeId(), slot.getSlotName()),
          slot.getSlotVariableNodeId());
    }
    for (ObjectTree.Slot slot : owner.slots()) {
      Integer id = slotIds.get(List.of(storedId(slot.of()), slot.name()));
      if (id != null) {
        storedIds.putIfAbsent(slot.value().id(), id);
      }
    }
  }

  private void matchVariable(ObjectTree.Entry entry, Variable variable) {
    // A TensorFlow 1 checkpoint has no objects, only names.
    String key = stored.isEmpty() ? entry.plainPath() : key(counterpart(entry));
    if (key == null || !files.contains(key)) {
      missing.add(entry.plainPath());
      return;
    }
    keys.put(variable, key);
    if (files.dtype(key) != variable.dtype()
        || !files.shape(key).isCompatibleWith(variable.shape())) {
      misfits.add(
          "'%s' is %s%s, but was saved as %s%s"
              .formatted(
                  entry.plainPath(),
                  variable.dtype(),
                  variable.shape(),
                  files.dtype(key),
                  files.shape(key)));
    }
  }

  private void matchIterator(ObjectTree.Entry entry, DatasetIterator iterator) {
    String key = key(counterpart(entry), ObjectTree.ITERATOR_POSITION);
    if (key != null
        && files.contains(key)
        && files.dtype(key) == DType.STRING
        && files.shape(key).rank() == 0) {
      positionKeys.put(iterator, key);
    } else {
      missing.add(entry.plainPath());
    }
  }

  private static @Nullable String key(TrackableObject object) {
    return key(object, ObjectTree.VARIABLE_VALUE);
  }

  private static @Nullable String key(TrackableObject object, String attributeName) {
    return object.getAttributesList().stream()
        .filter(attribute -> attribute.getName().equals(attributeName))
        .map(TrackableObject.SerializedTensor::getCheckpointKey)
        .findFirst()
        .orElse(null);
  }

  /** Has optimizers create the slots that the checkpoint holds, and tells whether it holds any. */
  private boolean createSlots() {
    Map<Integer, Variable> variables = new HashMap<>();
    for (ObjectTree.Entry entry : tree.entries()) {
      if (entry.value() instanceof Variable variable && keys.containsKey(variable)) {
        variables.put(storedId(entry), variable);
      }
    }
    boolean any = false;
    for (ObjectTree.Entry entry : tree.entries()) {
      for (var slot : counterpart(entry).getSlotVariablesList()) {
        Variable variable = variables.get(slot.getOriginalVariableNodeId());
        if (variable != null && entry.value() instanceof Trackable owner) {
          owner.createSlots(variable);
          any = true;
        }
      }
    }
    return any;
  }

  /** Returns the values that the checkpoint has for our parts, but that no variable takes. */
  private List<String> leftOver() {
    Deque<Integer> pending = new ArrayDeque<>();
    tree.entries().getFirst().children().values().forEach(part -> pending.add(storedId(part)));
    Set<Integer> matched = new HashSet<>(storedIds.values());
    Set<Integer> seen = new HashSet<>(Set.of(0));
    var left = new TreeSet<String>();
    while (!pending.isEmpty()) {
      int id = pending.remove();
      if (seen.add(id)) {
        TrackableObject object = storedObject(id);
        Optional.ofNullable(key(object)).ifPresent(left::add);
        object.getChildrenList().forEach(child -> pending.add(child.getNodeId()));
        // With a misfit, no slots were created.
        object.getSlotVariablesList().stream()
            .filter(slot -> misfits.isEmpty() && matched.contains(slot.getOriginalVariableNodeId()))
            .forEach(slot -> pending.add(slot.getSlotVariableNodeId()));
      }
    }
    keys.values().forEach(left::remove);
    return left.stream()
        .map(key -> ObjectTree.unescape(key.replaceFirst("/\\.ATTRIBUTES/.*", "")))
        .toList();
  }

  private void check(boolean partial) {
    List<String> problems = new ArrayList<>(misfits);
    if (!partial || (keys.isEmpty() && positionKeys.isEmpty())) {
      missing.forEach(path -> problems.add("'" + path + "' was not saved"));
      leftOver()
          .forEach(path -> problems.add("'" + path + "' was saved, but has no variable here"));
    }
    if (!problems.isEmpty()) {
      throw invalid(
          "Checkpoint %s does not fit, so nothing was restored:\n  %s%s",
          prefix,
          String.join("\n  ", problems),
          partial || problems.size() == misfits.size()
              ? ""
              : "\nCreate all variables first, by calling the model once, or pass over the rest with restorePartial.");
    }
  }

  /** Reads everything first, since a checksum may still fail. */
  private void assign() {
    Map<Variable, HostTensor> values = new LinkedHashMap<>();
    keys.forEach((variable, key) -> values.put(variable, files.read(key)));
    moveIterators();
    values.forEach((variable, value) -> variable.assign(Bridge.tensor(value)));
  }

  /** Only trying shows whether a position fits, so a failure takes the earlier iterators back. */
  private void moveIterators() {
    Map<DatasetIterator, byte[]> before = new LinkedHashMap<>();
    positionKeys.forEach((iterator, key) -> {
      try {
        byte[] old = before.size() + 1 < positionKeys.size() ? iterator.save() : new byte[0];
        iterator.restore(files.read(key).strings()[0]);
        before.put(iterator, old);
      } catch (MillraceException e) {
        before.forEach(DatasetIterator::restore);
        throw e.at("Checkpoint " + prefix + " was not restored, because of '" + key + "'");
      }
    });
  }

  private int storedId(ObjectTree.Entry entry) {
    return storedIds.getOrDefault(entry.id(), -1);
  }

  private TrackableObject counterpart(ObjectTree.Entry entry) {
    return storedObject(storedId(entry));
  }

  private TrackableObject storedObject(int id) {
    return id >= 0 && id < stored.size() ? stored.get(id) : TrackableObject.getDefaultInstance();
  }
}
