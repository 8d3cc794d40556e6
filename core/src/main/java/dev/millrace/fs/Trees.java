package dev.millrace.fs;

import dev.millrace.fs.Place.Kind;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;

/** Creates and deletes trees of directories, from single steps if the driver has no shortcut. */
final class Trees {
  private Trees() {}

  static void create(Place place) {
    Kind found = place.kind();
    if (found.exists()) {
      place.require(Kind.DIRECTORY, found, "create");
      return;
    }
    place.requireUnblocked("create");
    if (place.runIfOffered("create", () -> place.driver().createDirectories(place.key()))) {
      return;
    }
    Place parent = place.parent();
    if (parent != null) {
      create(parent);
    }
    try {
      place.run("create", () -> place.driver().createDirectory(place.key()));
    } catch (MillraceException e) {
      if (e.code() != StatusCode.ALREADY_EXISTS) {
        throw e;
      }
      place.require(Kind.DIRECTORY, place.kind(), "create");
    }
  }

  static Deletion delete(Place root) {
    try {
      Kind found = root.ownKind();
      root.require(Kind.UNKNOWN, found, "delete");
      Deletion shortcut =
          found == Kind.FILE
              ? null
              : root.askIfOffered("delete", () -> root.driver().deleteTree(root.key()));
      return shortcut != null ? shortcut : deleteStepwise(root);
    } catch (MillraceException e) {
      return new Deletion(0, 1, e);
    }
  }

  /** Where a link may look like a directory, anything is first taken for a file. */
  private static Deletion deleteStepwise(Place place) {
    try {
      boolean seesLinks = place.driver() instanceof NioDriver || place.driver().isObjectStore();
      if (seesLinks && place.ownKind() == Kind.DIRECTORY) {
        return deleteDirectory(place);
      }
      place.run("delete", () -> place.driver().deleteFile(place.key()));
      return Deletion.COMPLETE;
    } catch (MillraceException e) {
      return afterFailing(place, e);
    }
  }

  private static Deletion afterFailing(Place place, MillraceException failure) {
    try {
      return switch (place.ownKind()) {
        case DIRECTORY -> deleteDirectory(place);
        case MISSING -> Deletion.COMPLETE;
        case FILE, UNKNOWN -> new Deletion(1, 0, failure);
      };
    } catch (MillraceException _) {
      return new Deletion(1, 0, failure);
    }
  }

  private static Deletion deleteDirectory(Place place) {
    Deletion left = Deletion.COMPLETE;
    try {
      for (String name : FileOps.list(place.path())) {
        left = left.plus(deleteStepwise(place.child(name)));
      }
      place.run("delete", () -> place.driver().deleteDirectory(place.key()));
      return left;
    } catch (MillraceException e) {
      return e.code() == StatusCode.NOT_FOUND ? left : left.plus(new Deletion(0, 1, e));
    }
  }
}
