package dev.millrace.cluster;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.cluster.data.client.ServiceConnection;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.data.Dataset;
import dev.millrace.proto.service.ProcessingModeDef.ShardingPolicy;
import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * The connection to a data service, Millrace's or TensorFlow's, whose workers run pipelines for
 * this process. Any thread may use it. Calls wait for a dispatcher that is being restarted.
 *
 * {@snippet :
 * try (var service = DataService.connect("localhost:5050")) {
 *   for (Element batch : service.distribute(data)) { train(batch); }
 *   service.save(data, Path.of("snap")).await();
 * }
 * }
 */
public final class DataService implements AutoCloseable {
  private final ServiceConnection connection;

  private DataService(ServiceConnection connection) {
    this.connection = connection;
  }

  /** Connects to the dispatcher at {@code host:port}, with default options. */
  public static DataService connect(String dispatcher) {
    return builder().connect(dispatcher);
  }

  /** Returns the means to connect with other options. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the addresses of the workers that the dispatcher knows now. */
  public List<String> workers() {
    return connection.workers();
  }

  /** Returns a dataset's elements as the workers produce them, with dynamic sharding. */
  public Dataset distribute(Dataset dataset) {
    return distribute(dataset, Sharding.DYNAMIC);
  }

  /** Returns a dataset's elements as the workers produce them, in no fixed order. */
  public Dataset distribute(Dataset dataset, Sharding sharding) {
    return read(register(dataset), sharding);
  }

  /** Returns this reader's share of a named job: see {@link #read(String, Sharding, String)}. */
  public Dataset distribute(Dataset dataset, Sharding sharding, String job) {
    return read(register(dataset), sharding, job);
  }

  /** Sends a dataset to the service, and returns the id by which any client can read it. */
  public String register(Dataset dataset) {
    return connection.register(dataset, "");
  }

  /**
   * Sends a dataset under an id of the caller's choice. An id that is taken keeps its dataset.
   *
   * @throws MillraceException with INVALID_ARGUMENT if that one has another structure or length
   */
  public void register(Dataset dataset, String id) {
    require(!id.isEmpty(), "A dataset's id must not be empty.");
    var _ = connection.register(dataset, id);
  }

  /**
   * Returns the elements of a registered dataset. Each pass over them has the workers start anew.
   *
   * @throws MillraceException with NOT_FOUND if nothing has the id
   */
  public Dataset read(String id, Sharding sharding) {
    return connection.read(id, policy(sharding), "");
  }

  /**
   * Returns this reader's share of a named job. Each element goes to just one of the job's readers,
   * whose first passes belong together, as do their second, and so on. A reader that comes after a
   * pass has ended finds it empty.
   */
  public Dataset read(String id, Sharding sharding, String job) {
    require(!job.isEmpty(), "A job's name must not be empty.");
    return connection.read(id, policy(sharding), job);
  }

  private static ShardingPolicy policy(Sharding sharding) {
    return switch (sharding) {
      case OFF -> ShardingPolicy.OFF;
      case DYNAMIC -> ShardingPolicy.DYNAMIC;
    };
  }

  /**
   * Has the workers write a snapshot with Snappy: see {@link #save(Dataset, Path, Compression)}.
   */
  @CanIgnoreReturnValue
  public Snapshot save(Dataset dataset, Path folder) {
    return save(dataset, folder, Compression.SNAPPY);
  }

  /**
   * Has the workers write a snapshot, and returns once the dispatcher has accepted that. The work
   * goes on if this connection is closed. The dispatcher and every worker must see the folder under
   * its absolute path.
   *
   * @throws MillraceException with ALREADY_EXISTS if anything has the folder's name
   */
  @CanIgnoreReturnValue
  public Snapshot save(Dataset dataset, Path folder, Compression compression) {
    connection.save(dataset, folder, compression);
    return Snapshot.at(folder);
  }

  /** Ends the passes over this connection's datasets, which cannot be read from then on. */
  @Override
  public void close() {
    connection.close();
  }

  @Override
  public String toString() {
    return "DataService(" + connection.address() + ")";
  }

  /** The options of a connection. */
  public static final class Builder {
    private Transport transport = Transport.DEFAULT;
    private Duration connectTimeout = Duration.ofMinutes(1);

    private Builder() {}

    /**
     * Uses mutual TLS to the dispatcher and the workers. All three files are PEM.
     *
     * @param certificate this client's certificate chain
     * @param key its private key, in unencrypted PKCS #8
     * @param authority the certificates that the servers' own must be signed by
     */
    @CanIgnoreReturnValue
    public Builder tls(Path certificate, Path key, Path authority) {
      transport = transport.withTls(new Transport.Tls(certificate, key, authority));
      return this;
    }

    /**
     * Sets how long to wait for a dispatcher that is down, at first or later. After that the call
     * or the pass gives UNAVAILABLE. The default is a minute.
     */
    @CanIgnoreReturnValue
    public Builder connectTimeout(Duration limit) {
      require(limit.isPositive(), "The connect timeout must be positive, but is %s.", limit);
      connectTimeout = limit;
      return this;
    }

    /**
     * Sets how long a server may show no sign of life before it counts as down. The default is 30
     * seconds.
     */
    @CanIgnoreReturnValue
    public Builder peerTimeout(Duration limit) {
      transport = transport.withPatience(limit);
      return this;
    }

    /** Connects to the dispatcher at {@code host:port} or {@code grpc://host:port}. */
    public DataService connect(String dispatcher) {
      return new DataService(new ServiceConnection(dispatcher, transport, connectTimeout));
    }
  }
}
