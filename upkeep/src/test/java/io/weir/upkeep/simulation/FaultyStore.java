package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** One process's view of the store. Around any call the process may pause or die, and any call may fail. */
final class FaultyStore implements Store {
    private final Simulation world;
    private final Job job;
    private final MemoryStore real;
    private final Map<String, byte[]> ownEnds = new HashMap<>();

    FaultyStore(Simulation world, Job job) {
        this.world = world;
        this.job = job;
        this.real = world.store;
    }

    /** Ends the process. An error, so that no handler in the code under test can clean up after it. */
    static final class Crash extends Error {
        Crash() {
            super(null, null, false, false);
        }
    }

    private interface Call<T> {
        T make() throws IOException;
    }

    private interface Action {
        void run() throws IOException;
    }

    private <T> T reading(Call<T> call) throws IOException {
        enter();
        if (world.fault(200)) {
            throw new IOException("a read failed");
        }
        return call.make();
    }

    private <T> T writing(Call<T> call) throws IOException {
        world.writeBegins();
        enter();
        crashSometimes("crash before a write");
        if (world.fault(100)) {
            throw new IOException("a write failed");
        }
        if (!real.canAppend() || world.random.nextBoolean()) {
            if (world.fault(100)) {
                world.later(() -> {
                    call.make();
                    world.count("write timed out and landed later");
                });
                throw new IOException("a write timed out");
            }
        }
        T result = call.make();
        crashSometimes("crash after a write");
        runOutOfMemorySometimes();
        if (world.fault(100)) {
            world.count("write timed out and landed");
            throw new IOException("a write timed out");
        }
        return result;
    }

    private void doing(Action action) throws IOException {
        writing(() -> {
            action.run();
            return null;
        });
    }

    private void enter() {
        if (!job.dead && world.fault(100)) {
            world.pause(job);
        }
        if (job.dead) {
            throw new Crash();
        }
        runOutOfMemorySometimes();
    }

    private void runOutOfMemorySometimes() {
        if (world.fault(2500)) {
            world.count("out of memory");
            throw new OutOfMemoryError("Java heap space");
        }
    }

    private void crashSometimes(String event) {
        if (world.fault(600)) {
            world.count(event);
            job.dead = true;
            throw new Crash();
        }
    }

    @Override
    public URI uri() {
        return real.uri();
    }

    @Override
    public Optional<byte[]> read(String path) throws IOException {
        if (world.sabotage == Sabotage.EACH_CLOSER_HAS_ITS_OWN_END && path.endsWith("/end")) {
            return Optional.ofNullable(ownEnds.get(path));
        }
        return reading(() -> real.read(path));
    }

    @Override
    public byte[] read(String path, long position, int length) throws IOException {
        return reading(() -> real.read(path, position, length));
    }

    @Override
    public List<byte[]> readRanges(List<Range> ranges) throws IOException {
        return reading(() -> real.readRanges(ranges));
    }

    @Override
    public OptionalLong size(String path) throws IOException {
        return reading(() -> real.size(path));
    }

    @Override
    public List<Entry> list(String folder) throws IOException {
        if (folder.endsWith("/clock") && world.sabotage == Sabotage.NO_CLOCK_FLOOR) {
            return List.of();
        }
        if (world.observers == null && (folder.endsWith("/clock") || folder.endsWith("/names"))) {
            // These draw no faults there, so that the seeds which once found a bug still take their course.
            return real.list(folder);
        }
        if (job.hasJustStopped && folder.startsWith(Layout.SHARED_LOGS)) {
            job.hasJustStopped = false;
            if (world.sabotage == Sabotage.NO_FLOOR_AFTER_STOPPER) {
                return List.of();
            }
        }
        if (world.sabotage == Sabotage.NO_FLOOR_AFTER_STOPPER && folder.equals(Layout.SHARED_LOGS)) {
            // A writer that happens to see the closing marker stops by itself, which mostly hides the fault.
            return real.list(folder).stream()
                    .filter(file -> !file.name().equals("closing")
                            || real.size(file.path().replace("closing", "end")).isPresent())
                    .toList();
        }
        boolean skipsFloor = job.hasJustDecided && folder.endsWith("/floors");
        job.hasJustDecided &= !skipsFloor;
        if (skipsFloor && world.sabotage == Sabotage.NO_FLOOR) {
            return List.of(new Entry(folder + "/" + Layout.padded(0) + "-" + Layout.padded(0) + ".json", 1));
        }
        return reading(() -> real.list(folder));
    }

