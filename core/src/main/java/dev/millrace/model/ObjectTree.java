package dev.millrace.model;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.data.DatasetIterator;
import dev.millrace.format.BundleWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.internal.Bridge;
import dev.millrace.proto.TrackableObjectGraph;
import dev.millrace.proto.TrackableObjectGraph.TrackableObject;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The objects of a checkpoint, numbered breadth first. Each is named by the first of the shortest
 * paths that lead to it, as in TensorFlow.
 */
final class ObjectTree {
  static final String OBJECTS_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH";
  static final String VARIABLE_VALUE = "VARIABLE_VALUE";

  /** Not TensorFlow's name for an iterator's state, since neither can read the other's. */
  static final String ITERATOR_POSITION = "MILLRACE_POSITION";

  private static final Pattern ESCAPED = Pattern.compile("\\.[.S]");

  /** A variable, an iterator or a holder of others. */
  record Entry(int id, Object value, String path, Map<String, Entry> children, List<Slot> slots) {
    String key() {
      return path + "/.ATTRIBUTES/" + attribute();
    }

    String attribute() {
      return value instanceof DatasetIterator ? ITERATOR_POSITION : VARIABLE_VALUE;
    }

    String plainPath() {
      return unescape(path);
    }
  }

  /** What an optimizer keeps for a variable. */
  record Slot(Entry of, String name, Entry value) {}

  private final List<Entry> entries = new ArrayList<>();
  private final IdentityHashMap<Object, Entry> known = new IdentityHashMap<>();

  ObjectTree(Map<String, ?> root) {
    var _ = entry(root, "");
    for (int id = 0; id < entries.size(); id++) {
      Entry parent = entries.get(id);
      String folder = id == 0 ? "" : parent.path + "/";
      children(parent)
          .forEach((name, child) -> parent.children.put(name, entry(child, folder + escape(name))));
    }
    List<Entry> reached = List.copyOf(entries);
    reached.forEach(entry -> addSlots(entry, reached));
  }

  private Entry entry(@Nullable Object value, String path) {
    if (!(value instanceof Variable
        || value instanceof DatasetIterator
        || value instanceof Trackable
        || value instanceof List
        || value instanceof Map)) {
      throw invalid(
          "A checkpoint holds variables, iterators, Trackables, and lists and maps of them, but '%s' is %s.",
          path, value == null ? "null" : "a " + value.getClass().getSimpleName());
    }
    return known.computeIfAbsent(
        value,
        _ -> {
          entries.add(
              new Entry(entries.size(), value, path, new LinkedHashMap<>(), new ArrayList<>()));
          return entries.getLast();
        });
  }

  private static Map<String, Object> children(Entry parent) {
    Object holder =
        parent.value instanceof Trackable trackable ? trackable.children() : parent.value;
    if (holder instanceof List<?> items) {
      Map<String, Object> numbered = new LinkedHashMap<>();
      items.forEach(item -> numbered.put(Integer.toString(numbered.size()), item));
      return numbered;
    }
    Map<String, Object> sorted = new TreeMap<>();
    if (holder instanceof Map<?, ?> map) {
      map.forEach((name, child) -> {
        require(
            name instanceof String text && !text.isEmpty(),
            "The parts of '%s' need names that are strings and not empty, but one is '%s'.",
            parent.path,
            name);
        sorted.put(name.toString(), child);
      });
    }
    return sorted;
  }

  private void addSlots(Entry owner, List<Entry> reached) {
    var slots =
        owner.value instanceof Trackable trackable
            ? trackable.slots()
            : Map.<Variable, Map<String, Variable>>of();
    for (Entry entry : slots.isEmpty() ? List.<Entry>of() : reached) {
      if (entry.value instanceof Variable variable) {
        String folder = entry.path + "/.OPTIMIZER_SLOT/" + owner.path + "/";
        new TreeMap<>(slots.getOrDefault(variable, Map.of()))
            .forEach((name, slot) ->
                owner.slots.add(new Slot(entry, name, entry(slot, folder + escape(name)))));
      }
    }
  }

  private static String escape(String name) {
    return name.replace(".", "..").replace("/", ".S");
  }

  static String unescape(String path) {
    return ESCAPED.matcher(path).replaceAll(match -> match.group().equals("..") ? "." : "/");
  }

  /** Returns every object, by its number. The root is first, and slots are last. */
  List<Entry> entries() {
    return entries;
  }

  /** Returns the name in the checkpoint of a variable of this tree. */
  String key(Variable variable) {
    return Objects.requireNonNull(known.get(variable)).key();
  }

  /** Returns the description of the objects that a checkpoint holds under {@link #OBJECTS_KEY}. */
  HostTensor description() {
    var graph = TrackableObjectGraph.newBuilder();
    for (Entry entry : entries) {
      TrackableObject.Builder object = graph.addNodesBuilder();
      entry.children.forEach(
          (name, child) -> object.addChildrenBuilder().setLocalName(name).setNodeId(child.id));
      for (Slot slot : entry.slots) {
        object
            .addSlotVariablesBuilder()
            .setOriginalVariableNodeId(slot.of.id)
            .setSlotName(slot.name)
            .setSlotVariableNodeId(slot.value.id);
      }
      if (entry.value instanceof Variable variable) {
        object
            .addAttributesBuilder()
            .setName(VARIABLE_VALUE)
            .setFullName(variable.name())
            .setCheckpointKey(entry.key());
      } else if (entry.value instanceof DatasetIterator) {
        object.addAttributesBuilder().setName(ITERATOR_POSITION).setCheckpointKey(entry.key());
      }
    }
    return HostTensor.wrap(
        DType.STRING, Shape.scalar(), new byte[][] {graph.build().toByteArray()});
  }

  /** Adds the variables and their description. All are read before any is written. */
  void addTo(BundleWriter writer) {
    Map<String, Tensor> values = new LinkedHashMap<>();
    for (Entry entry : entries) {
      if (entry.value instanceof Variable variable) {
        values.put(entry.key(), variable.value());
      } else if (entry.value instanceof DatasetIterator iterator) {
        values.put(entry.key(), Tf.byteString(iterator.save()));
      }
    }
    values.forEach((key, value) -> writer.add(key, Bridge.host(value)));
    writer.add(OBJECTS_KEY, description());
  }
}