    @Override
    public List<String> folders(String folder) throws IOException {
        return reading(() -> real.folders(folder));
    }

    @Override
    public boolean create(String path, byte[] bytes) throws IOException {
        if (path.contains("/decisions/")) {
            job.hasJustDecided = false;
            // Where a long pause matters most.
            if (world.trimsHistory() && !job.dead && world.fault(40)) {
                world.pauseLong(job);
            }
            job.hasJustDecided = true;
        }
        if (path.endsWith("/end")) {
            ownEnds.put(path, bytes);
        }
        boolean stopper = path.endsWith(".log") && bytes.length == 0;
        if ((world.sabotage == Sabotage.NO_STOPPER && stopper)
                || (world.sabotage == Sabotage.NO_CLOSING_MARKER && path.endsWith("/closing"))) {
            return true;
        }
        if (world.sabotage == Sabotage.NO_END_OF_ERASURE && new String(bytes, UTF_8).contains("\"erasure\"")) {
            return true;
        }
        if (world.sabotage == Sabotage.DECISIONS_CAN_BE_REPLACED && path.contains("/decisions/")) {
            put(path, bytes);
            return true;
        }
        if (path.endsWith(".log") && !stopper) {
            job.writesLog();
        }
        if (world.sabotage == Sabotage.NOTHING_IS_MOVED && path.matches(".*/\\d+-\\d+\\.log")) {
            return true;
        }
        if ((stopper || path.endsWith("/end")) && !job.dead && world.hasOtherOwner(job) && world.fault(2)) {
            // Long enough for more blocks to be written and trimmed.
            world.pause(job, () -> 100 + world.random.nextInt(200));
        }
        boolean[] returned = {false};
        try {
            boolean created = writing(() -> {
                if (path.endsWith(".log") && (returned[0] || job.owner == null || !world.isCurrent(job.owner))) {
                    world.landedLate.add(path);
                }
                return real.create(path, bytes);
            });
            job.hasJustStopped = stopper && created;
            return created;
        } finally {
            returned[0] = true;
        }
    }

    @Override
    public void put(String path, byte[] bytes) throws IOException {
        doing(() -> real.put(path, bytes));
    }

    @Override
    public Upload upload(String path) {
        return MemoryStore.bufferedUpload(this, path);
    }

    @Override
    public void move(String from, String to) throws IOException {
        doing(() -> real.move(from, to));
    }

    @Override
    public void delete(String path) throws IOException {
        doing(() -> real.delete(path));
        if (world.sabotage == Sabotage.STOPPERS_ARE_TRIMMED && path.endsWith(".log")) {
            real.list(path.substring(0, path.lastIndexOf('/'))).stream()
                    .filter(entry -> entry.bytes() == 0 && entry.name().endsWith(".log"))
                    .forEach(entry -> real.delete(entry.path()));
        }
    }

    @Override
    public boolean canAppend() {
        return real.canAppend();
    }

    @Override
    public Appender appender(String path) {
        return new Appender() {
            @Override
            public void append(byte[] bytes) throws IOException {
                job.writesLog();
                enter();
                if (world.fault(50)) {
                    boolean whole = world.random.nextBoolean();
                    real.appendUnsynced(path, whole ? bytes : Arrays.copyOf(bytes, world.random.nextInt(bytes.length)));
                    job.dead = world.random.nextBoolean();
                    enter();
                    throw new IOException("no space left on device");
                }
                real.appendUnsynced(path, bytes);
                real.sync(path);
                crashSometimes("crash after a write");
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void sync(String path) throws IOException {
        if (real.canAppend()) {
            doing(() -> real.sync(path));
        }
    }
}
